/* The Kafka target chooses a producer for each record, and judges its report. It runs on the route's loop. */
#include "base/system.h"
#include "base/wakeup.h"
#include "connectors/kafka/target/producers.h"
#include "target/pending.h"
#include "target/preview.h"

#include <inttypes.h>
#include <unistd.h>

struct kafka_target {
    struct target target;
    const struct kafka_target_settings *settings;
    struct event *news;
    struct producers producers;
    struct record record;
    int64_t delivered_ms;
    char *trouble; /* the latest connection error since that delivery, or NULL */
    struct log_limit trouble_limit;
};

struct request {
    struct pending pending;
    struct producer *producer; /* that has its record, or NULL */
    bool one_by_one;
};

static struct kafka_target *target_of(const struct request *request)
{
    return CONTAINER_OF(request->pending.target, struct kafka_target, target);
}

/* A broker refuses a whole batch with these, whichever of its records is at fault. */
static bool blames_a_record(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE ||
           code == RD_KAFKA_RESP_ERR_INVALID_RECORD || code == RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP ||
           code == RD_KAFKA_RESP_ERR_INVALID_MSG || code == RD_KAFKA_RESP_ERR_INVALID_MSG_SIZE;
}

static bool blames_the_topic(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC || code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED || code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION;
}

static enum outcome_class class_of(const struct kafka_target *kafka, rd_kafka_resp_err_t code)
{
    if (blames_a_record(code))
        return OUTCOME_PERMANENT;
    if (blames_the_topic(code) && template_has_selector(&kafka->settings->topic_template))
        return OUTCOME_TRANSIENT;
    return OUTCOME_OUTAGE;
}

static void fail(struct request *request, rd_kafka_resp_err_t code)
{
    struct kafka_target *kafka = target_of(request);
    request->producer = NULL;
    if (code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT)
        pending_fail_soon(&request->pending, OUTCOME_OUTAGE,
                          "timeout: no answer from Kafka within %" PRId64 " ms%s%s",
                          kafka->settings->basics.timeout_ms, kafka->trouble != NULL ? ": " : "",
                          kafka->trouble != NULL ? kafka->trouble : "");
    else
        pending_fail_soon(&request->pending, class_of(kafka, code), "Kafka: %s", rd_kafka_err2str(code));
}

static void produce(struct request *request)
{
    struct kafka_target *kafka = target_of(request);
    struct pending *pending = &request->pending;
    struct buffer reason = {0};
    request->producer = NULL;
    if (!record_fill(&kafka->record, kafka->settings, kafka->target.route->name, &pending->send, &reason)) {
        pending_fail_soon(pending, OUTCOME_PERMANENT, "%s", buffer_string(&reason));
    } else if ((request->producer = producers_get(&kafka->producers, request->one_by_one)) == NULL) {
        pending->is_unreachable = true;
        pending_fail_soon(pending, OUTCOME_OUTAGE, "Kafka: %s", kafka->producers.failure.message);
    } else {
        rd_kafka_resp_err_t code = system_now_ms() < pending->send.deadline_ms
                                       ? producer_send(request->producer, &kafka->record, request)
                                       : RD_KAFKA_RESP_ERR__MSG_TIMED_OUT;
        if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
            fail(request, code);
    }
    buffer_deinit(&reason);
}

static void on_report(void *context, rd_kafka_resp_err_t code, bool may_be_stored)
{
    struct request *request = context;
    struct kafka_target *kafka = target_of(request);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        kafka->delivered_ms = system_now_ms();
        free(kafka->trouble);
        kafka->trouble = NULL;
        pending_finish(&request->pending,
                       &(struct outcome){.class = OUTCOME_SUCCESS, .summary = "acknowledged"});
    } else if (blames_a_record(code) && !request->one_by_one) {
        request->one_by_one = true;
        produce(request);
    } else {
        /* A new producer forgets the brokers, leaders and sequence numbers that may be in the way. */
        if (code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT &&
            kafka->delivered_ms < request->pending.send.started_ms)
            producers_retire(&kafka->producers, request->producer);
        /* A broker that refuses a record has given its final answer. */
        request->pending.is_in_doubt = may_be_stored && !blames_a_record(code) && !blames_the_topic(code);
        request->pending.is_unreachable =
            code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT && !may_be_stored && kafka->trouble != NULL;
        fail(request, code);
    }
}

static void on_trouble(void *context, const char *reason)
{
    struct kafka_target *kafka = context;
    free(kafka->trouble);
    kafka->trouble = string_copy(reason);
    if (log_limit_allows(&kafka->trouble_limit, system_now_ms()))
        log_warning(kafka->target.log, "target_trouble", "Kafka at %s: %s", kafka->settings->brokers, reason);
}

static void on_news(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    struct kafka_target *kafka = context;
    producers_poll(&kafka->producers);
}

/* librdkafka still has the record, so its producer must be discarded, with all its other records. It does not
 * say which of them it has written. */
static void on_due(struct pending *late)
{
    struct request *request = CONTAINER_OF(late, struct request, pending);
    struct kafka_target *kafka = target_of(request);
    struct producer *producer = request->producer;
    producers_discard(&kafka->producers, producer);
    LIST_EACH (other, &kafka->target.pending, struct request, pending.link) {
        if (other->producer != producer)
            continue;
        other->pending.is_in_doubt = true;
        fail(other, RD_KAFKA_RESP_ERR__MSG_TIMED_OUT);
    }
}

static void kafka_send(struct target *target, const struct send *send)
{
    produce(pending_new(sizeof(struct request), target, send, on_due));
}

static void kafka_init(struct target *target, const void *settings)
{
    struct kafka_target *kafka = CONTAINER_OF(target, struct kafka_target, target);
    kafka->settings = settings;
    kafka->producers =
        (struct producers){.settings = settings, .listener = {on_report, on_trouble, kafka, wakeup_open()}};
    kafka->news =
        event_new(target->base, kafka->producers.listener.wakeup, EV_READ | EV_PERSIST, on_news, kafka);
    int status = event_add(kafka->news, NULL);
    REQUIRE(status == 0);
}

static void kafka_deinit(struct target *target)
{
    struct kafka_target *kafka = CONTAINER_OF(target, struct kafka_target, target);
    producers_deinit(&kafka->producers);
    event_free(kafka->news);
    close(kafka->producers.listener.wakeup);
    record_deinit(&kafka->record);
    free(kafka->trouble);
}

static bool kafka_target_check(const struct target_settings *target, struct error *warning,
                               struct error *error)
{
    (void)warning;
    const struct kafka_target_settings *kafka = target->settings;
    char *topic = kafka->topic;
    struct names topics = {.items = &topic, .count = template_has_selector(&kafka->topic_template) ? 0 : 1};
    return kafka_probe(RD_KAFKA_PRODUCER, producer_configure(kafka), &kafka->properties, topics, error) ||
           error_prefix(error, "Kafka at %s", kafka->brokers);
}

static bool kafka_preview(const struct route_settings *route, const struct target_settings *target,
                          const struct send *send, struct buffer *out, struct buffer *reason)
{
    struct record record = {0};
    bool ok = record_fill(&record, target->settings, route->name, send, reason);
    if (ok) {
        preview_field(out, "topic", buffer_bytes(&record.topic));
        preview_field(out, "key", record.key);
        preview_headers(out, buffer_bytes(&record.headers));
        preview_body(out, record.value);
    }
    record_deinit(&record);
    return ok;
}

const struct target_adapter KAFKA_TARGET = {
    sizeof(struct kafka_target), kafka_init, kafka_send, kafka_deinit, kafka_target_check, kafka_preview};
