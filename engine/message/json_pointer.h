/* Finds the value at an RFC 6901 pointer in one pass over a JSON document, without building a tree. */
#pragma once

#include "message/selector.h"

enum {
    JSON_DEPTH_MAX = 1000
};

struct json_pointer;

MUST_CHECK bool json_pointer_parse(const char *text, struct json_pointer **pointer, struct error *error);
void json_pointer_free(struct json_pointer *pointer);

/* `document` is UTF-8. Appends to `value`; with `keeps_quotes`, a string is appended as it is written. For an
 * unreadable document, appends to `fault` what reads on from "the body". */
enum selection json_pointer_select(const struct json_pointer *pointer, struct bytes document,
                                   bool keeps_quotes, struct buffer *value, struct buffer *fault);
