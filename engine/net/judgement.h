/* Decides what an answer means, by the rules under `responses` and then by its status. It does no I/O, and
 * runs on the thread that uses those rules. */
#pragma once

#include "net/answer_text.h"

/* The outcome borrows from the judgement and from the answer. */
struct judgement {
    struct outcome outcome;
    bool is_by_rule; /* and not by the status alone */
    struct buffer summary;
    struct buffer fault;
    struct buffer headers; /* of the answer, as a message has them, with names in lower case */
    struct answer_text text;
};

void judgement_init(struct judgement *judgement, const struct answer_rules *rules, const char *method,
                    const struct answer *answer);
void judgement_deinit(struct judgement *judgement);
