/* Makes the settings from the file's nodes. Private to the settings. */
#pragma once

#include "config/environment.h"
#include "config/node.h"

MUST_CHECK bool settings_build(const struct node *root, enum settings_scope scope,
                               const struct environment *environment, struct settings **settings,
                               struct error *error);

/* For a file that settings_build has refused: tries each route alone, and then the sound ones together. It
 * leaves `error` as it is if none is sound. */
MUST_CHECK bool settings_build_sound(struct node *root, const struct environment *environment,
                                     struct settings **settings, struct error *error);
void invalid_routes_deinit(struct invalid_routes *invalid);
