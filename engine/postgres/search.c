/* libpq can look for a server that takes writes, but it believes what a server says in its greeting. A pooler
 * repeats the greeting that it once got, also after a failover. So each server is asked with a query. */
#include "postgres/search.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

/* From the worst to the best. */
enum server_role {
    ROLE_UNKNOWN, /* there is no connection, or it gave no answer */
    ROLE_STANDBY,
    ROLE_READ_ONLY, /* a primary, on which this login's transactions are read-only */
    ROLE_WRITABLE,
};

/* Narrows an attempt to some of the URL's servers. A NULL member leaves the URL's value. */
struct narrowing {
    char *host;
    char *address;
    char *port;
    const char *session_attributes;
};

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

/* libpq counts in seconds, and may cut one second down to almost nothing. */
static int64_t patience_ms(const struct search *search)
{
    return max_i64(search->settings->timeout_ms, 2000);
}

static PGconn *dial(const struct search *search, const struct narrowing *narrowing)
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

static enum server_role role_in(PGconn *connection, const PGresult *result, struct error *error)
{
    if (!result_is_ok(result) || PQntuples(result) != 1 || PQnfields(result) != 2) {
        connection_error(connection, result, error);
        return ROLE_UNKNOWN;
    }
    if (strcmp(PQgetvalue(result, 0, 0), "t") == 0)
        return ROLE_STANDBY;
    return strcmp(PQgetvalue(result, 0, 1), "on") == 0 ? ROLE_READ_ONLY : ROLE_WRITABLE;
}

/* Sets the error if the role is unknown. */
static enum server_role ask_role(PGconn *connection, int64_t timeout_ms, struct error *error)
{
    enum server_role role = ROLE_UNKNOWN;
    bool is_sound = PQstatus(connection) == CONNECTION_OK &&
                    PQsendQuery(connection, "select pg_catalog.pg_is_in_recovery(),"
                                            " pg_catalog.current_setting('transaction_read_only')") == 1;
    while (is_sound) {
        if (!PQisBusy(connection)) {
            PGresult *result = PQgetResult(connection);
            if (result == NULL)
                return role;
            role = role_in(connection, result, error);
            PQclear(result);
        } else if (poll(&(struct pollfd){PQsocket(connection), POLLIN, 0}, 1, (int)timeout_ms) == 0) {
            error_set(error, "no answer within %" PRId64 " ms", timeout_ms);
            connection_blame(connection, error);
            return ROLE_UNKNOWN;
        } else {
            is_sound = connection_read(connection);
        }
    }
    connection_error(connection, NULL, error);
    return ROLE_UNKNOWN;
}

/* Replaces the connection if the attempt reaches a server with at least that role. */
static bool try_narrowed(const struct search *search, const struct narrowing *narrowing,
                         enum server_role least, PGconn **connection)
{
    struct error ignored;
    PGconn *other = dial(search, narrowing);
    bool is_found = ask_role(other, patience_ms(search), &ignored) >= least;
    PQfinish(is_found ? *connection : other);
    if (is_found)
        *connection = other;
    return is_found;
}

/* An entry of one of libpq's lists, or NULL if it has none at that index. */
static char *copy_entry(const PQconninfoOption *options, const char *keyword, size_t index)
{
    while (strcmp(options->keyword, keyword) != 0)
        options++;
    const char *rest = options->val;
    for (; rest != NULL && index > 0; index--) {
        rest = strchr(rest, ',');
        rest = rest == NULL ? NULL : rest + 1;
    }
    return rest == NULL ? NULL : string_format("%.*s", (int)strcspn(rest, ","), rest);
}

static bool try_each_host(const struct search *search, PGconn **connection)
{
    PQconninfoOption *options = PQconninfo(*connection);
    REQUIRE(options != NULL);
    bool is_found = false;
    bool is_listed = true;
    for (size_t i = 0; is_listed && !is_found; i++) {
        struct narrowing one = {.host = copy_entry(options, "host", i),
                                .address = copy_entry(options, "hostaddr", i),
                                .port = copy_entry(options, "port", i)};
        if (strings_equal(one.port, "")) { /* it would leave the URL's whole list in force */
            free(one.port);
            one.port = string_copy("5432");
        }
        is_listed = one.host != NULL || one.address != NULL;
        bool was_asked = strings_equal(one.host, PQhost(*connection)) &&
                         (one.port == NULL || strings_equal(one.port, PQport(*connection))) &&
                         one.address == NULL;
        is_found = is_listed && !was_asked && try_narrowed(search, &one, ROLE_WRITABLE, connection);
        free(one.host);
        free(one.address);
        free(one.port);
    }
    PQconninfoFree(options);
    return is_found;
}

/* One name can stand for several addresses, which only libpq knows. */
static bool try_each_address(const struct search *search, PGconn **connection)
{
    if (search->choice == SERVER_PREFER_PRIMARY)
        return try_narrowed(search, &(struct narrowing){.session_attributes = "primary"}, ROLE_READ_ONLY,
                            connection);
    return try_narrowed(search, &(struct narrowing){.session_attributes = "read-write"}, ROLE_WRITABLE,
                        connection);
}

bool search_server(const struct search *search, PGconn **connection, struct error *error)
{
    *connection = dial(search, &(struct narrowing){0});
    if (search->choice == SERVER_ANY)
        return PQstatus(*connection) == CONNECTION_OK || connection_error(*connection, NULL, error);
    enum server_role role = ask_role(*connection, patience_ms(search), error);
    /* If there is no connection, libpq has tried every host already. */
    if (role == ROLE_WRITABLE ||
        (PQstatus(*connection) == CONNECTION_OK && try_each_host(search, connection)))
        return true;
    if (role == ROLE_UNKNOWN)
        return false;
    if ((role == ROLE_READ_ONLY && search->choice != SERVER_WRITABLE) ||
        try_each_address(search, connection) || search->choice == SERVER_PREFER_PRIMARY)
        return true;
    error_set(error, "%s, and the URL leads to no other server that takes writes",
              role == ROLE_STANDBY ? "the server is a standby" : "the server or this login is read-only");
    return connection_blame(*connection, error);
}
