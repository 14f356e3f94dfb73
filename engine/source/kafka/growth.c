#include "source/kafka/growth.h"

#include "base/system.h"
#include "source/kafka/questions.h"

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
    const struct tenure *tenure = &partition->tenure;
    return tenure->checkpoint.lineage.partition_count > 0 ||
           (tenure->topic_partition_count > 0 && tenure->older == NULL);
}

static bool needs_survey(const struct partition *partition)
{
    return partition->tenure.state == PARTITION_STARTING && !growth_lets_start(partition);
}

/* The partitions that the route was reading before the topic had partition `number`. */
static rd_kafka_topic_partition_list_t *list_older(const struct survey *survey, int32_t number)
{
    rd_kafka_topic_partition_list_t *older = rd_kafka_topic_partition_list_new(0);
    for (int i = 0; i < survey->committed->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &survey->committed->elems[i];
        int32_t count = stamp_read(entry, survey->partitions->route_stamp).start.lineage.partition_count;
        if (count > 0 && count <= number)
            rd_kafka_topic_partition_list_add(older, entry->topic, entry->partition);
    }
    return older;
}

/* The first partition in `wanted` whose committed offset is below the one there, or -1. */
static int32_t first_short_of(const struct survey *survey, const rd_kafka_topic_partition_list_t *wanted)
{
    for (int i = 0; i < wanted->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &wanted->elems[i];
        if (entry->offset > 0 && offset_in(survey->committed, entry->topic, entry->partition) < entry->offset)
            return entry->partition;
    }
    return -1;
}

static rd_kafka_resp_err_t ask_all(const struct survey *survey, rd_kafka_topic_partition_list_t *list,
                                   int64_t time)
{
    rd_kafka_resp_err_t code = ask_offsets(survey->partitions->client, list, time);
    for (int i = 0; i < list->cnt && code == RD_KAFKA_RESP_ERR_NO_ERROR; i++)
        code = list->elems[i].err;
    return code;
}

/* Unless the new count is a multiple of the old, keys also move from one older partition to another. No
 * offset marks where that began, so no wait can keep their order on a route that is behind. */
static rd_kafka_resp_err_t report_if_behind(const struct survey *survey, const struct partition *added,
                                            const rd_kafka_topic_partition_list_t *ends)
{
    bool is_first_added = added->number == ends->cnt;
    if (!is_first_added || survey->count % ends->cnt == 0 ||
        ordering_applies(&survey->partitions->route->ordering))
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    rd_kafka_topic_partition_list_t *recent = rd_kafka_topic_partition_list_copy(ends);
    rd_kafka_resp_err_t code = ask_all(survey, recent, system_wall_ms() - BEHIND_AFTER_MS);
    for (int i = 0; i < recent->cnt; i++) {
        if (recent->elems[i].offset < 0)
            recent->elems[i].offset = offset_in(ends, survey->topic, recent->elems[i].partition);
    }
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR && first_short_of(survey, recent) >= 0)
        source_incident(survey->partitions->source, INCIDENT_BROKER_REORDERED, added->name,
                        string_format("the topic grew from %d to %" PRId32
                                      " partitions while the route was behind, which moves keys among the "
                                      "older partitions too, so a key's newer messages may be read first",
                                      ends->cnt, survey->count));
    rd_kafka_topic_partition_list_destroy(recent);
    return code;
}

static rd_kafka_resp_err_t note_older(const struct survey *survey, struct partition *partition)
{
    struct tenure *tenure = &partition->tenure;
    bool has_been_read = tenure->checkpoint.epoch != 0 || tenure->found.start.offset >= 0;
    if (has_been_read)
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    rd_kafka_topic_partition_list_t *older = list_older(survey, partition->number);
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (older->cnt > 0)
        code = ask_all(survey, older, RD_KAFKA_OFFSET_END);
    if (older->cnt > 0 && code == RD_KAFKA_RESP_ERR_NO_ERROR)
        code = report_if_behind(survey, partition, older);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        tenure->older = older;
    else
        rd_kafka_topic_partition_list_destroy(older);
    return code;
}

static bool survey_failed(const struct survey *survey, rd_kafka_resp_err_t code, struct error *error)
{
    return error_set(error, "cannot look at the partitions of %s: %s", survey->topic, rd_kafka_err2str(code));
}

static bool survey_partition(const struct survey *survey, struct partition *partition, struct error *error)
{
    struct tenure *tenure = &partition->tenure;
    if (tenure->topic_partition_count == 0) {
        rd_kafka_resp_err_t code = note_older(survey, partition);
        if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
            return survey_failed(survey, code, error);
        /* The broker that answered may not have heard of the partition yet. */
        tenure->topic_partition_count =
            survey->count > partition->number ? survey->count : partition->number + 1;
    }
    if (tenure->older == NULL)
        return true;
    int32_t behind = first_short_of(survey, tenure->older);
    if (behind >= 0)
        return error_set(error,
                         "%s was added to its topic, and waits until partition %" PRId32
                         " has reached offset %" PRId64 ", because keys may have moved from there",
                         partition->name, behind, offset_in(tenure->older, survey->topic, behind));
    rd_kafka_topic_partition_list_destroy(tenure->older);
    tenure->older = NULL;
    return true;
}

static bool survey_topic(struct partitions *partitions, const char *topic, struct error *error)
{
    struct survey survey = {.partitions = partitions, .topic = topic};
    rd_kafka_resp_err_t code = ask_partition_count(partitions->client, topic, &survey.count);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return survey_failed(&survey, code, error);
    survey.committed = rd_kafka_topic_partition_list_new(survey.count);
    rd_kafka_topic_partition_list_add_range(survey.committed, topic, 0, survey.count - 1);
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
