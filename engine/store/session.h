/* A session owns one connection to PostgreSQL, on which every call blocks. One thread at a time may use
 * it. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/rows.h"
#include "config/settings.h"
#include "postgres/credentials.h"
#include "postgres/server_choice.h"

struct session;

/* Connects to a server that takes writes. */
MUST_CHECK bool session_open(const struct database_settings *settings, struct session **session,
                             struct error *error);
MUST_CHECK bool session_open_to(const struct database_settings *settings, enum server_choice choice,
                                struct session **session, struct error *error);
/* See connection_open_as. */
enum entry session_open_as(const struct database_settings *settings, struct credentials credentials,
                           struct session **session, struct error *error);
void session_free(struct session *session);
/* Makes a query fail after this much silence. The session is then good only for freeing. */
void session_set_timeout(struct session *session, int64_t timeout_ms);
/* Calls `go_on` ten times a second during that silence. If it returns false, so does the query, setting no
 * error. */
void session_set_patience(struct session *session, bool (*go_on)(void *context), void *context);
/* Whether the last error was the connection's, so that trying again may help. */
bool session_is_broken(const struct session *session);
/* Returns the SQLSTATE of the last statement that the server refused, or an empty string. */
const char *session_sqlstate(const struct session *session);

/* Text arguments for $1, $2 and so on. NULL is null. */
struct arguments {
    const char *const *items;
    size_t count;
};

#define ARGUMENTS(...)                                                                                       \
    ((struct arguments){(const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__}))})
#define NO_ARGUMENTS ((struct arguments){NULL, 0})
/* Arguments that last to the end of the enclosing block. */
#define NUMBER(value) number_argument((char[NUMBER_ARGUMENT_SIZE]){0}, value)
#define BOOLEAN(value) ((value) ? "true" : "false")

enum {
    NUMBER_ARGUMENT_SIZE = 21
};
const char *number_argument(char *space, int64_t value);

/* Runs one statement. `rows`, unless NULL, must be zeroed, and is the caller's to deinit whatever happens. */
MUST_CHECK bool session_query(struct session *session, const char *sql, struct arguments arguments,
                              struct rows *rows, struct error *error);
/* The same for one number, which is 0 after a failure, for null and without a row. */
MUST_CHECK bool session_number(struct session *session, const char *sql, struct arguments arguments,
                               int64_t *number, struct error *error);
/* The same, but `columns` gets a row for each column of the result: its name, the OID of its type, and the
 * OID of the table that it comes from and its number there. The last two are 0 for a computed column. */
MUST_CHECK bool session_describe(struct session *session, const char *sql, struct arguments arguments,
                                 struct rows *columns, struct error *error);
/* Gets the columns and at most one row. Returning false stops the stream early, which is no error. */
typedef bool rows_fn(void *context, const struct rows *rows);

/* Runs one statement, and passes its rows on as they come. If stopped early, the session can only be freed.
 */
MUST_CHECK bool session_stream(struct session *session, const char *sql, struct arguments arguments,
                               rows_fn *take, void *context, struct error *error);
/* Runs any number of statements. */
MUST_CHECK bool session_script(struct session *session, const char *sql, struct error *error);
