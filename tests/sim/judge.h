/* Checks the promises from what the target, the broker and the table see. It never looks inside the core. */
#pragma once

#include "agenda.h"
#include "database.h"

enum {
    NOT_ONLY_AN_OUTAGE = -1
};

struct fate {
    bool accepted;
    bool parked; /* at some time */
    bool skipped;
    bool has_twin;
    bool removed;           /* from the broker, or passed over by an offset reset: it need not arrive */
    bool replayable;        /* a reset, or a redelivery without an id, may bring it back */
    int outage;             /* the one outage behind all its failures; 0 before the first */
    int64_t seen_ms;        /* when judge_isolation first saw it waiting, or 0 */
    int64_t throttled_by;   /* the token of the process that last had it throttled, or 0, */
    int64_t retry_after_ms; /* and until when that was asked to wait */
};

struct judge {
    struct fate fates[MESSAGES_MAX];
    int newest_sent[GROUPS_MAX];
    int64_t busy_until_ms[GROUPS_MAX];
};

/* A process starts a request. */
void judge_dispatch(struct world *world, struct process *process, const struct send *send);
/* The request reaches the target, and is open there until `ends_ms`. */
void judge_request(struct world *world, int number, int64_t ends_ms);
/* A request failed, in the numbered outage or for a reason of its own. */
void judge_failure(struct world *world, int number, int outage, const struct failure *failure);
/* A request was throttled. */
void judge_throttled(struct world *world, const struct process *process, const struct send *send,
                     const struct outcome *outcome, const struct failure *failure);
/* Call it often. In a quiet run, no message of a healthy group may wait for long. */
void judge_isolation(struct world *world);
/* The broker is told that the message is done. */
void judge_ack(struct world *world, int number);
/* The row is about to move to the history. */
void judge_skip(struct world *world, const struct group *group, const struct row *row);
void judge_memory(struct world *world, const struct process *process);
void judge_allow_replay(struct world *world, int stream);
/* The first message that has yet to reach its end, or -1. */
int judge_first_open(const struct world *world);
