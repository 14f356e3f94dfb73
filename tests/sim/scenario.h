/* A scenario is what a seed decides before its run starts: the policy, the traffic and the faults. */
#pragma once

#include "core/sequencer.h"
#include "random.h"

enum {
    STREAMS_MAX = 2,
    GROUPS_MAX = 16,
    NO_KEY_GROUP = GROUPS_MAX - 1, /* in a run that has keyless messages */
    FAULTS_MAX = 14,
    MESSAGES_MAX = 64,
    NUDGES_MAX = 6,  /* of those are kept for traffic_nudge */
    RUNNERS_MAX = 3, /* `siding run`; the slots after these are for `siding drain` */
    SLOTS_MAX = RUNNERS_MAX + 2,
    BODY_BYTES_MAX = 600
};

enum fault_kind {
    FAULT_CRASH,
    FAULT_FREEZE,
    FAULT_STOP,
    FAULT_JOB,
    FAULT_DATABASE_OUTAGE,
    FAULT_DATABASE_SLOW,
    FAULT_FAILOVER,
    FAULT_TARGET_OUTAGE,
    FAULT_THROTTLE,
    FAULT_REASSIGN, /* a rebalance, or a cut connection */
    FAULT_BROKER_CRASH,
    FAULT_COMPACT,
    FAULT_OFFSET_RESET,
    FAULT_RECREATE,
    FAULT_HOLD,
    FAULT_REPAIR,
    FAULT_PAUSE,
    FAULT_ROUTE_RESET,
    FAULT_OPEN_TRANSACTION,
    FAULT_COUNT
};

enum arrangement {
    ARRANGE_NONE,
    ARRANGE_SEQUENCE,
    ARRANGE_EVENT_TIME,
    ARRANGE_LATEST,
    ARRANGE_ASSEMBLE, /* all of a group's messages are one set */
    ARRANGE_DEDUPE,
};

/* One reader of a queue after another ends soon after its first delivery. */
struct unrest {
    int count;
    int within_ms;
    bool is_fatal;         /* it never gets as far as passing that delivery on */
    enum fault_kind fault; /* FAULT_COUNT: a stop, a crash or a cut, drawn each time */
};

struct scenario {
    struct policy policy;
    enum arrangement arrangement;
    int wait_ms; /* its window or timeout */
    struct stream_traits traits;
    int runners;
    int streams;
    int groups;
    int keyed_groups;  /* the first so many get messages */
    int spread_groups; /* the first so many get some through the other partition */
    int spread_percent;
    int keyless_percent;
    int messages;
    int burst;       /* messages published together, at most */
    int hot_percent; /* of the messages go to group 0 */
    int unwanted_percent;
    int slow_groups;    /* the target is slow for this many */
    int failing_groups; /* the last so many fail as in an outage, for the whole storm */
    bool has_ids;       /* a queue's messages can be recognised */

    bool is_quiet;  /* the failing groups are all that goes wrong */
    int storm_ms;   /* faults and publishing end then */
    int publish_ms; /* or publishing ends earlier */
    struct unrest unrest;
    int fault_count;
    int fault_weights[FAULT_COUNT];
    int gap_percent;
    int poison_percent;
    int failure_percent;
    int lost_call_percent;
    int database_latency_ms;
    int session_ms; /* until the broker notices a silent process */
};

void scenario_draw(struct scenario *scenario, struct random *random);
