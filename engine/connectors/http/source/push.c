/* This is the adapter of `source.http`: applications push messages, and get a 202 once those are committed.
 * The requests that arrive in one tick of the loop share a transaction, so many clients cost few commits. */
#include "connectors/http/source/push_credentials.h"

#include "base/json.h"
#include "base/numbers.h"
#include "base/system.h"
#include "base/wakeup.h"
#include "message/headers.h"
#include "meter/meter.h"
#include "net/gzip.h"
#include "source/intake.h"
#include "stages/admission.h"
#include "store/intake_store.h"

#include <ctype.h>
#include <event2/keyvalq_struct.h>
#include <string.h>
#include <strings.h>

enum {
    LISTEN_EVERY_MS = 100,
    CHECK_EVERY_MS = 1000,
    BACKOFF_MS = 500, /* After the database has failed, it is not asked again for this long. */
};

struct waiter {
    struct evhttp_request *request;
    int64_t row_count;
};

/* An endpoint is the path at which one route takes messages. */
struct endpoint {
    struct intake_route route;
    struct log log;
    struct log_limit log_limit;
    struct admission admission;
    struct intake_store *store; /* NULL if the route is stopped */
    int64_t refuse_until_ms;
    struct health health;
    ARRAY_OF(struct waiter) waiters;
    ARRAY_OF(struct push_key) keys;
};

struct push {
    struct web_server *server;
    struct endpoint *endpoints;
    size_t count;
    struct event *commit;
    const bool *stop_asked;
};

/* Closes `json`, which writes to `body`, and frees that. */
static void reply(struct push *push, struct evhttp_request *request, int status, struct json *json,
                  struct buffer *body)
{
    json_close(json);
    buffer_append_byte(body, '\n');
    web_add_body(request, buffer_bytes(body));
    buffer_deinit(body);
    web_reply(push->server, request, status, "application/json");
}

static void refuse(struct push *push, struct evhttp_request *request, int status, const char *reason)
{
    struct buffer body = {0};
    struct json json = json_open_object(&body);
    json_string(&json, "error", reason);
    if (status == HTTP_SERVUNAVAIL)
        web_add_header(request, "Retry-After", "5");
    reply(push, request, status, &json, &body);
}

static void answer(struct push *push, struct waiter waiter, enum push_result result)
{
    if (result == PUSH_CONFLICT) {
        refuse(push, waiter.request, 422, "this Idempotency-Key was used for another body");
        return;
    }
    struct buffer body = {0};
    struct json json = json_open_object(&body);
    json_integer(&json, "messages", waiter.row_count);
    json_boolean(&json, "repeated", result == PUSH_REPEATED);
    reply(push, waiter.request, 202, &json, &body);
}

static void note_trouble(struct endpoint *endpoint, const struct error *error)
{
    endpoint->refuse_until_ms = system_now_ms() + BACKOFF_MS;
    fault_set(&endpoint->health.database, system_now_ms(), "%s", error->message);
    if (log_limit_allows(&endpoint->log_limit, system_now_ms()))
        log_warning(&endpoint->log, "source_failed", "%s; answering 503", error->message);
}

static void commit(struct push *push, struct endpoint *endpoint)
{
    if (endpoint->waiters.count == 0)
        return;
    enum push_result *results = memory_zeroed(endpoint->waiters.count, sizeof *results);
    struct error error;
    int64_t remember_ms = http_source_of(endpoint->route.settings)->remember_ms;
    bool ok = intake_store_push(endpoint->store, remember_ms, endpoint->keys.items, results, &error);
    if (ok) {
        fault_clear(&endpoint->health.database);
        wakeup_signal(endpoint->route.drain_wakeup);
    } else {
        note_trouble(endpoint, &error);
    }
    for (size_t i = 0; i < endpoint->waiters.count; i++) {
        if (ok)
            answer(push, endpoint->waiters.items[i], results[i]);
        else
            refuse(push, endpoint->waiters.items[i].request, HTTP_SERVUNAVAIL,
                   "the database has not confirmed it; send it again");
    }
    endpoint->waiters.count = endpoint->keys.count = 0;
    free(results);
}

static void on_commit(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    struct push *push = context;
    for (size_t i = 0; i < push->count; i++)
        commit(push, &push->endpoints[i]);
}

