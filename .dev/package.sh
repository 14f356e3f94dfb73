# shellcheck shell=bash
# ./dev package and ./dev snapshot: what a release is made of.

command_package() {
    need_packages build package
    build plain
    quietly cpack --config "$(tree plain)/CPackConfig.cmake" -B "$(tree plain)"
    SIDING_PACKAGE=$(tree plain)/siding_$("$(tree plain)/siding" --version | sed -n 's/^siding //p')_$(dpkg --print-architecture).deb
    say "The package is $SIDING_PACKAGE"
    if [[ ${1:-} == --test ]]; then
        need_packages python postgres rabbitmq root
        need_virtualenv
        as_root env SIDING_PACKAGE="$SIDING_PACKAGE" SIDING_BINARY="$(tree plain)/siding" SIDING_ROOTS="$(tree roots)" \
            SIDING_POSTGRES_BIN="$SIDING_POSTGRES_BIN" "$VIRTUALENV/bin/pytest" --timeout 1800 tests/release/installing.py
    fi
}

command_snapshot() {
    need_packages build python postgres rabbitmq
    need_virtualenv
    build plain
    SIDING_BINARY=$(tree plain)/siding PYTHONPATH=tests/system exec "$VIRTUALENV/bin/python" tests/release/snapshot.py
}
