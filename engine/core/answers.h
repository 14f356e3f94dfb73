/* Notes what the target's answers have shown since the process last reported. sql/2_engine/evidence.sql adds
 * the reports up, to tell a target that accepts nothing from a group that fails. Nothing here decides what is
 * sent. Flow control owns the notes, on the route's thread. */
#pragma once

#include "core/send.h"

enum {
    ANSWERS_GROUPS_MAX = 5, /* The database needs no more to blame the target. */
    /* A message that has been failing for longer says nothing new about the target. Its first tries do, since
     * a request that was accepted just before the target broke may have ended after the very first. */
    ANSWERS_TELLING_TRIES = 3,
};

/* Starts zeroed. */
struct answers {
    bool has_delivered;

    /* The rest is about the failures after the last delivery. */
    bool has_failed;
    int64_t since_ms; /* when the first of the failed requests began */
    enum outcome_class last_class;
    bool last_was_unreachable;
    struct failed_group {
        uint32_t tag; /* part of its hash */
        bool is_permanent;
    } groups[ANSWERS_GROUPS_MAX];
    size_t group_count;
};

void answers_note(struct answers *answers, const struct send *send, const struct outcome *outcome);
