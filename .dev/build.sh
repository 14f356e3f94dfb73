# shellcheck shell=bash
# The build trees: the plain one in build/, and one below it for each other set of options.

BUILD_ROOT=$(realpath --canonicalize-missing "${SIDING_BUILD_DIR:-build}")

tree() {
    if [[ $1 == plain ]]; then echo "$BUILD_ROOT"; else echo "$BUILD_ROOT/$1"; fi
}

configure() {
    local options=()
    case $1 in
    plain) ;;
    asan) options=(-DSIDING_TESTS=ON "-DSIDING_SANITIZE=address,undefined") ;;
    tsan) options=(-DSIDING_SANITIZE=thread) ;;
    fuzz) options=(-DSIDING_FUZZ=ON "-DSIDING_SANITIZE=address,undefined" -DCMAKE_C_COMPILER=clang) ;;
    strict) options=(-DSIDING_TESTS=ON -DSIDING_BENCH=ON -DSIDING_WERROR=ON) ;;
    current) options=("-DSIDING_RDKAFKA_PREFIX=$RDKAFKA_PREFIX" "-DSIDING_LIBPQ_PREFIX=$POSTGRES_PREFIX" -DCMAKE_C_COMPILER=clang) ;;
    bench) options=(-DSIDING_BENCH=ON) ;;
    esac
    quietly cmake -S . -B "$(tree "$1")" "${options[@]}"
}

# build TREE [TARGET...]
build() {
    local targets=("${@:2}")
    say "Compiling in $(realpath --canonicalize-missing --relative-base=. "$(tree "$1")")"
    configure "$1" &&
        quietly cmake --build "$(tree "$1")" --parallel "$(nproc)" --target "${targets[@]:-all}"
}
