/* Keeps slots free for healthy groups while failing requests waste them, for example by hanging until their
 * timeout. That state is called a strain. Flow control owns it, on the route's thread.
 *
 * Under strain, a group that is not known to be accepted may use five eighths of the slots freely. For the
 * rest it needs a token. A success gives the token back, so healthy groups pass quickly, while hanging ones
 * get no more than the slow refill. Half of the tokens are kept for messages that have just arrived. */
#pragma once

#include "core/policy.h"
#include "core/send.h"

/* How many slots one sender's failed requests have taken up, with older ones counting for less. */
struct waste {
    double slots;
    int64_t as_of_ms;
    int64_t span_ms; /* the longest of the recent failures: one that takes as long counts as a whole slot */
    int64_t span_since_ms;
    int64_t strained_until_ms;
};

struct strain {
    const struct policy *policy;
    struct waste live;
    struct waste parked;
    double tokens;
};

void strain_init(struct strain *strain, const struct policy *policy, int64_t now_ms);
void strain_tick(struct strain *strain, int64_t elapsed_ms);
/* When the next whole token is there, or a strain ends. */
int64_t strain_next_wake_ms(const struct strain *strain, int64_t now_ms);

/* How many more requests may start without a token. */
int32_t strain_free_slots(const struct strain *strain, int32_t in_flight);
int32_t strain_tokens(const struct strain *strain, bool is_fresh);
/* Returns whether there was a token to take. */
bool strain_take_token(struct strain *strain);
void strain_send_ended(struct strain *strain, const struct send *send, enum outcome_class class,
                       int64_t now_ms);
