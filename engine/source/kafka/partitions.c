#include "source/kafka/partitions.h"

#include "base/numbers.h"
#include "base/system.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    COMMITTED_TIMEOUT_MS = 3000,
    WATCH_TIMEOUT_MS = 250,
    DAMAGED_RETRY_MS = 10000,
    STAMP_SIZE = 23
};

static const char STAMP_PREFIX[] = "siding:";

static void add_stamped(rd_kafka_topic_partition_list_t *list, const struct partition *partition,
                        int64_t offset)
{
    rd_kafka_topic_partition_t *entry =
        rd_kafka_topic_partition_list_add(list, partition->topic, partition->number);
    entry->offset = offset;
    entry->metadata = rd_kafka_mem_malloc(NULL, STAMP_SIZE + 1);
    entry->metadata_size = STAMP_SIZE;
    (void)snprintf(entry->metadata, STAMP_SIZE + 1, "%s%016" PRIx64, STAMP_PREFIX, partition->start.epoch);
}

static uint64_t stamped_epoch(const rd_kafka_topic_partition_t *entry)
{
    char stamp[STAMP_SIZE + 1] = {0};
    if (entry->metadata_size != STAMP_SIZE)
        return 0;
    memcpy(stamp, entry->metadata, STAMP_SIZE);
    size_t prefix_size = strlen(STAMP_PREFIX);
    return strncmp(stamp, STAMP_PREFIX, prefix_size) == 0 ? strtoull(stamp + prefix_size, NULL, 16) : 0;
}

static void offer(struct partitions *partitions, struct partition *partition)
{
    partitions->fetching_is_stale |= partition->state == PARTITION_READING;
    partition->state = PARTITION_OFFERED;
    partition->settled = partition->committed = -1;
    partition->stream_id = source_offer(partitions->source, partition->name);
}

void partitions_assign(struct partitions *partitions, const rd_kafka_topic_partition_list_t *assigned)
{
    partitions_revoke(partitions);
    partitions->count = (size_t)assigned->cnt;
    partitions->items = memory_zeroed(partitions->count, sizeof *partitions->items);
    for (size_t i = 0; i < partitions->count; i++) {
        struct partition *partition = &partitions->items[i];
        partition->topic = string_copy(assigned->elems[i].topic);
        partition->number = assigned->elems[i].partition;
        partition->name = string_format("%s/%" PRId32 " (%s)", partition->topic, partition->number,
                                        partitions->consumer_group);
        partition->queue =
            rd_kafka_queue_get_partition(partitions->client, partition->topic, partition->number);
        if (partition->queue != NULL)
            rd_kafka_queue_forward(partition->queue, partitions->records);
        offer(partitions, partition);
    }
}

/* The group need not wait for our open requests: the next owner waits for the lease instead. */
void partitions_revoke(struct partitions *partitions)
{
    for (size_t i = 0; i < partitions->count; i++) {
        struct partition *partition = &partitions->items[i];
        source_post(partitions->source,
                    (struct source_event){.kind = SOURCE_REVOKED, .stream_id = partition->stream_id});
        if (partition->queue != NULL)
            rd_kafka_queue_destroy(partition->queue);
        free(partition->topic);
        free(partition->name);
    }
    free(partitions->items);
    partitions->items = NULL;
    partitions->count = 0;
    partitions->fetching_is_stale = false;
}

struct partition *partitions_find(struct partitions *partitions, const char *topic, int32_t number)
{
    for (size_t i = 0; i < partitions->count; i++) {
        if (partitions->items[i].number == number && strcmp(partitions->items[i].topic, topic) == 0)
            return &partitions->items[i];
    }
    return NULL;
}

static void commit(struct partitions *partitions, struct partition *first, size_t count)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (struct partition *partition = first; partition < first + count; partition++) {
        if (partition->settled >= 0 && partition->settled != partition->committed)
            add_stamped(list, partition, partition->settled);
    }
    /* One that fails is not marked as committed, so it is made again. */
    if (list->cnt > 0)
        (void)rd_kafka_commit(partitions->client, list, 1);
    rd_kafka_topic_partition_list_destroy(list);
}

void partitions_commit(struct partitions *partitions)
{
    if (partitions->count > 0)
        commit(partitions, partitions->items, partitions->count);
}

void partitions_committed(struct partitions *partitions, const rd_kafka_topic_partition_list_t *offsets)
{
    for (int i = 0; i < offsets->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &offsets->elems[i];
        struct partition *partition = partitions_find(partitions, entry->topic, entry->partition);
        if (partition != NULL && partition->settled >= 0 && entry->err == RD_KAFKA_RESP_ERR_NO_ERROR)
            partition->committed = entry->offset;
    }
}

