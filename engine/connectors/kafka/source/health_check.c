#include "connectors/kafka/source/health_check.h"

#include "base/system.h"
#include "connectors/kafka/source/questions.h"
#include "connectors/kafka/source/settings.h"

#include <inttypes.h>
#include <string.h>

enum {
    ASK_EVERY_MS = 2000,
    /* A rebalance waits for the session of a member that has died. */
    JOIN_PATIENCE_MS = 60 * 1000,
};

struct pulse {
    struct partitions *partitions;
    struct asker *asker;
    bool is_asking;
    int64_t asked_ms;
    struct fault fault; /* of the last answer */
    bool fault_is_assigned;
    struct fault complaint;
    bool complaint_is_refusal;
};

/* On the asker's thread. An entry without a partition stands for a topic. Each entry gets its own error. */
static void put_question(rd_kafka_t *client, rd_kafka_topic_partition_list_t *list, int timeout_ms)
{
    (void)timeout_ms;
    rd_kafka_topic_partition_list_t *ends = rd_kafka_topic_partition_list_new(list->cnt);
    for (int i = 0; i < list->cnt; i++) {
        if (list->elems[i].partition != RD_KAFKA_PARTITION_UA)
            rd_kafka_topic_partition_list_add(ends, list->elems[i].topic, list->elems[i].partition);
    }
    rd_kafka_resp_err_t code =
        ends->cnt == 0 ? RD_KAFKA_RESP_ERR_NO_ERROR : ask_all_offsets(client, ends, RD_KAFKA_OFFSET_END);
    for (int i = 0; i < list->cnt; i++) {
        rd_kafka_topic_partition_t *entry = &list->elems[i];
        int32_t count = 0;
        if (entry->partition != RD_KAFKA_PARTITION_UA) {
            entry->offset = offset_in(ends, entry->topic, entry->partition);
            if (entry->offset < 0)
                entry->err =
                    code != RD_KAFKA_RESP_ERR_NO_ERROR ? code : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
        } else if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
            /* One failure settles it, and each further one could take seconds. */
            code = entry->err = ask_partition_count(client, entry->topic, QUESTION_TIMEOUT_MS, &count);
        }
    }
    rd_kafka_topic_partition_list_destroy(ends);
}

struct pulse *pulse_new(struct partitions *partitions, int wakeup)
{
    struct pulse *pulse = NEW(struct pulse);
    pulse->partitions = partitions;
    pulse->asker = asker_new_for(put_question, partitions->client, 0, wakeup);
    fault_set(&pulse->fault, system_now_ms(), "it has not answered yet");
    return pulse;
}

void pulse_free(struct pulse *pulse)
{
    if (pulse != NULL)
        asker_free(pulse->asker);
    free(pulse);
}

void pulse_note_complaint(struct pulse *pulse, rd_kafka_resp_err_t code, const char *reason)
{
    /* A refused login is followed by a closed connection, which says less. */
    bool is_refusal = code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
    if (pulse->complaint_is_refusal && !is_refusal)
        return;
    pulse->complaint_is_refusal = is_refusal;
    fault_set(&pulse->complaint, system_now_ms(), "%s", reason);
}

static bool owns_part_of(const struct partitions *partitions, const char *topic)
{
    PARTITIONS_EACH (partition, partitions) {
        if (strcmp(partition->topic, topic) == 0)
            return true;
    }
    return false;
}

static void ask(struct pulse *pulse)
{
    const struct names *topics = &kafka_source_of(pulse->partitions->route)->topics;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)topics->count);
    PARTITIONS_EACH (partition, pulse->partitions)
        rd_kafka_topic_partition_list_add(list, partition->topic, partition->number);
    for (size_t i = 0; i < topics->count; i++) {
        if (!owns_part_of(pulse->partitions, topics->items[i]))
            rd_kafka_topic_partition_list_add(list, topics->items[i], RD_KAFKA_PARTITION_UA);
    }
    pulse->is_asking = true;
    pulse->asked_ms = system_now_ms();
    asker_ask(pulse->asker, list);
}

