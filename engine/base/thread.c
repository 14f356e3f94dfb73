#include "base/thread.h"

#include "base/attributes.h"
#include "base/memory.h"

#include <signal.h>
#include <time.h>

static pthread_mutex_t abandoned_lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY_OF(pthread_t) abandoned;

pthread_t thread_start(void *(*run)(void *context), void *context)
{
    sigset_t asynchronous;
    sigset_t before;
    sigemptyset(&asynchronous);
    sigaddset(&asynchronous, SIGTERM);
    sigaddset(&asynchronous, SIGINT);
    sigaddset(&asynchronous, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &asynchronous, &before);
    pthread_t thread;
    int status = pthread_create(&thread, NULL, run, context);
    REQUIRE(status == 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}

bool thread_ends_within(pthread_t thread, int64_t wait_ms)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t until_ns = until.tv_nsec + wait_ms * 1000000;
    until.tv_sec += until_ns / 1000000000;
    until.tv_nsec = until_ns % 1000000000;
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

/* The caller holds the lock. */
static void join_abandoned(void)
{
    for (size_t i = abandoned.count; i-- > 0;) {
        if (pthread_tryjoin_np(abandoned.items[i], NULL) == 0)
            abandoned.items[i] = abandoned.items[--abandoned.count];
    }
}

void thread_abandon(pthread_t thread)
{
    pthread_mutex_lock(&abandoned_lock);
    *ARRAY_PUSH(abandoned) = thread;
    join_abandoned();
    pthread_mutex_unlock(&abandoned_lock);
}

bool abandoned_threads_remain(void)
{
    pthread_mutex_lock(&abandoned_lock);
    join_abandoned();
    bool remain = abandoned.count > 0;
    pthread_mutex_unlock(&abandoned_lock);
    return remain;
}
