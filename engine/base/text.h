/* These functions write arbitrary bytes as text that is safe in a given place. Any thread may call them. */
#pragma once

#include "base/bytes.h"

/* The length of the well-formed UTF-8 character that `value` starts with, or 0. */
size_t text_character_size(struct bytes value);

/* Returns the value without the ASCII white space around it. */
struct bytes text_trim(struct bytes value);

/* Returns at most `size_max` bytes, without cutting a UTF-8 character in two. */
struct bytes text_prefix(struct bytes value, size_t size_max);

/* Appends one line of UTF-8. Each run of white space becomes a space, and other control characters and
 * malformed bytes become U+FFFD. */
void text_append_line(struct buffer *out, struct bytes value);
/* Appends UTF-8 with its tabs and line breaks. Other controls and malformed bytes become U+FFFD. */
void text_append_lines(struct buffer *out, struct bytes value);
/* Does the same, but makes each carriage return a line break, so that no line can write over itself. */
void text_append_for_terminal(struct buffer *out, struct bytes value);
/* Appends JSON that is already written, and escapes its remaining control characters. */
void text_append_json_source(struct buffer *out, struct bytes json);
/* Appends a quoted JSON string. Stored bodies and keys depend on its exact spelling; otherwise use json.h. */
void text_append_json(struct buffer *out, struct bytes value);
/* Everything but RFC 3986's unreserved characters becomes %XX. */
void text_append_percent_encoded(struct buffer *out, struct bytes value);
void text_append_hex(struct buffer *out, struct bytes value);