static void note_failure(struct pulse *pulse, const rd_kafka_topic_partition_t *entry)
{
    bool is_unanswered = entry->err == RD_KAFKA_RESP_ERR__TRANSPORT ||
                         entry->err == RD_KAFKA_RESP_ERR__TIMED_OUT ||
                         entry->err == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    if (is_unanswered && fault_is_set(&pulse->complaint))
        fault_set(&pulse->fault, pulse->asked_ms, "%s", pulse->complaint.cause);
    else if (entry->partition == RD_KAFKA_PARTITION_UA)
        fault_set(&pulse->fault, pulse->asked_ms, "topic \"%s\": %s", entry->topic,
                  rd_kafka_err2str(entry->err));
    else
        fault_set(&pulse->fault, pulse->asked_ms, "partition %s/%" PRId32 ": %s", entry->topic,
                  entry->partition, rd_kafka_err2str(entry->err));
    pulse->fault_is_assigned = entry->partition != RD_KAFKA_PARTITION_UA;
    source_trouble(pulse->partitions->source, "Kafka at %s: %s",
                   kafka_source_of(pulse->partitions->route)->brokers, pulse->fault.cause);
}

static void take_answer(struct pulse *pulse, const rd_kafka_topic_partition_list_t *answer)
{
    const rd_kafka_topic_partition_t *failed = NULL;
    for (int i = 0; i < answer->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &answer->elems[i];
        struct partition *partition = partitions_find(pulse->partitions, entry->topic, entry->partition);
        if (partition != NULL && entry->offset >= 0)
            partition->end_offset = entry->offset;
        if (failed == NULL && entry->err != RD_KAFKA_RESP_ERR_NO_ERROR)
            failed = entry;
    }
    if (failed != NULL) {
        note_failure(pulse, failed);
        return;
    }
    fault_clear(&pulse->fault);
    fault_clear(&pulse->complaint);
    pulse->complaint_is_refusal = false;
}

bool pulse_serve(struct pulse *pulse)
{
    rd_kafka_topic_partition_list_t *answer = asker_take(pulse->asker);
    if (answer != NULL) {
        take_answer(pulse, answer);
        rd_kafka_topic_partition_list_destroy(answer);
        pulse->is_asking = false;
    }
    if (!pulse->is_asking && system_now_ms() - pulse->asked_ms >= ASK_EVERY_MS)
        ask(pulse);
    return answer != NULL;
}

/* A fetch has failed, and reading has not got past that place although there is more. */
static void find_stuck(const struct partitions *partitions, struct fault *fault)
{
    PARTITIONS_EACH (partition, partitions) {
        const struct lease *lease = &partition->lease;
        if (lease->fetch_error != RD_KAFKA_RESP_ERR_NO_ERROR && lease->next_offset == lease->failed_offset &&
            partition->end_offset > lease->next_offset)
            fault_set(fault, lease->failed_ms, "%s cannot be read from offset %" PRId64 ": %s",
                      partition->name, lease->next_offset, rd_kafka_err2str(lease->fetch_error));
    }
}

struct health pulse_health(const struct pulse *pulse, const struct fault *jobs)
{
    const struct partitions *partitions = pulse->partitions;
    struct fault fault = fault_is_set(&pulse->fault) ? pulse->fault : *jobs;
    if (!fault_is_set(&fault))
        fault = partitions->refusal;
    if (!fault_is_set(&fault))
        find_stuck(partitions, &fault);
    if (!fault_is_set(&fault) && !partitions->has_joined &&
        system_now_ms() - partitions->left_ms >= JOIN_PATIENCE_MS)
        fault_set(&fault, partitions->left_ms, "the consumer group has not let this process join");

    struct health health = HEALTH_WITHOUT_FAULT;
    health.has_streams = partitions->count > 0;
    health.source_is_assigned =
        health.has_streams && (!fault_is_set(&pulse->fault) || pulse->fault_is_assigned);
    if (fault_is_set(&fault))
        fault_set(&health.source, fault.since_ms, "Kafka at %s: %s",
                  kafka_source_of(partitions->route)->brokers, fault.cause);
    else if (health.has_streams)
        health.lag = partitions_lag(partitions);
    return health;
}
