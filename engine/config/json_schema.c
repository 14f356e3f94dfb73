#include "config/json_schema.h"

#include "base/json.h"
#include "base/text.h"
#include "config/keys.h"

#define SCALAR "{\"type\":[\"string\",\"number\",\"boolean\"]}"
#define VARIABLE "{\"type\":\"string\",\"pattern\":\"\\\\$\\\\{\"}"

static const char *const UNITS[] = {
    [KEY_COUNT] = "^[0-9]+$",
    [KEY_FACTOR] = "^[0-9.]+$",
    [KEY_DURATION] = "^[0-9.]+ ?(ms|s|m|h|d)$",
    [KEY_SIZE] = "^[0-9.]+ ?(B|[KMGT]iB|[kKMGT]B)$",
    [KEY_TIME] = "^[0-9]{1,2}:[0-9]{2}$",
    [KEY_RATE] = "^[0-9.]+ ?/[smh]$",
};

static void put_constant(struct json *json, const char *name, const char *value)
{
    json_verbatim(json, name, bytes_of_string(value));
}

static void put_description(struct json *json, const struct key *key)
{
    struct buffer text = {0};
    if (key->example != NULL)
        buffer_append_format(&text, "Required, as in %s. ", key->example);
    if (key->min != NULL)
        buffer_append_format(&text, "From %s to %s. ", key->min, key->max);
    if (key->preset != NULL)
        buffer_append_format(&text, "The default is %s.", key->preset);
    if (key->type == KEY_KIND)
        buffer_append_string(&text, "Exactly one kind.");
    if (text.size > 0)
        json_text(json, "description", text_trim(buffer_bytes(&text)));
    buffer_deinit(&text);
}

/* An editor reads true and 1 as a boolean and a number, while the loader reads all as text, so both pass. */
static void put_scalar(struct json *json, const struct key *key)
{
    if (key->choices == NULL && (key->type >= COUNT_OF(UNITS) || UNITS[key->type] == NULL)) {
        put_constant(json, NULL, SCALAR);
        return;
    }
    json_object(json, NULL);
    if (key->choices == BOOLEANS) {
        put_constant(json, "enum", "[true,false,\"true\",\"false\"]");
    } else if (key->choices != NULL) {
        json_array(json, "enum");
        for (const cyaml_strval_t *choice = key->choices; choice->str != NULL; choice++)
            json_string(json, NULL, choice->str);
        json_close(json);
    } else if (key->type == KEY_COUNT || key->type == KEY_FACTOR) {
        put_constant(json, "type",
                     key->type == KEY_COUNT ? "[\"integer\",\"string\"]" : "[\"number\",\"string\"]");
        put_constant(json, "minimum", key->min);
        put_constant(json, "maximum", key->max);
    } else {
        json_string(json, "type", "string");
    }
    if (key->choices == NULL)
        json_string(json, "pattern", UNITS[key->type]);
    json_close(json);
    put_constant(json, NULL, VARIABLE);
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the table of keys. */
static void put_key(struct json *json, const char *name, const struct key *key);

static void put_members(struct json *json, const struct key *section)
{
    bool may_be_null = section->type != KEY_KIND;
    json_boolean(json, "additionalProperties", false);
    json_object(json, "properties");
    for (const struct key *key = section->keys; key->name != NULL; key++)
        put_key(json, key->name, key);
    json_close(json);
    json_array(json, "required");
    for (const struct key *key = section->keys; key->name != NULL; key++) {
        if (key->example != NULL)
            json_string(json, NULL, key->name);
        may_be_null &= key->example == NULL;
    }
    json_close(json);
    put_constant(json, "type", may_be_null ? "[\"object\",\"null\"]" : "\"object\"");
    if (section->type == KEY_KIND) {
        json_integer(json, "minProperties", 1);
        json_integer(json, "maxProperties", 1);
    }
}

/* Writes the forms that one value may have, as items of an anyOf. */
static void put_forms(struct json *json, const struct key *key)
{
    if (key->type == KEY_MAP) {
        put_constant(json, NULL, "{\"type\":[\"object\",\"null\"],\"additionalProperties\":" SCALAR "}");
    } else if (key->keys == NULL) {
        put_scalar(json, key);
    } else {
        json_object(json, NULL);
        put_members(json, key);
        json_close(json);
        for (const struct key *inner = key->keys; inner->name != NULL; inner++) {
            if (strings_equal(inner->name, key->shorthand))
                put_key(json, NULL, inner);
        }
    }
}

static void put_key(struct json *json, const char *name, const struct key *key)
{
    json_object(json, name);
    put_description(json, key);
    json_array(json, "anyOf");
    put_forms(json, key);
    /* A single value may stand for a list. */
    if (key->type == KEY_NAMES || key->type == KEY_FLAGS || key->type == KEY_SECTIONS) {
        json_object(json, NULL);
        json_string(json, "type", "array");
        json_object(json, "items");
        json_array(json, "anyOf");
        put_forms(json, key);
        for (int open = 3; open > 0; open--)
            json_close(json);
    }
    json_close(json);
    json_close(json);
}
/* NOLINTEND(misc-no-recursion) */

void json_schema_append(struct buffer *out)
{
    struct json json = json_open_object(out);
    json_string(&json, "$schema", "http://json-schema.org/draft-07/schema#");
    json_string(&json, "title", "Siding's configuration");
    put_constant(&json, "patternProperties", "{\"^x-\":{}}");
    put_members(&json, &FILE_KEY);
    json_close(&json);
}
