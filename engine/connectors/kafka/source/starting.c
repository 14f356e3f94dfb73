#include "connectors/kafka/source/starting.h"

#include "base/system.h"
#include "connectors/kafka/source/commits.h"
#include "connectors/kafka/source/continuity.h"
#include "connectors/kafka/source/growth.h"
#include "connectors/kafka/source/questions.h"

#include <inttypes.h>

static bool succeeded(rd_kafka_resp_err_t code, struct error *error)
{
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           error_set(error, "cannot start reading: %s", rd_kafka_err2str(code));
}

/* They are asked for only now that the lease is ours: until then, the last owner could change the answer. */
bool starting_ask(struct partitions *partitions, struct error *error)
{
    rd_kafka_topic_partition_list_t *list =
        partitions_list(partitions, PARTITION_ASKING, RD_KAFKA_OFFSET_INVALID);
    if (list == NULL)
        return true;
    rd_kafka_resp_err_t code = ask_committed(partitions->client, list);
    for (int i = 0; i < list->cnt && code == RD_KAFKA_RESP_ERR_NO_ERROR; i++) {
        const rd_kafka_topic_partition_t *entry = &list->elems[i];
        struct lease *lease = &partitions_find(partitions, entry->topic, entry->partition)->lease;
        lease->state = PARTITION_STARTING;
        lease->found = stamp_read(entry, partitions->route_stamp);
        lease->answered_ms = system_now_ms();
    }
    rd_kafka_topic_partition_list_destroy(list);
    return succeeded(code, error);
}

/* The incident reaches the database before the partition's next checkpoint, and the group's offset changes
 * only after that checkpoint. So a crash cannot erase the evidence before it is recorded. */
static void report_rewind(struct partitions *partitions, const struct partition *partition,
                          const struct start *committed, const struct start *start)
{
    source_incident(partitions->source, INCIDENT_DATABASE_REWOUND, partition->name,
                    string_format("the consumer group has offset %" PRId64
                                  " from a checkpoint that the database has lost, so the partition is read "
                                  "again from offset %" PRId64,
                                  committed->offset, start->first_unsettled));
}

/* The first offset whose removal would be a loss, or -1. */
static int64_t first_needed(const struct start *checkpoint, const struct start *start)
{
    if (!start->lineage.is_floating)
        return start->first_unsettled;
    bool is_replay = checkpoint->epoch != 0 && !checkpoint->lineage.is_floating;
    return is_replay ? checkpoint->first_unsettled : -1;
}

static void begin_reading(struct partitions *partitions, struct partition *partition, struct start start)
{
    struct lease *lease = &partition->lease;
    if (start.lineage.partition_count == 0)
        start.lineage.partition_count = lease->topic_partition_count;
    if (lease->growth.older_count > 0)
        start.lineage.growth = lease->growth;
    growth_begin(partitions, partition, &start);
    lease->state = PARTITION_READING;
    lease->group_has_offset = lease->found.start.offset >= 0;
    lease->start_offset = lease->next_offset = start.offset;
    lease->unread_from = first_needed(&lease->checkpoint, &start);
    continuity_begin(partition, &start);
    turns_join(&partitions->turns, &lease->turn);
    partitions_interrupt(partitions, partition, INTERRUPTION_MOVED);
    source_post(partitions->source, (struct source_event){.kind = SOURCE_STARTED,
                                                          .stream_id = partition->stream_id,
                                                          .text = string_copy(partition->name),
                                                          .start = start});
}

static rd_kafka_resp_err_t start_one(struct partitions *partitions, struct partition *partition)
{
    const struct start *checkpoint = &partition->lease.checkpoint;
    struct start committed = partition->lease.found.start;
    /* A new route goes on from another route's offset. One with a checkpoint would skip records. */
    if (partition->lease.found.is_of_another_route && checkpoint->epoch != 0)
        committed.offset = -1;
    struct start start = offsets_choose_start(checkpoint, &committed, (uint64_t)system_token());
    if (committed.offset >= 0 && committed.epoch == 0) {
        /* It is stamped before anything is sent, or a crash would adopt it a second time. */
        rd_kafka_resp_err_t code = commits_adopt(partitions, partition, &start);
        if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
            partition->lease.state = PARTITION_ASKING;
            return code;
        }
    }
    if (offsets_is_rewound(checkpoint, &committed))
        report_rewind(partitions, partition, &committed, &start);
    begin_reading(partitions, partition, start);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

bool starting_finish(struct partitions *partitions, struct error *error)
{
    PARTITIONS_EACH (partition, partitions) {
        if (partition->lease.state == PARTITION_STARTING && partition_was_ours(partition) &&
            growth_lets_start(partition) && !succeeded(start_one(partitions, partition), error))
            return false;
    }
    return true;
}
