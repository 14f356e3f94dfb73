/* The RabbitMQ target runs on the route's loop. It posts publications, and keeps their deadlines. */
#include "base/memory.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "connectors/rabbitmq/connection.h"
#include "connectors/rabbitmq/target/publisher.h"
#include "target/pending.h"
#include "target/preview.h"

#include <inttypes.h>
#include <string.h>

enum {
    CLOSE_WAIT_MS = 1000
};

struct rabbitmq_target {
    struct target target;
    const struct rabbitmq_target_settings *settings;
    struct outbox *outbox;
    pthread_t thread;
    struct event *news;
};

struct request {
    struct pending pending;
    struct publication *publication;
};

static void finish(struct publication *answered)
{
    struct request *request = answered->request;
    pending_finish(&request->pending, &(struct outcome){.class = answered->class,
                                                        .summary = answered->summary,
                                                        .response = buffer_bytes(&answered->response),
                                                        .is_in_doubt = answered->is_in_doubt,
                                                        .is_unreachable = answered->is_unreachable});
    publication_free(answered);
}

static void on_news(evutil_socket_t wakeup, short what, void *context)
{
    (void)what;
    struct rabbitmq_target *rabbitmq = context;
    wakeup_clear(wakeup);
    for (struct publication *answered; mailbox_take(&rabbitmq->outbox->answered, &answered);)
        finish(answered);
}

static void on_due(struct pending *pending)
{
    struct rabbitmq_target *rabbitmq = CONTAINER_OF(pending->target, struct rabbitmq_target, target);
    struct request *request = CONTAINER_OF(pending, struct request, pending);
    struct buffer obstacle = {0};
    bool is_in_doubt;
    struct publication *answered =
        outbox_withdraw(rabbitmq->outbox, request->publication, &obstacle, &is_in_doubt);
    if (answered != NULL) {
        finish(answered);
    } else {
        char *summary = string_format("timeout: no answer from RabbitMQ within %" PRId64 " ms%s%s",
                                      rabbitmq->settings->basics.timeout_ms, obstacle.size > 0 ? ": " : "",
                                      buffer_string(&obstacle));
        pending_finish(pending, &(struct outcome){.class = OUTCOME_OUTAGE,
                                                  .summary = summary,
                                                  .is_in_doubt = is_in_doubt,
                                                  .is_unreachable = !is_in_doubt});
        free(summary);
    }
    buffer_deinit(&obstacle);
}

static void rabbitmq_send(struct target *target, const struct send *send)
{
    struct rabbitmq_target *rabbitmq = CONTAINER_OF(target, struct rabbitmq_target, target);
    struct request *request = pending_new(sizeof *request, target, send, on_due);
    struct buffer reason = {0};
    request->publication = publication_new(rabbitmq->settings, target->route->name, send, &reason);
    if (request->publication == NULL) {
        pending_fail_soon(&request->pending, OUTCOME_PERMANENT, "%s", buffer_string(&reason));
    } else {
        request->publication->request = request;
        mailbox_post(&rabbitmq->outbox->waiting, &request->publication, 1);
        /* The publisher leaves publications in the mailbox while their channels open, and must hear of each.
         */
        wakeup_signal(rabbitmq->outbox->waiting.wakeup);
    }
    buffer_deinit(&reason);
}

static void rabbitmq_init(struct target *target, const void *settings)
{
    struct rabbitmq_target *rabbitmq = CONTAINER_OF(target, struct rabbitmq_target, target);
    rabbitmq->settings = settings;
    rabbitmq->outbox = outbox_new();
    rabbitmq->thread = publisher_start(settings, rabbitmq->outbox);
    rabbitmq->news =
        event_new(target->base, rabbitmq->outbox->answered.wakeup, EV_READ | EV_PERSIST, on_news, rabbitmq);
    int status = event_add(rabbitmq->news, NULL);
    REQUIRE(status == 0);
}

/* It is tried first with an orderly close, and then with a cut. A thread that still hangs is abandoned. */
static bool stop_thread(const struct rabbitmq_target *rabbitmq, bool must_cut)
{
    outbox_stop(rabbitmq->outbox, must_cut);
    return thread_ends_within(rabbitmq->thread, CLOSE_WAIT_MS);
}

static void rabbitmq_deinit(struct target *target)
{
    struct rabbitmq_target *rabbitmq = CONTAINER_OF(target, struct rabbitmq_target, target);
    if (!stop_thread(rabbitmq, false) && !stop_thread(rabbitmq, true))
        thread_abandon(rabbitmq->thread);
    event_free(rabbitmq->news);
    struct buffer obstacle = {0};
    LIST_EACH (request, &target->pending, struct request, pending.link) {
        if (request->publication != NULL &&
            outbox_withdraw(rabbitmq->outbox, request->publication, &obstacle, &(bool){false}) != NULL)
            publication_free(request->publication);
    }
    buffer_deinit(&obstacle);
    outbox_release(rabbitmq->outbox);
}

/* AMQP cannot ask for an exchange's bindings. */
static bool find_destination(struct rabbit *rabbit, const struct rabbitmq_target_settings *settings,
                             struct error *error)
{
    if (template_has_selector(&settings->exchange_template))
        return true;
    if (settings->exchange_template.count > 0) {
        amqp_exchange_declare(rabbit->state, 1, amqp_cstring_bytes(settings->exchange),
                              amqp_cstring_bytes("direct"),
                              /* passive */ 1, 0, 0, 0, amqp_empty_table);
        return rabbit_answered(rabbit, 1, error) || error_hint(error, "Siding does not declare exchanges");
    }
    struct queue_counts counts;
    return template_has_selector(&settings->routing_key_template) ||
           rabbit_count(rabbit, 1, settings->routing_key, &counts, error) ||
           error_hint(error, "Siding does not declare queues");
}

static bool rabbitmq_check(const struct target_settings *target, struct error *warning, struct error *error)
{
    const struct rabbitmq_target_settings *settings = target->settings;
    struct rabbit rabbit = {0};
    bool ok = rabbit_open(&rabbit, settings->url, settings->heartbeat_ms, &settings->tls, error) ||
              error_hint(error, "check the target's url and tls, and that the broker is running");
    if (ok) {
        amqp_channel_open(rabbit.state, 1);
        ok = rabbit_answered(&rabbit, 1, error) && find_destination(&rabbit, settings, error);
        /* A user may be allowed to publish, and not to look. */
        if (!ok && strstr(error->message, "ACCESS_REFUSED") == error->message) {
            error_set(warning, "cannot tell whether the destination exists: %s", error->message);
            ok = true;
        }
    }
    rabbit_close(&rabbit);
    return ok || error_prefix(error, "RabbitMQ at %s", rabbit.address);
}

static bool rabbitmq_preview(const struct route_settings *route, const struct target_settings *target,
                             const struct send *send, struct buffer *out, struct buffer *reason)
{
    struct publication *publication = publication_new(target->settings, route->name, send, reason);
    if (publication == NULL)
        return false;
    preview_field(out, "exchange", buffer_bytes(&publication->exchange));
    preview_field(out, "routing key", buffer_bytes(&publication->routing_key));
    preview_headers(out, buffer_bytes(&publication->headers));
    preview_body(out, buffer_bytes(&publication->body));
    publication_free(publication);
    return true;
}

const struct target_adapter RABBITMQ_TARGET = {sizeof(struct rabbitmq_target),
                                               rabbitmq_init,
                                               rabbitmq_send,
                                               rabbitmq_deinit,
                                               rabbitmq_check,
                                               rabbitmq_preview};
