/* The header lines of a delivery. Nothing from a message reaches them unless it is encoded or checked. */
#pragma once

#include "core/send.h"
#include "settings/settings.h"

/* Appends each line and a NUL. */
void request_headers_append(struct buffer *lines, const struct route_settings *route,
                            const struct send *send);
