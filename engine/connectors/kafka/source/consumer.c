/* The Kafka source's thread joins the consumer group, and fetches only partitions whose lease it owns. */
#include "base/numbers.h"
#include "base/system.h"
#include "base/wakeup.h"
#include "connectors/kafka/checks.h"
#include "connectors/kafka/source/client.h"
#include "connectors/kafka/source/commits.h"
#include "connectors/kafka/source/continuity.h"
#include "connectors/kafka/source/fetching.h"
#include "connectors/kafka/source/growth.h"
#include "connectors/kafka/source/health_check.h"
#include "connectors/kafka/source/marks.h"
#include "connectors/kafka/source/receiver.h"
#include "connectors/kafka/source/scan.h"
#include "connectors/kafka/source/starting.h"

#include <syslog.h>
#include <unistd.h>

enum {
    TICK_MS = 250,
    COMMIT_EVERY_MS = 500,
    WATCH_EVERY_MS = 100,
    WATCH_REST_FACTOR = 20, /* on a slow link, it rests this many times as long as it took */
    RECREATE_AFTER_MS = 1000
};

struct consumer {
    struct source *source;
    const struct route_settings *route;
    struct instructions instructions;
    int wakeup; /* librdkafka signals it */
    rd_kafka_queue_t *group_queue;
    struct partitions partitions;
    struct receiver receiver;
    struct marks *marks; /* only on a route with an order policy */
    struct health_check *health_check;
    struct fault job_fault;
    struct deliveries batch;
    int64_t next_commit_ms;
    int64_t next_health_ms;
    int64_t next_start_ms;
    int64_t next_survey_ms;
    int64_t next_lookup_ms;
    int64_t next_precedence_ms;
    int64_t next_assign_ms;
    int64_t next_watch_ms;
    int64_t fetched_ms; /* when librdkafka last had records for us */
};

/* On any of librdkafka's threads. Its errors also reach on_error, so only its warnings are news. */
static void on_log(const rd_kafka_t *client, int level, const char *facility, const char *message)
{
    const struct consumer *consumer = rd_kafka_opaque(client);
    log_write(consumer->partitions.log, level == LOG_WARNING ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG, "kafka",
              "%s: %s", facility, message);
}

static void on_error(rd_kafka_t *client, int code, const char *reason, void *context)
{
    (void)client;
    struct consumer *consumer = context;
    consumer->receiver.is_fatal |= code == RD_KAFKA_RESP_ERR__FATAL;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        return;
    bool may_be_outdated = code == RD_KAFKA_RESP_ERR__AUTHENTICATION &&
                           kafka_scram_is_outdated(&kafka_source_of(consumer->route)->properties);
    char *text =
        may_be_outdated
            ? string_format("%s; if the password is right: SCRAM with Kafka 4 needs librdkafka 2.6.1, "
                            "and this is %s",
                            reason, rd_kafka_version_str())
            : string_copy(reason);
    partitions_trouble(&consumer->partitions, text);
    if (consumer->health_check != NULL)
        health_check_note_error(consumer->health_check, code, text);
    free(text);
}

static void on_rebalance(rd_kafka_t *client, rd_kafka_resp_err_t code,
                         rd_kafka_topic_partition_list_t *assigned, void *context)
{
    struct consumer *consumer = context;
    if (code != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
        partitions_revoke(&consumer->partitions);
        rd_kafka_assign(client, NULL);
        return;
    }
    partitions_assign(&consumer->partitions, assigned);
    rd_kafka_topic_partition_list_t *none = rd_kafka_topic_partition_list_new(0);
    rd_kafka_assign(client, none);
    rd_kafka_topic_partition_list_destroy(none);
}

static void on_commit(rd_kafka_t *client, rd_kafka_resp_err_t code, rd_kafka_topic_partition_list_t *offsets,
                      void *context)
{
    (void)client;
    struct consumer *consumer = context;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR && offsets != NULL)
        commits_note(&consumer->partitions, offsets);
}

static void serve_group(struct consumer *consumer)
{
    /* A poll that only ran a callback returns nothing, though more may be waiting. */
    do {
        rd_kafka_message_t *record = rd_kafka_consumer_poll(consumer->partitions.client, 0);
        if (record != NULL) {
            receiver_take(&consumer->receiver, record);
            rd_kafka_message_destroy(record);
        }
    } while (rd_kafka_queue_length(consumer->group_queue) > 0);
}

static void run_command(struct partitions *partitions, struct partition *partition,
                        const struct stream_command *command)
{
    struct lease *lease = &partition->lease;
    lease->lease_until_ms = command->lease_until_ms;
    if (command->kind == COMMAND_START) {
        lease->state = PARTITION_ASKING;
        lease->checkpoint = command->start;
        lease->checkpoint.resets = command->resets;
    } else if (command->kind == COMMAND_SETTLE && command->start.offset >= 0 &&
               lease->state == PARTITION_READING) {
        lease->settled = command->start;
        lease->settled.resets = lease->checkpoint.resets;
    } else if (command->kind == COMMAND_CLOSE) {
        commits_send(partitions, partition);
        partitions_offer(partitions, partition);
    }
}

