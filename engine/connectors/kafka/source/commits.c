#include "connectors/kafka/source/commits.h"

#include <string.h>

enum {
    WATCH_TIMEOUT_MS = 250
};

void commits_send(struct partitions *partitions, const struct partition *only)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    PARTITIONS_EACH (partition, partitions) {
        const struct lease *lease = &partition->lease;
        uint64_t version = lease->settled.lineage.version;
        /* While the log is in question, a missing offset is evidence that the next owner would need too. */
        bool is_in_question = lease->continuity.needs_anchor || lease->interruption == INTERRUPTION_FOREIGN;
        if ((only == NULL || partition == only) && version > 0 && version != lease->committed_version &&
            !is_in_question)
            stamp_write(rd_kafka_topic_partition_list_add(list, partition->topic, partition->number),
                        partitions->route_stamp, &lease->settled);
    }
    if (list->cnt > 0)
        (void)rd_kafka_commit(partitions->client, list, 1);
    rd_kafka_topic_partition_list_destroy(list);
}

void commits_note(struct partitions *partitions, const rd_kafka_topic_partition_list_t *offsets)
{
    for (int i = 0; i < offsets->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &offsets->elems[i];
        struct partition *partition = partitions_find(partitions, entry->topic, entry->partition);
        if (partition == NULL || partition->lease.settled.lineage.version == 0 ||
            entry->err != RD_KAFKA_RESP_ERR_NO_ERROR)
            continue;
        partition->lease.committed_version = stamp_read(entry, partitions->route_stamp).start.lineage.version;
        partition->lease.group_has_offset = true;
    }
}

rd_kafka_resp_err_t commits_adopt(struct partitions *partitions, const struct partition *partition,
                                  const struct start *start)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    stamp_write(rd_kafka_topic_partition_list_add(list, partition->topic, partition->number),
                partitions->route_stamp, &(struct start){.epoch = start->epoch, .offset = start->offset});
    rd_kafka_resp_err_t code = rd_kafka_commit(partitions->client, list, 0);
    rd_kafka_topic_partition_list_destroy(list);
    return code;
}

static void restart_topic(struct partitions *partitions, const char *topic)
{
    PARTITIONS_EACH (partition, partitions) {
        if (partition->lease.state == PARTITION_READING && strcmp(partition->topic, topic) == 0)
            partitions_restart(partitions, partition);
    }
}

bool commits_watch(struct partitions *partitions)
{
    rd_kafka_topic_partition_list_t *list =
        partitions_list(partitions, PARTITION_READING, RD_KAFKA_OFFSET_INVALID);
    if (list == NULL)
        return true;
    bool answered =
        rd_kafka_committed(partitions->client, list, WATCH_TIMEOUT_MS) == RD_KAFKA_RESP_ERR_NO_ERROR;
    for (int i = 0; answered && i < list->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &list->elems[i];
        struct partition *partition = partitions_find(partitions, entry->topic, entry->partition);
        if (entry->err == RD_KAFKA_RESP_ERR_NO_ERROR && entry->offset < 0 &&
            partition->lease.group_has_offset)
            restart_topic(partitions, partition->topic);
    }
    rd_kafka_topic_partition_list_destroy(list);
    return answered;
}
