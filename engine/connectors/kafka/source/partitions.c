#include "connectors/kafka/source/partitions.h"

#include "base/numbers.h"
#include "base/system.h"

#include <inttypes.h>
#include <string.h>

static void end_lease(struct partitions *partitions, struct partition *partition)
{
    struct lease *lease = &partition->lease;
    if (lease->state == PARTITION_READING) {
        turns_leave(&partitions->turns, &lease->turn);
        partitions->fetching_is_stale = true;
    }
    if (lease->precedence.older != NULL)
        rd_kafka_topic_partition_list_destroy(lease->precedence.older);
    *lease = (struct lease){.state = PARTITION_OFFERED};
}

void partitions_offer(struct partitions *partitions, struct partition *partition)
{
    end_lease(partitions, partition);
    partition->stream_id = source_offer(partitions->source, partition->name);
}

void partitions_restart(struct partitions *partitions, struct partition *partition)
{
    end_lease(partitions, partition);
    source_post(partitions->source,
                (struct source_event){.kind = SOURCE_REVOKED, .stream_id = partition->stream_id});
}

void partitions_assign(struct partitions *partitions, const rd_kafka_topic_partition_list_t *assigned)
{
    partitions_revoke(partitions);
    partitions->has_joined = true;
    fault_clear(&partitions->refusal);
    partitions->count = (size_t)assigned->cnt;
    partitions->items = memory_zeroed(partitions->count, sizeof *partitions->items);
    for (size_t i = 0; i < partitions->count; i++) {
        struct partition *partition = &partitions->items[i];
        partition->topic = string_copy(assigned->elems[i].topic);
        partition->number = assigned->elems[i].partition;
        partition->end_offset = -1;
        partition->name = string_format("%s/%" PRId32 " (%s)", partition->topic, partition->number,
                                        partitions->route->source.consumer_group);
        partition->queue =
            rd_kafka_queue_get_partition(partitions->client, partition->topic, partition->number);
        if (partition->queue != NULL)
            rd_kafka_queue_forward(partition->queue, partitions->records);
        partitions_offer(partitions, partition);
    }
}

/* The group need not wait for our open requests: the next owner waits for the lease instead. */
void partitions_revoke(struct partitions *partitions)
{
    PARTITIONS_EACH (partition, partitions) {
        partitions_restart(partitions, partition);
        if (partition->queue != NULL)
            rd_kafka_queue_destroy(partition->queue);
        free(partition->topic);
        free(partition->name);
    }
    free(partitions->items);
    partitions->items = NULL;
    partitions->count = 0;
    partitions->has_joined = false;
    partitions->left_ms = system_now_ms();
    partitions->fetching_is_stale = false;
}

/* Records come in runs of one partition, and lists in the order of `items`, so the search begins where the
 * last one ended. */
struct partition *partitions_find(struct partitions *partitions, const char *topic, int32_t number)
{
    for (size_t i = 0; i < partitions->count; i++) {
        size_t place = (partitions->last_found + i) % partitions->count;
        struct partition *partition = &partitions->items[place];
        if (partition->number == number && strcmp(partition->topic, topic) == 0) {
            partitions->last_found = place;
            return partition;
        }
    }
    return NULL;
}

rd_kafka_topic_partition_list_t *partitions_list(const struct partitions *partitions,
                                                 enum partition_state state, int64_t offset)
{
    rd_kafka_topic_partition_list_t *list = NULL;
    PARTITIONS_EACH (partition, partitions) {
        if (partition->lease.state != state)
            continue;
        if (list == NULL)
            list = rd_kafka_topic_partition_list_new((int)partitions->count);
        rd_kafka_topic_partition_list_add(list, partition->topic, partition->number)->offset = offset;
    }
    return list;
}

void partitions_interrupt(struct partitions *partitions, struct partition *partition,
                          enum interruption reason)
{
    partition->lease.interruption = reason;
    partitions->fetching_is_stale = true;
}

void partitions_trouble(const struct partitions *partitions, const char *reason)
{
    source_trouble(partitions->source, "Kafka at %s: %s", kafka_source_of(partitions->route)->brokers,
                   reason);
}

int64_t partition_fetched_end(const struct partitions *partitions, const struct partition *partition)
{
    int64_t low = -1;
    int64_t high = -1;
    (void)rd_kafka_get_watermark_offsets(partitions->client, partition->topic, partition->number, &low,
                                         &high);
    return high;
}

bool partition_is_flowing(const struct partition *partition)
{
    return partition->lease.state == PARTITION_READING && partition->lease.interruption == INTERRUPTION_NONE;
}

bool partition_was_ours(const struct partition *partition)
{
    return partition->lease.lease_until_ms > partition->lease.answered_ms;
}

int64_t partitions_lag(const struct partitions *partitions)
{
    int64_t lag = 0;
    PARTITIONS_EACH (partition, partitions) {
        const struct lease *lease = &partition->lease;
        int64_t low = -1;
        int64_t high = -1;
        /* librdkafka learns of these only by fetching, which it does not do while the route has no room. */
        (void)rd_kafka_get_watermark_offsets(partitions->client, partition->topic, partition->number, &low,
                                             &high);
        high = max_i64(high, partition->end_offset);
        if (lease->state != PARTITION_READING || high < 0)
            return -1;
        int64_t place = lease->settled.lineage.version > 0 ? lease->settled.offset : lease->start_offset;
        lag += max_i64(high - max_i64(place, low), 0);
    }
    return lag;
}
