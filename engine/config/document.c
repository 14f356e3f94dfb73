#include "config/document.h"

#include "config/checks.h"
#include "message/encoding.h"
#include "message/unicode.h"

#include <string.h>
#include <yaml.h>

struct anchor {
    char *name;
    struct node *node; /* a copy, since merging takes maps apart */
};

struct reading {
    const char *file;
    struct bytes text;
    yaml_parser_t parser;
    yaml_event_t event; /* the latest */
    ARRAY_OF(struct anchor) anchors;
    size_t node_count;
    size_t text_bytes;
    struct error *error;
};

static bool blame_line(const struct reading *reading, size_t line)
{
    return error_prefix(reading->error, "%s:%zu", reading->file, line);
}

static size_t event_line(const struct reading *reading)
{
    return reading->event.start_mark.line + 1;
}

static bool refuse(const struct reading *reading, const char *message, const char *hint)
{
    check_fails(reading->error, message, hint);
    return blame_line(reading, event_line(reading));
}

static bool check_limit(const struct reading *reading, size_t amount, size_t limit, const char *what)
{
    if (amount <= limit)
        return true;
    error_set(reading->error, "the file has more than %zu %s", limit, what);
    error_hint(reading->error, "an alias counts as all that it stands for; simplify the file, or split it");
    return blame_line(reading, event_line(reading));
}

static size_t line_at(struct bytes text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && i < text.size; i++)
        line += text.data[i] == '\n';
    return line;
}

/* Whether it holds a no-break or a zero-width space. */
static bool has_hidden_space(struct bytes text)
{
    static const char *const spaces[] = {"\u00a0", "\u200b", "\u202f", "\ufeff"};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        if (memmem(text.data, text.size, spaces[i], strlen(spaces[i])) != NULL)
            return true;
    }
    return false;
}

/* Empty if there is no such line. */
static struct bytes line_of(struct bytes file, size_t line)
{
    struct reader rest = {.rest = file};
    for (size_t number = 1; rest.rest.size > 0; number++) {
        const uint8_t *end = memchr(rest.rest.data, '\n', rest.rest.size);
        struct bytes text =
            reader_bytes(&rest, end == NULL ? rest.rest.size : (size_t)(end + 1 - rest.rest.data));
        if (number == line)
            return text;
    }
    return bytes_of_string("");
}

/* Refuses what pasting from a web page or a chat can leave in a line, which is counted from 1. */
static bool check_pasted_line(struct bytes file, size_t line, struct error *error)
{
    struct bytes text = line_of(file, line);
    size_t indent = 0;
    while (indent < text.size && text.data[indent] == ' ')
        indent++;
    if (indent < text.size && text.data[indent] == '#')
        return true;
    if (has_hidden_space(text))
        return check_fails(error, "this line holds a no-break or zero-width space",
                           "type its spaces again; where one is meant, write it as in \"\\u00a0\"");
    if (indent < text.size && text.data[indent] == '\t')
        return check_fails(error, "this line is indented with a tab", "YAML is indented with spaces");
    if (bytes_equal(bytes_prefix(text, 3), bytes_of_string("```")))
        return check_fails(error, "this line is a Markdown fence", "remove the lines that start with ```");
    return true;
}

/* libyaml's problems are fixed sentences, which quote nothing. */
static bool refuse_syntax(const struct reading *reading)
{
    const yaml_parser_t *parser = &reading->parser;
    const char *problem = parser->problem == NULL ? "it cannot be read" : parser->problem;
    if (parser->error == YAML_READER_ERROR) {
        error_set(reading->error, "this is not UTF-8 text: %s", problem);
        error_hint(reading->error, "save the file as UTF-8, with no control characters");
        return blame_line(reading, line_at(reading->text, parser->problem_offset));
    }
    /* libyaml can notice the trouble a line late. */
    size_t line = parser->problem_mark.line + 1;
    size_t suspects[] = {line, parser->context != NULL ? parser->context_mark.line + 1 : line, line - 1};
    for (size_t i = 0; i < COUNT_OF(suspects); i++) {
        if (!check_pasted_line(reading->text, suspects[i], reading->error))
            return blame_line(reading, suspects[i]);
    }
    if (parser->context != NULL && parser->context_mark.line != parser->problem_mark.line)
        error_set(reading->error, "this is not valid YAML: %s, %s that starts on line %zu", problem,
                  parser->context, parser->context_mark.line + 1);
    else
        error_set(reading->error, "this is not valid YAML: %s", problem);
    error_hint(reading->error, "check the indentation, and put quotes around a value that holds \": \", "
                               "or that holds ${...} inside [ ] or { }");
    return blame_line(reading, line);
}

