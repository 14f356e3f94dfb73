/* The elements of the array at a pointer, each as it is written. An object there is one record. */
#include "message/split/formats.h"

#include "message/json_pointer.h"

#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum value_kind {
    VALUE_NULL,
    VALUE_SCALAR,
    VALUE_OBJECT,
    VALUE_ARRAY
};

struct json {
    struct splitting *splitting;
    yajl_handle parser;
    struct json_pointer *pointer;
    bool failed;

    size_t depth;   /* open objects and arrays, */
    size_t on_path; /* and how many of the outermost lead to the pointer's value */
    /* For the innermost of those: */
    bool name_matches;
    int64_t next_index; /* -1 in an object, and once the way leads out of it again */

    bool found;
    bool is_collecting;
    size_t record_depth;
    struct buffer text; /* from the end of the last record, or of the last token outside the array */
    size_t start;
    size_t chunk_start;

    size_t counted; /* the place in `text` that the next two are for */
    int64_t line;
    int64_t column;
};

static size_t position(const struct json *json)
{
    size_t at = json->chunk_start + yajl_get_bytes_consumed(json->parser);
    return at < json->text.size ? at : json->text.size;
}

static void count_up_to(struct json *json, size_t place)
{
    for (; json->counted < place; json->counted++) {
        uint8_t byte = json->text.data[json->counted];
        bool starts_character = (byte & 0xc0) != 0x80;
        json->line += byte == '\n';
        json->column = byte == '\n' ? 1 : json->column + starts_character;
    }
}

static int go_on(struct json *json, bool ok)
{
    json->failed |= !ok;
    if (!json->is_collecting)
        json->start = position(json);
    return ok;
}

static bool is_on_path(struct json *json)
{
    if (json->on_path != json->depth || json->depth > json->pointer->tokens.count)
        return false;
    if (json->depth == 0 || json->next_index < 0)
        return json->depth == 0 || json->name_matches;
    return (size_t)json->next_index++ == json->pointer->tokens.items[json->depth - 1].index;
}

static bool begin_value(struct json *json, enum value_kind kind)
{
    struct error *error = json->splitting->error;
    bool on_path = !json->is_collecting && is_on_path(json);
    if (on_path && json->depth == json->pointer->tokens.count) {
        if (json->found || kind == VALUE_SCALAR)
            return document_fails(error, "has %s at json:%s", json->found ? "two values" : "no array",
                                  json->splitting->split->path);
        json->found = true;
        json->is_collecting = kind != VALUE_NULL;
        json->record_depth = json->depth + (kind == VALUE_ARRAY);
        json->start = position(json) - (kind == VALUE_OBJECT);
    } else if (on_path && kind >= VALUE_OBJECT) {
        json->on_path++;
        json->next_index = kind == VALUE_ARRAY ? 0 : -1;
    }
    json->name_matches = false;
    json->depth += kind >= VALUE_OBJECT;
    return json->depth <= JSON_DEPTH_MAX ||
           document_fails(error, "is nested deeper than %d levels", JSON_DEPTH_MAX);
}

static bool end_value(struct json *json)
{
    if (!json->is_collecting || json->depth > json->record_depth)
        return true;
    if (json->depth < json->record_depth) {
        json->is_collecting = false;
        return true;
    }
    size_t start = json->start + strspn(buffer_string(&json->text) + json->start, " \t\r\n,");
    json->start = position(json);
    json->is_collecting = json->record_depth > json->pointer->tokens.count;
    struct splitting *splitting = json->splitting;
    struct bytes body = {json->text.data + start, json->start - start};
    count_up_to(json, start);
    return splitting_has_room(splitting, body.size) && splitting_take(splitting, body, json->line, NULL);
}

static int on_null(void *json)
{
    return go_on(json, begin_value(json, VALUE_NULL) && end_value(json));
}

static int on_scalar(void *json)
{
    return go_on(json, begin_value(json, VALUE_SCALAR) && end_value(json));
}

static int on_boolean(void *json, int value)
{
    (void)value;
    return on_scalar(json);
}

static int on_number(void *json, const char *text, size_t size)
{
    (void)text, (void)size;
    return on_scalar(json);
}

static int on_string(void *json, const unsigned char *text, size_t size)
{
    (void)text, (void)size;
    return on_scalar(json);
}

static int on_name(void *context, const unsigned char *name, size_t size)
{
    struct json *json = context;
    json->name_matches = json->on_path == json->depth &&
                         bytes_equal((struct bytes){name, size},
                                     buffer_bytes(&json->pointer->tokens.items[json->depth - 1].name));
    return go_on(json, true);
}

static int on_object(void *json)
{
    return go_on(json, begin_value(json, VALUE_OBJECT));
}

static int on_array(void *json)
{
    return go_on(json, begin_value(json, VALUE_ARRAY));
}

static int on_end(void *context)
{
    struct json *json = context;
    if (json->on_path == json->depth--) {
        json->on_path--;
        json->next_index = -1;
    }
    return go_on(json, end_value(json));
}

/* `end` is just behind what the parser has stumbled over. */
static bool explain(struct json *json, size_t end)
{
    if (json->failed)
        return false;
    count_up_to(json, end > 0 ? end - 1 : 0);
    unsigned char *words = yajl_get_error(json->parser, 0, NULL, 0);
    document_fails(json->splitting->error, "is not JSON at line %" PRId64 ", column %" PRId64 ": %.*s",
                   json->line, json->column, (int)strcspn((const char *)words, ".\n"), (const char *)words);
    yajl_free_error(json->parser, words);
    return false;
}

static bool parse(struct json *json)
{
    struct splitting *splitting = json->splitting;
    for (struct bytes chunk; decoder_next(&splitting->decoder, &chunk, splitting->error);) {
        if (json->start > 0) {
            count_up_to(json, json->start);
            json->counted -= json->start;
            json->text.size -= json->start;
            memmove(json->text.data, json->text.data + json->start, json->text.size);
            json->start = 0;
        }
        json->chunk_start = json->text.size;
        if (!splitting_has_room(splitting, json->text.size))
            return false;
        if (chunk.size == 0)
            return yajl_complete_parse(json->parser) == yajl_status_ok || explain(json, json->text.size);
        buffer_append_bytes(&json->text, chunk);
        if (yajl_parse(json->parser, chunk.data, chunk.size) != yajl_status_ok)
            return explain(json, position(json));
    }
    return false;
}

bool split_json(struct splitting *splitting)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,   NULL,     on_number, on_string,
                                             on_object, on_name,    on_end, on_array, on_end};
    struct json json = {.splitting = splitting, .line = 1, .column = 1};
    if (!json_pointer_parse(splitting->split->path, &json.pointer, splitting->error))
        return false;
    json.parser = yajl_alloc(&callbacks, NULL, &json);
    bool ok = parse(&json) && (json.found || document_fails(splitting->error, "has nothing at json:%s",
                                                            splitting->split->path));
    yajl_free(json.parser);
    json_pointer_free(json.pointer);
    buffer_deinit(&json.text);
    return ok;
}
