#include "config/normalize.h"

#include "config/checks.h"
#include "config/document.h"
#include "config/nearest.h"
#include "config/scalar.h"
#include "config/schema.h"
#include "config/substitute.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

/* Each write_ function yields the number of a node in `document`, or 0 with `error` set. */
struct writing {
    yaml_document_t document;
    size_t text_bytes;
    enum settings_scope scope;
    const struct environment *environment;
    struct error *error;
};

static int checked(int result)
{
    REQUIRE(result != 0);
    return result;
}

static int new_text(struct writing *writing, const char *text)
{
    return checked(yaml_document_add_scalar(&writing->document, NULL, (yaml_char_t *)text, (int)strlen(text),
                                            YAML_DOUBLE_QUOTED_SCALAR_STYLE));
}

static int new_map(struct writing *writing)
{
    return checked(yaml_document_add_mapping(&writing->document, NULL, YAML_FLOW_MAPPING_STYLE));
}

static int new_list(struct writing *writing)
{
    return checked(yaml_document_add_sequence(&writing->document, NULL, YAML_FLOW_SEQUENCE_STYLE));
}

/* This and the next pass on the failure of the value that they are given. */
static bool put(struct writing *writing, int map, const char *name, int value)
{
    return value != 0 && checked(yaml_document_append_mapping_pair(&writing->document, map,
                                                                   new_text(writing, name), value));
}

static bool append(struct writing *writing, int list, int item)
{
    return item != 0 && checked(yaml_document_append_sequence_item(&writing->document, list, item));
}

static const char *text_of(struct writing *writing, int scalar)
{
    return (const char *)yaml_document_get_node(&writing->document, scalar)->data.scalar.value;
}

static int refuse(struct writing *writing, const struct node *node, const char *message, const char *hint)
{
    check_fails(writing->error, message, hint);
    return node_blame(node, writing->error);
}

static bool check_is_scalar(struct writing *writing, const struct node *node)
{
    if (node->kind == NODE_NULL)
        return refuse(writing, node, "the value is missing",
                      "give a value, or leave the key out; put quotes around a value that starts with #");
    if (node->kind != NODE_SCALAR)
        return refuse(writing, node,
                      node->kind == NODE_LIST ? "expected a single value, not a list"
                                              : "expected a single value, not a map",
                      "put quotes around a value that starts with [ or {, or that holds \": \"");
    return true;
}

static bool check_is_map(struct writing *writing, const struct node *node)
{
    return node == NULL || node->kind == NODE_NULL || node->kind == NODE_MAP ||
           refuse(writing, node,
                  node->kind == NODE_LIST ? "expected a map of keys, not a list"
                                          : "expected a map of keys, not a single value",
                  "write KEY: VALUE on each line, with a space after the colon");
}

static int write_text(struct writing *writing, const struct key *key, const char *name, const char *text)
{
    struct buffer replacement = {0};
    struct value value = {name, text, &replacement, writing->environment};
    int written = 0;
    if (scalar_check(key, &value, writing->error))
        written = new_text(writing, replacement.size > 0 ? buffer_string(&replacement) : text);
    buffer_deinit(&replacement);
    return written;
}

static int write_scalar(struct writing *writing, const struct key *key, const struct node *node)
{
    if (!check_is_scalar(writing, node))
        return 0;
    struct buffer text = {0};
    int written = 0;
    bool substituted = substitute(node->text, writing->environment, &text, writing->error);
    writing->text_bytes += text.size;
    if (!substituted) {
        node_blame(node, writing->error);
    } else if (writing->text_bytes > DOCUMENT_BYTES_MAX) {
        refuse(writing, node, "the values grow past 16MiB in all",
               "check the files and variables that they name");
    } else {
        written = write_text(writing, key, node->name, buffer_string(&text));
        if (written == 0)
            node_blame_value(node, key->is_secret, writing->error);
    }
    buffer_deinit(&text);
    return written;
}

static bool check_is_new(struct writing *writing, const struct key *key, int list, int item,
                         const struct node *node)
{
    const yaml_node_t *sequence = yaml_document_get_node(&writing->document, list);
    for (const int *earlier = sequence->data.sequence.items.start;
         earlier < sequence->data.sequence.items.top; earlier++) {
        if (strcmp(text_of(writing, *earlier), text_of(writing, item)) == 0) {
            check_fails(writing->error, "is in the list twice", "keep one of the two");
            return node_blame_value(node, key->is_secret, writing->error);
        }
    }
    return true;
}

