# shellcheck shell=bash
# ./dev test and ./dev soak.

# Most system tests wait for a timer or a server, so more of them than processors can run at once.
WORKERS=${SIDING_TEST_WORKERS:-$(($(nproc) < 2 ? 4 : 8))}

# run_pytest TREE [PYTEST-ARGS]
run_pytest() {
    SIDING_BINARY=$(tree "$1")/siding "$VIRTUALENV/bin/pytest" --numprocesses "$WORKERS" --dist load --maxschedchunk 1 "${@:2}"
}

# run_fuzzers SECONDS-EACH. What they learn stays in the build tree, for the next run.
run_fuzzers() {
    local name folder corpus names
    mapfile -t names < <(basename --suffix .c tests/fuzz/fuzz_*.c)
    build fuzz "${names[@]}"
    folder=$(tree fuzz)/tests/fuzz
    for name in "${names[@]}"; do
        say "Fuzzing for $1 s: $name"
        corpus=("$folder/corpus/$name")
        mkdir -p "${corpus[0]}"
        if [[ -d tests/fuzz/seeds/${name#fuzz_} ]]; then corpus+=("tests/fuzz/seeds/${name#fuzz_}"); fi
        quietly "$folder/$name" -max_total_time="$1" -timeout=20 -artifact_prefix="$folder/" "${corpus[@]}"
    done
}

prepare_tests() {
    need_packages build python postgres rabbitmq java test console fuzz
    need_virtualenv
    need_chromium
    if [[ ${SIDING_BROWSER:-} == firefox ]]; then use_firefox; fi
    need_jars kafka spring
    build plain
    SIDING_PLAIN_BINARY=$(tree plain)/siding
    export SIDING_PLAIN_BINARY
}

command_test() {
    prepare_tests
    if (($#)); then
        build asan siding siding_replay
        run_pytest asan "$@"
        return
    fi
    build asan
    say "Unit tests and the simulator"
    ctest --test-dir "$(tree asan)" --parallel "$(nproc)" --output-on-failure --no-tests=error
    run_fuzzers 3
    say "SQL tests and system tests"
    run_pytest asan
}

# Ubuntu has Firefox only as a snap.
run_in_firefox() (
    if ! is_offered firefox-esr; then
        say "apt does not offer firefox-esr, so the browser tests in Firefox are skipped"
        return
    fi
    use_firefox
    say "The browser tests, in Firefox"
    WORKERS=2 run_pytest asan tests/system/test_console_{pages,actions,refresh,lists,logins}.py
)

command_soak() {
    prepare_tests
    need_packages spreadsheet
    want_current_versions
    build asan siding siding_replay
    build tsan siding
    SIDING_TSAN_BINARY=$(tree tsan)/siding
    export SIDING_TSAN_BINARY
    if (($# == 0)); then
        build strict siding_sim
        say "The simulator, on a million seeds"
        "$(tree strict)/tests/sim/siding_sim" --seeds 1000000
        run_fuzzers 120
        say "The ordinary system tests, under ThreadSanitizer"
        run_pytest tsan tests/system
        run_in_firefox
        if [[ -v SIDING_CURRENT_BINARY ]]; then
            say "The ordinary system tests, with clang and a current librdkafka and PostgreSQL"
            SIDING_POSTGRES_BIN=$POSTGRES_PREFIX/bin run_pytest current tests/system
            say "The ordinary system tests, on PostgreSQL $OLDEST_POSTGRES_VERSION"
            SIDING_POSTGRES_BIN=$(need_conda_postgres "$OLDEST_POSTGRES_VERSION")/bin run_pytest plain tests/system
        fi
    fi
    say "The long system tests"
    run_pytest asan -m soak --timeout 14400 "$@"
}
