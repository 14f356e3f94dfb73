#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

/* In the order of the help. */
static const struct {
    const char *heading; /* NULL: continues the one before */
    const struct command *commands;
    bool is_list;
} SECTIONS[] = {
    {"Run", &CHECK_COMMAND, false},  {NULL, &MIGRATE_COMMAND, false}, {NULL, &RUN_COMMAND, false},
    {NULL, &CONSOLE_COMMAND, false}, {NULL, &DRAIN_COMMAND, false},   {NULL, &PULL_COMMAND, false},
    {NULL, &IMPORT_COMMAND, false},  {"Look", LIST_COMMANDS, true},   {NULL, &SHOW_COMMAND, false},
    {NULL, &EXPORT_COMMAND, false},  {"Act", &FIX_COMMAND, false},    {NULL, ACTION_COMMANDS, true},
};

static const struct {
    const char *name;
    const char *value; /* NULL for a flag */
    const char *help;
} OPTIONS[OPTION_COUNT] = {
    [OPTION_ROUTE] = {"route", "NAME", "only this route; run, drain and pull take it several times"},
    [OPTION_GROUP] = {"group", "KEY", "only this group"},
    [OPTION_STATE] = {"state", "STATE", "only groups that are ready, retrying, blocked, held or waiting"},
    [OPTION_LIMIT] = {"limit", "N", "at most this many rows (100)"},
    [OPTION_FORMAT] = {"format", "FORMAT", "csv (the default) or jsonl"},
    [OPTION_FILE] = {"file", "FILE", "take the payload from this file, byte for byte; - is standard input"},
    [OPTION_EDIT] = {"edit", NULL, "change the payload in $VISUAL or $EDITOR"},
    [OPTION_FORCE] = {"force", NULL, "allow a payload that is no longer valid JSON or XML"},
    [OPTION_NOTE] = {"note", "TEXT", "why, for the history"},
    [OPTION_DATABASE] = {"database", "URL",
                         "connect here (else $SIDING_DATABASE), and read no configuration"},
    [OPTION_CONNECT] = {"connect", NULL, "also try the database and the brokers"},
    [OPTION_MIGRATE] = {"migrate", NULL, "create or upgrade the schema first"},
    [OPTION_INCLUDE_BLOCKED] = {"include-blocked", NULL, "also give blocked groups one more try"},
    [OPTION_CONCURRENCY] = {"concurrency", "N", "groups in flight; 1 is strictly serial"},
    [OPTION_MAX_TIME] = {"max-time", "DURATION", "start nothing after this long, such as 30m"},
    [OPTION_ANY_TOPIC] = {"any-topic", NULL, "also records from topics that the route does not read"},
    [OPTION_CONSUMER_GROUP] = {"consumer-group", "ID",
                               "leave out records that another consumer group failed on"},
    [OPTION_DRY_RUN] = {"dry-run", NULL, "say what would be done, and do nothing"},
    [OPTION_JSON] = {"json", NULL, "print JSON"},
    [OPTION_CONFIG] = {"config", "FILE", "the configuration (else $SIDING_CONFIG, else ./siding.yaml)"},
    [OPTION_HELP] = {"help", NULL, "print this"},
};

/* getopt's values for long options, clear of those for letters. */
enum {
    FIRST_LONG = 256
};

static bool takes(const struct command *command, int option)
{
    return option == OPTION_CONFIG || option == OPTION_HELP || (command->options & TAKES(option)) != 0;
}

/* The command at `index` of a section, or NULL past its end. */
static const struct command *command_at(size_t section, size_t index)
{
    bool exists = SECTIONS[section].is_list ? SECTIONS[section].commands[index].name != NULL : index == 0;
    return exists ? &SECTIONS[section].commands[index] : NULL;
}

static void print_overview(void)
{
    printf("Siding delivers messages in order within each group, and parks a group whose message fails.\n\n"
           "usage: siding COMMAND [OPTIONS]\n");
    for (size_t section = 0; section < COUNT_OF(SECTIONS); section++) {
        if (SECTIONS[section].heading != NULL)
            printf("\n%s\n", SECTIONS[section].heading);
        for (size_t i = 0; command_at(section, i) != NULL; i++)
            printf("  %-19s %s\n", command_at(section, i)->name, command_at(section, i)->summary);
    }
    printf("\nsiding COMMAND --help lists a command's options; siding --version prints the version.\n"
           "Exit status: 0 done, 1 failed, 2 wrong usage or configuration, 3 (drain) messages are still "
           "parked.\n");
}

