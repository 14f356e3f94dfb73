/* Defines what a command is and what it is given. `main` owns the invocation, and runs one command on the
 * main thread. The other headers of this folder are for that thread too, unless they say otherwise. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "config/settings.h"
#include "store/registry.h"
#include "store/views.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_STILL_PARKED = 3,
};

/* catalog.c has each one's name and help. */
enum option_id {
    OPTION_ROUTE,
    OPTION_GROUP,
    OPTION_STATE,
    OPTION_LIMIT,
    OPTION_FORMAT,
    OPTION_FILE,
    OPTION_EDIT,
    OPTION_FORCE,
    OPTION_NOTE,
    OPTION_SEEN,
    OPTION_CONNECT,
    OPTION_SAMPLE,
    OPTION_KEY,
    OPTION_HEADER,
    OPTION_PROPERTY,
    OPTION_MIGRATE,
    OPTION_INCLUDE_BLOCKED,
    OPTION_CONCURRENCY,
    OPTION_MAX_TIME,
    OPTION_ANY_TOPIC,
    OPTION_CONSUMER_GROUP,
    OPTION_DRY_RUN,
    OPTION_JSON,
    OPTION_DATABASE,
    OPTION_CONFIG,
    OPTION_ENV_FILE,
    OPTION_HELP,
    OPTION_COUNT,
};

#define TAKES(option) (1U << (option))
#define ACTION_OPTIONS (TAKES(OPTION_DATABASE) | TAKES(OPTION_NOTE) | TAKES(OPTION_JSON))
#define CHECKED_ACTION_OPTIONS (ACTION_OPTIONS | TAKES(OPTION_SEEN))

typedef ARRAY_OF(const char *) option_values;

struct invocation {
    const struct command *command;
    const char *options[OPTION_COUNT]; /* NULL if not given; empty for a flag */
    option_values route_names;         /* every --route */
    option_values headers;
    option_values properties;
    char **operands;
    size_t operand_count;
    const char *config_path;
    struct settings *settings; /* NULL if the command was given a database instead */
    struct database_settings database;
    struct session *session; /* set by open_database and open_views, and closed by `main` */
    enum exit_status status; /* a command that succeeds may change it */
};

struct command {
    const char *name;
    const char *operands; /* as the help shows them; NULL for none */
    size_t operands_min;
    size_t operands_max;
    unsigned options; /* besides --config, --env-file and --help */
    const char *summary;
    bool reads_no_settings;
    /* This says how much of the file it reads. With --database it reads no more than that section. */
    enum settings_scope scope;
    const char *done;        /* what an action prints */
    const struct view *view; /* what a list prints */
    bool (*run)(struct invocation *invocation, struct error *error);
};

extern const struct command INIT_COMMAND;
extern const struct command GENERATE_COMMAND;
extern const struct command CHECK_COMMAND;
extern const struct command MIGRATE_COMMAND;
extern const struct command APPLY_GROUP_BY_COMMAND;
extern const struct command RUN_COMMAND;
extern const struct command CONSOLE_COMMAND;
extern const struct command DRAIN_COMMAND;
extern const struct command PULL_COMMAND;
extern const struct command IMPORT_COMMAND;
extern const struct command SHOW_COMMAND;
extern const struct command EXPORT_COMMAND;
extern const struct command FIX_COMMAND;
/* Each list ends with a zeroed command. */
extern const struct command LIST_COMMANDS[];
extern const struct command ACTION_COMMANDS[];

static inline bool has_option(const struct invocation *invocation, enum option_id option)
{
    return invocation->options[option] != NULL;
}

/* Whether --route names it or its owner, or names none. */
bool route_is_chosen(const struct invocation *invocation, const struct route_settings *route);

/* Makes sure that the settings have every route that --route names. */
MUST_CHECK bool check_route_names(const struct invocation *invocation, const struct settings *settings,
                                  struct error *error);

/* Does registry_check() for each chosen route, and stops at the first refusal. It comes before a migration,
 * while the older release can still be started. */
MUST_CHECK bool check_chosen_routes(const struct invocation *invocation, const struct registry *registry,
                                    struct error *error);

/* Connects to a database whose schema this binary can use. */
MUST_CHECK bool open_database(struct invocation *invocation, struct error *error);

/* Does the same for reading only, so a standby will do. It makes sure that the login sees `route`, unless
 * that is NULL: a typo must not look like good news. */
MUST_CHECK bool open_views(struct invocation *invocation, const char *route, struct error *error);

/* A command that runs for long calls this, since the session would not outlast a restart of the database. */
void close_database(struct invocation *invocation);

/* Opens the database, and does registry_enter(), or with no `route_id` only registry_check(). */
MUST_CHECK bool open_route(struct invocation *invocation, struct route_settings *route, int32_t *route_id,
                           struct error *error);

/* Whether its first operand is a message's id. Otherwise that of an action is a route. */
bool acts_on_message(const struct command *command);

/* A command that has changed a route's data calls this before it says so: see store/last_action.h. It opens
 * the database if that is closed, and prints what goes wrong as a warning. */
void keep_action(struct invocation *invocation);

/* From --route, --group, --state, --limit and --json. */
MUST_CHECK bool read_filter(const struct invocation *invocation, struct view_filter *filter,
                            struct error *error);
MUST_CHECK bool check_message_id(const struct invocation *invocation, const char *text, struct error *error);

/* Marks the error as the command line's fault, and points to the help unless it has a hint. Returns false. */
bool usage_error(const struct invocation *invocation, struct error *error);
