#include "connectors/kafka/source/questions.h"

#include <stdlib.h>
#include <string.h>

int fetch_wait_ms(rd_kafka_t *client)
{
    char text[16] = "0";
    size_t size = sizeof text;
    (void)rd_kafka_conf_get(rd_kafka_conf(client), "fetch.wait.max.ms", text, &size);
    return (int)strtol(text, NULL, 10);
}

static rd_kafka_resp_err_t first_error(rd_kafka_resp_err_t code, const rd_kafka_topic_partition_list_t *list)
{
    for (int i = 0; i < list->cnt && code == RD_KAFKA_RESP_ERR_NO_ERROR; i++)
        code = list->elems[i].err;
    return code;
}

rd_kafka_resp_err_t ask_committed(rd_kafka_t *client, rd_kafka_topic_partition_list_t *list)
{
    return first_error(rd_kafka_committed(client, list, QUESTION_TIMEOUT_MS), list);
}

rd_kafka_resp_err_t ask_offsets(rd_kafka_t *client, rd_kafka_topic_partition_list_t *list, int64_t time)
{
    for (int i = 0; i < list->cnt; i++)
        list->elems[i].offset = time;
    return rd_kafka_offsets_for_times(client, list, QUESTION_TIMEOUT_MS + fetch_wait_ms(client));
}

rd_kafka_resp_err_t ask_all_offsets(rd_kafka_t *client, rd_kafka_topic_partition_list_t *list, int64_t time)
{
    return first_error(ask_offsets(client, list, time), list);
}

rd_kafka_topic_partition_list_t *list_first(const char *topic, int32_t count)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(count);
    rd_kafka_topic_partition_list_add_range(list, topic, 0, count - 1);
    return list;
}

bool offsets_have_reached(const rd_kafka_topic_partition_list_t *committed,
                          const rd_kafka_topic_partition_list_t *wanted)
{
    for (int i = 0; i < wanted->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &wanted->elems[i];
        if (entry->offset > 0 && offset_in(committed, entry->topic, entry->partition) < entry->offset)
            return false;
    }
    return true;
}

int64_t offset_in(const rd_kafka_topic_partition_list_t *list, const char *topic, int32_t number)
{
    const rd_kafka_topic_partition_t *entry = rd_kafka_topic_partition_list_find(list, topic, number);
    return entry != NULL && entry->err == RD_KAFKA_RESP_ERR_NO_ERROR && entry->offset >= 0 ? entry->offset
                                                                                           : -1;
}

rd_kafka_resp_err_t ask_partition_count(rd_kafka_t *client, const char *topic, int timeout_ms, int32_t *count)
{
    rd_kafka_topic_t *handle = rd_kafka_topic_new(client, topic, NULL);
    if (handle == NULL)
        return rd_kafka_last_error();
    const struct rd_kafka_metadata *metadata = NULL;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(client, 0, handle, &metadata, timeout_ms + fetch_wait_ms(client));
    rd_kafka_topic_destroy(handle);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return code;
    code = metadata->topic_cnt == 1 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        *count = metadata->topics[0].partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    return code;
}

/* NULL if the answer lacks it. */
static const char *cleanup_policy(rd_kafka_event_t *answer)
{
    const rd_kafka_DescribeConfigs_result_t *result = rd_kafka_event_DescribeConfigs_result(answer);
    if (result == NULL || rd_kafka_event_error(answer) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return NULL;
    size_t count = 0;
    const rd_kafka_ConfigResource_t **resources = rd_kafka_DescribeConfigs_result_resources(result, &count);
    if (count != 1)
        return NULL;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resources[0], &count);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(rd_kafka_ConfigEntry_name(entries[i]), "cleanup.policy") == 0)
            return rd_kafka_ConfigEntry_value(entries[i]);
    }
    return NULL;
}

bool ask_whether_compacted(rd_kafka_t *client, const char *topic)
{
    rd_kafka_queue_t *answers = rd_kafka_queue_new(client);
    rd_kafka_ConfigResource_t *resource = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    rd_kafka_DescribeConfigs(client, &resource, 1, NULL, answers);
    rd_kafka_event_t *answer = rd_kafka_queue_poll(answers, QUESTION_TIMEOUT_MS + fetch_wait_ms(client));
    const char *policy = answer == NULL ? NULL : cleanup_policy(answer);
    bool is_compacted = policy == NULL || strstr(policy, "compact") != NULL;
    rd_kafka_event_destroy(answer);
    rd_kafka_ConfigResource_destroy(resource);
    rd_kafka_queue_destroy(answers);
    return is_compacted;
}
