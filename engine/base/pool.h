/* A pool runs jobs that block, or take long, on threads of its own, so that an event loop never does. Only
 * the loop's thread calls these functions, except for pool_goes_on. A job belongs to whoever submitted it,
 * who must keep it alive until it is done or withdrawn. */
#pragma once

#include "base/attributes.h"
#include "base/loop.h"

#include <stdbool.h>

struct pool;

struct job {
    void (*work)(struct job *job); /* It runs on one of the threads, unless the pool ends first. */
    void (*done)(struct job *job); /* It runs on the loop, even if `work` has not. */
};

struct pool *pool_new(struct event_base *base, size_t thread_count);
/* Waits for the jobs that have begun. */
void pool_free(struct pool *pool);

void pool_submit(struct pool *pool, struct job *job);
/* Takes back a job, unless it has begun. If this returns true, neither of its functions is called. */
bool pool_withdraw(struct pool *pool, struct job *job);
/* Counts the jobs that are not yet done. */
size_t pool_job_count(const struct pool *pool);
/* Takes the pool, and returns false once that is ending. A long job asks it to know when to give up. */
bool pool_goes_on(void *context);
