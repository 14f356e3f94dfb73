#include "store/session.h"

#include "postgres/connection.h"
#include "store/call.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

enum {
    OID_BOOL = 16,
    OID_INT8 = 20,
    OID_INT4 = 23,
    OID_JSON = 114,
    OID_TIMESTAMPTZ = 1184,
    OID_NUMERIC = 1700,
    OID_JSONB = 3802
};

enum {
    CALL_ATTEMPTS_MAX = 5,
    PATIENCE_TICK_MS = 100
};

struct session {
    PGconn *connection;
    int timeout_ms; /* 0: none */
    bool (*go_on)(void *context);
    void *context;
    char sqlstate[6];
    bool is_outdated;
};

struct session *session_take(PGconn *connection)
{
    struct session *session = NEW(struct session);
    session->connection = connection;
    return session;
}

bool session_open(const struct database_settings *settings, struct session **session, struct error *error)
{
    return session_open_to(settings, SERVER_WRITABLE, session, error);
}

bool session_open_to(const struct database_settings *settings, enum server_choice choice,
                     struct session **session, struct error *error)
{
    PGconn *connection = NULL;
    if (!connection_open(settings, choice, &connection, error))
        return false;
    *session = session_take(connection);
    return true;
}

enum entry session_open_as(const struct database_settings *settings, struct credentials credentials,
                           struct session **session, struct error *error)
{
    PGconn *connection = NULL;
    enum entry entry = connection_open_as(settings, credentials, &connection, error);
    if (connection != NULL)
        *session = session_take(connection);
    return entry;
}

void session_free(struct session *session)
{
    if (session != NULL)
        PQfinish(session->connection);
    free(session);
}

void session_set_timeout(struct session *session, int64_t timeout_ms)
{
    session->timeout_ms = (int)timeout_ms;
}

void session_set_patience(struct session *session, bool (*go_on)(void *context), void *context)
{
    session->go_on = go_on;
    session->context = context;
}

bool session_is_broken(const struct session *session)
{
    return session->is_outdated || PQstatus(session->connection) != CONNECTION_OK;
}

const char *session_sqlstate(const struct session *session)
{
    return session->sqlstate;
}

const char *number_argument(char *space, int64_t value)
{
    (void)snprintf(space, NUMBER_ARGUMENT_SIZE, "%" PRId64, value);
    return space;
}

static enum column_kind kind_of(Oid type)
{
    if (type == OID_INT8 || type == OID_INT4 || type == OID_NUMERIC)
        return COLUMN_NUMBER;
    if (type == OID_TIMESTAMPTZ)
        return COLUMN_TIME;
    return type == OID_BOOL || type == OID_JSON || type == OID_JSONB ? COLUMN_JSON : COLUMN_TEXT;
}

static const char *cell_of(const PGresult *result, int row, int column)
{
    if (PQgetisnull(result, row, column))
        return NULL;
    const char *value = PQgetvalue(result, row, column);
    if (PQftype(result, column) == OID_BOOL)
        return strcmp(value, "t") == 0 ? "true" : "false";
    return value;
}

static void copy_rows(const PGresult *result, struct rows *rows)
{
    for (int column = 0; column < PQnfields(result); column++)
        rows_add_column(rows, PQfname(result, column), kind_of(PQftype(result, column)));
    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < PQnfields(result); column++)
            rows_add_take(rows, string_copy(cell_of(result, row, column)));
    }
}

static void copy_columns(const PGresult *result, struct rows *rows)
{
    rows_add_column(rows, "name", COLUMN_TEXT);
    rows_add_column(rows, "type", COLUMN_NUMBER);
    rows_add_column(rows, "table", COLUMN_NUMBER);
    rows_add_column(rows, "place", COLUMN_NUMBER);
    for (int column = 0; column < PQnfields(result); column++) {
        rows_add_take(rows, string_copy(PQfname(result, column)));
        rows_add_take(rows, string_format("%u", PQftype(result, column)));
        rows_add_take(rows, string_format("%u", PQftable(result, column)));
        rows_add_take(rows, string_format("%d", PQftablecol(result, column)));
    }
}

typedef void copy_fn(const PGresult *result, struct rows *rows);

static bool take_result(struct session *session, PGresult *result, copy_fn *copy, struct rows *rows,
                        struct error *error)
{
    bool ok = result_is_ok(result) || connection_error(session->connection, result, error);
    if (!ok)
        (void)snprintf(session->sqlstate, sizeof session->sqlstate, "%s", result_sqlstate(result));
    if (ok && rows != NULL)
        copy(result, rows);
    PQclear(result);
    return ok;
}

