/* A question is something that the console's pages can ask of the database. Each is one statement, run as the
 * person who asks, so PostgreSQL alone decides what they may see and do. Questions block, so they run on a
 * thread of the pool, and write into a response that the caller owns. */
#pragma once

#include "console/response.h"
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

/* NULL if there is none. */
const struct question *question_find(const char *name);
void question_ask(const struct question *question, const struct form *form, struct session *session,
                  const struct log *log, struct response *response);
