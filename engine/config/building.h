/* Makes the settings from the file's nodes, which it borrows. Only engine/config uses it, on the thread that
 * loads the file. */
#pragma once

#include "config/completion.h"
#include "config/environment.h"

MUST_CHECK bool settings_build(const struct node *root, enum settings_scope scope,
                               const struct environment *environment, struct settings **settings,
                               struct error *error);

/* Once settings_build has refused a file, this tries each route alone, and then the sound ones together. It
 * leaves `error` as it is if none is sound. */
MUST_CHECK bool settings_build_sound(struct node *root, const struct environment *environment,
                                     struct settings **settings, struct error *error);
void invalid_routes_deinit(struct invalid_routes *invalid);

/* `nodes` is what the routes were loaded from. Even if it fails, routes_deinit() is due, which frees what was
 * added outside the table of keys. */
MUST_CHECK bool routes_complete(struct settings *settings, const struct node *nodes, struct error *error);
void routes_deinit(struct settings *settings);
/* Release with free(). */
char *dead_letter_route_name(const char *owner);

/* Makes a route's grouping from its `group_by` and source. Even if it fails, grouping_deinit() is due. */
MUST_CHECK bool group_by_compile(const struct completion *completion, struct route_settings *route,
                                 const struct node *route_node);
