/* This is the adapter of the HTTP target. A message becomes a request (request.c), net/client.c sends it, and
 * net/judgement.c judges the answer. With `batch`, batcher.c does the same for several messages. */
#include "base/memory.h"
#include "connectors/http/target/batcher.h"
#include "connectors/http/target/request.h"
#include "net/judgement.h"
#include "target/pending.h"
#include "target/preview.h"

#include <string.h>

struct http_target {
    struct target target;
    const struct http_target_settings *settings;
    struct client *client;
    struct batcher *batcher; /* NULL without `batch` */
    struct list busy;
    struct list idle;
};

/* This is the state of a message that is sent outside any batch. It is kept for the next. */
struct delivery {
    struct list link;
    struct http_target *http;
    struct send send;
    struct request request;
};

static void on_answer(void *context, const struct answer *answer)
{
    struct delivery *delivery = context;
    struct http_target *http = delivery->http;
    struct judgement judgement;
    judgement_init(&judgement, &http->settings->rules, delivery->request.method, answer);
    http->target.done(http->target.context, &delivery->send, &judgement.outcome);
    judgement_deinit(&judgement);
    buffer_clear(&delivery->request.own_body);
    list_remove(&delivery->link);
    list_append(&http->idle, &delivery->link);
}

static struct delivery *idle_delivery(struct http_target *http)
{
    if (list_is_empty(&http->idle)) {
        struct delivery *delivery = NEW(struct delivery);
        delivery->http = http;
        list_append(&http->idle, &delivery->link);
    }
    return LIST_HEAD_OF(&http->idle, struct delivery, link);
}

static bool send_alone(struct http_target *http, const struct send *send, struct buffer *reason)
{
    struct delivery *delivery = idle_delivery(http);
    if (!request_build(&delivery->request, http->target.route, http->settings, send->message,
                       send->before.tries + 1, reason))
        return false;
    list_remove(&delivery->link);
    list_append(&http->busy, &delivery->link);
    delivery->send = *send;
    client_call(http->client, &delivery->request, send->deadline_ms, on_answer, delivery);
    return true;
}

static void http_send(struct target *target, const struct send *send)
{
    struct http_target *http = CONTAINER_OF(target, struct http_target, target);
    struct buffer reason = {0};
    if (!(http->batcher != NULL ? batcher_add(http->batcher, send, &reason)
                                : send_alone(http, send, &reason)))
        pending_fail_soon(pending_new(sizeof(struct pending), target, send, NULL), OUTCOME_PERMANENT, "%s",
                          buffer_string(&reason));
    buffer_deinit(&reason);
}

static void http_deinit(struct target *target)
{
    struct http_target *http = CONTAINER_OF(target, struct http_target, target);
    client_free(http->client);
    batcher_free(http->batcher);
    list_move_all(&http->idle, &http->busy);
    LIST_EACH (delivery, &http->idle, struct delivery, link) {
        request_deinit(&delivery->request);
        free(delivery);
    }
}

static void http_init(struct target *target, const void *settings)
{
    struct http_target *http = CONTAINER_OF(target, struct http_target, target);
    http->settings = settings;
    const struct answer_rules *rules = &http->settings->rules;
    bool reads_body = rules->reads_body || rules->needs_answer;
    struct client_options options = {
        .access = &http->settings->access,
        .timeout_ms = http->settings->basics.timeout_ms,
        /* One more byte is kept, so that whoever cuts the body can see whether that splits a character. */
        .body_bytes = reads_body ? (size_t)http->settings->response_bytes : OUTCOME_RESPONSE_BYTES_MAX + 1,
        .decompresses = reads_body,
        .keeps_head = rules->reads_headers || rules->needs_answer,
        /* The service of `enrich` is only asked a question, so a repeat does no harm there. */
        .writes_once = !rules->needs_answer,
    };
    http->client = client_new(target->base, options, target->log);
    if (http->settings->basics.batch_size > 0)
        http->batcher = batcher_new(target, settings, http->client);
    list_init(&http->busy);
    list_init(&http->idle);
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

const struct target_adapter HTTP_TARGET = {
    sizeof(struct http_target), http_init, http_send, http_deinit, NULL, http_preview};
