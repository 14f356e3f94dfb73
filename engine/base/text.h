/* Writes any bytes as text that is safe in a given place. */
#pragma once

#include "base/bytes.h"

/* The length of the well-formed UTF-8 character that `value` starts with, or 0. */
size_t text_character_size(struct bytes value);

/* Without the ASCII white space around it. */
struct bytes text_trim(struct bytes value);

/* At most `size_max` bytes, without cutting a UTF-8 character in two. */
struct bytes text_prefix(struct bytes value, size_t size_max);

/* One line of UTF-8: each run of white space becomes a space; other control characters and
 * malformed bytes become U+FFFD. */
void text_append_line(struct buffer *out, struct bytes value);
/* UTF-8 with its tabs and line breaks. Other control characters and malformed bytes become U+FFFD. */
void text_append_lines(struct buffer *out, struct bytes value);
/* The same without carriage returns, with which a line could write over itself: each is part of a line break.
 */
void text_append_for_terminal(struct buffer *out, struct bytes value);
/* JSON that is already written, with its remaining control characters escaped. */
void text_append_json_source(struct buffer *out, struct bytes json);
/* A JSON string with its quotes. Malformed bytes become U+FFFD. */
void text_append_json(struct buffer *out, struct bytes value);
/* Everything but RFC 3986's unreserved characters becomes %XX. */
void text_append_percent_encoded(struct buffer *out, struct bytes value);
void text_append_hex(struct buffer *out, struct bytes value);
