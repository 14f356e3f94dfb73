#include "message/json_pointer.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#define NO_INDEX SIZE_MAX

struct token {
    struct buffer name;
    size_t index; /* the same as an array's index, or NO_INDEX */
};

struct json_pointer {
    ARRAY_OF(struct token) tokens;
};

static size_t index_of(const struct buffer *name)
{
    const char *text = buffer_string(name);
    bool is_number = name->size > 0 && name->size < 10 && strspn(text, "0123456789") == name->size;
    return is_number && (text[0] != '0' || name->size == 1) ? strtoul(text, NULL, 10) : NO_INDEX;
}

/* Reads up to the next slash, and returns where that is. */
static const char *read_token(const char *text, struct token *token)
{
    *token = (struct token){0};
    for (; *text != '\0' && *text != '/'; text++) {
        char character = *text;
        if (character == '~')
            character = *++text == '0' ? '~' : '/';
        buffer_append_byte(&token->name, (uint8_t)character);
    }
    token->index = index_of(&token->name);
    return text;
}

bool json_pointer_parse(const char *text, struct json_pointer **pointer, struct error *error)
{
    if (text[0] != '\0' && text[0] != '/') {
        error_set(error, "needs a JSON pointer, which starts with /");
        return error_hint(error, "write json:/customer/id for {\"customer\": {\"id\": 42}}");
    }
    for (const char *tilde = strchr(text, '~'); tilde != NULL; tilde = strchr(tilde + 1, '~')) {
        if (tilde[1] != '0' && tilde[1] != '1') {
            error_set(error, "has a ~ that is not followed by 0 or 1");
            return error_hint(error, "within a name, write ~0 for ~ and ~1 for /");
        }
    }
    *pointer = NEW(struct json_pointer);
    while (*text == '/')
        text = read_token(text + 1, ARRAY_PUSH((*pointer)->tokens));
    return true;
}

void json_pointer_free(struct json_pointer *pointer)
{
    if (pointer == NULL)
        return;
    for (size_t i = 0; i < pointer->tokens.count; i++)
        buffer_deinit(&pointer->tokens.items[i].name);
    free(pointer->tokens.items);
    free(pointer);
}

/* The path is the chain of containers that the pointer passes through. Only the innermost needs any state:
 * when it closes, all there is to know of its parent is that the wanted child has been seen. */
struct search {
    const struct json_pointer *pointer;
    struct bytes document;
    bool keeps_quotes;
    yajl_handle parser;
    size_t depth;      /* open containers */
    size_t path_depth; /* those of them that are on the path */
    bool in_array;
    size_t next_index;
    bool name_matches;
    bool child_seen;
    const uint8_t *structure_start; /* of the selected container, while it is open */
    enum selection selection;
    struct buffer *value;
    struct buffer *fault;
};

static const struct token *wanted_token(const struct search *search)
{
    return &search->pointer->tokens.items[search->depth - 1];
}

/* Call once for each value: whether the pointer leads to it or through it. */
static bool next_is_wanted(struct search *search)
{
    if (search->depth != search->path_depth)
        return false;
    if (search->depth == 0)
        return true;
    bool wanted =
        search->in_array ? search->next_index++ == wanted_token(search)->index : search->name_matches;
    search->name_matches = false;
    search->child_seen |= wanted;
    return wanted;
}

/* Just behind the token that is being handled. */
static const uint8_t *position(const struct search *search)
{
    return search->document.data + yajl_get_bytes_consumed(search->parser);
}

/* Call once for each single value: whether it is the one that the pointer names. */
static bool next_is_selected(struct search *search)
{
    bool is_selected = next_is_wanted(search) && search->depth == search->pointer->tokens.count;
    if (is_selected)
        search->selection = SELECTION_VALUE;
    return is_selected;
}

/* The string that has just been read, with its quotes. Any quote within it has a backslash before it. */
static struct bytes string_as_written(const struct search *search)
{
    const uint8_t *start = position(search) - 2;
    while (start > search->document.data && (*start != '"' || start[-1] == '\\'))
        start--;
    return (struct bytes){start, (size_t)(position(search) - start)};
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    struct search *search = context;
    if (next_is_selected(search))
        buffer_append_bytes(search->value,
                            search->keeps_quotes ? string_as_written(search) : (struct bytes){text, size});
    return true;
}

