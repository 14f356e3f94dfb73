/* These are the settings of the port for the console, the metrics and the health checks. The loaded file owns
 * them, and the port's thread works on a copy. */
#pragma once

#include "base/error.h"
#include "config/common.h"

struct admin_settings {
    struct listener_settings listener;
    bool has_console;
    bool requires_tls;
    bool requires_password;
    struct names hosts;
    int64_t session_idle_ms;
};

/* The server needs a copy, since it outlives the settings that it was started with. */
struct admin_settings admin_settings_copy(const struct admin_settings *admin);
/* Only a copy needs this. */
void admin_settings_deinit(struct admin_settings *admin);
bool admin_settings_equal(const struct admin_settings *left, const struct admin_settings *right);

struct node;
struct settings;

/* `node` is the section's. */
MUST_CHECK bool complete_admin(struct settings *settings, const struct node *node, struct error *error);
