/* Writes one JSON object or array at the end of a buffer, with yajl's generator. A writer belongs to the
 * thread that opened it.
 *
 *     struct json json = json_open_object(&out);
 *     json_string(&json, "route", route->name);
 *     json_array(&json, "offsets");
 *     json_integer(&json, NULL, 1207);
 *     json_close(&json);
 *     json_close(&json);
 *
 * `name` is the member's name in an object, and NULL in an array. The result is always UTF-8 that is safe on
 * a terminal: control characters are escaped, and malformed bytes become U+FFFD. */
#pragma once

#include "base/bytes.h"

struct json {
    struct yajl_gen_t *generator;
    struct buffer *out;
    uint64_t open; /* a leading 1, and then a bit for each open container, which is 1 for an array */
};

/* The buffer must stay where it is until the writer is closed. */
struct json json_open_object(struct buffer *out);
struct json json_open_array(struct buffer *out);
/* Ends the innermost object or array. Ending the outermost one releases the writer. */
void json_close(struct json *json);

/* These begin an inner container. At most 63 may be open. */
void json_object(struct json *json, const char *name);
void json_array(struct json *json, const char *name);

/* Each of these four writes null for NULL or an absent value. */
void json_string(struct json *json, const char *name, const char *value);
void json_text(struct json *json, const char *name, struct bytes value);
void json_hex(struct json *json, const char *name, struct bytes value);
/* `value` is JSON already, and is copied byte for byte, with none of that escaping. */
void json_verbatim(struct json *json, const char *name, struct bytes value);

void json_integer(struct json *json, const char *name, int64_t value);
void json_boolean(struct json *json, const char *name, bool value);
