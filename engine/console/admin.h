/* The HTTP server on admin.listen. It runs on the main thread, apart from the routes. */
#pragma once

#include "base/error.h"
#include "base/loop.h"
#include "settings/settings.h"

struct admin;

/* Answers /readyz. */
typedef bool admin_ready_fn(void *context);

MUST_CHECK bool admin_open(struct event_base *base, const struct admin_settings *settings,
                           admin_ready_fn *is_ready, void *context, struct admin **admin,
                           struct error *error);
void admin_free(struct admin *admin);
