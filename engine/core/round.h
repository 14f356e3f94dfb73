/* A round: the drain's one transaction, as plain data. It records outcomes, and marks each group's next
 * message. When its outcome is unknown, the store sends the same round again until it has an answer. */
#pragma once

#include "base/memory.h"
#include "core/flow_control.h"
#include "core/retry.h"
#include "message/message.h"

/* A claim that is handed back. */
struct hand_in {
    int64_t group_id;
    struct identity identity;
    bool sent;               /* false: the mark ran out before a slot was free */
    struct failure *failure; /* NULL: delivered, or not sent */
    char *reading;           /* of a message that was unread */
    bool turn_over;          /* do not mark the group's next message; it queues again */
};

struct round {
    int64_t token;
    int64_t number;
    int64_t fence_ms;
    int64_t doubt_ms; /* retry.doubt_wait: how long a group waits if its claim is never handed in */
    bool last;        /* give up every claim, and the token */
    int32_t wanted;   /* further groups to take */
    /* Which groups those may be, or all zero for simply the longest due. See _take_due. */
    struct choice {
        int32_t fresh;  /* at most this many that have not failed, newest first, */
        int32_t newest; /* of which this many may have been due for long; */
        int32_t oldest; /* then at most this many of any kind, longest due first */
    } choice;
    int64_t room_bytes; /* for marked messages; passed by one message at most */
    int64_t message_bytes_max;
    ARRAY_OF(struct hand_in) hand_ins;
};

/* A message that is this drain's to send. */
struct mark {
    int64_t group_id;
    int64_t message_id;
    struct message *message; /* the drain takes it */
    struct tally tally;
    int64_t failed_ago_ms; /* -1 if it never failed */
    bool delivered_since;  /* some process has delivered a message of this route since */
    bool is_unread;        /* it is to be split, or read for the route's policy, and not sent */
};

/* How far a `siding drain` has come. */
enum plan_state {
    PLAN_OPEN, /* groups are left, and nobody is sending them */
    PLAN_BUSY, /* some group of the plan is being sent, by us or another */
    PLAN_DONE,
};

struct round_result {
    int64_t sent_ms; /* when the attempt that was answered began */
    bool resent;     /* an earlier attempt may have made the marks, at an unknown time */
    bool alive;      /* false: the token's claims were taken away, and the round did nothing */
    enum suspension suspension;
    int32_t taken;
    int64_t next_due_ms; /* from the answer; -1 if nothing is scheduled */
    enum plan_state plan;
    const struct mark *marks;
    size_t mark_count;
};