void partitions_obey(struct partitions *partitions, const struct stream_command *command)
{
    for (size_t i = 0; i < partitions->count; i++) {
        struct partition *partition = &partitions->items[i];
        if (partition->stream_id != command->stream_id)
            continue;
        if (command->kind == COMMAND_START) {
            partition->state = PARTITION_STARTING;
            partition->start = command->start;
            partition->unread_from = command->first_unsettled;
        } else if (command->kind == COMMAND_SETTLE && command->start.offset >= 0) {
            partition->settled = command->start.offset;
        } else if (command->kind == COMMAND_CLOSE) {
            commit(partitions, partition, 1);
            offer(partitions, partition);
        }
    }
}

static rd_kafka_topic_partition_list_t *list_in_state(const struct partitions *partitions,
                                                      enum partition_state state)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)partitions->count);
    for (size_t i = 0; i < partitions->count; i++) {
        const struct partition *partition = &partitions->items[i];
        if (partition->state == state)
            rd_kafka_topic_partition_list_add(list, partition->topic, partition->number)->offset =
                partition->next_offset;
    }
    return list;
}

/* An offset that somebody reset is stamped before anything is sent, or a crash would adopt it a second time.
 */
static rd_kafka_resp_err_t stamp(struct partitions *partitions, const struct partition *partition,
                                 struct start start)
{
    struct partition stamped = *partition;
    stamped.start = start;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    add_stamped(list, &stamped, start.offset);
    rd_kafka_resp_err_t code = rd_kafka_commit(partitions->client, list, 0);
    rd_kafka_topic_partition_list_destroy(list);
    return code;
}

