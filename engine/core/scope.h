/* Tells whether a target's limit is on the whole route or on some groups, and keeps the pace from holding up
 * the others until that is known. Flow control owns the scope, on the route's thread.
 *
 * A group is clean if it has not been throttled lately. A limit on the route hits clean groups too, and lets
 * throttled ones through in the end. Four rules follow, which docs/failures.md states for users:
 *
 * - Promising messages pass the pace, for as long as none of those is throttled.
 * - While no throttled group gets through, the route searches for one that the target accepts.
 * - If the target then keeps accepting some groups and throttling others, there is no pace.
 * - Nor is there one while the groups that it accepts have rested for longer than those that it throttles.
 *
 * A group's rest is the time since it last had a request accepted. A limit on the route takes no notice of
 * it. */
#pragma once

#include "core/send.h"
#include "core/standings.h"

enum {
    SCOPE_SEARCH_MESSAGES = 20000 /* how many the search may park untried */
};

struct limit_scope {
    /* Requests that pass the pace. */
    double passes; /* how many may be open at once */
    int32_t passing;
    int64_t pass_accepted_ms;
    int64_t pass_throttled_ms;
    int64_t hold_ms; /* how long after that there are no passes */

    int64_t accepted_ms;
    int64_t throttled_ms;
    int64_t recovered_ms; /* when a throttled group last got through */
    int64_t searched_messages;

    /* What has been seen since the last sign of a limit on the route. */
    struct scope_doubt {
        int64_t since_ms;  /* the first throttled answer, or NEVER_MS */
        int32_t contrasts; /* how often one group was accepted and then another throttled */
        /* Since the last contrast, a request has been accepted; and one of a group that was proven. */
        bool has_accepted;
        bool has_accepted_proven;
    } doubt;

    /* How well the answers follow from how long their groups had rested. */
    struct scope_rests {
        int64_t accepted_ms; /* the rest before the last accepted request */
        int64_t throttled_ms;
        bool was_throttled; /* This and the next are of the last answer. */
        struct digest group_hash;
        int64_t score;
    } rests;
};

void scope_init(struct limit_scope *scope, int64_t now_ms);

/* Whether a message may use a pass. Its group must be clean, and either have just arrived (`is_fresh`) or
 * have been accepted several times in a row. */
bool scope_is_promising(const struct standings *standings, const struct digest *group_hash,
                        struct tally tally, bool is_fresh, int64_t now_ms);
/* How many more messages may pass the pace now. */
int32_t scope_passes(const struct limit_scope *scope, int32_t batch_size, int64_t now_ms);
/* Whether passes have lately been accepted, and none throttled. */
bool scope_spares_clean(const struct limit_scope *scope, int64_t now_ms);
/* Whether no throttled group has got through for so long that others should be looked for. */
bool scope_is_in_doubt(const struct limit_scope *scope, int64_t now_ms);
/* Whether the throttled groups are known to have limits of their own. */
bool scope_is_groups(const struct limit_scope *scope);
/* Whether the rests suggest so. A throttled answer then does not slow the route. */
bool scope_leans_to_groups(const struct limit_scope *scope);
int64_t scope_next_wake_ms(const struct limit_scope *scope, int64_t now_ms);

/* Renews the search's budget, and forgets how many passes were earned. */
void scope_pace_ended(struct limit_scope *scope);
/* `standings` must not have heard of this outcome yet. */
void scope_send_ended(struct limit_scope *scope, const struct send *send, const struct outcome *outcome,
                      const struct standings *standings, bool is_pace_futile, int64_t now_ms);
