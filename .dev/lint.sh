# shellcheck shell=bash
# ./dev lint. Every check runs even if an earlier one fails, so each must return its own status.

readonly CHECKS=(format layers python scripts shell warnings sql tidy)

lint_format() {
    find engine batch tests -name '*.[ch]' -print0 | xargs -0 clang-format --dry-run --Werror
}

# From the bottom up. A folder may include its own headers, and those of the rows before its own.
readonly LAYERS=(base message "core meter spreadsheet" config "postgres net" "store target" stages "source batch console" "connectors route" cli)

# Outside its folder, nothing includes a connector's headers.
check_connectors() {
    local folder status=0
    grep -rnE '^#include "connectors/[a-z]+/' engine batch --exclude-dir=connectors && status=1
    for folder in engine/connectors/*/; do
        grep -rn '^#include "connectors/' "$folder" | grep -Ev "#include \"connectors/$(basename "$folder")/" && status=1
    done
    return "$status"
}

# check_broker_name FOLDER WORDS. Outside the folder, only the registry may have the words. The two exceptions are documented
# prefixes of headers: a dead letter has the first at any target, and Kafka's target gives the second to a message's properties.
check_broker_name() {
    ! grep -rniE --include='*.[ch]' --include='*.sql' "$2" engine batch sql |
        grep -vE "^engine/connectors/($1/|registry\.c:)" |
        sed -E -e "\|^sql/1_helpers/dead_letters\.sql:|s/'kafka_dlt-'//" -e '\|^engine/connectors/kafka/target/record\.c:|s/"amqp_"//' |
        grep -iE "$2"
}

# tsort fails if the headers include each other in a circle.
check_include_circles() {
    grep -rE '^#include "' engine batch --include='*.h' | sed -E 's|^(engine/)?([^:]*):#include "([^"]*)".*|\2 \3|' | tsort >/dev/null
}

lint_layers() {
    local layer folder below='' status=0
    for layer in "${LAYERS[@]}"; do
        for folder in $layer; do
            if grep -rn '^#include "' "$([[ $folder == batch ]] && echo batch || echo "engine/$folder")" |
                grep -Ev "#include \"($folder$below)/"; then
                status=1
            fi
        done
        below+="|${layer// /|}"
    done
    for folder in engine/*/; do
        [[ "$below|" == *"|$(basename "$folder")|"* ]] || { say "$folder is in no layer" && status=1; }
    done
    check_connectors || status=1
    check_broker_name kafka kafka || status=1
    check_broker_name rabbitmq 'rabbit|amqp' || status=1
    check_include_circles || status=1
    # The core is handed its time and its chance, so that the simulator can replay it.
    ! grep -rnE '#include "base/(system|loop|thread|wakeup|log)\.h"' engine/core && return "$status"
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
    shellcheck --external-sources --check-sourced dev .ci/run .dev/debian/*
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
