#include "store/reserve.h"

#include "base/numbers.h"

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

/* The routes log what is wrong with the database, so failures here are silent. */
bool reserve_keep(struct reserve *reserve)
{
    struct error ignored;
    struct session *session = reserve_borrow(reserve);
    if (session != NULL) {
        bool stands = session_query(session, "select 1", NO_ARGUMENTS, NULL, &ignored);
        reserve_give_back(reserve, stands);
        if (stands)
            return true;
    }
    if (!session_open(reserve->settings, &session, &ignored))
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
