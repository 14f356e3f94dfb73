#include "postgres/connection.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

static const char *or_unknown(const char *text)
{
    return text == NULL || text[0] == '\0' ? "?" : text;
}

bool connection_blame(PGconn *connection, struct error *error)
{
    return error_prefix(error, "database \"%s\" at %s:%s", or_unknown(PQdb(connection)),
                        or_unknown(PQhost(connection)), or_unknown(PQport(connection)));
}

bool connection_error(PGconn *connection, const PGresult *result, struct error *error)
{
    /* The detail and context of a server's error can quote a row, so they are left out. */
    const char *primary = result == NULL ? NULL : PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (primary == NULL) {
        const char *message = PQerrorMessage(connection);
        error_set(error, "%.*s", (int)strcspn(message, "\n"), message);
        return connection_blame(connection, error);
    }
    const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    error_set(error, "%s", primary);
    error_hint(error, "%s", hint == NULL ? "" : hint);
    /* Our own errors speak for themselves. */
    if (!result_has_sqlstate(result, "SD"))
        return connection_blame(connection, error);
    error->is_users_input = result_has_sqlstate(result, "SD005");
    return false;
}

bool result_is_ok(const PGresult *result)
{
    ExecStatusType status = PQresultStatus(result);
    return status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK || status == PGRES_SINGLE_TUPLE;
}

const char *result_sqlstate(const PGresult *result)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return state == NULL ? "" : state;
}

bool result_has_sqlstate(const PGresult *result, const char *prefix)
{
    return strncmp(result_sqlstate(result), prefix, strlen(prefix)) == 0;
}

bool connection_is_pooled(const PGconn *connection, const char *backend_pid)
{
    return strtol(backend_pid, NULL, 10) != PQbackendPID(connection);
}

bool connection_open(const struct database_settings *settings, PGconn **connection, struct error *error)
{
    char seconds[24];
    (void)snprintf(seconds, sizeof seconds, "%" PRId64, max_i64((settings->timeout_ms + 999) / 1000, 2));
    char unanswered_ms[24];
    (void)snprintf(unanswered_ms, sizeof unanswered_ms, "%" PRId64, max_i64(settings->timeout_ms, 2000) * 4);
    /* The URL overrides what comes before it. */
    const char *const keywords[] = {"connect_timeout",  "keepalives_idle",  "keepalives_interval",
                                    "keepalives_count", "tcp_user_timeout", "fallback_application_name",
                                    "dbname",           "client_encoding",  NULL};
    const char *const values[] = {seconds,  seconds,       seconds, "3", unanswered_ms,
                                  "siding", settings->url, "UTF8",  NULL};
    PGconn *opened = PQconnectdbParams(keywords, values, 1);
    REQUIRE(opened != NULL);
    if (PQstatus(opened) != CONNECTION_OK) {
        connection_error(opened, NULL, error);
        PQfinish(opened);
        return error_hint(error, "check database.url, and that the server is running");
    }
    PQsetNoticeProcessor(opened, ignore_notice, NULL);
    *connection = opened;
    return true;
}
