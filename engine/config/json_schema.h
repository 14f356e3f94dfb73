/* The table of keys as a JSON Schema, for editors. It allows all that the loader does, and a little more. */
#pragma once

#include "base/bytes.h"

void json_schema_append(struct buffer *out);
