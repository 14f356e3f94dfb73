/* A question is something that the console's pages can ask of the database. Each is one statement, run as the
 * person who asks, so PostgreSQL alone decides what they may see and do. Questions block, so they run on a
 * thread of the pool, and write into a response that the caller owns. */
#pragma once

#include "net/form.h"
#include "store/session.h"

enum question_kind {
    QUESTION_READ,
    QUESTION_TOTAL, /* how many rows its statement has */
    QUESTION_EXPORT,
    QUESTION_ACTION, /* its first field is `route`, or a message's `id` */
};

enum {
    QUESTION_FIELDS_MAX = 10
};

struct question {
    const char *name;
    enum question_kind kind;
    const char *fields[QUESTION_FIELDS_MAX]; /* $1, $2 and so on */
    const char *statement;                   /* its file in statements/, if that has another name */
};

enum {
    RESPONSE_BYTES_MAX = 32 * 1024 * 1024
};

/* Starts zeroed. */
struct response {
    int status;
    struct buffer body;
    const char *file_name; /* this and the next are NULL unless the body is a download, and not JSON */
    const char *file_type;
};

/* NULL if there is none. */
const struct question *question_find(const char *name);
void question_ask(const struct question *question, const struct form *form, struct session *session,
                  const struct log *log, struct response *response);

/* `code` is a word or an SQLSTATE, for which the page may have words of its own. */
void response_refuse(struct response *response, int status, const char *code, const char *message);
/* Refuses a response that would be larger than RESPONSE_BYTES_MAX. */
void response_refuse_size(struct response *response);
