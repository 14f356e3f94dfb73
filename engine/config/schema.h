/* Has libcyaml build and free struct settings, by a schema that is made from the tables of keys. It keeps no
 * state, so any thread may call it. */
#pragma once

#include "config/keys.h"

/* The field that carries the enum of a KEY_KIND. */
#define SCHEMA_KIND_FIELD "kind"

/* `yaml` is what normalize() wrote. */
MUST_CHECK bool schema_load(struct bytes yaml, struct settings **settings, struct error *error);
/* Frees `settings` and every member that a key names. Any that was set later must be from malloc(). */
void schema_free(struct settings *settings);
