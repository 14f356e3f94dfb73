#include "route/sender.h"

#include "base/system.h"

#include <inttypes.h>

/* A key may be personal data, and so may an answer. The log gets only where the message came from. */
static void append_subject(struct buffer *out, const struct send *send)
{
    if (send->claim != NULL)
        buffer_append_format(out, "parked message %" PRId64 " from ", drain_message_id(send));
    else
        buffer_append_string(out, "message from ");
    message_append_origin(send->message, out);
}

static void log_failure(struct sender *sender, const char *subject, const struct outcome *outcome,
                        const struct failure *failure)
{
    if (outcome->class == OUTCOME_THROTTLED) {
        if (log_limit_allows(&sender->throttled_limit, sender->dispatcher.flow->now_ms))
            log_warning(sender->log, "delivery_throttled",
                        "%s: %s; it uses no attempt, and will be tried again", subject, outcome->summary);
        return;
    }
    if (failure->verdict == VERDICT_BLOCKED)
        log_warning(sender->log, "group_blocked", "%s: %s on try %" PRId32 "; its group waits for a person",
                    subject, outcome->summary, failure->tally.tries);
    else if (failure->verdict == VERDICT_SKIP)
        log_warning(sender->log, "message_skipped",
                    "%s: %s on try %" PRId32 "; it is skipped, and its group goes on", subject,
                    outcome->summary, failure->tally.tries);
    else
        log_warning(sender->log, "delivery_failed", "%s: %s on try %" PRId32 "; it will be tried again",
                    subject, outcome->summary, failure->tally.tries);
}

static void log_no_rows(struct sender *sender, const struct send *send)
{
    if (!log_limit_allows(&sender->no_rows_limit, sender->dispatcher.flow->now_ms))
        return;
    struct buffer subject = {0};
    append_subject(&subject, send);
    log_warning(sender->log, "no_rows",
                "%s: the statement touched no row, and counts as delivered (%" PRId64
                " so far); if it should not, set target.sql.on_no_rows",
                buffer_string(&subject), sender->no_rows);
    buffer_deinit(&subject);
}

static void on_outcome(void *context, const struct send *send, const struct outcome *outcome)
{
    struct sender *sender = context;
    flow_tick(sender->dispatcher.flow, system_now_ms());
    meter_sent(sender->meter, outcome->class == OUTCOME_SUCCESS,
               sender->dispatcher.flow->now_ms - send->started_ms);
    sender->no_rows += outcome->touched_no_row;
    if (outcome->class == OUTCOME_SUCCESS) {
        if (outcome->touched_no_row)
            log_no_rows(sender, send);
        sender->delivered++;
        dispatch_done(&sender->dispatcher, send, outcome);
        return;
    }
    struct buffer subject = {0};
    append_subject(&subject, send);
    const struct failure *failure = dispatch_done(&sender->dispatcher, send, outcome);
    log_failure(sender, buffer_string(&subject), outcome, failure);
    buffer_deinit(&subject);
    sender->failed += outcome->class != OUTCOME_THROTTLED;
    free(sender->new_error);
    sender->new_error = string_copy(outcome->summary);
}

void sender_init(struct sender *sender, struct event_base *base, const struct route_settings *route,
                 struct dispatcher dispatcher, const struct log *log)
{
    *sender = (struct sender){.dispatcher = dispatcher, .log = log, .meter = meter_of(route->name)};
    sender->outbound = outbound_new(base, route, log, on_outcome, sender);
    if (route->target.batch_size > 0)
        flow_set_batch_size(dispatcher.flow, route->target.batch_size);
}

void sender_deinit(struct sender *sender)
{
    outbound_free(sender->outbound);
    free(sender->new_error);
}

void sender_tick(struct sender *sender)
{
    flow_tick(sender->dispatcher.flow, system_now_ms());
    for (struct send send; dispatch_next(&sender->dispatcher, &send);)
        outbound_send(sender->outbound, &send);
}
