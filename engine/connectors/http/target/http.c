/* This is the adapter of the HTTP target. A message becomes a request (request.c), net/client.c sends it, and
 * net/judgement.c judges the answer. With `batch`, batcher.c does the same for several messages. */
#include "base/list.h"
#include "base/memory.h"
#include "connectors/http/target/batcher.h"
#include "connectors/http/target/request.h"
#include "net/judgement.h"
#include "target/adapter.h"
#include "target/preview.h"

#include <string.h>

struct http_target {
    struct target target;
    struct event_base *base;
    const struct route_settings *route;
    const struct http_target_settings *settings;
    struct client *client;
    struct batcher *batcher; /* NULL without `batch` */
    struct list busy;
    struct list idle;
};

/* This is the state of a message that is sent outside any batch, or is refused. It is kept for the next. */
struct delivery {
    struct list link;
    struct http_target *http;
    struct send send;
    struct request request;
    struct buffer refusal; /* why the message makes no request */
    struct event *refused;
};

static void finish(struct delivery *delivery, const struct outcome *outcome)
{
    struct http_target *http = delivery->http;
    http->target.done(http->target.context, &delivery->send, outcome);
    buffer_clear(&delivery->refusal);
    buffer_clear(&delivery->request.own_body);
    list_remove(&delivery->link);
    list_append(&http->idle, &delivery->link);
}

static void on_answer(void *context, const struct answer *answer)
{
    struct delivery *delivery = context;
    struct judgement judgement;
    judgement_init(&judgement, &delivery->http->settings->rules, delivery->request.method, answer);
    finish(delivery, &judgement.outcome);
    judgement_deinit(&judgement);
}

static void on_refused(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    struct delivery *delivery = context;
    finish(delivery,
           &(struct outcome){.class = OUTCOME_PERMANENT, .summary = buffer_string(&delivery->refusal)});
}

static struct delivery *idle_delivery(struct http_target *http)
{
    if (list_is_empty(&http->idle)) {
        struct delivery *delivery = NEW(struct delivery);
        delivery->http = http;
        delivery->refused = evtimer_new(http->base, on_refused, delivery);
        list_append(&http->idle, &delivery->link);
    }
    return LIST_HEAD_OF(&http->idle, struct delivery, link);
}

static void http_send(struct target *target, const struct send *send)
{
    struct http_target *http = CONTAINER_OF(target, struct http_target, target);
    struct delivery *delivery = idle_delivery(http);
    if (http->batcher != NULL && batcher_add(http->batcher, send, &delivery->refusal))
        return;
    list_remove(&delivery->link);
    list_append(&http->busy, &delivery->link);
    delivery->send = *send;
    if (http->batcher == NULL && request_build(&delivery->request, http->route, http->settings, send->message,
                                               send->before.tries + 1, &delivery->refusal))
        client_call(http->client, &delivery->request, send->deadline_ms, on_answer, delivery);
    else
        loop_arm(delivery->refused, 0);
}

static void http_free(struct target *target)
{
    struct http_target *http = CONTAINER_OF(target, struct http_target, target);
    client_free(http->client);
    batcher_free(http->batcher);
    list_move_all(&http->idle, &http->busy);
    LIST_EACH (delivery, &http->idle, struct delivery, link) {
        event_free(delivery->refused);
        request_deinit(&delivery->request);
        buffer_deinit(&delivery->refusal);
        free(delivery);
    }
    free(http);
}

static struct target *http_new(struct event_base *base, const struct route_settings *route,
                               const struct target_settings *target, const struct log *log)
{
    const struct http_target_settings *settings = target->settings;
    bool reads_body = settings->rules.reads_body || settings->rules.needs_answer;
    struct client_options options = {
        .access = &settings->access,
        .timeout_ms = target->timeout_ms,
        /* One more byte is kept, so that whoever cuts the body can see whether that splits a character. */
        .body_bytes = reads_body ? (size_t)settings->response_bytes : OUTCOME_RESPONSE_BYTES_MAX + 1,
        .decompresses = reads_body,
        .keeps_head = settings->rules.reads_headers || settings->rules.needs_answer,
        /* The service of `enrich` is only asked a question, so a repeat does no harm there. */
        .writes_once = !settings->rules.needs_answer,
    };
    struct http_target *http = NEW(struct http_target);
    http->base = base;
    http->route = route;
    http->settings = settings;
    http->client = client_new(base, options, log);
    if (settings->basics.batch_size > 0)
        http->batcher = batcher_new(base, route, settings, http->client, &http->target);
    list_init(&http->busy);
    list_init(&http->idle);
    return &http->target;
}

static void preview_request_line(struct buffer *out, const struct request *request)
{
    const char *url = buffer_string(&request->url);
    struct bytes login = http_url_login(url);
    const char *start = (const char *)login.data;
    buffer_append_format(out, "%s %.*s%s\n", request->method, (int)(start - url), url, start + login.size);
}

/* A header that the file gives as it is may be a secret. */
static void preview_header_line(struct buffer *out, const struct http_target_settings *http, const char *line)
{
    size_t length = strcspn(line, ":;");
    char *name = string_format("%.*s", (int)length, line);
    const char *value = line + length + 1 + strspn(line + length + 1, " ");
    for (size_t i = 0; i < http->headers.count; i++) {
        if (strcasecmp(http->headers.items[i].name, name) == 0 &&
            !template_has_selector(&http->header_templates[i]))
            value = "(as in the file)";
    }
    /* With nothing after its colon, it tells libcurl to leave the header out. */
    if (value[0] != '\0' || line[length] == ';')
        preview_field(out, name, bytes_of_string(value));
    free(name);
}

static bool http_preview(const struct route_settings *route, const struct target_settings *target,
                         const struct send *send, struct buffer *out, struct buffer *reason)
{
    struct request request = {0};
    bool ok = request_build(&request, route, target->settings, send->message, 1, reason);
    if (ok) {
        preview_request_line(out, &request);
        for (size_t at = 0; at < request.lines.size; at += strlen((char *)request.lines.data + at) + 1)
            preview_header_line(out, target->settings, (char *)request.lines.data + at);
        preview_body(out, request.body);
    }
    request_deinit(&request);
    return ok;
}

const struct target_adapter HTTP_TARGET = {http_new, http_send, http_free, NULL, http_preview};
