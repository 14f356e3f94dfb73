#include "connectors/kafka/source/precedence.h"

#include "base/numbers.h"
#include "base/system.h"
#include "connectors/kafka/source/fetching.h"
#include "connectors/kafka/source/questions.h"
#include "connectors/kafka/source/settings.h"

#include <inttypes.h>
#include <string.h>

enum {
    LOOK_EVERY_MS = 200
};

static const int64_t ALL_FREE = INT64_MAX;

void precedence_begin(struct partitions *partitions, struct partition *partition, const struct start *start)
{
    struct lease *lease = &partition->lease;
    lease->growth = start->lineage.growth;
    bool waits = lease->growth.older_count > 0 && !lease->growth.is_over &&
                 partitions->route->ordering.kind == ORDERING_NONE;
    lease->precedence = (struct precedence){.free_end = waits ? start->first_unsettled : ALL_FREE};
    if (waits)
        log_info(partitions->log, "partition_added",
                 "%s was added to its topic, so its records wait for partitions 0 to %" PRId32
                 " while keys may be moving from there",
                 partition->name, lease->growth.older_count - 1);
}

bool precedence_admits(struct partitions *partitions, struct partition *partition, int64_t offset)
{
    struct precedence *precedence = &partition->lease.precedence;
    if (offset < precedence->free_end)
        return true;
    if (precedence->older == NULL)
        precedence->next_end = max_i64(partition_fetched_end(partitions, partition), offset + 1);
    fetching_set_waiting(partitions, partition);
    return false;
}

/* One look at a topic. */
struct look {
    struct partitions *partitions;
    const char *topic;
    int64_t wall_ms; /* from before its questions */
};

static bool needs_barrier(const struct look *look, const struct partition *partition)
{
    const struct lease *lease = &partition->lease;
    return lease->state == PARTITION_READING && lease->precedence.free_end != ALL_FREE &&
           lease->precedence.older == NULL &&
           (lease->interruption == INTERRUPTION_WAITING || look->wall_ms >= lease->growth.until_ms) &&
           strcmp(partition->topic, look->topic) == 0;
}

static bool is_at_barrier(const struct look *look, const struct partition *partition)
{
    return partition->lease.precedence.older != NULL && strcmp(partition->topic, look->topic) == 0;
}

/* The older partitions of all those that are chosen, or NULL if none is. */
static rd_kafka_topic_partition_list_t *
list_older(const struct look *look, bool (*is_chosen)(const struct look *, const struct partition *))
{
    int64_t count = 0;
    PARTITIONS_EACH (partition, look->partitions) {
        if (is_chosen(look, partition))
            count = max_i64(count, partition->lease.growth.older_count);
    }
    return count == 0 ? NULL : list_first(look->topic, (int32_t)count);
}

static void set_barrier(const struct look *look, struct lease *lease,
                        const rd_kafka_topic_partition_list_t *ends)
{
    rd_kafka_topic_partition_list_t *older = list_first(look->topic, lease->growth.older_count);
    for (int i = 0; i < older->cnt; i++)
        older->elems[i].offset = offset_in(ends, look->topic, i);
    lease->precedence.older = older;
    if (look->wall_ms >= lease->growth.until_ms)
        lease->precedence.next_end = ALL_FREE;
}

static void lift_barrier(struct partitions *partitions, struct partition *partition)
{
    struct lease *lease = &partition->lease;
    rd_kafka_topic_partition_list_destroy(lease->precedence.older);
    lease->precedence = (struct precedence){.free_end = lease->precedence.next_end};
    if (lease->interruption == INTERRUPTION_WAITING)
        partitions_interrupt(partitions, partition, INTERRUPTION_MOVED);
    if (lease->precedence.free_end != ALL_FREE)
        return;
    lease->growth.until_ms = system_wall_ms();
    lease->growth.is_over = true;
    source_post(partitions->source, (struct source_event){.kind = SOURCE_LEVEL,
                                                          .stream_id = partition->stream_id,
                                                          .start.lineage.growth = lease->growth});
    log_info(partitions->log, "partition_level", "%s no longer waits for the older partitions",
             partition->name);
}

static rd_kafka_resp_err_t set_barriers(const struct look *look)
{
    rd_kafka_topic_partition_list_t *ends = list_older(look, needs_barrier);
    if (ends == NULL)
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    rd_kafka_resp_err_t code = ask_all_offsets(look->partitions->client, ends, RD_KAFKA_OFFSET_END);
    PARTITIONS_EACH (partition, look->partitions) {
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR && needs_barrier(look, partition))
            set_barrier(look, &partition->lease, ends);
    }
    rd_kafka_topic_partition_list_destroy(ends);
    return code;
}

static rd_kafka_resp_err_t lift_barriers(const struct look *look)
{
    rd_kafka_topic_partition_list_t *committed = list_older(look, is_at_barrier);
    if (committed == NULL)
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    rd_kafka_resp_err_t code = ask_committed(look->partitions->client, committed);
    PARTITIONS_EACH (partition, look->partitions) {
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR && is_at_barrier(look, partition) &&
            offsets_have_reached(committed, partition->lease.precedence.older))
            lift_barrier(look->partitions, partition);
    }
    rd_kafka_topic_partition_list_destroy(committed);
    return code;
}

bool precedence_serve(struct partitions *partitions, struct error *error)
{
    if (system_now_ms() < partitions->next_look_ms)
        return true;
    bool ok = true;
    const struct names *topics = &kafka_source_of(partitions->route)->topics;
    for (size_t i = 0; i < topics->count; i++) {
        struct look look = {partitions, topics->items[i], system_wall_ms()};
        rd_kafka_resp_err_t code = set_barriers(&look);
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
            code = lift_barriers(&look);
        if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
            ok = error_set(error, "cannot see how far the older partitions of %s have come: %s", look.topic,
                           rd_kafka_err2str(code));
    }
    partitions->next_look_ms = system_now_ms() + LOOK_EVERY_MS;
    return ok;
}
