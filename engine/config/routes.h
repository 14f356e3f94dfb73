/* What takes more than one key: derived members, agreement between keys and between routes, warnings. */
#pragma once

#include "config/node.h"
#include "config/settings.h"

/* `nodes` is what the routes were loaded from. Even if it fails, routes_deinit() is due. */
MUST_CHECK bool routes_complete(struct settings *settings, const struct node *nodes, struct error *error);
/* Frees what routes_complete() added outside the table of keys. */
void routes_deinit(struct settings *settings);
