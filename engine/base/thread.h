/* These functions start and end threads. Whoever starts one must join or abandon it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts a thread that takes no signal. */
pthread_t thread_start(void *(*run)(void *context), void *context);
/* Returns whether the thread has ended and is joined. */
bool thread_ends_within(pthread_t thread, int64_t wait_ms);

/* Use this in place of a join, for a thread that may hang in a library and borrows nothing. */
void thread_abandon(pthread_t thread);
/* While this is true, exit() is not safe: it tears down libraries that such a thread may be using. */
bool abandoned_threads_remain(void);
