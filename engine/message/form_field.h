/* Finds a field in a body that is application/x-www-form-urlencoded. It keeps no state, so any thread may use
 * it. */
#pragma once

#include "message/selector.h"

/* Appends to `value`. For an unreadable form, appends to `fault` what reads on from "the body". */
enum selection form_field_select(const char *name, struct bytes form, struct buffer *value,
                                 struct buffer *fault);