/* Sets `body`, which points into the request or into `unpacked`. Returns as check_request does. */
static int read_body(const struct route_settings *route, struct evhttp_request *request,
                     struct buffer *unpacked, struct bytes *body, const char **reason)
{
    const char *encoding = web_header(request, "Content-Encoding");
    int64_t bytes_max = http_source_of(route)->body_bytes;
    bytes_max = route->split.by == NULL ? min_i64(bytes_max, route->policy.limits.message_bytes) : bytes_max;
    *body = web_body(request);
    *reason = "the body is over the route's limit";
    if (encoding == NULL || strcasecmp(encoding, "identity") == 0)
        return (int64_t)body->size > bytes_max ? HTTP_ENTITYTOOLARGE : 0;
    if (strcasecmp(encoding, "gzip") != 0 && strcasecmp(encoding, "x-gzip") != 0) {
        web_add_header(request, "Accept-Encoding", "gzip");
        *reason = "the only Content-Encoding that is taken is gzip";
        return 415;
    }
    enum gzip_result result = gzip_unpack(*body, (size_t)bytes_max, unpacked);
    *body = buffer_bytes(unpacked);
    if (result == GZIP_BROKEN) {
        *reason = "the body is not gzip, or is cut short";
        return HTTP_BADREQUEST;
    }
    return result == GZIP_TOO_LARGE ? HTTP_ENTITYTOOLARGE : 0;
}

/* Returns a status and sets `reason`, or returns 0 if the request may go on. */
static int check_request(const struct endpoint *endpoint, struct evhttp_request *request, const char **reason)
{
    *reason = push_check_credentials(http_source_of(endpoint->route.settings), request);
    if (*reason != NULL)
        return 401;
    if (evhttp_request_get_command(request) == EVHTTP_REQ_POST)
        return 0;
    web_add_header(request, "Allow", "POST");
    *reason = "only POST is taken";
    return HTTP_BADMETHOD;
}

/* Returns as check_request does. */
static int check_room(struct push *push, struct endpoint *endpoint, const char **reason)
{
    struct error error;
    bool has_room = false;
    *reason = "the route is stopped";
    if (endpoint->store == NULL)
        return HTTP_SERVUNAVAIL;
    *reason = *push->stop_asked ? "it is stopping" : "the database is away";
    if (*push->stop_asked || system_now_ms() < endpoint->refuse_until_ms)
        return HTTP_SERVUNAVAIL;
    if (intake_store_has_room(endpoint->store, &has_room, &error))
        *reason = "the error table is full";
    else
        note_trouble(endpoint, &error);
    return has_room ? 0 : HTTP_SERVUNAVAIL;
}

/* Credentials are never stored. */
static void append_headers(struct buffer *headers, const struct push_settings *settings,
                           struct evhttp_request *request)
{
    static const char *const left_out[] = {
        "authorization",  "proxy-authorization", "cookie", "host",   "connection",      "keep-alive",
        "content-length", "transfer-encoding",   "expect", "accept", "accept-encoding", "content-encoding"};
    for (const struct evkeyval *header = evhttp_request_get_input_headers(request)->tqh_first; header != NULL;
         header = header->next.tqe_next) {
        char *name = string_copy(header->key);
        for (char *at = name; *at != '\0'; at++)
            *at = (char)tolower((unsigned char)*at);
        bool is_kept = !push_header_is_signature(settings, name);
        for (size_t i = 0; i < COUNT_OF(left_out); i++)
            is_kept &= strcmp(name, left_out[i]) != 0;
        if (is_kept)
            headers_append(headers, (struct header){HEADER_KIND_HEADER, 0, bytes_of_string(name),
                                                    bytes_of_string(header->value)});
        free(name);
    }
}

static void take(struct push *push, struct endpoint *endpoint, struct evhttp_request *request,
                 struct bytes body)
{
    const struct push_settings *settings = http_source_of(endpoint->route.settings);
    struct buffer headers = {0};
    append_headers(&headers, settings, request);
    struct bytes key = push_idempotency_key(settings, request);
    struct message draft = {.body = body,
                            .headers = buffer_bytes(&headers),
                            .topic = bytes_of_string(settings->path),
                            .partition = -1,
                            .offset = -1,
                            .timestamp_ms = -1};
    struct message *message = admit(&endpoint->admission, draft, key);
    buffer_deinit(&headers);
    if (endpoint->route.settings->split.by != NULL && message->parts.data == NULL) {
        refuse(push, request, HTTP_BADREQUEST, message->refusal);
        free(message);
        return;
    }
    message->timestamp_ms = system_wall_ms();
    *ARRAY_PUSH(endpoint->waiters) = (struct waiter){request, message_row_count(message)};
    *ARRAY_PUSH(endpoint->keys) = (struct push_key){key.size > 0, digest_of(key), digest_of(draft.body)};
    intake_store_add(endpoint->store, message);
    if (intake_store_is_due(endpoint->store))
        commit(push, endpoint);
    event_active(push->commit, EV_TIMEOUT, 0);
}

