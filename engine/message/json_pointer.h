/* Finds the values at RFC 6901 pointers in one pass over a JSON document. It builds no tree, so a large body
 * costs no more memory than its values. A pointer never changes, and any thread may use it. */
#pragma once

#include "base/memory.h"
#include "message/selector.h"

enum {
    JSON_DEPTH_MAX = 1000
};

struct json_token {
    struct buffer name;
    size_t index; /* the same as an array's index, or SIZE_MAX */
};

struct json_pointer {
    ARRAY_OF(struct json_token) tokens;
};

MUST_CHECK bool json_pointer_parse(const char *text, struct json_pointer **pointer, struct error *error);
void json_pointer_free(struct json_pointer *pointer);

/* `document` is UTF-8. Appends to `value`; with `keeps_quotes`, a string is appended as it is written. For an
 * unreadable document, appends to `fault` what reads on from "the body". */
enum selection json_pointer_select(const struct json_pointer *pointer, struct bytes document,
                                   bool keeps_quotes, struct buffer *value, struct buffer *fault);
/* The same, for a pointer that is known to be valid. */
enum selection json_path_select(const char *path, struct bytes document, struct buffer *value);

/* For several pointers in one pass. The caller sets the first three members, and owns `value`. */
struct json_query {
    const struct json_pointer *pointer;
    bool keeps_quotes;
    struct buffer value;

    /* The path is the chain of containers that the pointer passes through. Only the innermost needs any
     * state: when it closes, all there is to know of its parent is that the wanted child has been seen. */
    struct json_search {
        size_t path_depth;
        bool in_array;
        size_t next_index;
        bool name_matches;
        bool child_seen;
        bool has_name_twice;
        const uint8_t *structure_start; /* Where the selected container began, while it is open. */
        enum selection selection;
    } search;
};

/* Appends to each query's value, and to `document_fault` if the document is unreadable. */
void json_queries_run(struct json_query *queries, size_t count, struct bytes document,
                      struct buffer *document_fault);
enum selection json_query_result(const struct json_query *query, const struct buffer *document_fault,
                                 struct buffer *fault);
