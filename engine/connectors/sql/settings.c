#include "connectors/sql/settings.h"

#include "config/checks.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    PARAMETERS_MAX = 1600 /* as many as a table can have columns */
};

static const cyaml_strval_t ON_NO_ROWS[] = {
    {"success", OUTCOME_SUCCESS},
    {"transient", OUTCOME_TRANSIENT},
    {"permanent", OUTCOME_PERMANENT},
    {NULL, 0},
};

/* PostgreSQL's block comments nest. */
static const char *skip_block_comment(const char *text)
{
    int depth = 0;
    do {
        int change = (strncmp(text, "/*", 2) == 0) - (strncmp(text, "*/", 2) == 0);
        depth += change;
        text += change == 0 ? 1 : 2;
    } while (depth > 0 && *text != '\0');
    return text;
}

static bool starts_with_keyword(const char *text, const char *keyword)
{
    const char *before;
    do {
        before = text;
        text += strspn(text, " \t\r\n(");
        if (strncmp(text, "--", 2) == 0)
            text += strcspn(text, "\r\n");
        else if (strncmp(text, "/*", 2) == 0)
            text = skip_block_comment(text);
    } while (text != before);
    size_t length = strlen(keyword);
    return strncasecmp(text, keyword, length) == 0 && !isalnum((unsigned char)text[length]) &&
           text[length] != '_';
}

/* After BEGIN a sync would commit nothing, COPY would take over the connection, and SET would outlast the
 * transaction. */
static bool check_statement(const struct value *value, struct error *error)
{
    static const char *const keywords[] = {"insert", "update", "delete", "merge", "with", "select", "call"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (starts_with_keyword(value->text, keywords[i]))
            return true;
    }
    return check_fails(error, "does not start with INSERT, UPDATE, DELETE, MERGE, WITH, SELECT or CALL",
                       "write one statement, without BEGIN or COMMIT; put several in a function");
}

#define OWN(member) MEMBER(struct sql_target_settings, member)

static const struct key KEYS[] = {
    {"url", KEY_TEXT, OWN(url), .check = check_database_url, .is_secret = true,
     .example = "postgresql://siding@db/shop"},
    {"statement", KEY_TEXT, OWN(statement), .check = check_statement,
     .example = "\"update users set name = $1 where id = $2\""},
    {"parameters", KEY_NAMES, OWN(parameters)},
    {"on_no_rows", KEY_CHOICE, OWN(on_no_rows), .preset = "success", .choices = ON_NO_ROWS},
    TIMEOUT_KEY,
    {"connections", KEY_COUNT, OWN(connections), .preset = "4", .min = "1", .max = "256"},
    {"pipeline", KEY_COUNT, OWN(pipeline), .preset = "8", .min = "1", .max = "256"},
    {"lock_timeout", KEY_DURATION, OWN(lock_timeout_ms), .preset = "50ms", .min = "1ms", .max = "24h"},
    {0},
};

static bool complete(const struct completion *completion, struct target_settings *target,
                     const struct node *node)
{
    struct sql_target_settings *sql = target->settings;
    const struct node *parameters = node_nearest(node, "parameters");
    if (sql->parameters.count > PARAMETERS_MAX)
        return completion_fails(completion, parameters, "there are more than 1600",
                                "pass body, and take it apart in SQL");
    sql->calls_procedure = starts_with_keyword(sql->statement, "call");
    if (sql->calls_procedure && sql->on_no_rows != OUTCOME_SUCCESS)
        return completion_fails(completion, node_nearest(node, "on_no_rows"),
                                "this has no effect, because CALL counts no rows",
                                "remove it, and raise an exception in the procedure");
    sql->selectors = (struct selector **)settings_keep(
        completion->settings, memory_zeroed(sql->parameters.count, sizeof(struct selector *)));
    for (size_t i = 0; i < sql->parameters.count; i++) {
        const char *text = sql->parameters.items[i];
        if (strcmp(text, "idempotency_key") != 0 &&
            !complete_selector(completion, text, node_item(parameters, i), &sql->selectors[i]))
            return false;
    }
    return true;
}

static void locate(const void *settings, struct location *location)
{
    const struct sql_target_settings *sql = settings;
    location_add_database_url(location, sql->url);
    location_add_resource(location, sql->statement);
}

const struct target_kind SQL_TARGET_KIND = {
    .name = "sql",
    .keys = KEYS,
    .settings_size = sizeof(struct sql_target_settings),
    .complete = complete,
    .locate = locate,
    .adapter = &SQL_TARGET,
};

const struct connector SQL_CONNECTOR = {.target = &SQL_TARGET_KIND};