static void on_request(void *context, struct evhttp_request *request)
{
    struct push *push = context;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    struct endpoint *endpoint = NULL;
    for (size_t i = 0; path != NULL && i < push->count; i++)
        endpoint = strcmp(path, http_source_of(push->endpoints[i].route.settings)->path) == 0
                       ? &push->endpoints[i]
                       : endpoint;
    const char *reason = "no route has this path";
    int status = endpoint == NULL ? HTTP_NOTFOUND : check_request(endpoint, request, &reason);
    struct buffer unpacked = {0};
    struct bytes body = BYTES_ABSENT;
    if (status == 0)
        status = read_body(endpoint->route.settings, request, &unpacked, &body, &reason);
    if (status == 0)
        status = check_room(push, endpoint, &reason);
    if (status == 0)
        take(push, endpoint, request, body);
    else
        refuse(push, request, status, reason);
    buffer_deinit(&unpacked);
}

/* Keeps a connection ready, so that the lack of one shows before a sender meets it, and reports the
 * endpoint's health. It is healthy again once it is connected and no request has failed for a while. */
static void check_endpoint(struct endpoint *endpoint)
{
    struct error error;
    if (endpoint->store == NULL)
        return;
    if (!intake_store_connect(endpoint->store, &error))
        note_trouble(endpoint, &error);
    else if (system_now_ms() >= endpoint->refuse_until_ms + CHECK_EVERY_MS)
        fault_clear(&endpoint->health.database);
    meter_set_intake(meter_of(endpoint->route.settings->name), &endpoint->health);
}

/* `error` is NULL once it listens. */
static void note_listening(struct push *push, const struct error *error)
{
    for (size_t i = 0; i < push->count; i++) {
        struct endpoint *endpoint = &push->endpoints[i];
        if (error == NULL)
            fault_clear(&endpoint->health.source);
        else
            fault_set(&endpoint->health.source, system_now_ms(), "%s", error->message);
        meter_set_intake(meter_of(endpoint->route.settings->name), &endpoint->health);
    }
}

/* After SIGHUP the address is free only once the last listener has gone, so the first failures are not
 * logged. */
static void listen_with_retries(struct push *push, struct event_base *base)
{
    struct endpoint *first = &push->endpoints[0];
    int64_t body_bytes = 0;
    for (size_t i = 0; i < push->count; i++)
        body_bytes = max_i64(body_bytes, http_source_of(push->endpoints[i].route.settings)->body_bytes);
    struct error error;
    for (int failures = 0; !*push->stop_asked; failures++) {
        bool is_open = web_server_open(base, &http_source_of(first->route.settings)->listener,
                                       (size_t)body_bytes, on_request, push, &push->server, &error);
        note_listening(push, is_open ? NULL : &error);
        if (is_open)
            return;
        if (failures * LISTEN_EVERY_MS > BACKOFF_MS && log_limit_allows(&first->log_limit, system_now_ms()))
            log_error(&first->log, "source_failed", "%s; trying again", error.message);
        loop_wait(base, system_now_ms() + LISTEN_EVERY_MS);
    }
}

static void serve(struct event_base *base, const struct settings *settings, const struct intake_route *routes,
                  size_t count, const bool *stop_asked, atomic_bool *is_listening)
{
    REQUIRE(count > 0);
    struct push push = {
        .endpoints = memory_zeroed(count, sizeof(struct endpoint)), .count = count, .stop_asked = stop_asked};
    push.commit = evtimer_new(base, on_commit, &push);
    for (size_t i = 0; i < count; i++) {
        const struct route_settings *route = routes[i].settings;
        push.endpoints[i] = (struct endpoint){routes[i], settings->log, .admission.chain.route = route,
                                              .health = HEALTH_WITHOUT_FAULT};
        if (routes[i].id != 0)
            push.endpoints[i].store =
                intake_store_new(&settings->database, route, routes[i].id, &push.endpoints[i].log);
        push.endpoints[i].log.route = route->name;
    }
    listen_with_retries(&push, base);
    for (size_t i = 0; push.server != NULL && i < count; i++)
        log_info(&push.endpoints[i].log, "listening", "taking messages at %s%s",
                 http_source_of(routes[i].settings)->listener.listen,
                 http_source_of(routes[i].settings)->path);
    atomic_store(is_listening, push.server != NULL);
    /* One endpoint is checked at a time, since a try to connect may keep all their requests waiting. */
    for (size_t i = 0; !*stop_asked; i++) {
        check_endpoint(&push.endpoints[i % count]);
        int64_t until_ms = system_now_ms() + max_i64(CHECK_EVERY_MS / (int64_t)count, 1);
        while (!*stop_asked && system_now_ms() < until_ms)
            loop_wait(base, until_ms);
    }

    on_commit(-1, 0, &push);
    web_server_free(push.server);
    event_free(push.commit);
    for (size_t i = 0; i < count; i++) {
        admission_deinit(&push.endpoints[i].admission);
        if (push.endpoints[i].store != NULL)
            intake_store_free(push.endpoints[i].store);
        free(push.endpoints[i].waiters.items);
        free(push.endpoints[i].keys.items);
    }
    free(push.endpoints);
}

const struct server_adapter HTTP_SERVER = {serve};
