#include "config/json_schema.h"

#include "base/text.h"
#include "config/keys.h"

#define SCALAR "{\"type\":[\"string\",\"number\",\"boolean\"]}"
#define VARIABLE "{\"type\":\"string\",\"pattern\":\"\\\\$\\\\{\"}"

static const char *const UNITS[] = {
    [KEY_COUNT] = "[0-9]+",
    [KEY_FACTOR] = "[0-9.]+",
    [KEY_DURATION] = "[0-9.]+ ?(ms|s|m|h|d)",
    [KEY_SIZE] = "[0-9.]+ ?(B|[KMGT]iB|[kKMGT]B)",
    [KEY_TIME] = "[0-9]{1,2}:[0-9]{2}",
    [KEY_RATE] = "[0-9.]+ ?/[smh]",
};

static void append_description(struct buffer *out, const struct key *key)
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
    if (text.size > 0) {
        buffer_append_string(out, "\"description\":");
        text_append_json(out, text_trim(buffer_bytes(&text)));
        buffer_append_byte(out, ',');
    }
    buffer_deinit(&text);
}

/* YAML reads true and 1 as what they are, and the loader as text. */
static void append_scalar(struct buffer *out, const struct key *key)
{
    if (key->choices == BOOLEANS) {
        buffer_append_string(out, "{\"enum\":[true,false,\"true\",\"false\"]}," VARIABLE);
    } else if (key->choices != NULL) {
        for (const cyaml_strval_t *choice = key->choices; choice->str != NULL; choice++)
            buffer_append_format(out, "%s\"%s\"", choice == key->choices ? "{\"enum\":[" : ",", choice->str);
        buffer_append_string(out, "]}," VARIABLE);
    } else if (key->type < COUNT_OF(UNITS) && UNITS[key->type] != NULL) {
        if (key->type == KEY_COUNT || key->type == KEY_FACTOR)
            buffer_append_format(out, "{\"type\":\"%s\",\"minimum\":%s,\"maximum\":%s},",
                                 key->type == KEY_COUNT ? "integer" : "number", key->min, key->max);
        buffer_append_format(out, "{\"type\":\"string\",\"pattern\":\"^%s$\"}," VARIABLE, UNITS[key->type]);
    } else {
        buffer_append_string(out, SCALAR);
    }
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the table of keys. */
static void append_key(struct buffer *out, const struct key *key);

static void append_members(struct buffer *out, const struct key *section)
{
    struct buffer required = {0};
    buffer_append_string(out, "\"additionalProperties\":false,\"properties\":{");
    for (const struct key *key = section->keys; key->name != NULL; key++) {
        buffer_append_format(out, "%s\n\"%s\":", key == section->keys ? "" : ",", key->name);
        append_key(out, key);
        if (key->example != NULL)
            buffer_append_format(&required, "%s\"%s\"", required.size == 0 ? "" : ",", key->name);
    }
    buffer_append_format(out, "},\"required\":[%s],\"type\":%s", buffer_string(&required),
                         required.size > 0 || section->type == KEY_KIND ? "\"object\""
                                                                        : "[\"object\",\"null\"]");
    if (section->type == KEY_KIND)
        buffer_append_string(out, ",\"minProperties\":1,\"maxProperties\":1");
    buffer_deinit(&required);
}

/* The forms of one value, for an anyOf. */
static void append_forms(struct buffer *out, const struct key *key)
{
    if (key->type == KEY_MAP) {
        buffer_append_string(out, "{\"type\":[\"object\",\"null\"],\"additionalProperties\":" SCALAR "}");
    } else if (key->keys == NULL) {
        append_scalar(out, key);
    } else {
        buffer_append_byte(out, '{');
        append_members(out, key);
        buffer_append_byte(out, '}');
    }
    for (const struct key *inner = key->keys; key->shorthand != NULL && inner != NULL && inner->name != NULL;
         inner++) {
        if (strings_equal(inner->name, key->shorthand)) {
            buffer_append_byte(out, ',');
            append_key(out, inner);
        }
    }
}

static void append_key(struct buffer *out, const struct key *key)
{
    buffer_append_byte(out, '{');
    append_description(out, key);
    buffer_append_string(out, "\"anyOf\":[");
    append_forms(out, key);
    /* A single value may stand for a list. */
    if (key->type == KEY_NAMES || key->type == KEY_FLAGS || key->type == KEY_SECTIONS) {
        buffer_append_string(out, ",{\"type\":\"array\",\"items\":{\"anyOf\":[");
        append_forms(out, key);
        buffer_append_string(out, "]}}");
    }
    buffer_append_string(out, "]}");
}
/* NOLINTEND(misc-no-recursion) */

void json_schema_append(struct buffer *out)
{
    buffer_append_string(
        out, "{\"$schema\":\"http://json-schema.org/draft-07/schema#\",\"title\":\"Siding's configuration\","
             "\"patternProperties\":{\"^x-\":{}},");
    append_members(out, &FILE_KEY);
    buffer_append_byte(out, '}');
}
