# shellcheck shell=bash
# ./dev lint. Every check runs even if an earlier one fails, so each must return its own status.

readonly CHECKS=(format python scripts shell warnings sql tidy)

lint_format() {
    find engine batch tests -name '*.[ch]' -print0 | xargs -0 clang-format --dry-run --Werror
}

lint_python() {
    "$VIRTUALENV/bin/ruff" check --quiet tests && "$VIRTUALENV/bin/ruff" format --quiet --diff tests
}

lint_scripts() {
    need_script_checkers
    local modules=$SCRIPT_CHECKERS/node_modules files=(engine/console/assets tests/system/*.js)
    NODE_PATH=$modules "$modules/.bin/eslint" --config .dev/eslint.config.cjs "${files[@]}" &&
        "$modules/.bin/prettier" --log-level warn --check "${files[@]}"
}

lint_shell() {
    shellcheck --external-sources --check-sourced dev .ci/run
}

lint_warnings() {
    build strict
}

lint_sql() {
    build strict siding && WORKERS=0 run_pytest strict --quiet tests/sql/lint_functions.py
}

# One file a process: given several, the analyser carries state over and reports va_lists falsely.
lint_tidy() {
    configure strict &&
        find engine batch -name '*.c' -print0 |
        xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet -p "$(tree strict)" 2>&1 |
            sed '/^[0-9]* warnings\? generated\.$/d'
}

command_lint() {
    local check failed=()
    (($#)) || set -- "${CHECKS[@]}"
    for check; do
        [[ " ${CHECKS[*]} " == *" $check "* ]] || die "no check is named \"$check\"; there are: ${CHECKS[*]}"
    done
    need_packages build python postgres lint
    need_virtualenv
    for check; do
        say "Checking: $check"
        "lint_$check" || failed+=("$check")
    done
    ((${#failed[@]} == 0)) || die "these checks failed: ${failed[*]}"
}
