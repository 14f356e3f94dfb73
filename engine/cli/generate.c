/* The files that are made from the binary's own tables, so that they cannot fall behind. */
#include "cli/catalog.h"
#include "config/json_schema.h"

#include <stdio.h>
#include <string.h>

static void print_roff(const char *text)
{
    for (; *text != '\0'; text++)
        printf("%s%c", *text == '-' ? "\\" : "", *text);
}

static void print_option_names(const struct command *command, const char *before, void (*print)(const char *))
{
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (command->options & TAKES(i)) {
            print(before);
            print(OPTIONS[i].name);
        }
    }
}

static void print_man_command(const struct command *command)
{
    printf(".TP\n\\fB");
    print_roff(command->name);
    printf("\\fR ");
    print_roff(command->operands == NULL ? "" : command->operands);
    printf("\n");
    print_roff(command->summary);
    printf(command->options == 0 ? "" : "\n.br\nOptions:");
    print_option_names(command, " --", print_roff);
    printf("\n");
}

static void print_man_page(void)
{
    printf(".TH SIDING 1 \"\" \"Siding %s\"\n.nh\n.ad l\n"
           ".SH NAME\nsiding \\- deliver messages in order within each group\n"
           ".SH SYNOPSIS\n.B siding\n.I COMMAND\n.RI [ OPTIONS ]\n"
           ".SH DESCRIPTION\nSiding reads messages from a broker or another source, and delivers "
           "them in order\n"
           "within each group, many groups in parallel. When a message fails, it and the later messages of "
           "its group\n"
           "are parked in PostgreSQL, where people fix and release them, while the other groups flow on.\n"
           ".SH COMMANDS\n",
           SIDING_VERSION);
    const char *heading = NULL;
    const struct command *command = NULL;
    for (size_t i = 0; (command = catalog_command(i, &heading)) != NULL; i++) {
        if (heading != NULL)
            printf(".SS %s\n", heading);
        print_man_command(command);
    }
    printf(".SH OPTIONS\n");
    for (int i = 0; i < OPTION_COUNT; i++) {
        printf(".TP\n\\fB%s\\-\\-", i == OPTION_CONFIG ? "\\-c, " : "");
        print_roff(OPTIONS[i].name);
        printf("\\fR %s\n", OPTIONS[i].value == NULL ? "" : OPTIONS[i].value);
        print_roff(OPTIONS[i].help);
        printf("\n");
    }
    printf(
        ".SH EXIT STATUS\n0 if it is done, 1 if it could not do the work, 2 for wrong usage or "
        "configuration, and 3\n"
        "if drain leaves something parked that was parked at its start.\n"
        ".SH SEE ALSO\nThe manual is in share/doc/siding and the examples in share/siding, under the prefix\n"
        "that Siding was installed in, such as /usr.\n");
}

static void print_plain(const char *text)
{
    (void)fputs(text, stdout);
}

static void print_completion(void)
{
    printf("# Completion of siding, for bash. zsh takes it after bashcompinit.\n"
           "_siding() {\n    local word=${COMP_WORDS[COMP_CWORD]} choices=\n    case ${COMP_WORDS[1]//_/-} "
           "in\n");
    for (size_t i = 0; catalog_command(i, NULL) != NULL; i++) {
        printf("    %s) choices='--config --env-file --help", catalog_command(i, NULL)->name);
        print_option_names(catalog_command(i, NULL), " --", print_plain);
        printf("' ;;\n");
    }
    printf("    esac\n    [[ $word == -* ]] || choices=\n    case ${COMP_WORDS[COMP_CWORD - 1]} in\n"
           "    --state) choices='ready retrying blocked held waiting' ;;\n    --format) choices='csv jsonl "
           "xlsx' "
           ";;\n"
           "    generate) choices='schema man completion' ;;\n    esac\n    ((COMP_CWORD > 1)) || "
           "choices='--help --version");
    for (size_t i = 0; catalog_command(i, NULL) != NULL; i++)
        printf(" %s", catalog_command(i, NULL)->name);
    printf("'\n    IFS=$'\\n' read -rd '' -a COMPREPLY < <(compgen -W \"$choices\" -- \"$word\") || true\n}\n"
           "complete -o default -F _siding siding\n");
}

static bool generate(struct invocation *invocation, struct error *error)
{
    const char *what = invocation->operands[0];
    if (strcmp(what, "man") == 0) {
        print_man_page();
    } else if (strcmp(what, "completion") == 0) {
        print_completion();
    } else if (strcmp(what, "schema") == 0) {
        struct buffer schema = {0};
        json_schema_append(&schema);
        puts(buffer_string(&schema));
        buffer_deinit(&schema);
    } else {
        error_set(error, "\"%s\" is not schema, man or completion", what);
        return usage_error(invocation, error);
    }
    return true;
}

const struct command GENERATE_COMMAND = {
    .name = "generate",
    .operands = "schema|man|completion",
    .operands_min = 1,
    .operands_max = 1,
    .summary = "Print the file's JSON Schema, the man page or the completion for bash.",
    .reads_no_settings = true,
    .run = generate,
};
