/* The port for the console, the metrics and the health checks. */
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

/* For a server that outlives the file that it was started from. */
struct admin_settings admin_settings_copy(const struct admin_settings *admin);
/* Only for a copy. */
void admin_settings_deinit(struct admin_settings *admin);
bool admin_settings_equal(const struct admin_settings *left, const struct admin_settings *right);

struct node;
struct settings;

/* `node` is the section's. */
MUST_CHECK bool complete_admin(struct settings *settings, const struct node *node, struct error *error);
