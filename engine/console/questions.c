#include "console/questions.h"

#include "console/embedded.h"

#include <string.h>

enum {
    SILENCE_MS_MAX = 65000, /* past the statement's own limit */
};

#define GROUPS_FIELDS "route", "state", "reason", "search", "sort", "offset", "limit"
#define HISTORY_FIELDS                                                                                       \
    "route", "key", "search", "actor", "action", "since", "until", "before", "after", "limit"

static const struct question QUESTIONS[] = {
    {"whoami", QUESTION_READ, .fields = {0}},
    {"routes", QUESTION_READ, .fields = {0}},
    {"activity", QUESTION_READ, .fields = {"minutes", "step"}},
    {"reasons", QUESTION_READ, .fields = {"route", "reason"}},
    {"reason_groups", QUESTION_READ, .fields = {"route", "reason"}},
    {"skippable", QUESTION_READ, .fields = {"route", "reason", "seen"}},
    {"variants", QUESTION_READ, .fields = {"route"}},
    {"groups", QUESTION_READ, .fields = {GROUPS_FIELDS}},
    {"groups.xlsx", QUESTION_EXPORT, .fields = {GROUPS_FIELDS}, "groups"},
    {"groups.csv", QUESTION_EXPORT, .fields = {GROUPS_FIELDS}, "groups"},
    {"groups_total", QUESTION_TOTAL, .fields = {GROUPS_FIELDS}, "groups"},
    {"group", QUESTION_READ, .fields = {"route", "key"}},
    {"messages", QUESTION_READ, .fields = {"route", "key", "after", "skip"}},
    {"message", QUESTION_READ, .fields = {"id"}},
    {"history", QUESTION_READ, .fields = {HISTORY_FIELDS}},
    {"history_total", QUESTION_TOTAL, .fields = {HISTORY_FIELDS}, "history"},
    {"change", QUESTION_READ, .fields = {"id"}},
    {"route", QUESTION_READ, .fields = {"route"}},
    {"similar_groups", QUESTION_READ, .fields = {"route", "key", "bare"}},
    {"fix", QUESTION_ACTION, .fields = {"id", "seen", "text", "hex", "note", "force", "release"}},
    {"skip_message", QUESTION_ACTION, .fields = {"id", "seen", "note", "afterwards"}},
    {"regroup", QUESTION_ACTION, .fields = {"id", "key", "note", "seen"}},
    {"release", QUESTION_ACTION, .fields = {"route", "key", "note", "seen"}},
    {"hold", QUESTION_ACTION, .fields = {"route", "key", "note", "seen"}},
    {"restart_order", QUESTION_ACTION, .fields = {"route", "key", "note", "seen"}},
    {"pass_gap", QUESTION_ACTION, .fields = {"route", "key", "note", "seen"}},
    {"skip_group", QUESTION_ACTION, .fields = {"route", "key", "note", "seen"}},
    {"release_by_reason", QUESTION_ACTION, .fields = {"route", "reason", "note", "seen"}},
    {"skip_by_reason", QUESTION_ACTION,
     .fields = {"route", "reason", "note", "seen", "afterwards", "exactly"}},
    {"pause", QUESTION_ACTION, .fields = {"route", "note", "seen"}},
    {"resume", QUESTION_ACTION, .fields = {"route", "note", "seen"}},
};

const struct question *question_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(QUESTIONS); i++) {
        if (strcmp(QUESTIONS[i].name, name) == 0)
            return &QUESTIONS[i];
    }
    return NULL;
}

/* The settings are the transaction's own, as a pooler requires. */
static bool begin(struct session *session, const struct question *question, struct error *error)
{
    session_set_timeout(session, SILENCE_MS_MAX);
    return session_query(session,
                         question->kind == QUESTION_ACTION ? "begin isolation level read committed"
                                                           : "begin read only",
                         NO_ARGUMENTS, NULL, error) &&
           session_query(
               session,
               "select set_config('statement_timeout', '60s', true), set_config('lock_timeout', '5s', true),"
               " set_config('jit', 'off', true), set_config('datestyle', 'ISO', true),"
               " set_config('max_parallel_workers_per_gather', '0', true)",
               NO_ARGUMENTS, NULL, error);
}

static bool run(const struct question *question, const struct form *form, struct session *session,
                struct response_writer *writer, struct error *error)
{
    const char *values[QUESTION_FIELDS_MAX];
    size_t count = 0;
    for (; count < QUESTION_FIELDS_MAX && question->fields[count] != NULL; count++)
        values[count] = form_get(form, question->fields[count]);
    char *file = string_format("%s.sql", question->statement == NULL ? question->name : question->statement);
    const char *sql = embedded_text(&CONSOLE_STATEMENTS, file);
    free(file);
    REQUIRE(sql != NULL);
    char *text = question->kind == QUESTION_TOTAL
                     ? string_format("select count(*) as total from (%s) listed", sql)
                     : string_copy(sql);
    bool ok = session_stream(session, text, (struct arguments){values, count}, response_add, writer, error);
    free(text);
    return ok;
}

static void explain(const struct question *question, const char *sqlstate, const struct error *error,
                    const struct log *log, struct response *response)
{
    if (strncmp(sqlstate, "SD", 2) == 0) {
        response_refuse(response, 409, sqlstate, error->message);
    } else if (strcmp(sqlstate, "42501") == 0) {
        response_refuse(response, 403, "not_allowed", "Your login is not allowed to do that.");
    } else if (strncmp(sqlstate, "22", 2) == 0) {
        response_refuse(response, 400, "malformed", "A value in the address or the form is not valid.");
    } else if (strcmp(sqlstate, "55P03") == 0 || strncmp(sqlstate, "40", 2) == 0) {
        response_refuse(response, 409, "locked", "Somebody else is working on this. Try again in a moment.");
    } else if (strcmp(sqlstate, "57014") == 0) {
        response_refuse(response, 503, "too_slow",
                        "That took over a minute, and was stopped. Nothing has changed.");
    } else {
        log_warning(log, "console_failed", "%s: %s", question->name, error->message);
        response_refuse(response, 503, "database",
                        question->kind == QUESTION_ACTION
                            ? "The database did not confirm that. Look at the history before you try again."
                            : "The database could not answer. Siding's log says why.");
    }
}

void question_ask(const struct question *question, const struct form *form, struct session *session,
                  const struct log *log, struct response *response)
{
    bool is_export = question->kind == QUESTION_EXPORT;
    struct error error = {.message = "Siding is stopping"};
    struct response_writer writer;
    response_begin(&writer, response, is_export ? question->name : NULL);
    bool ok = begin(session, question, &error) && run(question, form, session, &writer, &error);
    response_end(&writer, !ok, log);
    if (ok && !is_export && response->status == 200)
        ok = session_query(session, "commit", NO_ARGUMENTS, NULL, &error);
    if (!ok)
        explain(question, session_sqlstate(session), &error, log, response);
}
