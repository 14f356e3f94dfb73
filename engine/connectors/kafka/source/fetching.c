#include "connectors/kafka/source/fetching.h"

#include "base/numbers.h"
#include "base/system.h"
#include "connectors/kafka/source/questions.h"
#include "connectors/kafka/source/read_ahead.h"

enum {
    RESPONSE_WITHIN_MS = 5000,
    WAKE_TIMEOUT_MS = 3000
};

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
    PARTITIONS_EACH (partition, partitions) {
        if (partition->queue != NULL)
            rd_kafka_queue_forward(partition->queue, partitions->records);
    }
}

static bool is_to_be_fetched(const struct partition *partition)
{
    return partition_is_flowing(partition) || partition->lease.interruption == INTERRUPTION_MOVED;
}

static rd_kafka_resp_err_t assign_anew(struct partitions *partitions)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)partitions->count);
    PARTITIONS_EACH (partition, partitions) {
        if (is_to_be_fetched(partition))
            rd_kafka_topic_partition_list_add(list, partition->topic, partition->number)->offset =
                partition->lease.next_offset;
    }
    /* A pause outlasts assignments and rebalances. */
    if (list->cnt > 0)
        (void)rd_kafka_resume_partitions(partitions->client, list);
    rd_kafka_resp_err_t code = rd_kafka_assign(partitions->client, list);
    rd_kafka_topic_partition_list_destroy(list);
    finish_assigning(partitions);
    PARTITIONS_EACH (partition, partitions) {
        if (!is_to_be_fetched(partition))
            continue;
        partition->is_paused = false;
        partition->lease.response_due_ms = 0;
        partition->lease.interruption =
            code == RD_KAFKA_RESP_ERR_NO_ERROR ? INTERRUPTION_NONE : INTERRUPTION_MOVED;
    }
    partitions->fetching_is_stale = code != RD_KAFKA_RESP_ERR_NO_ERROR;
    partitions->fetchers_may_sleep = true;
    return code;
}

/* A pause can discard the error with which librdkafka has stopped a fetcher for good. A partition that is
 * resumed soon brings a record, an error or the end of its log, so one that stays silent is assigned anew. */
static bool has_stayed_silent(const struct partition *partition, int64_t now_ms)
{
    return partition_is_flowing(partition) && partition->lease.response_due_ms != 0 &&
           now_ms >= partition->lease.response_due_ms;
}

bool fetching_assign(struct partitions *partitions, struct error *error)
{
    int64_t now_ms = system_now_ms();
    PARTITIONS_EACH (partition, partitions) {
        const struct lease *lease = &partition->lease;
        if ((lease->interruption == INTERRUPTION_DAMAGED && now_ms >= lease->retry_ms) ||
            has_stayed_silent(partition, now_ms))
            partitions_interrupt(partitions, partition, INTERRUPTION_MOVED);
    }
    rd_kafka_resp_err_t code =
        partitions->fetching_is_stale ? assign_anew(partitions) : RD_KAFKA_RESP_ERR_NO_ERROR;
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           error_set(error, "cannot start reading: %s", rd_kafka_err2str(code));
}

void fetching_set_waiting(struct partitions *partitions, struct partition *partition)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, partition->topic, partition->number);
    (void)rd_kafka_pause_partitions(partitions->client, list);
    rd_kafka_topic_partition_list_destroy(list);
    partition->is_paused = true;
    partition->lease.interruption = INTERRUPTION_WAITING;
    partitions->fetchers_may_sleep = true;
}

/* Every answer to a fetch gives the end of each of its partitions, also of those that got no records. */
static int64_t count_unfetched(const struct partitions *partitions, const struct partition *partition)
{
    int64_t high = partition_is_flowing(partition) ? partition_fetched_end(partitions, partition) : -1;
    return max_i64(high - partition->lease.next_offset, 0);
}

/* Pauses the partitions that the plan has closed, or resumes those that it has opened. */
static void switch_partitions(struct partitions *partitions, bool to_paused, int64_t now_ms)
{
    rd_kafka_topic_partition_list_t *list = NULL;
    PARTITIONS_EACH (partition, partitions) {
        if (!partition_is_flowing(partition) || partition->is_paused == to_paused ||
            partition->lease.turn.is_open == to_paused)
            continue;
        if (list == NULL)
            list = rd_kafka_topic_partition_list_new(1);
        rd_kafka_topic_partition_list_add(list, partition->topic, partition->number);
        partition->is_paused = to_paused;
        partition->lease.response_due_ms = to_paused ? 0 : now_ms + RESPONSE_WITHIN_MS;
    }
    if (list == NULL)
        return;
    (void)(to_paused ? rd_kafka_pause_partitions : rd_kafka_resume_partitions)(partitions->client, list);
    rd_kafka_topic_partition_list_destroy(list);
    partitions->fetchers_may_sleep = true;
}

void fetching_steer(struct partitions *partitions)
{
    PARTITIONS_EACH (partition, partitions)
        partition->lease.turn.unfetched = count_unfetched(partitions, partition);
    int64_t now_ms = system_now_ms();
    turns_plan(&partitions->turns, now_ms);
    /* Resuming comes first. Otherwise a fetch in between would have only idle partitions, and would wait. */
    switch_partitions(partitions, false, now_ms);
    switch_partitions(partitions, true, now_ms);
}

static rd_kafka_topic_partition_list_t *list_open(const struct partitions *partitions, bool only_expecting)
{
    int64_t now_ms = system_now_ms();
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    PARTITIONS_EACH (partition, partitions) {
        const struct lease *lease = &partition->lease;
        bool expects_records = turn_expects_records(&lease->turn, now_ms) || lease->response_due_ms != 0;
        if (partition_is_flowing(partition) && !partition->is_paused && (expects_records || !only_expecting))
            rd_kafka_topic_partition_list_add(list, partition->topic, partition->number)->offset =
                RD_KAFKA_OFFSET_END;
    }
    return list;
}

/* No request at all goes out if one partition of the list has no leader. So those that are known to have
 * records get a call of their own. */
static void wake_without_waiting(struct partitions *partitions)
{
    rd_kafka_topic_partition_list_t *expecting = list_open(partitions, true);
    rd_kafka_topic_partition_list_t *all = list_open(partitions, false);
    if (expecting->cnt > 0)
        (void)rd_kafka_offsets_for_times(partitions->client, expecting, 0);
    if (all->cnt > expecting->cnt)
        (void)rd_kafka_offsets_for_times(partitions->client, all, 0);
    rd_kafka_topic_partition_list_destroy(expecting);
    rd_kafka_topic_partition_list_destroy(all);
}

/* Asks each leader for its end offsets, and drops the answer: it is the request that wakes the fetcher. */
void fetching_wake(struct partitions *partitions)
{
    partitions->fetchers_may_sleep = false;
    if (fetchers_need_waking()) {
        wake_without_waiting(partitions);
        return;
    }
    /* A newer librdkafka sleeps only while all of a broker's partitions are paused. It gives the request the
     * timeout of the call, and drops the connection when that has passed, so the call has to wait. */
    if (partitions->waker == NULL)
        partitions->waker = asker_new(rd_kafka_offsets_for_times, partitions->client,
                                      WAKE_TIMEOUT_MS + fetch_wait_ms(partitions->client), -1);
    asker_ask(partitions->waker, list_open(partitions, true));
}
