/* What the admin port and the HTTP source ask of their listeners. */
#pragma once

#include "config/completion.h"

/* `node` is the section with the listener's keys. */
MUST_CHECK bool check_listener_tls(const struct completion *completion,
                                   const struct listener_settings *listener, const struct node *node);
/* In all but their addresses. */
bool listeners_agree(const struct listener_settings *left, const struct listener_settings *right);
