/* Opens a connection on a thread of its own, because libpq's look-up of a host name blocks even in its
 * non-blocking calls. The dialer owns the connection until its caller takes it. */
#pragma once

#include "postgres/connection.h"

struct dialer;

/* Further work that would block, for the dialer's thread to do once it has a connection. That may be after
 * dialer_free, so `context` must last as long as the process. */
struct sequel {
    void (*run)(void *context);
    void *context;
};

/* `sequel` may be NULL. */
struct dialer *dialer_new(const struct database_settings *settings, enum server_choice choice,
                          const struct sequel *sequel);
/* Becomes readable once there is a result. */
int dialer_descriptor(const struct dialer *dialer);
MUST_CHECK bool dialer_take(struct dialer *dialer, PGconn **connection, struct error *error);
/* Does not wait: an attempt that is still under way cleans up after itself. */
void dialer_free(struct dialer *dialer);
