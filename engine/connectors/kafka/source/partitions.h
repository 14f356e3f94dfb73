/* These are the partitions that the consumer group has given this process. The source's thread owns them, and
 * runs each of these modules, which do one job on them:
 *
 *   starting.h       decides where a partition starts, once its lease is ours
 *   growth.h         finds out that a partition was added to its topic, and makes it wait for the older ones
 *   fetching.h       tells librdkafka what to fetch, as turns.h has decided
 *   continuity.h     checks that the log is still the one that was read, and has the offset that is asked for
 *   commits.h        mirrors the checkpoints in the consumer group's offsets
 *   marks.h          gives evidence that a partition is being read
 *   health_check.h   finds out whether they can be read at all */
#pragma once

#include "connectors/kafka/source/asker.h"
#include "connectors/kafka/source/settings.h"
#include "connectors/kafka/source/stamp.h"
#include "connectors/kafka/source/turns.h"
#include "source/adapter.h"

#include <librdkafka/rdkafka.h>

enum partition_state {
    PARTITION_OFFERED,
    PARTITION_ASKING,   /* the lease is ours, and the committed offset has to be asked for */
    PARTITION_STARTING, /* that has been answered */
    PARTITION_READING,
};

/* Why the records that librdkafka has for a partition that is being read are not taken. */
enum interruption {
    INTERRUPTION_NONE,
    INTERRUPTION_MOVED,        /* it is to be fetched anew, from `next_offset` */
    INTERRUPTION_OUT_OF_RANGE, /* the two ends of its log have to be looked up */
    INTERRUPTION_REMOVED,      /* its log starts at `log_start`, past records that the route still needed */
    INTERRUPTION_DAMAGED,      /* its next batch cannot be read, so it is not fetched until `retry_ms` */
    INTERRUPTION_WAITING,      /* it was added, and its next record must wait for the older partitions */
    INTERRUPTION_FOREIGN,      /* its log has been replaced, and the subscriber is about to halt it */
};

/* continuity.c keeps this for each lease. */
struct continuity {
    int64_t awaited[2]; /* the offsets of the checkpoint's two anchors, each -1 once reading has passed it */
    bool needs_anchor;  /* the group's offset has vanished, so compaction cannot excuse both anchors */
    struct anchor last; /* the last record taken */
    int32_t broker_id;  /* which sent it */
    bool is_rereading;  /* `last` is being fetched again */
    bool knows_policy;
    bool is_compacted;
};

/* marks.c keeps this for each lease. */
struct marking {
    int64_t since_ms; /* 0 until the leader has answered */
    int64_t answered_ms;
    struct read_mark pending; /* is due once `next_offset` has reached `pending_end` */
    int64_t pending_end;
};

/* growth.c keeps this for each lease. */
struct precedence {
    int64_t free_end; /* the records below this offset need not wait */
    int64_t next_end; /* what `free_end` becomes once the older partitions have reached `older` */
    rd_kafka_topic_partition_list_t *older; /* their ends, or NULL while nothing is awaited */
};

/* What belongs to one lease on a partition. */
struct lease {
    enum partition_state state;
    int64_t lease_until_ms;
    int64_t answered_ms; /* when Kafka gave the answer that is to be acted on; see partition_was_ours */

    struct start checkpoint;
    struct stamped_offset found;   /* the group's offset before the start */
    int32_t topic_partition_count; /* 0 until it has been asked for */
    struct growth growth;

    enum interruption interruption;
    int64_t start_offset;
    int64_t next_offset; /* to fetch */
    int64_t unread_from; /* records from here on are missed if removed; -1 on a route that is new */
    int64_t log_start;
    int64_t retry_ms;
    int64_t response_due_ms; /* a resumed partition must bring something by then; 0 once it has */
    /* The last fetch that failed: why, where, and since when it has failed there. */
    rd_kafka_resp_err_t fetch_error;
    int64_t failed_offset;
    int64_t failed_ms;
    struct continuity continuity;
    struct marking marking;
    struct precedence precedence;
    struct turn turn;

    struct start settled;       /* what the group should have; it has no version until a step has said */
    uint64_t committed_version; /* of the last mirror that the group is known to have taken */
    bool group_has_offset;
};

struct partition {
    char *topic;
    int32_t number;
    char *name;
    rd_kafka_queue_t *queue;
    bool is_paused;     /* in librdkafka */
    int64_t end_offset; /* as its leader last told health_check.c, or -1 */
    uint64_t stream_id;
    struct lease lease;
};

struct partitions {
    struct source *source;
    const struct route_settings *route;
    const struct log *log;
    uint64_t route_stamp;
    rd_kafka_t *client;
    /* This has the records of all partitions. It is not the group's queue, so that it can be left to fill. */
    rd_kafka_queue_t *records;
    struct partition *items;
    size_t count;
    size_t last_found;
    bool has_joined;      /* the group has made an assignment, if only an empty one */
    int64_t left_ms;      /* since when there has been no assignment */
    struct fault refusal; /* what Kafka has said meanwhile */
    struct turns turns;
    int64_t next_look_ms;   /* when growth.c next asks Kafka */
    bool fetching_is_stale; /* librdkafka needs a new assignment */
    bool fetchers_may_sleep;
    struct asker *waker; /* fetching.c creates it when it is needed; free it before the client */
};

#define PARTITIONS_EACH(item, all)                                                                           \
    for (struct partition *item = (all)->items; (item) != NULL && (item) < (all)->items + (all)->count;      \
         (item)++)

/* The rebalance callback calls these two. */
void partitions_assign(struct partitions *partitions, const rd_kafka_topic_partition_list_t *assigned);
void partitions_revoke(struct partitions *partitions);

struct partition *partitions_find(struct partitions *partitions, const char *topic, int32_t number);
/* The caller destroys the list, in which each entry has `offset`. It is NULL if no partition is in that
 * state. */
rd_kafka_topic_partition_list_t *partitions_list(const struct partitions *partitions,
                                                 enum partition_state state, int64_t offset);

/* Gives up the lease, and asks for it anew. */
void partitions_offer(struct partitions *partitions, struct partition *partition);
/* Gives up its lease. It is offered anew once the subscriber has closed it. */
void partitions_restart(struct partitions *partitions, struct partition *partition);
void partitions_interrupt(struct partitions *partitions, struct partition *partition,
                          enum interruption reason);
void partitions_trouble(const struct partitions *partitions, const char *reason);

/* Returns the end of its log as the last fetch reported it, or a negative number. */
int64_t partition_fetched_end(const struct partitions *partitions, const struct partition *partition);
bool partition_is_flowing(const struct partition *partition);
/* Whether no other process can have owned the partition up to `answered_ms`. A process that was frozen has an
 * old checkpoint, beside which the work of its successor would look like a loss. */
bool partition_was_ours(const struct partition *partition);

/* Returns -1 unless the lag of every partition is known. */
int64_t partitions_lag(const struct partitions *partitions);
