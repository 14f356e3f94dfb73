/* The settings by which net/judgement.h reads an answer, chiefly the rules under `responses`. They are part
 * of the settings of whoever makes the request. Only one thread may use their selectors. */
#pragma once

#include "config/completion.h"
#include "config/keys.h"
#include "core/outcome.h"

struct response_rule {
    struct names statuses; /* "404" or "5xx". None: any */
    struct names methods;  /* likewise */
    struct condition_settings when;
    enum outcome_class class;
    char *error;
    struct selector *error_selector; /* the names of headers are in lower case, here and in `when` */
};

struct answer_rules {
    struct response_rule *responses;
    size_t response_count;
    char *response_encoding; /* NULL: as the answer says. A pull borrows the route's encoding */

    bool reads_body;    /* Some rule has a selector for the body. */
    bool reads_headers; /* Some rule has a selector for a header. */
    bool needs_answer;  /* The request is a question that changes nothing, as in `enrich` or a pull. */
    bool reads_pages;   /* The answers are the pages of a pull. */
    bool is_for_batches;
};

extern const struct key RESPONSE_KEYS[]; /* over struct response_rule */

/* Compiles the rules. `node` is the section that has `responses`. */
MUST_CHECK bool complete_answer_rules(const struct completion *completion, struct answer_rules *rules,
                                      const struct node *node);
