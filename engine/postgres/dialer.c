#include "postgres/dialer.h"

#include "base/memory.h"
#include "base/thread.h"
#include "base/wakeup.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

struct dialer {
    struct database_settings settings;
    enum server_choice choice;
    struct sequel sequel;
    pthread_t thread;
    bool joined;
    atomic_int owners;
    int wakeup;
    PGconn *connection;
    struct error error;
};

static void let_go(struct dialer *dialer)
{
    if (atomic_fetch_sub(&dialer->owners, 1) > 1)
        return;
    PQfinish(dialer->connection);
    close(dialer->wakeup);
    free(dialer->settings.url);
    free(dialer);
}

static void *dial(void *context)
{
    struct dialer *dialer = context;
    if (!connection_open(&dialer->settings, dialer->choice, &dialer->connection, &dialer->error))
        dialer->connection = NULL;
    else if (dialer->sequel.run != NULL)
        dialer->sequel.run(dialer->sequel.context);
    wakeup_signal(dialer->wakeup);
    let_go(dialer);
    return NULL;
}

struct dialer *dialer_new(const struct database_settings *settings, enum server_choice choice,
                          const struct sequel *sequel)
{
    struct dialer *dialer = NEW(struct dialer);
    dialer->settings = (struct database_settings){string_copy(settings->url), settings->timeout_ms};
    dialer->choice = choice;
    if (sequel != NULL)
        dialer->sequel = *sequel;
    dialer->wakeup = wakeup_open();
    atomic_init(&dialer->owners, 2);
    dialer->thread = thread_start(dial, dialer);
    return dialer;
}

int dialer_descriptor(const struct dialer *dialer)
{
    return dialer->wakeup;
}

bool dialer_take(struct dialer *dialer, PGconn **connection, struct error *error)
{
    pthread_join(dialer->thread, NULL);
    dialer->joined = true;
    *connection = dialer->connection;
    *error = dialer->error;
    dialer->connection = NULL;
    return *connection != NULL;
}

void dialer_free(struct dialer *dialer)
{
    if (dialer == NULL)
        return;
    if (!dialer->joined)
        thread_abandon(dialer->thread);
    let_go(dialer);
}
