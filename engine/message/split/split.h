/* Takes a document apart into records as it streams by, and reads files as people save them. It runs on
 * the caller's thread, and a record is valid only while it is being passed on. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "message/selector.h"

enum split_kind {
    SPLIT_NONE,
    SPLIT_JSON,
    SPLIT_LINES,
    SPLIT_CSV,
    SPLIT_XML
};

/* Borrows its texts. Any number of threads may use one. */
struct split {
    enum split_kind kind;
    const char *path;     /* a JSON pointer, or a path of elements */
    const char *encoding; /* the document's label, as in encoding.h, or NULL */
    size_t record_bytes_max;
    bool parks_bad_records; /* for admission, which otherwise refuses their whole batch */

    ARRAY_OF(const char *) namespaces; /* URI, prefix, URI, prefix, and two NULLs */

    char delimiter;     /* 0: found out */
    int32_t header_row; /* from 1; likewise */
    int32_t footer_rows;
    bool knows_footer;               /* footer_rows was stated, if only as 0 */
    ARRAY_OF(const char *) required; /* columns that the header must have */
    ARRAY_OF(char *) spellings;      /* its own: how columns are to be named, if not in lower case */
};

void split_deinit(struct split *split);
/* Whether the path can be followed in a stream. An error reads on from the text. */
MUST_CHECK bool split_check_path(const struct split *split, struct error *error);
/* That of its records, or NULL if they may be anything. */
const char *split_content_type(const struct split *split);

/* A document that can be read more than once. `read` gives as many bytes as fit, and fewer only at the end.
 */
struct input {
    bool (*read)(void *context, int64_t offset, uint8_t *space, size_t *size, struct error *error);
    void *context;
};

/* Borrows `document`. */
struct input input_of_bytes(struct bytes *document);

struct split_record {
    struct bytes body; /* UTF-8 */
    const char *fault; /* why a person must see it first, or NULL */
    int64_t number;    /* from 1 */
    int64_t line;      /* of the document, on which it starts */
};

typedef bool record_fn(void *context, struct split_record record, struct error *error);

/* An error of its own quotes no value, and has `is_users_input` set. Records may have been passed on before
 * it. */
MUST_CHECK bool split_run(const struct split *split, struct input input, record_fn *take, void *context,
                          struct error *error);
