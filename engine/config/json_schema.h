/* Writes the tables of keys as a JSON Schema, for editors. The schema allows all that the loader does, and a
 * little more. It keeps no state, so any thread may call it. */
#pragma once

#include "base/bytes.h"

void json_schema_append(struct buffer *out);
