#include "connectors/kafka/source/receiver.h"

#include "base/numbers.h"
#include "base/system.h"
#include "connectors/kafka/source/client.h"
#include "connectors/kafka/source/continuity.h"
#include "connectors/kafka/source/fetching.h"
#include "connectors/kafka/source/growth.h"

enum {
    /* Several batches are taken for each one passed on, so that a quiet partition's record soon leaves
     * librdkafka's queue, where it has no turn of its own. */
    TAKE_RECORDS_MAX = 4 * SOURCE_BATCH_MESSAGES,
    TAKE_BYTES_MAX = 4 * SOURCE_BATCH_BYTES,
    PLAN_EVERY_MESSAGES = 64,
    PLAN_EVERY_MS = 10,
    DAMAGED_RETRY_MS = 10000,
    ABSENCE_MS = 1000,    /* after which the process may have been frozen */
    API_KEY_VERSIONS = 18 /* the first request on every connection */
};

void receiver_deinit(struct receiver *receiver)
{
    admission_deinit(&receiver->admission);
    buffer_deinit(&receiver->headers);
}

/* On any of librdkafka's threads, and for a new connection before anything is fetched over it. */
static rd_kafka_resp_err_t on_response(rd_kafka_t *client, int socket, const char *broker, int32_t broker_id,
                                       int16_t api_key, int16_t api_version, int32_t request, size_t size,
                                       int64_t round_trip, rd_kafka_resp_err_t code, void *context)
{
    (void)client, (void)socket, (void)broker, (void)broker_id, (void)api_version, (void)request, (void)size;
    (void)round_trip;
    struct receiver *receiver = context;
    if (api_key == API_KEY_VERSIONS && code == RD_KAFKA_RESP_ERR_NO_ERROR)
        atomic_store(&receiver->has_connected, true);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *client, const rd_kafka_conf_t *conf, void *context,
                                  // NOLINTNEXTLINE(readability-non-const-parameter): librdkafka's signature
                                  char *reason, size_t reason_size)
{
    (void)conf, (void)reason, (void)reason_size;
    return rd_kafka_interceptor_add_on_response_received(client, "siding", on_response, context);
}

void receiver_configure(struct receiver *receiver, rd_kafka_conf_t *configuration)
{
    (void)rd_kafka_conf_interceptor_add_on_new(configuration, "siding", on_new, receiver);
}

static void recheck_if_reconnected(struct receiver *receiver)
{
    if (atomic_load(&receiver->has_connected) && atomic_exchange(&receiver->has_connected, false))
        continuity_recheck_all(receiver->partitions);
}

static void add(struct receiver *receiver, struct partition *partition, struct delivery delivery,
                int64_t next_offset)
{
    struct lease *lease = &partition->lease;
    lease->next_offset = next_offset;
    lease->unread_from = max_i64(lease->unread_from, next_offset);
    delivery.stream_id = partition->stream_id;
    receiver->needs_plan |= turns_add(&receiver->partitions->turns, &lease->turn, delivery);
    receiver->unplanned_count++;
}

static void take_record(struct receiver *receiver, struct partition *partition,
                        const rd_kafka_message_t *record)
{
    struct message draft = kafka_read_record(record, &receiver->headers);
    struct message *message = admit(&receiver->admission, draft, BYTES_ABSENT);
    if (continuity_admits(receiver->partitions, partition, anchor_of(message),
                          rd_kafka_message_broker_id(record)))
        add(receiver, partition, (struct delivery){.message = message}, record->offset + 1);
    else
        free(message);
}

static bool tells_of_damage(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR__BAD_MSG || code == RD_KAFKA_RESP_ERR__BAD_COMPRESSION ||
           code == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED;
}

static bool is_about_partition(const rd_kafka_message_t *record)
{
    return record->rkt != NULL &&
           (record->err == RD_KAFKA_RESP_ERR_NO_ERROR || record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF ||
            record->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET || tells_of_damage(record->err));
}

