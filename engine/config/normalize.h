/* Checks the file's nodes against the table of keys, and writes them out again for libcyaml, into the
 * caller's buffer. It keeps no state, so any thread may call it.
 *
 * libcyaml alone would take 10s for 10, knows no free-form maps, defaults or merge keys, and reports the
 * wrong line. What it gets from here has plain numbers, every default, and a list of names and values for
 * each free-form map. Each value is written as a quoted scalar, so nothing in it can be taken for YAML. */
#pragma once

#include "config/environment.h"
#include "config/node.h"

/* A section outside the scope is written as if it were empty. */
MUST_CHECK bool normalize(const struct node *root, enum settings_scope scope,
                          const struct environment *environment, struct buffer *yaml, struct error *error);
