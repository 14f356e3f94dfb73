#include "connectors/kafka/source/continuity.h"

#include "base/numbers.h"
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

void continuity_recheck(struct partitions *partitions, struct partition *partition)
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
            continuity_recheck(partitions, partition);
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
        continuity_recheck(partitions, partition);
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

bool continuity_admits_range(struct partitions *partitions, struct partition *partition, int64_t first,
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
