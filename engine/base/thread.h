#pragma once

#include <pthread.h>

/* Starts a thread that takes no signal. */
pthread_t thread_start(void *(*run)(void *context), void *context);