static void follow_instructions(struct consumer *consumer)
{
    source_receive(consumer->source, &consumer->instructions);
    for (size_t i = 0; i < consumer->instructions.commands.count; i++) {
        const struct stream_command *command = &consumer->instructions.commands.items[i];
        PARTITIONS_EACH (partition, &consumer->partitions) {
            if (partition->stream_id == command->stream_id)
                run_command(&consumer->partitions, partition, command);
        }
    }
}

/* A commit would hide the missing offset that commits_watch looks for, so it is only made after a watch. */
static void watch_if_due(struct consumer *consumer)
{
    int64_t started_ms = system_now_ms();
    if (started_ms < consumer->next_watch_ms)
        return;
    if (!commits_watch(&consumer->partitions))
        continuity_recheck_all(&consumer->partitions);
    int64_t now_ms = system_now_ms();
    consumer->next_watch_ms = now_ms + max_i64(WATCH_EVERY_MS, (now_ms - started_ms) * WATCH_REST_FACTOR);
    if (now_ms >= consumer->next_commit_ms) {
        commits_send(&consumer->partitions, NULL);
        consumer->next_commit_ms = now_ms + COMMIT_EVERY_MS;
    }
}

/* No records arrive while a topic is created again, so after any pause the watch is due at once. */
static void watch_before_taking(struct consumer *consumer)
{
    if (system_now_ms() - consumer->fetched_ms >= WATCH_EVERY_MS)
        consumer->next_watch_ms = 0;
    watch_if_due(consumer);
    consumer->fetched_ms = system_now_ms();
}

/* Does a job that may block, unless it has lately failed. The other partitions flow on between its tries.
 * Returns whether it has been done. */
static bool attempt(struct consumer *consumer, bool (*job)(struct partitions *, struct error *),
                    int64_t *next_ms)
{
    struct error error;
    int64_t started_ms = system_now_ms();
    if (started_ms < *next_ms)
        return false;
    if (job(&consumer->partitions, &error))
        return true;
    partitions_trouble(&consumer->partitions, error.message);
    fault_set(&consumer->job_fault, started_ms, "%s", error.message);
    int64_t now_ms = system_now_ms();
    *next_ms = now_ms + max_i64(TICK_MS, now_ms - started_ms);
    return false;
}

static void run_due_jobs(struct consumer *consumer)
{
    bool is_done = attempt(consumer, starting_ask, &consumer->next_start_ms);
    is_done &= attempt(consumer, growth_survey, &consumer->next_survey_ms);
    is_done &= attempt(consumer, starting_finish, &consumer->next_start_ms);
    is_done &= attempt(consumer, continuity_resolve_out_of_range, &consumer->next_lookup_ms);
    is_done &= attempt(consumer, growth_tend_barriers, &consumer->next_precedence_ms);
    is_done &= attempt(consumer, fetching_assign, &consumer->next_assign_ms);
    if (is_done)
        fault_clear(&consumer->job_fault);
    if (consumer->marks != NULL)
        marks_serve(consumer->marks, &consumer->partitions);
    if (system_now_ms() >= consumer->next_commit_ms)
        watch_if_due(consumer);
    if (health_check_serve(consumer->health_check) || system_now_ms() >= consumer->next_health_ms) {
        struct health health = health_check_result(consumer->health_check, &consumer->job_fault);
        source_set_health(consumer->source, &health);
        consumer->next_health_ms = system_now_ms() + TICK_MS;
    }
}

/* Returns whether there may be more to move at once. */
static bool move_records(struct consumer *consumer)
{
    struct partitions *partitions = &consumer->partitions;
    if (rd_kafka_queue_length(partitions->records) > 0 && turns_have_room(&partitions->turns))
        watch_before_taking(consumer);
    bool more = receiver_take_fetched(&consumer->receiver);
    if (consumer->instructions.has_room)
        receiver_gather(&consumer->receiver, &consumer->batch);
    more |= consumer->batch.count > 0;
    source_deliver(consumer->source, &consumer->batch);
    receiver_steer(&consumer->receiver);
    bool can_wake = partitions->fetchers_may_sleep && turns_have_room(&partitions->turns);
    bool can_assign = partitions->fetching_is_stale && system_now_ms() >= consumer->next_assign_ms;
    return more || can_wake || can_assign;
}

static bool must_stay_away(const struct consumer *consumer)
{
    return consumer->instructions.stop || consumer->instructions.withdrawn;
}

static void consume(struct consumer *consumer)
{
    for (follow_instructions(consumer); !must_stay_away(consumer) && !consumer->receiver.is_fatal;
         follow_instructions(consumer)) {
        wakeup_clear(consumer->wakeup);
        serve_group(consumer);
        run_due_jobs(consumer);
        if (!move_records(consumer))
            source_wait(consumer->source, &consumer->wakeup, 1, TICK_MS);
    }
}

