#include "store/reserve.h"

#include "base/numbers.h"
#include "postgres/dialer.h"
#include "store/call.h"

#include <poll.h>
#include <pthread.h>

enum {
    SILENCE_MS_MIN = 2000,
    READ_MS_MAX = 5000 /* siding._note_stop must be called again within ten seconds. */
};

struct reserve {
    pthread_mutex_t lock; /* locked while the session is borrowed */
    struct session *session;
    char *url; /* the session's */
};

struct reserve *reserve_new(void)
{
    struct reserve *reserve = NEW(struct reserve);
    pthread_mutex_init(&reserve->lock, NULL);
    return reserve;
}

void reserve_free(struct reserve *reserve)
{
    session_free(reserve->session);
    secret_free(reserve->url);
    pthread_mutex_destroy(&reserve->lock);
    free(reserve);
}

static int64_t silence_ms(const struct database_settings *database)
{
    return max_i64(database->timeout_ms, SILENCE_MS_MIN);
}

struct session *reserve_borrow(struct reserve *reserve, const struct database_settings *database)
{
    if (reserve == NULL)
        return NULL;
    pthread_mutex_lock(&reserve->lock);
    struct session *session = strings_equal(reserve->url, database->url) ? reserve->session : NULL;
    if (session == NULL)
        pthread_mutex_unlock(&reserve->lock);
    else
        session_set_timeout(session, silence_ms(database));
    return session;
}

void reserve_give_back(struct reserve *reserve, bool has_worked)
{
    if (!has_worked) {
        session_free(reserve->session);
        reserve->session = NULL;
    }
    pthread_mutex_unlock(&reserve->lock);
}

static bool is_not_signalled(void *wakeup)
{
    return poll(&(struct pollfd){*(const int *)wakeup, POLLIN, 0}, 1, 0) <= 0;
}

static struct session *dial(const struct database_settings *database, int stop_wakeup)
{
    struct error ignored;
    struct dialer *dialer = dialer_new(database, SERVER_WRITABLE, NULL);
    struct pollfd watched[] = {{dialer_descriptor(dialer), POLLIN, 0}, {stop_wakeup, POLLIN, 0}};
    PGconn *connection = NULL;
    bool is_open = poll(watched, COUNT_OF(watched), -1) > 0 && watched[0].revents != 0 &&
                   dialer_take(dialer, &connection, &ignored);
    dialer_free(dialer);
    return is_open ? session_take(connection) : NULL;
}

/* The routes log what is wrong with the database, so failures here are silent. */
bool reserve_keep(struct reserve *reserve, const struct database_settings *database, int stop_wakeup)
{
    struct session *session = reserve_borrow(reserve, database);
    if (session != NULL) {
        struct error ignored;
        session_set_patience(session, is_not_signalled, &stop_wakeup);
        bool stands = session_query(session, "select 1", NO_ARGUMENTS, NULL, &ignored);
        session_set_patience(session, NULL, NULL);
        reserve_give_back(reserve, stands);
        return stands;
    }
    session = dial(database, stop_wakeup);
    if (session == NULL)
        return false;
    pthread_mutex_lock(&reserve->lock);
    session_free(reserve->session);
    secret_free(reserve->url);
    reserve->session = session;
    reserve->url = string_copy(database->url);
    pthread_mutex_unlock(&reserve->lock);
    return true;
}

bool reserve_read(struct reserve *reserve, const struct database_settings *database, const char *sql,
                  struct rows *rows, struct error *error)
{
    static const char prepare[] =
        "select set_config('statement_timeout', $1, true), set_config('jit', 'off', true)";
    struct session *session = reserve_borrow(reserve, database);
    if (session == NULL)
        return false;
    int64_t limit_ms = min_i64(silence_ms(database) / 2, READ_MS_MAX);
    bool ok = session_query(session, "begin read only", NO_ARGUMENTS, NULL, error) &&
              session_query(session, prepare, ARGUMENTS(NUMBER(limit_ms)), NULL, error) &&
              session_query(session, sql, NO_ARGUMENTS, rows, error);
    struct error ignored;
    reserve_give_back(reserve, session_query(session, "rollback", NO_ARGUMENTS, NULL, &ignored));
    return ok;
}

int32_t reserve_note_stop(struct reserve *reserve, const struct database_settings *database,
                          const char *route, const char *cause)
{
    struct session *session = reserve_borrow(reserve, database);
    if (session == NULL)
        return 0;
    int64_t route_id = 0;
    reserve_give_back(reserve, session_number(session, "select siding._note_stop($1, $2)",
                                              ARGUMENTS(route, cause), &route_id, &(struct error){0}));
    return (int32_t)route_id;
}
