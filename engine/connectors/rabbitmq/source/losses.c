#include "connectors/rabbitmq/source/losses.h"

#include "base/numbers.h"
#include "base/system.h"

#include <inttypes.h>
#include <time.h>

static void report_removal(struct queue *queue, uint64_t missing, const char *how)
{
    /* The time tells this loss from an earlier one of the same size, which the database would take it for. */
    char time_text[sizeof "2000-01-01 00:00:00"];
    time_t now = system_wall_ms() / 1000;
    REQUIRE(strftime(time_text, sizeof time_text, "%F %T", gmtime_r(&now, &(struct tm){0})) > 0);
    source_incident(queue->source, INCIDENT_RECORDS_REMOVED, queue->name,
                    string_format("by %s UTC, at least %" PRIu64 " messages had left the queue unread, %s",
                                  time_text, missing, how));
}

void losses_note_backlog(struct queue *queue)
{
    if (queue->state != QUEUE_LEASED || queue->connection.settings->accepts_dropped_messages)
        return;
    int64_t unsettled_count = subscription_unsettled_count(&queue->subscription);
    int64_t to_come = (int64_t)(drop_detector_least_total(&queue->detector) - queue->subscription.last_tag);
    queue->backlog_count = (uint64_t)(unsettled_count + max_i64(to_come, 0));
}

void losses_check_backlog(struct queue *queue, uint32_t ready_count)
{
    if (ready_count < queue->backlog_count)
        report_removal(queue, queue->backlog_count - ready_count, "because the queue was deleted");
    queue->backlog_count = 0;
}

/* The counts prove nothing while another consumer takes messages, or while the queue may be recovering. */
void losses_check_counts(struct queue *queue, struct queue_counts counts, int64_t asked_ms)
{
    bool is_subscribed = queue->channel_state == CHANNEL_SUBSCRIBED;
    if (queue->connection.settings->accepts_dropped_messages || queue->state != QUEUE_LEASED ||
        counts.consumers != (is_subscribed ? 1 : 0) || (queue->may_be_recovering && !is_subscribed)) {
        drop_detector_reset(&queue->detector);
        return;
    }
    uint64_t missing =
        drop_detector_note(&queue->detector, counts, asked_ms, system_now_ms(), queue->subscription.last_tag);
    if (missing > 0)
        report_removal(queue, missing,
                       "by a TTL, a length limit, a purge or another client; if the queue is meant to drop "
                       "some, set dropped_messages: accept");
}
