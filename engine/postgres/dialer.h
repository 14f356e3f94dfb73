/* Opens a connection on a thread of its own, because libpq's look-up of a host name blocks even in its
 * non-blocking calls. */
#pragma once

#include "postgres/connection.h"

struct dialer;

struct dialer *dialer_new(const struct database_settings *settings);
/* Becomes readable once there is a result. */
int dialer_descriptor(const struct dialer *dialer);
MUST_CHECK bool dialer_take(struct dialer *dialer, PGconn **connection, struct error *error);
/* Does not wait: an attempt that is still under way cleans up after itself. */
void dialer_free(struct dialer *dialer);
