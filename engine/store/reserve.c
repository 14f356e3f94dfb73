#include "store/reserve.h"

#include "base/numbers.h"
#include "postgres/dialer.h"
#include "store/call.h"

#include <poll.h>
#include <pthread.h>

enum {
    SILENCE_MS_MIN = 2000
};

struct reserve {
    const struct database_settings *settings;
    pthread_mutex_t lock; /* held while the session is borrowed */
    struct session *session;
};

struct reserve *reserve_new(const struct database_settings *settings)
{
    struct reserve *reserve = NEW(struct reserve);
    reserve->settings = settings;
    pthread_mutex_init(&reserve->lock, NULL);
    return reserve;
}

void reserve_free(struct reserve *reserve)
{
    session_free(reserve->session);
    pthread_mutex_destroy(&reserve->lock);
    free(reserve);
}

struct session *reserve_borrow(struct reserve *reserve)
{
    if (reserve == NULL)
        return NULL;
    pthread_mutex_lock(&reserve->lock);
    struct session *session = reserve->session;
    if (session == NULL)
        pthread_mutex_unlock(&reserve->lock);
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

static bool has_not_rung(void *bell)
{
    return poll(&(struct pollfd){*(const int *)bell, POLLIN, 0}, 1, 0) <= 0;
}

static struct session *dial(const struct reserve *reserve, int stop_bell)
{
    struct error ignored;
    struct dialer *dialer = dialer_new(reserve->settings);
    struct pollfd watched[] = {{dialer_descriptor(dialer), POLLIN, 0}, {stop_bell, POLLIN, 0}};
    PGconn *connection = NULL;
    bool is_open = poll(watched, COUNT_OF(watched), -1) > 0 && watched[0].revents != 0 &&
                   dialer_take(dialer, &connection, &ignored);
    dialer_free(dialer);
    return is_open ? session_take(connection) : NULL;
}

/* The routes log what is wrong with the database, so failures here are silent. */
bool reserve_keep(struct reserve *reserve, int stop_bell)
{
    struct session *session = reserve_borrow(reserve);
    if (session != NULL) {
        struct error ignored;
        session_set_patience(session, has_not_rung, &stop_bell);
        bool stands = session_query(session, "select 1", NO_ARGUMENTS, NULL, &ignored);
        session_set_patience(session, NULL, NULL);
        reserve_give_back(reserve, stands);
        return stands;
    }
    session = dial(reserve, stop_bell);
    if (session == NULL)
        return false;
    session_set_timeout(session, max_i64(reserve->settings->timeout_ms, SILENCE_MS_MIN));
    pthread_mutex_lock(&reserve->lock);
    reserve->session = session;
    pthread_mutex_unlock(&reserve->lock);
    return true;
}

int32_t reserve_note_stop(struct reserve *reserve, const char *route, const char *cause)
{
    struct session *session = reserve_borrow(reserve);
    if (session == NULL)
        return 0;
    struct error ignored;
    struct rows rows = {0};
    bool ok = session_query(session, "select coalesce(siding._note_stop($1, $2), 0)", ARGUMENTS(route, cause),
                            &rows, &ignored);
    reserve_give_back(reserve, ok);
    int32_t route_id = ok ? (int32_t)strtol(rows_cell(&rows, 0, 0), NULL, 10) : 0;
    rows_deinit(&rows);
    return route_id;
}
