#include "message/json_pointer.h"

#include "base/text.h"

#include <string.h>
#include <yajl/yajl_parse.h>

static size_t index_of(const struct buffer *name)
{
    const char *text = buffer_string(name);
    bool is_number = name->size > 0 && name->size < 10 && strspn(text, "0123456789") == name->size;
    return is_number && (text[0] != '0' || name->size == 1) ? strtoul(text, NULL, 10) : SIZE_MAX;
}

/* Reads up to the next slash, and returns where that is. */
static const char *read_token(const char *text, struct json_token *token)
{
    *token = (struct json_token){0};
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

/* One pass over a document, which answers any number of queries. */
struct pass {
    struct json_query *queries;
    size_t query_count;
    struct bytes document;
    yajl_handle parser;
    size_t depth; /* The number of open containers. */
    struct buffer *fault;
};

#define EACH_QUERY(query, pass)                                                                              \
    for (struct json_query *query = (pass)->queries; query < (pass)->queries + (pass)->query_count; query++)

static const struct json_token *wanted_token(const struct pass *pass, const struct json_query *query)
{
    return &query->pointer->tokens.items[pass->depth - 1];
}

static bool is_on_path(const struct pass *pass, const struct json_query *query)
{
    return pass->depth == query->search.path_depth && !query->search.has_name_twice;
}

/* Says whether the pointer leads to the next value or through it. Call it once for each value. */
static bool next_is_wanted(const struct pass *pass, struct json_query *query)
{
    struct json_search *search = &query->search;
    if (!is_on_path(pass, query))
        return false;
    if (pass->depth == 0)
        return true;
    bool wanted =
        search->in_array ? search->next_index++ == wanted_token(pass, query)->index : search->name_matches;
    search->name_matches = false;
    search->child_seen |= wanted;
    return wanted;
}

/* The place just behind the token that is being handled. */
static const uint8_t *position(const struct pass *pass)
{
    return pass->document.data + yajl_get_bytes_consumed(pass->parser);
}

/* The string that has just been read, with its quotes. Any quote within it has a backslash before it. */
static struct bytes string_as_written(const struct pass *pass)
{
    const uint8_t *start = position(pass) - 2;
    while (start > pass->document.data && (*start != '"' || start[-1] == '\\'))
        start--;
    return (struct bytes){start, (size_t)(position(pass) - start)};
}

/* `value` is absent for null. */
static int take_scalar(struct pass *pass, struct bytes value, bool is_string)
{
    EACH_QUERY (query, pass) {
        if (!next_is_wanted(pass, query) || pass->depth != query->pointer->tokens.count)
            continue;
        query->search.selection = value.data == NULL ? SELECTION_NULL : SELECTION_VALUE;
        buffer_append_bytes(&query->value,
                            is_string && query->keeps_quotes ? string_as_written(pass) : value);
    }
    return true;
}

static int on_string(void *pass, const unsigned char *text, size_t size)
{
    return take_scalar(pass, (struct bytes){text, size}, true);
}

static int on_number(void *pass, const char *text, size_t size)
{
    return take_scalar(pass, (struct bytes){(const uint8_t *)text, size}, false);
}

static int on_boolean(void *pass, int truth)
{
    return take_scalar(pass, bytes_of_string(truth ? "true" : "false"), false);
}

static int on_null(void *pass)
{
    return take_scalar(pass, BYTES_ABSENT, false);
}

static int on_name(void *context, const unsigned char *name, size_t size)
{
    struct pass *pass = context;
    EACH_QUERY (query, pass) {
        if (!is_on_path(pass, query))
            continue;
        query->search.name_matches =
            bytes_equal((struct bytes){name, size}, buffer_bytes(&wanted_token(pass, query)->name));
        query->search.has_name_twice = query->search.name_matches && query->search.child_seen;
    }
    return true;
}

static int open_container(struct pass *pass, bool is_array)
{
    if (pass->depth == JSON_DEPTH_MAX) {
        buffer_append_format(pass->fault, "is JSON nested deeper than %d levels", JSON_DEPTH_MAX);
        return false;
    }
    EACH_QUERY (query, pass) {
        if (!next_is_wanted(pass, query))
            continue;
        if (pass->depth == query->pointer->tokens.count) {
            query->search.structure_start = position(pass) - 1;
        } else {
            query->search.path_depth++;
            query->search.in_array = is_array;
            query->search.next_index = 0;
            query->search.child_seen = false;
        }
    }
    pass->depth++;
    return true;
}

static int on_object(void *pass)
{
    return open_container(pass, false);
}

static int on_array(void *pass)
{
    return open_container(pass, true);
}

static int on_close(void *context)
{
    struct pass *pass = context;
    EACH_QUERY (query, pass) {
        struct json_search *search = &query->search;
        if (pass->depth == search->path_depth) {
            search->path_depth--;
            search->in_array = false;
            search->child_seen = true;
        } else if (search->structure_start != NULL && pass->depth == search->path_depth + 1) {
            buffer_append(&query->value, search->structure_start,
                          (size_t)(position(pass) - search->structure_start));
            search->structure_start = NULL;
            search->selection = SELECTION_STRUCTURE;
        }
    }
    pass->depth--;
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
static void describe_syntax_error(const struct pass *pass)
{
    unsigned char *text = yajl_get_error(pass->parser, false, NULL, 0);
    buffer_append_format(pass->fault,
                         "is not valid JSON near byte %zu: ", yajl_get_bytes_consumed(pass->parser));
    text_append_line(pass->fault, bytes_of_string((const char *)text));
    yajl_free_error(pass->parser, text);
}

void json_queries_run(struct json_query *queries, size_t count, struct bytes document, struct buffer *fault)
{
    struct pass pass = {.queries = queries, .query_count = count, .document = document, .fault = fault};
    EACH_QUERY (query, &pass)
        query->search = (struct json_search){.selection = SELECTION_MISSING};
    pass.parser = yajl_alloc(&CALLBACKS, NULL, &pass);
    REQUIRE(pass.parser != NULL);
    yajl_status status = yajl_parse(pass.parser, document.data, document.size);
    if (status == yajl_status_error)
        describe_syntax_error(&pass);
    /* yajl overlooks an unfinished string behind the document. No string can contain a line break. */
    if (status == yajl_status_ok &&
        (yajl_parse(pass.parser, (const unsigned char *)"\n", 1) != yajl_status_ok ||
         yajl_complete_parse(pass.parser) != yajl_status_ok))
        buffer_append_string(fault, "is not valid JSON: it ends too early");
    yajl_free(pass.parser);
}

enum selection json_query_result(const struct json_query *query, const struct buffer *document_fault,
                                 struct buffer *fault)
{
    if (query->search.has_name_twice)
        buffer_append_string(fault, "has the same JSON name twice on the way to the value");
    else if (document_fault->size > 0)
        buffer_append_bytes(fault, buffer_bytes(document_fault));
    else
        return query->search.selection;
    return SELECTION_UNREADABLE;
}

enum selection json_pointer_select(const struct json_pointer *pointer, struct bytes document,
                                   bool keeps_quotes, struct buffer *value, struct buffer *fault)
{
    struct json_query query = {.pointer = pointer, .keeps_quotes = keeps_quotes, .value = *value};
    struct buffer document_fault = {0};
    json_queries_run(&query, 1, document, &document_fault);
    *value = query.value;
    enum selection selection = json_query_result(&query, &document_fault, fault);
    buffer_deinit(&document_fault);
    return selection;
}

enum selection json_path_select(const char *path, struct bytes document, struct buffer *value)
{
    struct json_pointer *pointer = NULL;
    struct error error;
    REQUIRE(json_pointer_parse(path, &pointer, &error));
    struct buffer fault = {0};
    enum selection selection = json_pointer_select(pointer, document, false, value, &fault);
    buffer_deinit(&fault);
    json_pointer_free(pointer);
    return selection;
}
