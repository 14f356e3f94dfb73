#include "source/kafka/out_of_range.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LOOKUP_TIMEOUT_MS = 3000
};

void out_of_range_note(struct partitions *partitions, struct partition *partition, int64_t offset)
{
    /* An error that is left from an earlier assignment may have stopped this one's fetcher too. */
    partitions->fetching_is_stale = true;
    partition->is_out_of_range = offset < 0 || offset >= partition->next_offset;
}

static bool is_waiting(const struct partition *partition)
{
    return partition->state == PARTITION_READING && partition->is_out_of_range;
}

/* A broker answers in order, so a lookup waits behind the fetch of its other partitions. */
static int lookup_timeout_ms(rd_kafka_t *client)
{
    char fetch_wait_ms[16] = "0";
    size_t size = sizeof fetch_wait_ms;
    (void)rd_kafka_conf_get(rd_kafka_conf(client), "fetch.wait.max.ms", fetch_wait_ms, &size);
    return LOOKUP_TIMEOUT_MS + (int)strtol(fetch_wait_ms, NULL, 10);
}

static rd_kafka_topic_partition_list_t *list_waiting(const struct partitions *partitions, int64_t edge)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    for (size_t i = 0; i < partitions->count; i++) {
        const struct partition *partition = &partitions->items[i];
        if (is_waiting(partition))
            rd_kafka_topic_partition_list_add(list, partition->topic, partition->number)->offset = edge;
    }
    return list;
}

/* -1 if there is none. */
static int64_t answer_for(const rd_kafka_topic_partition_list_t *answers, const struct partition *partition)
{
    const rd_kafka_topic_partition_t *entry =
        rd_kafka_topic_partition_list_find(answers, partition->topic, partition->number);
    return entry->err == RD_KAFKA_RESP_ERR_NO_ERROR && entry->offset >= 0 ? entry->offset : -1;
}

static void move(struct partitions *partitions, struct partition *partition, int64_t first, int64_t end,
                 const struct log *log)
{
    bool is_outside = partition->next_offset < first || partition->next_offset > end;
    if (first < 0 || end < 0 || !is_outside) {
        /* The log may be another one by now, and only a start checks the fingerprint. */
        partitions_restart(partitions, partition);
        return;
    }
    if (partition->unread_from >= 0 && partition->unread_from < first) {
        log_warning(log, "records_removed",
                    "%s: the broker has removed offsets %" PRId64 " to %" PRId64
                    ", which the route had not finished with",
                    partition->name, partition->unread_from, first - 1);
        partition->unread_from = first;
    }
    /* If that is a step back, the subscriber notices. */
    partition->next_offset = first;
    partition->is_out_of_range = false;
    partitions->fetching_is_stale = true;
}

bool out_of_range_resolve(struct partitions *partitions, const struct log *log, struct error *error)
{
    if (!partitions->fetching_is_stale)
        return true;
    rd_kafka_t *client = partitions->client;
    rd_kafka_topic_partition_list_t *firsts = list_waiting(partitions, RD_KAFKA_OFFSET_BEGINNING);
    rd_kafka_topic_partition_list_t *ends = list_waiting(partitions, RD_KAFKA_OFFSET_END);
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (firsts->cnt > 0)
        code = rd_kafka_offsets_for_times(client, firsts, lookup_timeout_ms(client));
    if (ends->cnt > 0 && code == RD_KAFKA_RESP_ERR_NO_ERROR)
        code = rd_kafka_offsets_for_times(client, ends, lookup_timeout_ms(client));
    for (size_t i = 0; i < partitions->count; i++) {
        struct partition *partition = &partitions->items[i];
        if (is_waiting(partition))
            move(partitions, partition, answer_for(firsts, partition), answer_for(ends, partition), log);
    }
    rd_kafka_topic_partition_list_destroy(firsts);
    rd_kafka_topic_partition_list_destroy(ends);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           error_set(error, "cannot find where a partition's log starts: %s", rd_kafka_err2str(code));
}
