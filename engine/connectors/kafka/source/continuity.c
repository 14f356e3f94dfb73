#include "connectors/kafka/source/continuity.h"

#include "base/numbers.h"
#include "base/system.h"
#include "connectors/kafka/source/questions.h"

#include <inttypes.h>
#include <string.h>

void continuity_begin(struct partition *partition, const struct start *start)
{
    partition->lease.continuity = (struct continuity){
        .awaited = {start->anchor.offset, start->newest.offset},
        .needs_anchor = !partition->lease.group_has_offset && start->anchor.offset >= 0,
        .last.offset = -1,
    };
}

/* Has the last record fetched again before any other is taken. */
static void recheck(struct partitions *partitions, struct partition *partition)
{
    struct lease *lease = &partition->lease;
    if (lease->continuity.last.offset < 0)
        return;
    lease->continuity.is_rereading = true;
    lease->next_offset = lease->continuity.last.offset;
    if (lease->interruption == INTERRUPTION_NONE)
        partitions_interrupt(partitions, partition, INTERRUPTION_MOVED);
}

void continuity_recheck_all(struct partitions *partitions)
{
    PARTITIONS_EACH (partition, partitions) {
        if (partition->lease.state == PARTITION_READING && !partition->lease.continuity.is_rereading)
            recheck(partitions, partition);
    }
}

/* The records that were read before are still passed on, and then the subscriber halts the partition. */
static bool refuse(struct partitions *partitions, struct partition *partition, const char *sign,
                   int64_t offset)
{
    source_trouble(partitions->source, "the log of %s was cut short or replaced: %s %" PRId64,
                   partition->name, sign, offset);
    turns_add(&partitions->turns, &partition->lease.turn,
              (struct delivery){.stream_id = partition->stream_id, .end_offset = OFFSETS_END_FOREIGN});
    partitions_interrupt(partitions, partition, INTERRUPTION_FOREIGN);
    return false;
}

static bool is_compacted(struct partitions *partitions, const struct partition *partition)
{
    if (!partition->lease.continuity.knows_policy) {
        bool answer = ask_whether_compacted(partitions->client, partition->topic);
        PARTITIONS_EACH (sibling, partitions) {
            if (strcmp(sibling->topic, partition->topic) == 0) {
                sibling->lease.continuity.knows_policy = true;
                sibling->lease.continuity.is_compacted = answer;
            }
        }
    }
    return partition->lease.continuity.is_compacted;
}

/* The highest offset at which a record is known to have been, among those that reading has yet to reach. */
static int64_t highest_awaited(const struct continuity *continuity)
{
    return max_i64(max_i64(continuity->awaited[0], continuity->awaited[1]),
                   continuity->is_rereading ? continuity->last.offset : -1);
}

/* Stops awaiting the records below `offset`. Returns the offset of one of them, or -1 if there was none. */
static int64_t give_up_below(struct continuity *continuity, int64_t offset)
{
    int64_t missing = -1;
    if (continuity->is_rereading && continuity->last.offset < offset) {
        missing = continuity->last.offset;
        continuity->is_rereading = false;
    }
    for (size_t i = 0; i < COUNT_OF(continuity->awaited); i++) {
        if (continuity->awaited[i] >= 0 && continuity->awaited[i] < offset) {
            missing = continuity->awaited[i];
            continuity->awaited[i] = -1;
        }
    }
    return missing;
}

/* Reading has come to `offset`. Only compaction removes a record from the middle of a log. */
static bool admits_gap(struct partitions *partitions, struct partition *partition, int64_t offset)
{
    struct continuity *continuity = &partition->lease.continuity;
    int64_t missing = give_up_below(continuity, offset);
    if (missing < 0)
        return true;
    bool has_no_anchor = continuity->needs_anchor && highest_awaited(continuity) < 0;
    return (!has_no_anchor && is_compacted(partitions, partition)) ||
           refuse(partitions, partition, "it no longer has a record at offset", missing);
}

