/* What the target's answers have shown since a process last reported. The database adds these up over all
 * processes, to tell a target that accepts nothing from a group that fails: see sql/2_engine/evidence.sql.
 * Nothing here decides what is sent. */
#pragma once

#include "core/send.h"

enum {
    ANSWERS_GROUPS_MAX = 5, /* as many as that verdict can need */
    /* A message that has been failing for longer says nothing new about the target. Its first tries do, since
     * a request that was accepted just before the target broke may have ended after the very first. */
    ANSWERS_TELLING_TRIES = 3,
};

/* Starts zeroed. */
struct answers {
    bool has_delivered;

    /* The rest is about the failures after the last delivery. */
    bool has_failed;
    int64_t since_ms; /* when the request began that failed first */
    enum outcome_class last_class;
    bool last_was_unreachable;
    struct failed_group {
        uint32_t tag; /* part of its hash */
        bool is_permanent;
    } groups[ANSWERS_GROUPS_MAX];
    size_t group_count;
};

void answers_note(struct answers *answers, const struct send *send, const struct outcome *outcome);
