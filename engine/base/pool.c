#include "base/pool.h"

#include "base/memory.h"
#include "base/thread.h"
#include "base/wakeup.h"

#include <stdatomic.h>
#include <unistd.h>

struct pool {
    ARRAY_OF(pthread_t) threads;
    int wakeup;
    struct event *news;
    size_t job_count;
    atomic_bool is_ending;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t wanted;
    struct list waiting;
    struct list worked;
};

static void *run(void *context)
{
    struct pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (pool_goes_on(pool)) {
        struct job *job = LIST_HEAD_OF(&pool->waiting, struct job, link);
        if (job == NULL) {
            pthread_cond_wait(&pool->wanted, &pool->lock);
            continue;
        }
        list_remove(&job->link);
        pthread_mutex_unlock(&pool->lock);
        job->work(job);
        pthread_mutex_lock(&pool->lock);
        list_append(&pool->worked, &job->link);
        wakeup_signal(pool->wakeup);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void on_news(evutil_socket_t wakeup, short what, void *context)
{
    (void)what;
    struct pool *pool = context;
    struct list worked;
    list_init(&worked);
    wakeup_clear(wakeup);
    pthread_mutex_lock(&pool->lock);
    list_move_all(&worked, &pool->worked);
    pthread_mutex_unlock(&pool->lock);
    LIST_EACH (job, &worked, struct job, link) {
        list_remove(&job->link);
        pool->job_count--;
        job->done(job);
    }
}

struct pool *pool_new(struct event_base *base, size_t thread_count)
{
    struct pool *pool = NEW(struct pool);
    pool->wakeup = wakeup_open();
    pool->news = event_new(base, pool->wakeup, EV_READ | EV_PERSIST, on_news, pool);
    event_add(pool->news, NULL);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wanted, NULL);
    list_init(&pool->waiting);
    list_init(&pool->worked);
    for (size_t i = 0; i < thread_count; i++)
        *ARRAY_PUSH(pool->threads) = thread_start(run, pool);
    return pool;
}

void pool_free(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    atomic_store(&pool->is_ending, true);
    pthread_cond_broadcast(&pool->wanted);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->threads.count; i++)
        pthread_join(pool->threads.items[i], NULL);
    list_move_all(&pool->worked, &pool->waiting);
    on_news(pool->wakeup, 0, pool);
    event_free(pool->news);
    close(pool->wakeup);
    pthread_cond_destroy(&pool->wanted);
    pthread_mutex_destroy(&pool->lock);
    free(pool->threads.items);
    free(pool);
}

void pool_submit(struct pool *pool, struct job *job)
{
    pool->job_count++;
    pthread_mutex_lock(&pool->lock);
    list_append(&pool->waiting, &job->link);
    pthread_cond_signal(&pool->wanted);
    pthread_mutex_unlock(&pool->lock);
}

size_t pool_job_count(const struct pool *pool)
{
    return pool->job_count;
}

bool pool_goes_on(void *context)
{
    struct pool *pool = context;
    return !atomic_load(&pool->is_ending);
}
