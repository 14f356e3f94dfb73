/* The partitions that the consumer group has given this process, and their committed offsets.
 *
 * The group's offset only mirrors the checkpoint, so that lag tools work. Each commit is stamped with the
 * checkpoint's epoch, which tells our offsets from those that were reset with Kafka's own tools. */
#pragma once

#include "source/adapter.h"

#include <librdkafka/rdkafka.h>

enum partition_state {
    PARTITION_OFFERED,
    PARTITION_STARTING, /* the lease is ours, and the committed offset has to be asked for */
    PARTITION_READING,
};

struct partition {
    char *topic;
    int32_t number;
    char *name;
    rd_kafka_queue_t *queue;
    uint64_t stream_id;
    enum partition_state state;
    struct start start;  /* the checkpoint's while starting, then the one chosen */
    int64_t next_offset; /* to fetch */
    int64_t unread_from; /* records from here on are missed if removed; -1 on a route that is new */
    int64_t settled;     /* the offset that the group should have; -1 if not known yet */
    int64_t committed;   /* the last that it is known to have taken */
    bool is_out_of_range;
    bool is_damaged; /* its next batch cannot be read, so it is not fetched until `retry_ms` */
    int64_t retry_ms;
};

struct partitions {
    struct source *source;
    rd_kafka_t *client;
    rd_kafka_queue_t
        *records; /* of all partitions; apart from the group's queue, so that it can be left to fill */
    const char *consumer_group;
    struct partition *items;
    size_t count;
    bool fetching_is_stale;
};

/* For the rebalance callback. */
void partitions_assign(struct partitions *partitions, const rd_kafka_topic_partition_list_t *assigned);
void partitions_revoke(struct partitions *partitions);

struct partition *partitions_find(struct partitions *partitions, const char *topic, int32_t number);
void partitions_obey(struct partitions *partitions, const struct stream_command *command);

/* Finds where the starting partitions start, and makes librdkafka fetch exactly those that are being read. */
MUST_CHECK bool partitions_start(struct partitions *partitions, struct error *error);

/* Gives up its lease. It is offered anew once the subscriber has closed it. */
void partitions_restart(struct partitions *partitions, struct partition *partition);
/* Takes no more of it for a while. librdkafka would pass over the batch that it could not read. */
void partitions_set_damaged(struct partitions *partitions, struct partition *partition);
/* Restarts all partitions of a topic once the committed offset of one has vanished, as it does with the
 * topic. librdkafka would read on in a re-created topic that has already passed our place, and only a start
 * checks the fingerprint. Call it before committing, which wipes out a partition's sign. */
void partitions_watch(struct partitions *partitions);
/* Does not wait. */
void partitions_wake_fetchers(struct partitions *partitions);
void partitions_commit(struct partitions *partitions);
/* For the commit callback. */
void partitions_committed(struct partitions *partitions, const rd_kafka_topic_partition_list_t *offsets);
int64_t partitions_lag(const struct partitions *partitions);
