/* Decodes an answer's body as rules read it and as people see it: in UTF-8, and only the root part if it is
 * multipart. The caller owns the result, and keeps it on one thread. */
#pragma once

#include "net/answer.h"
#include "net/answer_rules.h"
#include "net/multipart.h"

struct answer_text {
    struct bytes text;   /* with an escape for each byte that does not fit its encoding */
    struct buffer fault; /* why it is unreadable, or empty. It quotes nothing */
    bool is_cut;         /* the fault is its size */

    struct root_part root;
    struct buffer converted;
    struct buffer shown;
};

/* Borrows from the answer. `rules` is NULL for an answer to which no setting applies. */
void answer_text_init(struct answer_text *text, const struct answer *answer,
                      const struct answer_rules *rules);
void answer_text_deinit(struct answer_text *text);