static int write_names(struct writing *writing, const struct key *key, const struct node *node)
{
    if (node_item_count(node) == 0)
        return refuse(writing, node, "the list is empty", "give at least one value");
    int list = new_list(writing);
    for (size_t i = 0; i < node_item_count(node); i++) {
        int item = write_scalar(writing, key, node_item(node, i));
        if (item == 0 || !check_is_new(writing, key, list, item, node_item(node, i)))
            return 0;
        append(writing, list, item);
    }
    return list;
}

static bool check_entry_name(struct writing *writing, const struct key *key, const struct node *entry)
{
    if (key->check_name != NULL && !key->check_name(entry->name, writing->error))
        return node_blame(entry, writing->error);
    for (struct node **earlier = entry->parent->children.items; key->ignores_case && *earlier != entry;
         earlier++) {
        if (strcasecmp((*earlier)->name, entry->name) == 0) {
            error_set(writing->error, "the name is already set on line %zu", (*earlier)->line);
            error_hint(writing->error, "keep one of the two; upper and lower case are the same here");
            return node_blame(entry, writing->error);
        }
    }
    return true;
}

static int write_free_map(struct writing *writing, const struct key *key, const struct node *node)
{
    if (!check_is_map(writing, node))
        return 0;
    int list = new_list(writing);
    for (size_t i = 0; i < node->children.count; i++) {
        const struct node *entry = node->children.items[i];
        int pair = new_map(writing);
        if (!check_entry_name(writing, key, entry) ||
            !put(writing, pair, "value", write_scalar(writing, key, entry)))
            return 0;
        put(writing, pair, "name", new_text(writing, entry->name));
        append(writing, list, pair);
    }
    return list;
}

static const struct key *find_key(const struct key *keys, const char *name)
{
    while (keys->name != NULL && strcmp(keys->name, name) != 0)
        keys++;
    return keys->name == NULL ? NULL : keys;
}

static void hint_at_keys(const struct key *keys, const char *typed, struct error *error)
{
    struct nearest nearest = {.typed = typed};
    struct buffer names = {0};
    const char *section = NULL;
    for (const struct key *key = keys; key->name != NULL; key++) {
        nearest_offer(&nearest, key->name);
        buffer_append_format(&names, "%s%s", key == keys ? "" : ", ", key->name);
        if (section == NULL && key->keys != NULL && find_key(key->keys, typed) != NULL)
            section = key->name;
    }
    if (strchr(typed, ':') != NULL)
        error_hint(error, "put a space after the key's colon");
    else if (section != NULL)
        error_hint(error, "%s belongs under %s; check the indentation", typed, section);
    else if (nearest.best != NULL)
        error_hint(error, "did you mean %s?", nearest.best);
    else
        error_hint(error, "the keys here are: %s", buffer_string(&names));
    buffer_deinit(&names);
}

static bool check_keys(struct writing *writing, const struct key *section, const struct node *node)
{
    if (!check_is_map(writing, node))
        return false;
    for (size_t i = 0; node != NULL && i < node->children.count; i++) {
        const struct node *entry = node->children.items[i];
        bool has_only_anchors = section == &FILE_KEY && strncmp(entry->name, "x-", 2) == 0;
        if (!has_only_anchors && find_key(section->keys, entry->name) == NULL) {
            error_set(writing->error, "unknown key");
            hint_at_keys(section->keys, entry->name, writing->error);
            return node_blame(entry, writing->error);
        }
    }
    return true;
}

/* Whether the key is a section that has its defaults even if the file leaves it out. One with a required key
 * is an optional feature instead, and stays zero. */
static bool is_implied(const struct key *section)
{
    if (section->type != KEY_SECTION || section->is_optional)
        return false;
    const struct key *key = section->keys;
    while (key->name != NULL && key->example == NULL)
        key++;
    return key->name == NULL;
}

