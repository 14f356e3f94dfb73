#include "connectors/kafka/source/growth.h"

#include "base/numbers.h"
#include "base/system.h"
#include "connectors/kafka/source/fetching.h"
#include "connectors/kafka/source/questions.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* An unsettled record that is younger may only be waiting for the next commit, or for the rebalance. */
    BEHIND_AFTER_MS = 10000,
    LOOK_EVERY_MS = 200
};

static const int64_t ALL_FREE = INT64_MAX;

/* What one look at a topic has found. */
struct survey {
    struct partitions *partitions;
    const char *topic;
    int32_t count;
    rd_kafka_topic_partition_list_t *committed; /* of all its partitions, in order */
};

bool growth_lets_start(const struct partition *partition)
{
    const struct lease *lease = &partition->lease;
    return lease->checkpoint.lineage.partition_count > 0 || lease->topic_partition_count > 0;
}

static bool needs_survey(const struct partition *partition)
{
    return partition->lease.state == PARTITION_STARTING && !growth_lets_start(partition);
}

/* How many partitions the route was reading before the topic had partition `number`. */
static int32_t count_older(const struct survey *survey, int32_t number)
{
    int32_t older_count = 0;
    for (int i = 0; i < survey->committed->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &survey->committed->elems[i];
        int32_t count = stamp_read(entry, survey->partitions->route_stamp).start.lineage.partition_count;
        if (count > older_count && count <= number)
            older_count = count;
    }
    return older_count;
}

/* Unless the new count is a multiple of the old, keys also move from one older partition to another. No
 * offset marks where that began, so no wait can keep their order on a route that is behind. */
static rd_kafka_resp_err_t report_if_behind(const struct survey *survey, const struct partition *added,
                                            int32_t older_count)
{
    bool is_first_added = added->number == older_count;
    if (!is_first_added || survey->count % older_count == 0 ||
        survey->partitions->route->ordering.kind != ORDERING_NONE)
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    rd_kafka_t *client = survey->partitions->client;
    rd_kafka_topic_partition_list_t *ends = list_first(survey->topic, older_count);
    rd_kafka_topic_partition_list_t *recent = list_first(survey->topic, older_count);
    rd_kafka_resp_err_t code = ask_all_offsets(client, ends, RD_KAFKA_OFFSET_END);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        code = ask_all_offsets(client, recent, system_wall_ms() - BEHIND_AFTER_MS);
    for (int i = 0; i < recent->cnt; i++) {
        if (recent->elems[i].offset < 0)
            recent->elems[i].offset = offset_in(ends, survey->topic, recent->elems[i].partition);
    }
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR && !offsets_have_reached(survey->committed, recent))
        source_incident(survey->partitions->source, INCIDENT_BROKER_REORDERED, added->name,
                        string_format("the topic grew from %" PRId32 " to %" PRId32
                                      " partitions while the route was behind, which moves keys among the "
                                      "older partitions too, so a key's newer messages may be read first",
                                      older_count, survey->count));
    rd_kafka_topic_partition_list_destroy(recent);
    rd_kafka_topic_partition_list_destroy(ends);
    return code;
}

static bool survey_failed(const struct survey *survey, rd_kafka_resp_err_t code, struct error *error)
{
    return error_set(error, "cannot look at the partitions of %s: %s", survey->topic, rd_kafka_err2str(code));
}

static bool survey_partition(const struct survey *survey, struct partition *partition, struct error *error)
{
    struct lease *lease = &partition->lease;
    bool has_been_read = lease->checkpoint.epoch != 0 || lease->found.start.offset >= 0;
    int32_t older_count = has_been_read ? 0 : count_older(survey, partition->number);
    if (older_count > 0) {
        rd_kafka_resp_err_t code = report_if_behind(survey, partition, older_count);
        if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
            return survey_failed(survey, code, error);
        int64_t window_ms = kafka_source_of(survey->partitions->route)->growth_window_ms;
        lease->growth = (struct growth){.older_count = older_count, .until_ms = system_wall_ms() + window_ms};
    }
    /* The broker that answered may not have heard of the partition yet. */
    lease->topic_partition_count = survey->count > partition->number ? survey->count : partition->number + 1;
    return true;
}

static bool survey_topic(struct partitions *partitions, const char *topic, struct error *error)
{
    struct survey survey = {.partitions = partitions, .topic = topic};
    rd_kafka_resp_err_t code =
        ask_partition_count(partitions->client, topic, QUESTION_TIMEOUT_MS, &survey.count);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return survey_failed(&survey, code, error);
    survey.committed = list_first(topic, survey.count);
    code = ask_committed(partitions->client, survey.committed);
    bool ok = code == RD_KAFKA_RESP_ERR_NO_ERROR || survey_failed(&survey, code, error);
    PARTITIONS_EACH (partition, partitions) {
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR && needs_survey(partition) &&
            strcmp(partition->topic, topic) == 0)
            ok &= survey_partition(&survey, partition, error);
    }
    rd_kafka_topic_partition_list_destroy(survey.committed);
    return ok;
}

bool growth_survey(struct partitions *partitions, struct error *error)
{
    bool ok = true;
    const char *surveyed = "";
    PARTITIONS_EACH (partition, partitions) {
        if (needs_survey(partition) && strcmp(partition->topic, surveyed) != 0) {
            surveyed = partition->topic;
            ok &= survey_topic(partitions, surveyed, error);
        }
    }
    return ok;
}

void growth_begin(struct partitions *partitions, struct partition *partition, const struct start *start)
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

bool growth_admits(struct partitions *partitions, struct partition *partition, int64_t offset)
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

bool growth_tend_barriers(struct partitions *partitions, struct error *error)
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
