#include "connectors/kafka/source/health_check.h"

#include "base/system.h"
#include "connectors/kafka/source/questions.h"

#include <inttypes.h>
#include <string.h>

enum {
    ASK_EVERY_MS = 2000,
    /* A rebalance waits for the session of a member that has died. */
    JOIN_PATIENCE_MS = 60 * 1000,
};

struct health_check {
    struct partitions *partitions;
    struct asker *asker;
    bool is_asking;
    int64_t asked_ms;
    struct fault fault; /* of the last answer */
    bool fault_is_assigned;
    struct fault connection_error;
    bool is_refused;
};

/* On the asker's thread. An entry without a partition stands for a topic. Each entry gets its own error. */
static rd_kafka_resp_err_t put_question(rd_kafka_t *client, rd_kafka_topic_partition_list_t *list,
                                        int timeout_ms)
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
    return code;
}

struct health_check *health_check_new(struct partitions *partitions, int wakeup)
{
    struct health_check *check = NEW(struct health_check);
    check->partitions = partitions;
    check->asker = asker_new(put_question, partitions->client, 0, wakeup);
    fault_set(&check->fault, system_now_ms(), "it has not answered yet");
    return check;
}

void health_check_free(struct health_check *check)
{
    if (check != NULL)
        asker_free(check->asker);
    free(check);
}

void health_check_note_error(struct health_check *check, rd_kafka_resp_err_t code, const char *reason)
{
    /* A refused login is followed by a closed connection, which says less. */
    bool is_refusal = code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
    if (check->is_refused && !is_refusal)
        return;
    check->is_refused = is_refusal;
    fault_set(&check->connection_error, system_now_ms(), "%s", reason);
}

static bool owns_part_of(const struct partitions *partitions, const char *topic)
{
    PARTITIONS_EACH (partition, partitions) {
        if (strcmp(partition->topic, topic) == 0)
            return true;
    }
    return false;
}

static void ask(struct health_check *check)
{
    const struct names *topics = &kafka_source_of(check->partitions->route)->topics;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)topics->count);
    PARTITIONS_EACH (partition, check->partitions)
        rd_kafka_topic_partition_list_add(list, partition->topic, partition->number);
    for (size_t i = 0; i < topics->count; i++) {
        if (!owns_part_of(check->partitions, topics->items[i]))
            rd_kafka_topic_partition_list_add(list, topics->items[i], RD_KAFKA_PARTITION_UA);
    }
    check->is_asking = true;
    check->asked_ms = system_now_ms();
    asker_ask(check->asker, list);
}

static void note_failure(struct health_check *check, const rd_kafka_topic_partition_t *entry)
{
    bool is_unanswered = entry->err == RD_KAFKA_RESP_ERR__TRANSPORT ||
                         entry->err == RD_KAFKA_RESP_ERR__TIMED_OUT ||
                         entry->err == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    if (is_unanswered && fault_is_set(&check->connection_error))
        fault_set(&check->fault, check->asked_ms, "%s", check->connection_error.cause);
    else if (entry->partition == RD_KAFKA_PARTITION_UA)
        fault_set(&check->fault, check->asked_ms, "topic \"%s\": %s", entry->topic,
                  rd_kafka_err2str(entry->err));
    else
        fault_set(&check->fault, check->asked_ms, "partition %s/%" PRId32 ": %s", entry->topic,
                  entry->partition, rd_kafka_err2str(entry->err));
    check->fault_is_assigned = entry->partition != RD_KAFKA_PARTITION_UA;
    partitions_trouble(check->partitions, check->fault.cause);
}

static void take_answer(struct health_check *check, const rd_kafka_topic_partition_list_t *answer)
{
    const rd_kafka_topic_partition_t *failed = NULL;
    for (int i = 0; i < answer->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &answer->elems[i];
        struct partition *partition = partitions_find(check->partitions, entry->topic, entry->partition);
        if (partition != NULL && entry->offset >= 0)
            partition->end_offset = entry->offset;
        if (failed == NULL && entry->err != RD_KAFKA_RESP_ERR_NO_ERROR)
            failed = entry;
    }
    if (failed != NULL) {
        note_failure(check, failed);
        return;
    }
    fault_clear(&check->fault);
    fault_clear(&check->connection_error);
    check->is_refused = false;
}

bool health_check_serve(struct health_check *check)
{
    rd_kafka_topic_partition_list_t *answer = asker_take(check->asker);
    if (answer != NULL) {
        take_answer(check, answer);
        rd_kafka_topic_partition_list_destroy(answer);
        check->is_asking = false;
    }
    if (!check->is_asking && system_now_ms() - check->asked_ms >= ASK_EVERY_MS)
        ask(check);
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

struct health health_check_result(const struct health_check *check, const struct fault *jobs)
{
    const struct partitions *partitions = check->partitions;
    struct fault fault = fault_is_set(&check->fault) ? check->fault : *jobs;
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
        health.has_streams && (!fault_is_set(&check->fault) || check->fault_is_assigned);
    if (fault_is_set(&fault))
        fault_set(&health.source, fault.since_ms, "Kafka at %s: %s",
                  kafka_source_of(partitions->route)->brokers, fault.cause);
    else if (health.has_streams)
        health.lag = partitions_lag(partitions);
    return health;
}