static bool advance(struct reading *reading)
{
    yaml_event_delete(&reading->event);
    return yaml_parser_parse(&reading->parser, &reading->event) || refuse_syntax(reading);
}

static bool count_node(struct reading *reading, const struct node *node, size_t depth)
{
    reading->text_bytes += bytes_of_string(node->name).size + bytes_of_string(node->text).size;
    return check_limit(reading, depth, DOCUMENT_DEPTH_MAX, "levels of nesting") &&
           check_limit(reading, ++reading->node_count, DOCUMENT_NODES_MAX, "values") &&
           check_limit(reading, reading->text_bytes, DOCUMENT_BYTES_MAX, "bytes of text");
}

/* Gives `to` the value of `from`. */
/* NOLINTNEXTLINE(misc-no-recursion): DOCUMENT_DEPTH_MAX bounds it. */
static bool copy_value(struct reading *reading, struct node *to, const struct node *from, size_t depth)
{
    to->kind = from->kind;
    to->value_line = from->value_line;
    to->text = string_copy(from->text);
    bool sound = count_node(reading, to, depth);
    for (size_t i = 0; sound && i < from->children.count; i++) {
        const struct node *original = from->children.items[i];
        struct node *copy = NEW(struct node);
        *copy =
            (struct node){.file = from->file, .line = original->line, .name = string_copy(original->name)};
        node_adopt(to, copy);
        sound = copy_value(reading, copy, original, depth + 1);
    }
    return sound;
}

static bool read_alias(struct reading *reading, struct node *node, size_t depth)
{
    for (size_t i = reading->anchors.count; i > 0; i--) {
        const struct anchor *anchor = &reading->anchors.items[i - 1];
        if (strcmp(anchor->name, (const char *)reading->event.data.alias.anchor) == 0)
            return copy_value(reading, node, anchor->node, depth);
    }
    return refuse(reading, "an alias names no anchor that is complete before it",
                  "define &NAME above *NAME, or put quotes around a value that starts with *");
}

static bool remember_anchor(struct reading *reading, const char *name, const struct node *node)
{
    struct node *copy = NEW(struct node);
    copy->file = node->file;
    *ARRAY_PUSH(reading->anchors) = (struct anchor){string_copy(name), copy};
    return check_limit(reading, reading->anchors.count, DOCUMENT_ENTRIES_MAX, "anchors") &&
           copy_value(reading, copy, node, 0);
}

static bool check_tag(const struct reading *reading, const yaml_char_t *tag)
{
    static const char *const known[] = {YAML_STR_TAG,  YAML_INT_TAG, YAML_FLOAT_TAG,
                                        YAML_BOOL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (tag == NULL || strcmp((const char *)tag, known[i]) == 0)
            return true;
    }
    return refuse(reading, "a YAML tag is not supported here",
                  "use ${NAME} or ${file:PATH}, or put quotes around a value that starts with !");
}

static bool copy_scalar(const struct reading *reading, char **copy)
{
    const char *text = (const char *)reading->event.data.scalar.value;
    *copy = string_copy(text);
    if (has_hidden_space(bytes_of_string(text)) &&
        !check_pasted_line(reading->text, event_line(reading), reading->error))
        return blame_line(reading, event_line(reading));
    return strlen(text) == reading->event.data.scalar.length ||
           refuse(reading, "a key or a value holds a NUL character", "remove the \\0");
}

static bool read_scalar(struct reading *reading, struct node *node)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL"};
    for (size_t i = 0; i < COUNT_OF(nulls) && reading->event.data.scalar.plain_implicit; i++) {
        if (strcmp((const char *)reading->event.data.scalar.value, nulls[i]) == 0)
            return true;
    }
    node->kind = NODE_SCALAR;
    return copy_scalar(reading, &node->text);
}

static struct node *add_child(const struct reading *reading, struct node *parent)
{
    struct node *child = NEW(struct node);
    child->file = reading->file;
    child->line = event_line(reading);
    node_adopt(parent, child);
    return child;
}

static bool read_key(struct reading *reading, struct node *entry)
{
    if (reading->event.type != YAML_SCALAR_EVENT)
        return refuse(reading, "a key is not plain text",
                      "put quotes around a value that starts with { or [");
    if (!copy_scalar(reading, &entry->name))
        return false;
    const struct node *earlier = node_child(entry->parent, entry->name);
    if (earlier == entry)
        return advance(reading);
    error_set(reading->error, "the key is already set on line %zu", earlier->line);
    error_hint(reading->error, "keep one of the two");
    return node_blame(entry, reading->error);
}

