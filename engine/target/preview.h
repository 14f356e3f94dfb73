/* Each target's `preview` uses these to show what a message would become, for `siding check --sample`. */
#pragma once

#include "base/bytes.h"

/* An absent value is shown as null. */
void preview_field(struct buffer *out, const char *name, struct bytes value);
/* `headers` has the format of headers.h. */
void preview_headers(struct buffer *out, struct bytes headers);
void preview_body(struct buffer *out, struct bytes body);
