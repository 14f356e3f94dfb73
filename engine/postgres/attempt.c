#include "postgres/attempt.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#define STARTED_US "(extract(epoch from pg_catalog.pg_postmaster_start_time()) * 1000000)::bigint"

static const char ROLE[] =
    "select pg_catalog.pg_is_in_recovery(), pg_catalog.current_setting('transaction_read_only')";
/* Until a promoted server's first checkpoint, only the recovery has its new timeline. */
static const char IDENTITY[] = "select (pg_catalog.pg_control_system()).system_identifier,"
                               " greatest((pg_catalog.pg_control_checkpoint()).timeline_id,"
                               " (pg_catalog.pg_control_recovery()).min_recovery_end_timeline), " STARTED_US;
/* This is asked instead if the login may not call those functions. */
static const char START_ALONE[] = "select 0, 0, " STARTED_US;

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

/* libpq counts in seconds, and may cut one second down to almost nothing. */
static int64_t patience_ms(const struct search *search)
{
    return max_i64(search->settings->timeout_ms, 2000);
}

PGconn *attempt_dial(const struct search *search, const struct narrowing *narrowing)
{
    char seconds[24];
    (void)snprintf(seconds, sizeof seconds, "%" PRId64, (patience_ms(search) + 999) / 1000);
    char unanswered_ms[24];
    (void)snprintf(unanswered_ms, sizeof unanswered_ms, "%" PRId64, patience_ms(search) * 4);
    /* The URL overrides what comes before it. */
    const char *const options[][2] = {
        {"connect_timeout", seconds},
        {"keepalives_idle", seconds},
        {"keepalives_interval", seconds},
        {"keepalives_count", "3"},
        {"tcp_user_timeout", unanswered_ms},
        {"fallback_application_name", "siding"},
        {"target_session_attrs", narrowing->session_attributes},
        {"dbname", search->settings->url},
        {"target_session_attrs", narrowing->takes_any_role ? "any" : NULL},
        {"client_encoding", "UTF8"},
        {"dbname", search->database},
        {"user", search->credentials.name},
        {"password", search->credentials.password},
        {"host", narrowing->host},
        {"hostaddr", narrowing->address},
        {"port", narrowing->port},
    };
    const char *keywords[COUNT_OF(options) + 1] = {0};
    const char *values[COUNT_OF(options) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        keywords[i] = options[i][0];
        values[i] = options[i][1];
    }
    PGconn *connection = PQconnectdbParams(keywords, values, 1);
    REQUIRE(connection != NULL);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    return connection;
}

/* Returns the result, or NULL if the connection is of no more use. */
static PGresult *ask(struct attempt *attempt, const struct search *search, const char *query)
{
    PGconn *connection = attempt->connection;
    PGresult *last = NULL;
    bool is_sound = PQstatus(connection) == CONNECTION_OK && PQsendQuery(connection, query) == 1;
    while (is_sound) {
        if (!PQisBusy(connection)) {
            PGresult *result = PQgetResult(connection);
            if (result == NULL)
                return last;
            PQclear(last);
            last = result;
        } else if (poll(&(struct pollfd){PQsocket(connection), POLLIN, 0}, 1, (int)patience_ms(search)) ==
                   0) {
            error_set(&attempt->error, "no answer within %" PRId64 " ms", patience_ms(search));
            connection_blame(connection, &attempt->error);
            PQclear(last);
            return NULL;
        } else {
            is_sound = connection_read(connection);
        }
    }
    connection_error(connection, last, &attempt->error);
    PQclear(last);
    return NULL;
}

static bool is_one_row(const PGresult *result, int column_count)
{
    return result_is_ok(result) && PQntuples(result) == 1 && PQnfields(result) == column_count;
}

static enum server_role role_in(const PGresult *result)
{
    if (strings_equal(PQgetvalue(result, 0, 0), "t"))
        return ROLE_STANDBY;
    return strings_equal(PQgetvalue(result, 0, 1), "on") ? ROLE_READ_ONLY : ROLE_WRITABLE;
}

struct attempt attempt_make(const struct search *search, const struct narrowing *narrowing)
{
    struct attempt attempt = {.connection = attempt_dial(search, narrowing)};
    PGresult *result = ask(&attempt, search, ROLE);
    if (is_one_row(result, 2))
        attempt.standing.role = role_in(result);
    else if (result != NULL)
        connection_error(attempt.connection, result, &attempt.error);
    PQclear(result);
    return attempt;
}

static int64_t number_in(const PGresult *result, int column)
{
    return strtoll(PQgetvalue(result, 0, column), NULL, 10);
}

void attempt_identify(struct attempt *attempt, const struct search *search)
{
    if (attempt->standing.role == ROLE_UNKNOWN)
        return;
    PGresult *result = ask(attempt, search, IDENTITY);
    if (result != NULL && !is_one_row(result, 3)) {
        PQclear(result);
        result = ask(attempt, search, START_ALONE);
    }
    if (is_one_row(result, 3))
        attempt->standing = (struct standing){attempt->standing.role, number_in(result, 0),
                                              number_in(result, 1), number_in(result, 2)};
    else if (result == NULL)
        attempt->standing.role = ROLE_UNKNOWN;
    PQclear(result);
}
