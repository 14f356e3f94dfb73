#include "connectors/kafka/source/out_of_range.h"

#include "base/system.h"
#include "connectors/kafka/source/continuity.h"
#include "connectors/kafka/source/questions.h"

#include <inttypes.h>

void out_of_range_note(struct partitions *partitions, struct partition *partition, int64_t offset)
{
    /* An error that is left from an earlier assignment may have stopped this one's fetcher too. */
    bool is_current = offset < 0 || offset >= partition->lease.next_offset;
    partitions_interrupt(partitions, partition, is_current ? INTERRUPTION_OUT_OF_RANGE : INTERRUPTION_MOVED);
}

static void move(struct partitions *partitions, struct partition *partition, int64_t first, int64_t end)
{
    struct lease *lease = &partition->lease;
    bool is_answered = first >= 0 && end >= 0;
    if (is_answered && !continuity_admits_range(partitions, partition, first, end))
        return;
    partitions_interrupt(partitions, partition, INTERRUPTION_MOVED);
    if (!is_answered || lease->next_offset >= first) {
        /* The log may be another one that has grown past our place by now. */
        continuity_recheck(partitions, partition);
    } else if (lease->unread_from >= 0 && lease->unread_from < first) {
        lease->interruption = INTERRUPTION_REMOVED;
        lease->log_start = first;
        lease->answered_ms = system_now_ms();
    } else {
        lease->next_offset = first;
    }
}

static bool is_any_out_of_range(const struct partitions *partitions)
{
    PARTITIONS_EACH (partition, partitions) {
        if (partition->lease.interruption == INTERRUPTION_OUT_OF_RANGE)
            return true;
    }
    return false;
}

static rd_kafka_resp_err_t look_up(struct partitions *partitions)
{
    rd_kafka_topic_partition_list_t *firsts = rd_kafka_topic_partition_list_new(0);
    PARTITIONS_EACH (partition, partitions) {
        if (partition->lease.interruption == INTERRUPTION_OUT_OF_RANGE)
            rd_kafka_topic_partition_list_add(firsts, partition->topic, partition->number);
    }
    rd_kafka_topic_partition_list_t *ends = rd_kafka_topic_partition_list_copy(firsts);
    rd_kafka_resp_err_t code = ask_offsets(partitions->client, firsts, RD_KAFKA_OFFSET_BEGINNING);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        code = ask_offsets(partitions->client, ends, RD_KAFKA_OFFSET_END);
    PARTITIONS_EACH (partition, partitions) {
        if (partition->lease.interruption == INTERRUPTION_OUT_OF_RANGE)
            move(partitions, partition, offset_in(firsts, partition->topic, partition->number),
                 offset_in(ends, partition->topic, partition->number));
    }
    rd_kafka_topic_partition_list_destroy(firsts);
    rd_kafka_topic_partition_list_destroy(ends);
    return code;
}

/* The incident halts the route before any record from after the gap can be sent. */
static void report_removal(struct partitions *partitions, struct partition *partition)
{
    struct lease *lease = &partition->lease;
    source_incident(partitions->source, INCIDENT_RECORDS_REMOVED, partition->name,
                    string_format("the broker has removed offsets %" PRId64 " to %" PRId64
                                  ", which the route had not finished with",
                                  lease->unread_from, lease->log_start - 1));
    lease->unread_from = lease->next_offset = lease->log_start;
    lease->continuity.is_rereading = false;
    partitions_interrupt(partitions, partition, INTERRUPTION_MOVED);
}

bool out_of_range_resolve(struct partitions *partitions, struct error *error)
{
    rd_kafka_resp_err_t code =
        is_any_out_of_range(partitions) ? look_up(partitions) : RD_KAFKA_RESP_ERR_NO_ERROR;
    PARTITIONS_EACH (partition, partitions) {
        if (partition->lease.interruption == INTERRUPTION_REMOVED && partition_was_ours(partition))
            report_removal(partitions, partition);
    }
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           error_set(error, "cannot find where a partition's log starts: %s", rd_kafka_err2str(code));
}
