/* These functions write and read Base64 with the standard alphabet of RFC 4648. Any thread may call them. */
#pragma once

#include "base/bytes.h"

void base64_append(struct buffer *out, struct bytes value);
/* The padding may be left out. Fails on any other character, white space included. */
MUST_CHECK bool base64_decode(const char *text, struct buffer *out);
