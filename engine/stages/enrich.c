#include "stages/enrich.h"

#include "base/list.h"
#include "base/numbers.h"
#include "base/system.h"
#include "message/encoding.h"
#include "message/headers.h"
#include "target/adapter.h"

struct enriching {
    struct target target;
    const struct route_settings *route;
    struct target *service;
    struct target *destination;
    struct list passages;
};

/* A message on its way to the target proper. */
struct passage {
    struct list link;
    struct send original;
    struct message *enriched;
};

static void on_delivered(void *context, const struct send *send, const struct outcome *outcome)
{
    struct enriching *enriching = context;
    struct passage *passage = send->context;
    enriching->target.done(enriching->target.context, &passage->original, outcome);
    list_remove(&passage->link);
    free(passage->enriched);
    free(passage);
}

static void report_failure(struct enriching *enriching, const struct send *send, struct outcome outcome)
{
    char *summary = string_format("enrich: %s", outcome.summary);
    outcome.summary = summary;
    enriching->target.done(enriching->target.context, send, &outcome);
    free(summary);
}

static void on_enriched(void *context, const struct send *send, const struct outcome *outcome)
{
    struct enriching *enriching = context;
    struct send original = *send;
    original.deadline_ms += enriching->route->target.timeout_ms;
    if (outcome->class != OUTCOME_SUCCESS) {
        report_failure(enriching, &original, *outcome);
        return;
    }
    /* An empty answer, such as a 204, leaves the message as it is. */
    struct message draft = *send->message;
    struct buffer headers = {0};
    if (outcome->response.size > 0) {
        headers_append_for_new_body(&headers, draft.headers, outcome->content_type);
        const char *setting = enriching->route->enrich.response_encoding;
        struct encoding label = encoding_label(buffer_bytes(&headers), setting);
        encoding_note(&headers, encoding_of(outcome->response, label.name).name);
        draft.headers = buffer_bytes(&headers);
        draft.body = outcome->response;
    }
    struct passage *passage = NEW(struct passage);
    *passage = (struct passage){.original = original, .enriched = message_new(&draft)};
    list_append(&enriching->passages, &passage->link);
    buffer_deinit(&headers);

    struct send onward = original;
    onward.message = passage->enriched;
    onward.context = passage;
    onward.deadline_ms = min_i64(original.deadline_ms, system_now_ms() + enriching->route->target.timeout_ms);
    target_send(enriching->destination, &onward);
}

static void enriching_send(struct target *target, const struct send *send)
{
    struct enriching *enriching = CONTAINER_OF(target, struct enriching, target);
    struct send first = *send;
    first.deadline_ms -= enriching->route->target.timeout_ms;
    target_send(enriching->service, &first);
}

static void enriching_free(struct target *target)
{
    struct enriching *enriching = CONTAINER_OF(target, struct enriching, target);
    target_free(enriching->service);
    target_free(enriching->destination);
    LIST_EACH (passage, &enriching->passages, struct passage, link) {
        free(passage->enriched);
        free(passage);
    }
    free(enriching);
}

struct target *enriched_target_new(struct event_base *base, const struct route_settings *route,
                                   const struct log *log, target_done_fn *done, void *context)
{
    static const struct target_adapter adapter = {.send = enriching_send, .free = enriching_free};
    if (route->enrich.kind == NULL)
        return target_new(base, route, &route->target, log, done, context);
    struct enriching *enriching = NEW(struct enriching);
    enriching->target = (struct target){&adapter, done, context};
    enriching->route = route;
    enriching->service = target_new(base, route, &route->enrich, log, on_enriched, enriching);
    enriching->destination = target_new(base, route, &route->target, log, on_delivered, enriching);
    list_init(&enriching->passages);
    return &enriching->target;
}