/* librdkafka tells of most errors once, so they are kept until there is a sign that they are over. */
static void remember_error(struct partitions *partitions, const rd_kafka_message_t *record)
{
    struct partition *partition =
        record->rkt == NULL
            ? NULL
            : partitions_find(partitions, rd_kafka_topic_name(record->rkt), record->partition);
    if (!partitions->has_joined)
        fault_set(&partitions->refusal, system_now_ms(), "%s", rd_kafka_message_errstr(record));
    if (partition == NULL)
        return;
    struct lease *lease = &partition->lease;
    if (lease->fetch_error == RD_KAFKA_RESP_ERR_NO_ERROR || lease->failed_offset != lease->next_offset)
        lease->failed_ms = system_now_ms();
    lease->fetch_error = record->err;
    lease->failed_offset = lease->next_offset;
}

void receiver_take(struct receiver *receiver, const rd_kafka_message_t *record)
{
    struct partitions *partitions = receiver->partitions;
    if (!is_about_partition(record)) {
        receiver->is_fatal |= record->err == RD_KAFKA_RESP_ERR__FATAL;
        remember_error(partitions, record);
        partitions_trouble(partitions, rd_kafka_message_errstr(record));
        return;
    }
    recheck_if_reconnected(receiver);
    struct partition *partition =
        partitions_find(partitions, rd_kafka_topic_name(record->rkt), record->partition);
    if (partition == NULL || !partition_is_flowing(partition))
        return;
    partition->lease.response_due_ms = 0;
    if (record->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        if (growth_admits(partitions, partition, record->offset))
            take_record(receiver, partition, record);
    } else if (record->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
        continuity_note_out_of_range(partitions, partition, record->offset);
    } else if (tells_of_damage(record->err)) {
        source_trouble(partitions->source, "%s stops before a batch that cannot be read: %s", partition->name,
                       rd_kafka_message_errstr(record));
        remember_error(partitions, record);
        /* It is not read for a while. librdkafka would pass over the batch that it could not read. */
        partition->lease.retry_ms = system_now_ms() + DAMAGED_RETRY_MS;
        partitions_interrupt(partitions, partition, INTERRUPTION_DAMAGED);
    } else if (continuity_admits_end(partitions, partition, record->offset)) {
        add(receiver, partition, (struct delivery){.end_offset = record->offset}, record->offset);
    }
}

bool receiver_take_fetched(struct receiver *receiver)
{
    struct partitions *partitions = receiver->partitions;
    int64_t now_ms = system_now_ms();
    if (now_ms - receiver->looked_ms >= ABSENCE_MS)
        continuity_recheck_all(partitions);
    receiver->looked_ms = now_ms;
    recheck_if_reconnected(receiver);

    size_t bytes = 0;
    for (int count = 0; count < TAKE_RECORDS_MAX && bytes < TAKE_BYTES_MAX && !receiver->needs_plan;
         count++) {
        if (!turns_have_room(&partitions->turns))
            return false;
        rd_kafka_message_t *record = rd_kafka_consume_queue(partitions->records, 0);
        if (record == NULL) {
            if (partitions->fetchers_may_sleep)
                fetching_wake(partitions);
            return false;
        }
        receiver_take(receiver, record);
        bytes += record->len;
        if (read_ahead_take(&receiver->read_ahead, record->len) && fetchers_need_waking())
            fetching_wake(partitions);
        rd_kafka_message_destroy(record);
    }
    return true;
}

void receiver_gather(struct receiver *receiver, struct deliveries *batch)
{
    size_t bytes = 0;
    struct delivery delivery;
    while (batch->count < SOURCE_BATCH_MESSAGES && bytes < SOURCE_BATCH_BYTES &&
           turns_next(&receiver->partitions->turns, &delivery)) {
        *ARRAY_PUSH(*batch) = delivery;
        bytes += delivery.message == NULL ? 0 : message_size(delivery.message);
    }
    receiver->unplanned_count += (int64_t)batch->count;
    receiver->needs_plan |= bytes >= SOURCE_BATCH_BYTES;
}

void receiver_steer(struct receiver *receiver)
{
    int64_t now_ms = system_now_ms();
    if (!receiver->needs_plan && receiver->unplanned_count < PLAN_EVERY_MESSAGES &&
        now_ms - receiver->planned_ms < PLAN_EVERY_MS)
        return;
    fetching_steer(receiver->partitions);
    receiver->planned_ms = now_ms;
    receiver->unplanned_count = 0;
    receiver->needs_plan = false;
}
