#include "base/json.h"

#include "base/text.h"

#include <string.h>
#include <yajl/yajl_gen.h>

/* yajl cuts its output only at ASCII characters, so no piece ends in the middle of another character. */
static void append_piece(void *out, const char *text, size_t size)
{
    text_append_json_source(out, (struct bytes){(const uint8_t *)text, size});
}

static void require_ok(yajl_gen_status status)
{
    REQUIRE(status == yajl_gen_status_ok);
}

static yajl_gen after_name(struct json *json, const char *name)
{
    REQUIRE((name == NULL) == (json->open & 1));
    if (name != NULL)
        require_ok(yajl_gen_string(json->generator, (const uint8_t *)name, strlen(name)));
    return json->generator;
}

static struct json open_with(struct buffer *out, void (*begin)(struct json *, const char *))
{
    struct json json = {.generator = yajl_gen_alloc(NULL), .out = out, .open = 1};
    REQUIRE(json.generator != NULL);
    yajl_gen_config(json.generator, yajl_gen_print_callback, append_piece, out);
    begin(&json, NULL);
    return json;
}

struct json json_open_object(struct buffer *out)
{
    return open_with(out, json_object);
}

struct json json_open_array(struct buffer *out)
{
    return open_with(out, json_array);
}

void json_close(struct json *json)
{
    require_ok(json->open & 1 ? yajl_gen_array_close(json->generator) : yajl_gen_map_close(json->generator));
    json->open >>= 1;
    if (json->open == 1)
        yajl_gen_free(json->generator);
}

void json_object(struct json *json, const char *name)
{
    require_ok(yajl_gen_map_open(after_name(json, name)));
    json->open <<= 1;
}

void json_array(struct json *json, const char *name)
{
    require_ok(yajl_gen_array_open(after_name(json, name)));
    json->open = json->open << 1 | 1;
}

void json_string(struct json *json, const char *name, const char *value)
{
    json_text(json, name, bytes_of_string(value));
}

void json_text(struct json *json, const char *name, struct bytes value)
{
    yajl_gen generator = after_name(json, name);
    require_ok(value.data == NULL ? yajl_gen_null(generator)
                                  : yajl_gen_string(generator, value.data, value.size));
}

void json_hex(struct json *json, const char *name, struct bytes value)
{
    struct buffer hex = {0};
    text_append_hex(&hex, value);
    json_text(json, name, value.data == NULL ? value : buffer_bytes(&hex));
    buffer_deinit(&hex);
}

void json_verbatim(struct json *json, const char *name, struct bytes value)
{
    yajl_gen generator = after_name(json, name);
    require_ok(value.data == NULL ? yajl_gen_null(generator) : yajl_gen_number(generator, "", 0));
    buffer_append_bytes(json->out, value);
}

void json_integer(struct json *json, const char *name, int64_t value)
{
    require_ok(yajl_gen_integer(after_name(json, name), value));
}

void json_boolean(struct json *json, const char *name, bool value)
{
    require_ok(yajl_gen_bool(after_name(json, name), value));
}