void options_print_help(const struct command *command)
{
    if (command == NULL) {
        print_overview();
        return;
    }
    printf("usage: siding %s [OPTIONS]%s%s\n\n%s\n\n", command->name, command->operands == NULL ? "" : " ",
           command->operands == NULL ? "" : command->operands, command->summary);
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (!takes(command, i))
            continue;
        int width = printf("  %s--%s %s", i == OPTION_CONFIG ? "-c, " : "    ", OPTIONS[i].name,
                           OPTIONS[i].value == NULL ? "" : OPTIONS[i].value);
        printf("%*s%s\n", 28 - width, "", OPTIONS[i].help);
    }
}

static bool note_option(struct invocation *invocation, int found, const char *word, struct error *error)
{
    if (found == ':')
        return error_set(error, "%s needs a value", word);
    if (found == '?' && optopt > 0 &&
        optopt < FIRST_LONG) // NOLINT(concurrency-mt-unsafe): no thread has started
        return error_set(error, "unknown option -%c", optopt);
    if (found == '?')
        return error_set(error, "unknown option %s", word);
    int option = found == 'c' ? OPTION_CONFIG : found - FIRST_LONG;
    if (found == 'h')
        option = OPTION_HELP;
    if (option == OPTION_ROUTE)
        *ARRAY_PUSH(invocation->route_names) = optarg;
    else if (has_option(invocation, option) && OPTIONS[option].value != NULL)
        return error_set(error, "--%s is given twice", OPTIONS[option].name);
    invocation->options[option] = OPTIONS[option].value == NULL ? "" : optarg;
    return true;
}

static bool read_options(int argc, char **argv, struct invocation *invocation, struct error *error)
{
    struct option known[OPTION_COUNT + 1] = {0};
    for (int i = 0; i < OPTION_COUNT; i++)
        known[i] =
            (struct option){OPTIONS[i].name, OPTIONS[i].value == NULL ? no_argument : required_argument, NULL,
                            FIRST_LONG + i};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has started
    for (int found; (found = getopt_long(argc, argv, ":c:h", known, NULL)) != -1;) {
        if (!note_option(invocation, found, argv[optind - 1], error))
            return false;
    }
    invocation->operands = argv + optind;
    invocation->operand_count = (size_t)(argc - optind);
    return true;
}

/* `skip_group`, as SQL spells it, is `skip-group` too. */
static bool is_name_of(const char *word, const struct command *command)
{
    size_t i = 0;
    while (word[i] != '\0' && (word[i] == '_' ? '-' : word[i]) == command->name[i])
        i++;
    return word[i] == '\0' && command->name[i] == '\0';
}

static bool find_command(struct invocation *invocation, struct error *error)
{
    if (invocation->operand_count == 0)
        return has_option(invocation, OPTION_HELP) || error_set(error, "no command given");
    const char *word = *invocation->operands++;
    invocation->operand_count--;
    for (size_t section = 0; section < COUNT_OF(SECTIONS); section++) {
        for (size_t i = 0; command_at(section, i) != NULL; i++) {
            if (is_name_of(word, command_at(section, i)))
                invocation->command = command_at(section, i);
        }
    }
    return invocation->command != NULL || error_set(error, "unknown command \"%s\"", word);
}

static bool check_usage(const struct invocation *invocation, struct error *error)
{
    const struct command *command = invocation->command;
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (has_option(invocation, i) && !takes(command, i))
            return error_set(error, "%s does not take --%s", command->name, OPTIONS[i].name);
    }
    if (invocation->operand_count > command->operands_max)
        return error_set(error, "unexpected argument \"%s\"", invocation->operands[command->operands_max]);
    return invocation->operand_count >= command->operands_min ||
           error_set(error, "%s needs %s", command->name, command->operands);
}

bool options_read(int argc, char **argv, struct invocation *invocation, struct error *error)
{
    bool ok = read_options(argc, argv, invocation, error) && find_command(invocation, error) &&
              (has_option(invocation, OPTION_HELP) || check_usage(invocation, error));
    return ok || usage_error(invocation, error);
}
