/* Threads for the work that waits for the database, so that the admin port's loop never does. */
#pragma once

#include "base/list.h"
#include "base/loop.h"

#include <stdbool.h>

struct pool;

struct job {
    struct list link;
    void (*work)(struct job *job); /* on one of the threads; left out if the pool ends first */
    void (*done)(struct job *job); /* on the loop, always */
};

struct pool *pool_new(struct event_base *base, size_t thread_count);
/* Waits for the jobs that have begun. */
void pool_free(struct pool *pool);

void pool_submit(struct pool *pool, struct job *job);
/* Those that are not yet done. */
size_t pool_job_count(const struct pool *pool);
/* For session_set_patience: false once the pool is ending. */
bool pool_goes_on(void *context);