/* Moves to `map` the entries of `source` that it lacks. */
static bool merge_from(struct reading *reading, struct node *map, struct node *source)
{
    if (source->kind != NODE_MAP) {
        error_set(reading->error, "<< merges a map, or a list of maps");
        error_hint(reading->error, "write <<: *NAME, where &NAME stands before a map");
        return blame_line(reading, source->line);
    }
    for (size_t i = 0; i < source->children.count; i++) {
        if (node_child(map, source->children.items[i]->name) == NULL) {
            node_adopt(map, source->children.items[i]);
            source->children.items[i] = NULL;
        }
    }
    return check_limit(reading, map->children.count, DOCUMENT_ENTRIES_MAX, "entries in one list or map");
}

static bool apply_merge_key(struct reading *reading, struct node *map)
{
    struct node *merge = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < map->children.count; i++) {
        if (strcmp(map->children.items[i]->name, "<<") == 0)
            merge = map->children.items[i];
        else
            map->children.items[kept++] = map->children.items[i];
    }
    map->children.count = kept;
    bool sound = merge == NULL || merge->kind == NODE_LIST || merge_from(reading, map, merge);
    for (size_t i = 0; sound && merge != NULL && merge->kind == NODE_LIST && i < merge->children.count; i++)
        sound = merge_from(reading, map, merge->children.items[i]);
    node_free(merge);
    return sound;
}

/* NOLINTBEGIN(misc-no-recursion): DOCUMENT_DEPTH_MAX bounds it. */
static bool read_value(struct reading *reading, struct node *node, size_t depth);

static bool read_entries(struct reading *reading, struct node *node, size_t depth)
{
    while (advance(reading)) {
        if (reading->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (reading->event.type == YAML_MAPPING_END_EVENT)
            return apply_merge_key(reading, node);
        struct node *child = add_child(reading, node);
        if ((node->kind == NODE_MAP && !read_key(reading, child)) ||
            !check_limit(reading, node->children.count, DOCUMENT_ENTRIES_MAX, "entries in one list or map") ||
            !read_value(reading, child, depth + 1))
            return false;
    }
    return false;
}

/* Starts at the value's first event, and ends at its last. */
static bool read_value(struct reading *reading, struct node *node, size_t depth)
{
    const yaml_event_t *event = &reading->event;
    node->value_line = event_line(reading);
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reading, node, depth);
    /* The events of scalars, lists and maps all start with an anchor and a tag. */
    char *anchor = string_copy((const char *)event->data.scalar.anchor);
    bool sound = check_tag(reading, event->data.scalar.tag);
    if (event->type == YAML_SCALAR_EVENT) {
        sound = sound && read_scalar(reading, node) && count_node(reading, node, depth);
    } else {
        node->kind = event->type == YAML_SEQUENCE_START_EVENT ? NODE_LIST : NODE_MAP;
        sound = sound && count_node(reading, node, depth) && read_entries(reading, node, depth);
    }
    sound = sound && (anchor == NULL || remember_anchor(reading, anchor, node));
    free(anchor);
    return sound;
}
/* NOLINTEND(misc-no-recursion) */

static bool read_stream(struct reading *reading, struct node *root)
{
    bool has_document = false;
    while (advance(reading)) {
        if (reading->event.type == YAML_STREAM_END_EVENT && root->kind == NODE_NULL) {
            check_fails(reading->error, "the file is empty",
                        "it needs at least the keys database and routes");
            return blame_line(reading, 1);
        }
        if (reading->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reading->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (has_document)
            return refuse(reading, "a second YAML document starts here",
                          "remove the ---, and put all routes in one list");
        has_document = true;
        if (!advance(reading))
            return false;
        root->line = event_line(reading);
        if (!read_value(reading, root, 1))
            return false;
    }
    return false;
}

bool document_read(const char *file, struct bytes text, struct node **root, struct error *error)
{
    struct reading reading = {.file = file, .text = text, .error = error};
    struct buffer converted = {0};
    struct error misfit;
    int ready = yaml_parser_initialize(&reading.parser);
    REQUIRE(ready);
    *root = NEW(struct node);
    (*root)->file = file;
    bool sound = encoding_decode(&reading.text, "UTF-8", &converted, &misfit);
    if (sound) {
        yaml_parser_set_input_string(&reading.parser, reading.text.data, reading.text.size);
        sound = read_stream(&reading, *root);
    } else {
        error_set(error, "this %s", misfit.message);
        error_hint(error, "save the file as UTF-8");
        blame_line(&reading, line_at(reading.text, unicode_text_size(reading.text)));
    }
    for (size_t i = 0; i < reading.anchors.count; i++) {
        free(reading.anchors.items[i].name);
        node_free(reading.anchors.items[i].node);
    }
    free(reading.anchors.items);
    yaml_event_delete(&reading.event);
    yaml_parser_delete(&reading.parser);
    buffer_deinit(&converted);
    if (!sound) {
        node_free(*root);
        *root = NULL;
    }
    return sound;
}