static int on_number(void *context, const char *text, size_t size)
{
    struct search *search = context;
    if (next_is_selected(search))
        buffer_append(search->value, text, size);
    return true;
}

static int on_boolean(void *context, int truth)
{
    const char *word = truth ? "true" : "false";
    return on_number(context, word, strlen(word));
}

static int on_null(void *context)
{
    struct search *search = context;
    if (next_is_wanted(search) && search->depth == search->pointer->tokens.count)
        search->selection = SELECTION_NULL;
    return true;
}

static int on_name(void *context, const unsigned char *name, size_t size)
{
    struct search *search = context;
    if (search->depth != search->path_depth)
        return true;
    search->name_matches = bytes_equal((struct bytes){name, size}, buffer_bytes(&wanted_token(search)->name));
    if (search->name_matches && search->child_seen) {
        buffer_append_string(search->fault, "has the same JSON name twice on the way to the value");
        return false;
    }
    return true;
}

static int open_container(struct search *search, bool is_array)
{
    if (search->depth == JSON_DEPTH_MAX) {
        buffer_append_format(search->fault, "is JSON nested deeper than %d levels", JSON_DEPTH_MAX);
        return false;
    }
    bool wanted = next_is_wanted(search);
    if (wanted && search->depth == search->pointer->tokens.count) {
        search->structure_start = position(search) - 1;
    } else if (wanted) {
        search->path_depth++;
        search->in_array = is_array;
        search->next_index = 0;
        search->child_seen = false;
    }
    search->depth++;
    return true;
}

static int on_object(void *context)
{
    return open_container(context, false);
}

static int on_array(void *context)
{
    return open_container(context, true);
}

static int on_close(void *context)
{
    struct search *search = context;
    if (search->depth == search->path_depth) {
        search->path_depth--;
        search->in_array = false;
        search->child_seen = true;
    }
    search->depth--;
    if (search->structure_start != NULL && search->depth == search->path_depth) {
        buffer_append(search->value, search->structure_start,
                      (size_t)(position(search) - search->structure_start));
        search->structure_start = NULL;
        search->selection = SELECTION_STRUCTURE;
    }
    return true;
}

static const yajl_callbacks CALLBACKS = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_name,
    .yajl_end_map = on_close,
    .yajl_start_array = on_array,
    .yajl_end_array = on_close,
};

/* The short form of yajl's error is one of a few fixed sentences. */
static void describe_syntax_error(const struct search *search)
{
    unsigned char *text = yajl_get_error(search->parser, false, NULL, 0);
    buffer_append_format(search->fault,
                         "is not valid JSON near byte %zu: ", yajl_get_bytes_consumed(search->parser));
    text_append_line(search->fault, bytes_of_string((const char *)text));
    yajl_free_error(search->parser, text);
}

static bool parse(struct search *search)
{
    yajl_status status = yajl_parse(search->parser, search->document.data, search->document.size);
    if (status == yajl_status_error)
        describe_syntax_error(search);
    if (status != yajl_status_ok)
        return false;
    /* yajl overlooks an unfinished string behind the document. No string can hold a line break. */
    if (yajl_parse(search->parser, (const unsigned char *)"\n", 1) == yajl_status_ok &&
        yajl_complete_parse(search->parser) == yajl_status_ok)
        return true;
    buffer_append_string(search->fault, "is not valid JSON: it ends too early");
    return false;
}

enum selection json_pointer_select(const struct json_pointer *pointer, struct bytes document,
                                   bool keeps_quotes, struct buffer *value, struct buffer *fault)
{
    struct search search = {.pointer = pointer,
                            .document = document,
                            .keeps_quotes = keeps_quotes,
                            .selection = SELECTION_MISSING,
                            .value = value,
                            .fault = fault};
    search.parser = yajl_alloc(&CALLBACKS, NULL, &search);
    REQUIRE(search.parser != NULL);
    bool sound = parse(&search);
    yajl_free(search.parser);
    return sound ? search.selection : SELECTION_UNREADABLE;
}
