/* Getting away from a library that blocks, or that would go on writing. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* However the socket is closed, even by the end of the process, what is unsent in it is never sent. */
void socket_discard_on_close(int socket);
/* Resets the connection and drops what is unsent, under any thread that uses it. It stays to be closed. */
void socket_cut(int socket);

/* Returns whether the thread has ended and is joined. */
bool thread_ends_within(pthread_t thread, int64_t wait_ms);
