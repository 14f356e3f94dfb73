#include "base/json.h"
#include "base/numbers.h"
#include "base/system.h"
#include "batch/notices/channels.h"
#include "net/client.h"

struct reply {
    bool has_come;
    bool is_accepted;
    struct error *error;
};

static void on_answer(void *context, const struct answer *answer)
{
    struct reply *reply = context;
    reply->has_come = true;
    reply->is_accepted = answer->status / 100 == 2 ||
                         (answer->status == 0 ? error_set(reply->error, "%s", answer->trouble)
                                              : error_set(reply->error, "HTTP %ld", answer->status));
}

static void build_request(struct request *request, const struct route_settings *route,
                          const struct notice *notice)
{
    const struct webhook_settings *webhook = &route->notify.webhook;
    buffer_append_string(&request->url, webhook->url);
    /* Some chat tools refuse a field that they do not know, so what is meant for programs goes in headers. */
    struct json json = json_open_object(&request->own_body);
    json_string(&json, "text", notice->body);
    json_close(&json);
    request->body = buffer_bytes(&request->own_body);
    header_line_append(&request->lines, "Content-Type", "application/json");
    header_line_append(&request->lines, "Idempotency-Key", notice->identity);
    header_line_append(&request->lines, "Siding-Route", route->name);
    header_line_append(&request->lines, "Siding-Notice", notice->kind);
    for (size_t i = 0; i < webhook->headers.count; i++)
        header_line_append(&request->lines, webhook->headers.items[i].name, webhook->headers.items[i].value);
}

bool webhook_send(const struct route_settings *route, const struct notice *notice, const struct log *log,
                  struct error *error)
{
    struct request request = {.method = "POST"};
    build_request(&request, route, notice);
    struct event_base *base = loop_new();
    struct client_options options = {.access = &route->notify.webhook.access,
                                     .timeout_ms = NOTICE_TIMEOUT_MS};
    struct client *client = client_new(base, options, log);
    struct reply reply = {.error = error};
    client_call(client, &request, system_now_ms() + NOTICE_TIMEOUT_MS, on_answer, &reply);
    while (!reply.has_come)
        loop_wait(base, NEVER_MS);
    client_free(client);
    event_base_free(base);
    request_deinit(&request);
    return reply.is_accepted;
}
