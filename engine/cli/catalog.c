#include "cli/catalog.h"

/* In the order of the help. */
static const struct {
    const char *heading; /* NULL: continues the one before */
    const struct command *commands;
    bool is_list;
} SECTIONS[] = {
    {"Set up", &INIT_COMMAND, false},       {NULL, &CHECK_COMMAND, false},    {NULL, &MIGRATE_COMMAND, false},
    {NULL, &APPLY_GROUP_BY_COMMAND, false}, {NULL, &GENERATE_COMMAND, false}, {"Run", &RUN_COMMAND, false},
    {NULL, &CONSOLE_COMMAND, false},        {NULL, &DRAIN_COMMAND, false},    {NULL, &PULL_COMMAND, false},
    {NULL, &IMPORT_COMMAND, false},         {"Look", LIST_COMMANDS, true},    {NULL, &SHOW_COMMAND, false},
    {NULL, &EXPORT_COMMAND, false},         {"Act", &FIX_COMMAND, false},     {NULL, ACTION_COMMANDS, true},
};

const struct option_entry OPTIONS[OPTION_COUNT] = {
    [OPTION_ROUTE] = {"route", "NAME", "only this route; check, run, drain and pull take it several times"},
    [OPTION_GROUP] = {"group", "KEY", "only this group"},
    [OPTION_STATE] = {"state", "STATE", "only groups that are ready, retrying, blocked, held or waiting"},
    [OPTION_LIMIT] = {"limit", "N", "at most this many rows (100)"},
    [OPTION_FORMAT] = {"format", "FORMAT", "csv (the default), jsonl, or xlsx for a spreadsheet"},
    [OPTION_FILE] = {"file", "FILE", "take the payload from this file, byte for byte; - is standard input"},
    [OPTION_EDIT] = {"edit", NULL, "change the payload in $VISUAL or $EDITOR"},
    [OPTION_FORCE] =
        {"force", NULL,
         "allow invalid JSON or XML in a fix, or what may be late in apply-group-by and skip-file"},
    [OPTION_NOTE] = {"note", "TEXT", "why, for the history"},
    [OPTION_SEEN] = {"seen", "VERSION",
                     "do nothing unless the group, reason or route is still as you saw it"},
    [OPTION_DATABASE] = {"database", "URL",
                         "connect here (else $SIDING_DATABASE), and need no configuration"},
    [OPTION_CONNECT] = {"connect", NULL, "also try the database, the sources and the targets but HTTP"},
    [OPTION_SAMPLE] = {"sample", "FILE", "show the group and the request for a message with this body"},
    [OPTION_KEY] = {"key", "TEXT", "the sample's key or routing key"},
    [OPTION_HEADER] = {"header", "NAME=VALUE", "a header of the sample; may be repeated"},
    [OPTION_PROPERTY] = {"property", "NAME=VALUE",
                         "a property of the sample, such as message_id; may be repeated"},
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
    [OPTION_ENV_FILE] = {"env-file", "FILE",
                         "set variables as systemd's EnvironmentFile= does; -FILE may be missing"},
    [OPTION_HELP] = {"help", NULL, "print this"},
};

const struct command *catalog_command(size_t index, const char **heading)
{
    for (size_t section = 0; section < COUNT_OF(SECTIONS); section++) {
        const struct command *commands = SECTIONS[section].commands;
        size_t count = 1;
        while (SECTIONS[section].is_list && commands[count].name != NULL)
            count++;
        if (heading != NULL)
            *heading = index == 0 ? SECTIONS[section].heading : NULL;
        if (index < count)
            return &commands[index];
        index -= count;
    }
    return NULL;
}
