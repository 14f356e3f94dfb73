/* Reads a content type, such as `text/xml; charset="iso-8859-2"`. Results point into the argument, and any
 * thread may use it. */
#pragma once

#include "base/bytes.h"

/* The one that a message's headers give: its content_type property, its content-type header, or that of a
 * CloudEvent. Absent if none of them is fit for an HTTP header. siding._media_type is the same rule. */
struct bytes media_type_of(struct bytes headers);

/* The first value of that name, whatever its case, without its quotes. Absent if there is none. */
struct bytes media_type_parameter(struct bytes type, const char *name);