/* `key` is one of the file's top level. */
static bool is_in_scope(enum settings_scope scope, const struct key *key)
{
    if (scope == SCOPE_DATABASE)
        return strcmp(key->name, "database") == 0 || strcmp(key->name, "state_directory") == 0;
    return scope != SCOPE_NO_ROUTES || strcmp(key->name, "routes") != 0;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the table of keys. */
static int write_value(struct writing *writing, const struct key *key, const struct node *node);

/* `node` is NULL for a section that the file leaves out. */
static int write_section(struct writing *writing, const struct key *section, const struct node *node)
{
    bool is_short = section->shorthand != NULL && node != NULL && node->kind != NODE_MAP;
    if (!is_short && !check_keys(writing, section, node))
        return 0;
    int map = new_map(writing);
    for (const struct key *key = section->keys; key->name != NULL; key++) {
        if (section == &FILE_KEY && !is_in_scope(writing->scope, key)) {
            put(writing, map, key->name,
                key->type == KEY_SECTIONS ? new_list(writing) : write_section(writing, key, NULL));
            continue;
        }
        const struct node *child =
            is_short && strcmp(key->name, section->shorthand) == 0 ? node : node_child(node, key->name);
        if (child == NULL && key->example != NULL) {
            error_set(writing->error, "the key %s is missing", key->name);
            error_hint(writing->error, "add it, as in %s: %s", key->name, key->example);
            return node_blame(node, writing->error);
        }
        int value;
        if (child != NULL)
            value = write_value(writing, key, child);
        else if (key->preset != NULL)
            value = checked(write_text(writing, key, NULL, key->preset));
        else if (is_implied(key))
            value = write_section(writing, key, NULL);
        else
            continue;
        if (!put(writing, map, key->name, value))
            return 0;
    }
    return map;
}

static int write_kind(struct writing *writing, const struct key *key, const struct node *node)
{
    if (!check_keys(writing, key, node))
        return 0;
    if (node->children.count != 1) {
        error_set(writing->error, "expected exactly one kind, not %zu", node->children.count);
        hint_at_keys(key->keys, "", writing->error);
        return node_blame(node, writing->error);
    }
    const struct node *child = node->children.items[0];
    const struct key *kind = find_key(key->keys, child->name);
    char number[16];
    (void)snprintf(number, sizeof number, "%d", kind->kind);
    int map = new_map(writing);
    put(writing, map, SCHEMA_KIND_FIELD, new_text(writing, number));
    return put(writing, map, kind->name, write_value(writing, kind, child)) ? map : 0;
}

static int write_sections(struct writing *writing, const struct key *key, const struct node *node)
{
    if (node_item_count(node) == 0 && key->example != NULL)
        return refuse(writing, node, "the list is empty", "give at least one entry");
    int list = new_list(writing);
    for (size_t i = 0; i < node_item_count(node); i++) {
        if (!append(writing, list, write_section(writing, key, node_item(node, i))))
            return 0;
    }
    return list;
}

static int write_value(struct writing *writing, const struct key *key, const struct node *node)
{
    switch (key->type) {
    case KEY_FLAGS:
    case KEY_NAMES:
        return write_names(writing, key, node);
    case KEY_MAP:
        return write_free_map(writing, key, node);
    case KEY_SECTION:
        return write_section(writing, key, node);
    case KEY_KIND:
        return write_kind(writing, key, node);
    case KEY_SECTIONS:
        return write_sections(writing, key, node);
    default:
        return write_scalar(writing, key, node);
    }
}
/* NOLINTEND(misc-no-recursion) */

static int on_output(void *yaml, unsigned char *text, size_t size)
{
    buffer_append(yaml, text, size);
    return true;
}

bool normalize(const struct node *root, enum settings_scope scope, const struct environment *environment,
               struct buffer *yaml, struct error *error)
{
    struct writing writing = {.scope = scope, .environment = environment, .error = error};
    checked(yaml_document_initialize(&writing.document, NULL, NULL, NULL, true, true));
    if (write_section(&writing, &FILE_KEY, root) == 0) {
        yaml_document_delete(&writing.document);
        return false;
    }
    yaml_emitter_t emitter;
    checked(yaml_emitter_initialize(&emitter));
    yaml_emitter_set_output(&emitter, on_output, yaml);
    yaml_emitter_set_width(&emitter, -1);
    checked(yaml_emitter_dump(&emitter, &writing.document)); /* which deletes the document */
    yaml_emitter_delete(&emitter);
    return true;
}
