#include "connectors/kafka/source/growth.h"

#include "base/system.h"
#include "connectors/kafka/source/questions.h"
#include "connectors/kafka/source/settings.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* An unsettled record that is younger may only be waiting for the next commit, or for the rebalance. */
    BEHIND_AFTER_MS = 10000
};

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