bool continuity_admits(struct partitions *partitions, struct partition *partition, struct anchor record,
                       int32_t broker_id)
{
    struct continuity *continuity = &partition->lease.continuity;
    if (continuity->last.offset >= 0 && !continuity->is_rereading && broker_id != continuity->broker_id) {
        recheck(partitions, partition);
        return false;
    }
    continuity->broker_id = broker_id;
    if (!admits_gap(partitions, partition, record.offset))
        return false;
    if (continuity->is_rereading) {
        if (record.offset != continuity->last.offset || record.fingerprint != continuity->last.fingerprint)
            return refuse(partitions, partition, "another record now has offset", record.offset);
        continuity->is_rereading = false;
        partition->lease.next_offset = record.offset + 1;
        return false;
    }
    /* An anchor's record is there, and the sequencer checks whether it is the right one. */
    if (give_up_below(continuity, record.offset + 1) >= 0)
        continuity->needs_anchor = false;
    continuity->last = record;
    return true;
}

bool continuity_admits_end(struct partitions *partitions, struct partition *partition, int64_t end)
{
    if (end > highest_awaited(&partition->lease.continuity))
        return admits_gap(partitions, partition, end);
    /* A new leader's fetches can report too low an end. Its answer to a lookup is always up to date. */
    partitions_interrupt(partitions, partition, INTERRUPTION_OUT_OF_RANGE);
    return false;
}

/* Takes the two ends of the log as its leader reports them. Returns false if it has been cut short. */
static bool admits_range(struct partitions *partitions, struct partition *partition, int64_t first,
                         int64_t end)
{
    struct continuity *continuity = &partition->lease.continuity;
    if (end < partition->lease.next_offset || end <= highest_awaited(continuity))
        return refuse(partitions, partition, "it now ends at offset", end);
    give_up_below(continuity, first);
    if (highest_awaited(continuity) < 0)
        continuity->needs_anchor = false;
    return true;
}

void continuity_note_out_of_range(struct partitions *partitions, struct partition *partition, int64_t offset)
{
    /* An error that is left from an earlier assignment may have stopped this one's fetcher too. */
    bool is_current = offset < 0 || offset >= partition->lease.next_offset;
    partitions_interrupt(partitions, partition, is_current ? INTERRUPTION_OUT_OF_RANGE : INTERRUPTION_MOVED);
}

static void move(struct partitions *partitions, struct partition *partition, int64_t first, int64_t end)
{
    struct lease *lease = &partition->lease;
    bool is_answered = first >= 0 && end >= 0;
    if (is_answered && !admits_range(partitions, partition, first, end))
        return;
    partitions_interrupt(partitions, partition, INTERRUPTION_MOVED);
    if (!is_answered || lease->next_offset >= first) {
        /* The log may be another one that has grown past our place by now. */
        recheck(partitions, partition);
    } else if (lease->unread_from >= 0 && lease->unread_from < first) {
        lease->interruption = INTERRUPTION_REMOVED;
        lease->log_start = first;
        lease->answered_ms = system_now_ms();
    } else {
        lease->next_offset = first;
    }
}

static rd_kafka_resp_err_t look_up(struct partitions *partitions)
{
    rd_kafka_topic_partition_list_t *firsts = rd_kafka_topic_partition_list_new(0);
    PARTITIONS_EACH (partition, partitions) {
        if (partition->lease.interruption == INTERRUPTION_OUT_OF_RANGE)
            rd_kafka_topic_partition_list_add(firsts, partition->topic, partition->number);
    }
    if (firsts->cnt == 0) {
        rd_kafka_topic_partition_list_destroy(firsts);
        return RD_KAFKA_RESP_ERR_NO_ERROR;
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

bool continuity_resolve_out_of_range(struct partitions *partitions, struct error *error)
{
    rd_kafka_resp_err_t code = look_up(partitions);
    PARTITIONS_EACH (partition, partitions) {
        if (partition->lease.interruption == INTERRUPTION_REMOVED && partition_was_ours(partition))
            report_removal(partitions, partition);
    }
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           error_set(error, "cannot find where a partition's log starts: %s", rd_kafka_err2str(code));
}