static bool check_is_current(struct session *session, struct error *error)
{
    session->is_outdated = session->is_outdated || connection_is_outdated(session->connection);
    if (!session->is_outdated)
        return true;
    error_set(error, "the connection was given up, because another of the URL's hosts may have taken over");
    return connection_blame(session->connection, error);
}

static bool await_result(struct session *session, struct error *error)
{
    PGconn *connection = session->connection;
    int tick_ms = session->go_on == NULL ? session->timeout_ms : PATIENCE_TICK_MS;
    for (int silent_ms = 0; session->timeout_ms > 0 && PQisBusy(connection);) {
        silent_ms = poll(&(struct pollfd){PQsocket(connection), POLLIN, 0}, 1, tick_ms) == 0
                        ? silent_ms + tick_ms
                        : 0;
        if (silent_ms > 0 && session->go_on != NULL && !session->go_on(session->context))
            return false;
        if (silent_ms >= session->timeout_ms) {
            error_set(error, "no answer within %d ms", session->timeout_ms);
            return connection_blame(connection, error);
        }
        if (!connection_read(connection))
            return connection_error(connection, NULL, error);
    }
    return true;
}

static bool run_statement(struct session *session, const char *sql, struct arguments arguments, copy_fn *copy,
                          struct rows *rows, struct error *error)
{
    PGconn *connection = session->connection;
    if (!check_is_current(session, error))
        return false;
    if (PQsendQueryParams(connection, sql, (int)arguments.count, NULL, arguments.items, NULL, NULL, 0) != 1)
        return connection_error(connection, NULL, error);
    bool ok = true;
    while (await_result(session, error)) {
        PGresult *result = PQgetResult(connection);
        if (result == NULL)
            return ok;
        if (ok)
            ok = take_result(session, result, copy, rows, error);
        else
            PQclear(result);
    }
    return false;
}

bool session_query(struct session *session, const char *sql, struct arguments arguments, struct rows *rows,
                   struct error *error)
{
    return run_statement(session, sql, arguments, copy_rows, rows, error);
}

bool session_number(struct session *session, const char *sql, struct arguments arguments, int64_t *number,
                    struct error *error)
{
    struct rows rows = {0};
    bool ok = session_query(session, sql, arguments, &rows, error);
    const char *cell = ok && rows_count(&rows) > 0 ? rows_cell(&rows, 0, 0) : NULL;
    *number = cell == NULL ? 0 : strtoll(cell, NULL, 10);
    rows_deinit(&rows);
    return ok;
}

bool session_describe(struct session *session, const char *sql, struct arguments arguments,
                      struct rows *columns, struct error *error)
{
    return run_statement(session, sql, arguments, copy_columns, columns, error);
}

/* Returns the call's last result, or NULL if the connection has failed. */
static PGresult *call_once(struct session *session, const char *function, const struct params *params,
                           struct error *error)
{
    PGconn *connection = session->connection;
    if (!check_is_current(session, error))
        return NULL;
    if (!params_send(params, connection, function, false)) {
        connection_error(connection, NULL, error);
        return NULL;
    }
    PGresult *last = NULL;
    while (await_result(session, error)) {
        PGresult *result = PQgetResult(connection);
        if (result == NULL)
            return last;
        PQclear(last);
        last = result;
    }
    PQclear(last);
    return NULL;
}

bool session_call(struct session *session, const char *function, const struct params *params,
                  PGresult **result, struct error *error)
{
    for (int attempt = 1;; attempt++) {
        *result = call_once(session, function, params, error);
        if (*result == NULL || result_is_ok(*result))
            return *result != NULL;
        bool lost_a_race = result_has_sqlstate(*result, "40");
        connection_error(session->connection, *result, error);
        PQclear(*result);
        *result = NULL;
        if (!lost_a_race || attempt == CALL_ATTEMPTS_MAX)
            return false;
    }
}

bool session_stream(struct session *session, const char *sql, struct arguments arguments, rows_fn *take,
                    void *context, struct error *error)
{
    PGconn *connection = session->connection;
    if (!check_is_current(session, error))
        return false;
    if (PQsendQueryParams(connection, sql, (int)arguments.count, NULL, arguments.items, NULL, NULL, 0) != 1 ||
        PQsetSingleRowMode(connection) != 1)
        return connection_error(connection, NULL, error);
    bool ok = true;
    bool wanted = true;
    for (PGresult *result;
         ok && wanted && (ok = await_result(session, error)) && (result = PQgetResult(connection)) != NULL;) {
        struct rows rows = {0};
        ok = take_result(session, result, copy_rows, &rows, error);
        wanted = ok && take(context, &rows);
        rows_deinit(&rows);
    }
    return ok;
}

bool session_script(struct session *session, const char *sql, struct error *error)
{
    return check_is_current(session, error) &&
           take_result(session, PQexec(session->connection, sql), copy_rows, NULL, error);
}
