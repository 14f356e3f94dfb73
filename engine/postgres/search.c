/* libpq can look for a server that takes writes, but it takes the first, and believes what a server says in
 * its greeting. A pooler repeats the greeting that it once got, also after a failover. So each server is
 * asked with a query. */
#include "postgres/search.h"

#include "postgres/survey.h"

/* One name can stand for several addresses, which only libpq knows. A better attempt replaces this one. */
static bool try_each_address(const struct search *search, const struct hosts *hosts, struct attempt *attempt)
{
    bool only_reads = search->choice == SERVER_PREFER_PRIMARY;
    struct attempt other = attempt_make(
        search, &(struct narrowing){.session_attributes = only_reads ? "primary" : "read-write"});
    if (hosts != NULL)
        attempt_identify(&other, search);
    bool is_found = other.standing.role >= (only_reads ? ROLE_READ_ONLY : ROLE_WRITABLE);
    PQfinish(is_found ? attempt->connection : other.connection);
    if (is_found)
        *attempt = other;
    return is_found;
}

static bool refuse_role(const struct attempt *attempt, struct error *error)
{
    const char *others = attempt->error.message;
    error_set(error, "%s, and the URL leads to no other server that takes writes%s%s",
              attempt->standing.role == ROLE_STANDBY ? "the server is a standby"
                                                     : "the server or this login is read-only",
              others[0] == '\0' ? "" : "; ", others);
    return connection_blame(attempt->connection, error);
}

bool search_server(const struct search *search, PGconn **connection, struct error *error)
{
    if (search->choice == SERVER_ANY) {
        *connection = attempt_dial(search, &(struct narrowing){0});
        return PQstatus(*connection) == CONNECTION_OK || connection_error(*connection, NULL, error);
    }
    struct hosts *hosts = hosts_of(search->settings);
    struct host *host = NULL;
    struct attempt attempt =
        hosts == NULL ? attempt_make(search, &(struct narrowing){0}) : survey_hosts(hosts, search, &host);
    *connection = attempt.connection;
    if (attempt.standing.role == ROLE_UNKNOWN) {
        *error = attempt.error;
        return false;
    }
    if (attempt.standing.role < least_role_for(search->choice)) {
        if (!try_each_address(search, hosts, &attempt))
            return search->choice == SERVER_PREFER_PRIMARY || refuse_role(&attempt, error);
        *connection = attempt.connection;
        host = NULL;
    }
    return hosts == NULL || survey_admit(hosts, host, search, &attempt, error);
}
