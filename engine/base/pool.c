#include "base/pool.h"

#include "base/mailbox.h"
#include "base/thread.h"
#include "base/wakeup.h"

#include <unistd.h>

struct pool {
    ARRAY_OF(pthread_t) threads;
    struct mailbox waiting; /* Both have pointers to jobs. */
    struct mailbox worked;
    struct event *news;
    size_t job_count;
};

static void *run(void *context)
{
    struct pool *pool = context;
    for (struct job *job; mailbox_wait(&pool->waiting);) {
        if (mailbox_take(&pool->waiting, &job)) {
            job->work(job);
            mailbox_post(&pool->worked, &job, 1);
        }
    }
    return NULL;
}

/* Jobs that arrive meanwhile are left for the next call, so that a busy pool cannot starve the loop. */
static void finish_jobs(struct pool *pool, struct mailbox *mailbox)
{
    ARRAY_OF(struct job *) jobs = {0};
    MAILBOX_TAKE_ALL(mailbox, jobs);
    for (size_t i = 0; i < jobs.count; i++) {
        pool->job_count--;
        jobs.items[i]->done(jobs.items[i]);
    }
    free(jobs.items);
}

static void on_news(evutil_socket_t wakeup, short what, void *context)
{
    (void)what;
    struct pool *pool = context;
    wakeup_clear(wakeup);
    finish_jobs(pool, &pool->worked);
}

struct pool *pool_new(struct event_base *base, size_t thread_count)
{
    struct pool *pool = NEW(struct pool);
    mailbox_init(&pool->waiting, sizeof(struct job *), -1);
    mailbox_init(&pool->worked, sizeof(struct job *), wakeup_open());
    pool->news = event_new(base, pool->worked.wakeup, EV_READ | EV_PERSIST, on_news, pool);
    event_add(pool->news, NULL);
    for (size_t i = 0; i < thread_count; i++)
        *ARRAY_PUSH(pool->threads) = thread_start(run, pool);
    return pool;
}

void pool_free(struct pool *pool)
{
    mailbox_close(&pool->waiting);
    for (size_t i = 0; i < pool->threads.count; i++)
        pthread_join(pool->threads.items[i], NULL);
    finish_jobs(pool, &pool->worked);
    finish_jobs(pool, &pool->waiting);
    event_free(pool->news);
    close(pool->worked.wakeup);
    mailbox_deinit(&pool->waiting);
    mailbox_deinit(&pool->worked);
    free(pool->threads.items);
    free(pool);
}

void pool_submit(struct pool *pool, struct job *job)
{
    pool->job_count++;
    mailbox_post(&pool->waiting, &job, 1);
}

bool pool_withdraw(struct pool *pool, struct job *job)
{
    bool is_withdrawn = mailbox_withdraw(&pool->waiting, &job, sizeof(struct job *));
    pool->job_count -= is_withdrawn;
    return is_withdrawn;
}

size_t pool_job_count(const struct pool *pool)
{
    return pool->job_count;
}

bool pool_goes_on(void *context)
{
    struct pool *pool = context;
    return !mailbox_is_closed(&pool->waiting);
}
