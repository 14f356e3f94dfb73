/* This is the HTTP server on admin.listen, which serves the console, /metrics, /healthz and /readyz. The main
 * thread owns it and calls these functions, and it answers on a thread of its own. */
#pragma once

#include "base/error.h"
#include "store/reserve.h"

struct admin;

/* Answers /readyz, on the server's thread. */
typedef bool admin_ready_fn(void *context);

/* Copies what it needs of the settings. It borrows `reserve`, for metrics that get no connection of their
 * own. That and `is_ready` are NULL in a process that runs no route. */
MUST_CHECK bool admin_open(const struct settings *settings, struct reserve *reserve, admin_ready_fn *is_ready,
                           void *context, struct admin **admin, struct error *error);
/* Takes the database's settings, and reads the certificate again. People stay logged in. Both take NULL. */
void admin_reload(struct admin *admin, const struct settings *settings);
void admin_free(struct admin *admin);
