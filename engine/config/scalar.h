/* Checks one value against its key's type, range and own check. It is safe on any thread. */
#pragma once

#include "config/keys.h"

/* Puts in the value's `replacement`, where it differs from the text, what libcyaml is to load: 30000 for
 * 30s. An error is as that of a check_fn. */
MUST_CHECK bool scalar_check(const struct key *key, const struct value *value, struct error *error);