static rd_kafka_resp_err_t start_one(struct partitions *partitions, const rd_kafka_topic_partition_t *entry)
{
    if (entry->err != RD_KAFKA_RESP_ERR_NO_ERROR)
        return entry->err;
    struct partition *partition = partitions_find(partitions, entry->topic, entry->partition);
    struct start committed = {.epoch = stamped_epoch(entry),
                              .offset = entry->offset >= 0 ? entry->offset : -1};
    struct start start = offsets_choose_start(&partition->start, &committed, (uint64_t)system_token());
    if (committed.offset >= 0 && committed.epoch == 0) {
        rd_kafka_resp_err_t code = stamp(partitions, partition, start);
        if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
            return code;
    }
    if (start.epoch != partition->start.epoch)
        partition->unread_from = committed.offset;
    partition->state = PARTITION_READING;
    partition->start = start;
    partition->committed = committed.offset;
    partition->next_offset = start.offset;
    partition->is_out_of_range = partition->is_damaged = false;
    partitions->fetching_is_stale = true;
    source_post(partitions->source, (struct source_event){.kind = SOURCE_STARTED,
                                                          .stream_id = partition->stream_id,
                                                          .text = string_copy(partition->name),
                                                          .start = start});
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static bool any_in_state(const struct partitions *partitions, enum partition_state state)
{
    for (size_t i = 0; i < partitions->count; i++) {
        if (partitions->items[i].state == state)
            return true;
    }
    return false;
}

/* librdkafka stops the old fetchers after rd_kafka_assign has returned. A stop undoes the forwarding of the
 * partition's queue, and another assignment meanwhile fails an assertion. Its main thread serves in order, so
 * one round trip sees the stops done, and a second their replies. */
static void finish_assigning(struct partitions *partitions)
{
    for (int trip = 0; trip < 2; trip++) {
        rd_kafka_topic_partition_list_t *current = NULL;
        if (rd_kafka_assignment(partitions->client, &current) == RD_KAFKA_RESP_ERR_NO_ERROR)
            rd_kafka_topic_partition_list_destroy(current);
    }
    for (size_t i = 0; i < partitions->count; i++) {
        if (partitions->items[i].queue != NULL)
            rd_kafka_queue_forward(partitions->items[i].queue, partitions->records);
    }
}

static bool is_due_for_retry(const struct partition *partition, int64_t now_ms)
{
    return partition->state == PARTITION_READING && partition->is_damaged && now_ms >= partition->retry_ms;
}

/* A new assignment with explicit offsets, because pause, resume and seek each have faults that skip or repeat
 * records. It drops what was fetched ahead. */
static rd_kafka_resp_err_t assign_anew(struct partitions *partitions, int64_t now_ms)
{
    rd_kafka_topic_partition_list_t *list = list_in_state(partitions, PARTITION_READING);
    for (size_t i = 0; i < partitions->count; i++) {
        const struct partition *partition = &partitions->items[i];
        if (partition->is_damaged && !is_due_for_retry(partition, now_ms))
            rd_kafka_topic_partition_list_del(list, partition->topic, partition->number);
    }
    rd_kafka_resp_err_t code = rd_kafka_assign(partitions->client, list);
    rd_kafka_topic_partition_list_destroy(list);
    finish_assigning(partitions);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return code;
    partitions->fetching_is_stale = false;
    for (size_t i = 0; i < partitions->count; i++)
        partitions->items[i].is_damaged &= !is_due_for_retry(&partitions->items[i], now_ms);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

bool partitions_start(struct partitions *partitions, struct error *error)
{
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (any_in_state(partitions, PARTITION_STARTING)) {
        /* Asked only now that the lease is ours: until then, the last holder could still change the answer.
         */
        rd_kafka_topic_partition_list_t *list = list_in_state(partitions, PARTITION_STARTING);
        code = rd_kafka_committed(partitions->client, list, COMMITTED_TIMEOUT_MS);
        for (int i = 0; i < list->cnt && code == RD_KAFKA_RESP_ERR_NO_ERROR; i++)
            code = start_one(partitions, &list->elems[i]);
        rd_kafka_topic_partition_list_destroy(list);
    }
    int64_t now_ms = system_now_ms();
    for (size_t i = 0; i < partitions->count; i++)
        partitions->fetching_is_stale |= is_due_for_retry(&partitions->items[i], now_ms);
    if (partitions->fetching_is_stale) {
        rd_kafka_resp_err_t assigned = assign_anew(partitions, now_ms);
        code = assigned != RD_KAFKA_RESP_ERR_NO_ERROR ? assigned : code;
    }
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           error_set(error, "cannot start reading: %s", rd_kafka_err2str(code));
}

void partitions_restart(struct partitions *partitions, struct partition *partition)
{
    partition->state = PARTITION_OFFERED;
    partitions->fetching_is_stale = true;
    source_post(partitions->source,
                (struct source_event){.kind = SOURCE_REVOKED, .stream_id = partition->stream_id});
}

void partitions_set_damaged(struct partitions *partitions, struct partition *partition)
{
    partition->is_damaged = true;
    partition->retry_ms = system_now_ms() + DAMAGED_RETRY_MS;
    partitions->fetching_is_stale = true;
}

static void restart_topic(struct partitions *partitions, const char *topic)
{
    for (size_t i = 0; i < partitions->count; i++) {
        struct partition *partition = &partitions->items[i];
        if (partition->state == PARTITION_READING && strcmp(partition->topic, topic) == 0)
            partitions_restart(partitions, partition);
    }
}

void partitions_watch(struct partitions *partitions)
{
    if (!any_in_state(partitions, PARTITION_READING))
        return;
    rd_kafka_topic_partition_list_t *list = list_in_state(partitions, PARTITION_READING);
    bool answered =
        rd_kafka_committed(partitions->client, list, WATCH_TIMEOUT_MS) == RD_KAFKA_RESP_ERR_NO_ERROR;
    for (int i = 0; answered && i < list->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &list->elems[i];
        struct partition *partition = partitions_find(partitions, entry->topic, entry->partition);
        if (entry->err == RD_KAFKA_RESP_ERR_NO_ERROR && entry->offset < 0 && partition->committed >= 0)
            restart_topic(partitions, partition->topic);
    }
    rd_kafka_topic_partition_list_destroy(list);
}

/* Asks each leader for its end offsets, and drops the answer: it is the request that wakes the fetcher. */
void partitions_wake_fetchers(struct partitions *partitions)
{
    rd_kafka_topic_partition_list_t *list = list_in_state(partitions, PARTITION_READING);
    for (int i = 0; i < list->cnt; i++)
        list->elems[i].offset = RD_KAFKA_OFFSET_END;
    (void)rd_kafka_offsets_for_times(partitions->client, list, 0);
    rd_kafka_topic_partition_list_destroy(list);
}

int64_t partitions_lag(const struct partitions *partitions)
{
    int64_t lag = 0;
    for (size_t i = 0; i < partitions->count; i++) {
        const struct partition *partition = &partitions->items[i];
        int64_t low = -1;
        int64_t high = -1;
        if (partition->settled >= 0 &&
            rd_kafka_get_watermark_offsets(partitions->client, partition->topic, partition->number, &low,
                                           &high) == RD_KAFKA_RESP_ERR_NO_ERROR)
            lag += max_i64(high - max_i64(partition->settled, low), 0);
    }
    return lag;
}
