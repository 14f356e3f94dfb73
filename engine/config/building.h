/* Makes the settings from the file's nodes, which it borrows. Only engine/config uses it, on the thread that
 * loads the file. */
#pragma once

#include "config/environment.h"
#include "config/node.h"

MUST_CHECK bool settings_build(const struct node *root, enum settings_scope scope,
                               const struct environment *environment, struct settings **settings,
                               struct error *error);

/* Once settings_build has refused a file, this tries each route alone, and then the sound ones together. It
 * leaves `error` as it is if none is sound. */
MUST_CHECK bool settings_build_sound(struct node *root, const struct environment *environment,
                                     struct settings **settings, struct error *error);
void invalid_routes_deinit(struct invalid_routes *invalid);