static void signal_on_news(struct consumer *consumer, rd_kafka_queue_t *queue)
{
    const uint64_t increment = 1;
    rd_kafka_queue_io_event_enable(queue, consumer->wakeup, &increment, sizeof increment);
}

static bool join(struct consumer *consumer, struct error *error)
{
    rd_kafka_conf_t *configuration = kafka_configure(consumer->route);
    rd_kafka_conf_set_opaque(configuration, consumer);
    rd_kafka_conf_set_log_cb(configuration, on_log);
    rd_kafka_conf_set_error_cb(configuration, on_error);
    rd_kafka_conf_set_rebalance_cb(configuration, on_rebalance);
    rd_kafka_conf_set_offset_commit_cb(configuration, on_commit);
    receiver_configure(&consumer->receiver, configuration);
    if (!kafka_open(RD_KAFKA_CONSUMER, configuration, &consumer->partitions.client, error))
        return false;
    rd_kafka_t *client = consumer->partitions.client;
    rd_kafka_poll_set_consumer(client);
    consumer->group_queue = rd_kafka_queue_get_consumer(client);
    consumer->partitions.records = rd_kafka_queue_new(client);
    signal_on_news(consumer, consumer->group_queue);
    signal_on_news(consumer, consumer->partitions.records);
    consumer->partitions.left_ms = system_now_ms();
    consumer->health_check = health_check_new(&consumer->partitions, consumer->wakeup);
    if (ordering_applies(&consumer->route->ordering))
        consumer->marks = marks_new(client, consumer->wakeup);

    const struct names *topics = &kafka_source_of(consumer->route)->topics;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)topics->count);
    for (size_t i = 0; i < topics->count; i++)
        rd_kafka_topic_partition_list_add(list, topics->items[i], RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(client, list);
    rd_kafka_topic_partition_list_destroy(list);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || error_set(error, "%s", rd_kafka_err2str(code));
}

static void leave(struct consumer *consumer)
{
    rd_kafka_t *client = consumer->partitions.client;
    if (client == NULL)
        return;
    marks_free(consumer->marks);
    consumer->marks = NULL;
    asker_free(consumer->partitions.waker);
    consumer->partitions.waker = NULL;
    /* Closing waits for the commits that are under way. */
    commits_send(&consumer->partitions, NULL);
    rd_kafka_consumer_close(client);
    health_check_free(consumer->health_check);
    consumer->health_check = NULL;
    partitions_revoke(&consumer->partitions);
    rd_kafka_queue_destroy(consumer->partitions.records);
    rd_kafka_queue_destroy(consumer->group_queue);
    rd_kafka_destroy(client);
    consumer->partitions.client = NULL;
    consumer->receiver.is_fatal = false;
}

static void join_and_consume(struct consumer *consumer)
{
    struct error error;
    if (join(consumer, &error)) {
        consume(consumer);
        return;
    }
    partitions_trouble(&consumer->partitions, error.message);
    struct health health = HEALTH_WITHOUT_FAULT;
    fault_set(&health.source, system_now_ms(), "Kafka at %s: %s", kafka_source_of(consumer->route)->brokers,
              error.message);
    source_set_health(consumer->source, &health);
}

static void run(struct source *source, const struct route_settings *route, const struct log *log)
{
    struct consumer consumer = {
        .source = source,
        .route = route,
        .wakeup = wakeup_open(),
        .partitions = {.source = source,
                       .route = route,
                       .log = log,
                       .route_stamp = stamp_route(route->identity_name)},
        .receiver = {.partitions = &consumer.partitions,
                     .read_ahead = read_ahead_for(route->policy.buffer_bytes),
                     .admission = {.chain.route = route}},
    };
    turns_init(&consumer.partitions.turns, consumer.receiver.read_ahead.backlog_bytes);
    while (!consumer.instructions.stop) {
        if (consumer.instructions.withdrawn)
            source_set_health(source, &HEALTH_WITHOUT_FAULT);
        else
            join_and_consume(&consumer);
        leave(&consumer);
        if (!consumer.instructions.stop) {
            source_wait(source, NULL, 0, RECREATE_AFTER_MS);
            follow_instructions(&consumer);
        }
    }
    close(consumer.wakeup);
    receiver_deinit(&consumer.receiver);
    free(consumer.batch.items);
    free(consumer.instructions.commands.items);
}

static bool check(const struct route_settings *route, struct error *warning, struct error *error)
{
    (void)warning;
    const struct kafka_source_settings *kafka = kafka_source_of(route);
    return kafka_probe(RD_KAFKA_CONSUMER, kafka_configure(route), &kafka->properties, kafka->topics, error) ||
           error_prefix(error, "Kafka at %s", kafka->brokers);
}

static struct stream_traits traits(const struct route_settings *route)
{
    (void)route;
    return (struct stream_traits){.kind = STREAM_LOG};
}

const struct source_adapter KAFKA_SOURCE = {run, check, traits, check_topic, kafka_scan};
