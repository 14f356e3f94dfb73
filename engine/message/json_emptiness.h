/* Whether a JSON object is an API's way of saying "no records". */
#pragma once

#include "base/bytes.h"

/* True if it is valid, and either has no member, or has arrays and nothing in any of them. */
bool json_has_only_empty_arrays(struct bytes object);
