#include "target/http/http.h"

#include "base/list.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"
#include "target/http/multi.h"
#include "target/http/request_headers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct http_target {
    struct target target;
    struct event_base *base;
    const struct route_settings *route;
    struct multi *multi;
    struct list busy;
    struct list idle;
};

/* One slot. It is used again and again, and there are never more than the route's concurrency. */
struct request {
    struct list link;
    struct http_target *http;
    CURL *transfer;
    struct event *deadline;
    struct send send;
    struct buffer header_lines;
    ARRAY_OF(struct curl_slist) header_list;
    struct buffer response;
    char error[CURL_ERROR_SIZE];
};

void http_init(void)
{
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    REQUIRE(code == CURLE_OK);
}

void http_deinit(void)
{
    curl_global_cleanup();
}

static enum outcome_class class_of(long status)
{
    if (status >= 200 && status < 300)
        return OUTCOME_SUCCESS;
    if (status == 401 || status == 429 || (status >= 502 && status <= 504))
        return OUTCOME_OUTAGE;
    if (status == 408 || status == 409 || status == 425 || status >= 500 || status < 200)
        return OUTCOME_TRANSIENT;
    return OUTCOME_PERMANENT;
}

static void finish(struct request *request, CURLcode code)
{
    struct http_target *http = request->http;
    char summary[CURL_ERROR_SIZE + 32];
    struct outcome outcome = {.class = OUTCOME_OUTAGE, .summary = summary};
    long status = 0;
    if (code != CURLE_OPERATION_TIMEDOUT)
        curl_easy_getinfo(request->transfer, CURLINFO_RESPONSE_CODE, &status);

    /* A server may refuse and hang up before it has read the request. An acceptance must arrive whole. */
    if (code == CURLE_OK || status >= 300) {
        curl_off_t retry_after_s = 0;
        curl_easy_getinfo(request->transfer, CURLINFO_RETRY_AFTER, &retry_after_s);
        outcome.class = class_of(status);
        outcome.retry_after_ms = max_i64(min_i64(retry_after_s, RETRY_AFTER_MAX_MS), 0) * 1000;
        outcome.response = buffer_bytes(&request->response);
        (void)snprintf(summary, sizeof summary, "HTTP %ld", status);
    } else if (code == CURLE_OPERATION_TIMEDOUT || code == CURLE_ABORTED_BY_CALLBACK) {
        (void)snprintf(summary, sizeof summary, "timeout: no answer within %" PRId64 " ms",
                       http->route->policy.send_timeout_ms);
    } else {
        (void)snprintf(summary, sizeof summary, "no answer: %s",
                       request->error[0] != '\0' ? request->error : curl_easy_strerror(code));
    }

    event_del(request->deadline);
    http->target.done(http->target.context, &request->send, &outcome);
    list_remove(&request->link);
    list_append(&http->idle, &request->link);
}

static void on_transfer_done(CURL *transfer, CURLcode code)
{
    char *request = NULL;
    curl_easy_getinfo(transfer, CURLINFO_PRIVATE, &request);
    finish((struct request *)(void *)request, code);
}

/* libcurl's own timeout would count from when it starts the transfer, which in a frozen process is too late.
 */
static void on_deadline(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    struct request *request = context;
    multi_remove(request->http->multi, request->transfer);
    finish(request, CURLE_OPERATION_TIMEDOUT);
}

/* The last look at the clock before the request is written. */
static int before_request(void *context, char *peer_ip, char *own_ip, int peer_port,
                          int own_port) // NOLINT(readability-non-const-parameter): libcurl's signature
{
    (void)peer_ip, (void)own_ip, (void)peer_port, (void)own_port;
    const struct request *request = context;
    return system_now_ms() < request->send.deadline_ms ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static size_t keep_response(char *data, size_t size, size_t count, void *context)
{
    struct request *request = context;
    /* One byte over, so that whoever cuts it can see whether that splits a character. */
    size_t room = OUTCOME_RESPONSE_BYTES_MAX + 1 - request->response.size;
    buffer_append_bytes(&request->response,
                        bytes_prefix((struct bytes){(const uint8_t *)data, size * count}, room));
    return size * count;
}

static struct request *request_new(struct http_target *http)
{
    const struct http_target_settings *settings = &http->route->target.http;
    struct request *request = NEW(struct request);
    list_init(&request->link);
    request->http = http;
    request->deadline = evtimer_new(http->base, on_deadline, request);
    CURL *transfer = request->transfer = transfer_new();
    curl_easy_setopt(transfer, CURLOPT_URL, settings->url);
    curl_easy_setopt(transfer, CURLOPT_CUSTOMREQUEST, settings->method);
    curl_easy_setopt(transfer, CURLOPT_PRIVATE, request);
    curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, request->error);
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, keep_response);
    curl_easy_setopt(transfer, CURLOPT_WRITEDATA, request);
    curl_easy_setopt(transfer, CURLOPT_PREREQFUNCTION, before_request);
    curl_easy_setopt(transfer, CURLOPT_PREREQDATA, request);
    transfer_set_tls(transfer, &settings->tls);
    return request;
}

static void request_free(struct request *request)
{
    multi_remove(request->http->multi, request->transfer);
    curl_easy_cleanup(request->transfer);
    event_free(request->deadline);
    buffer_deinit(&request->header_lines);
    buffer_deinit(&request->response);
    free(request->header_list.items);
    free(request);
}

/* libcurl only reads the list, so it can point into our buffer and need not be allocated line by line. */
static struct curl_slist *list_headers(struct request *request)
{
    struct buffer *lines = &request->header_lines;
    buffer_clear(lines);
    request_headers_append(lines, request->http->route, &request->send);
    request->header_list.count = 0;
    for (char *line = (char *)lines->data; line < (char *)lines->data + lines->size; line += strlen(line) + 1)
        *ARRAY_PUSH(request->header_list) = (struct curl_slist){.data = line};
    for (size_t i = 1; i < request->header_list.count; i++)
        request->header_list.items[i - 1].next = &request->header_list.items[i];
    return request->header_list.items;
}

static void http_send(struct target *target, const struct send *send)
{
    struct http_target *http = CONTAINER_OF(target, struct http_target, target);
    struct request *request = LIST_HEAD_OF(&http->idle, struct request, link);
    if (request == NULL)
        request = request_new(http);
    list_remove(&request->link);
    list_append(&http->busy, &request->link);
    request->send = *send;
    buffer_clear(&request->response);

    struct bytes body = send->message->body;
    curl_easy_setopt(request->transfer, CURLOPT_HTTPHEADER, list_headers(request));
    curl_easy_setopt(request->transfer, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
    curl_easy_setopt(request->transfer, CURLOPT_POSTFIELDS, body.data == NULL ? "" : (const char *)body.data);
    loop_arm(request->deadline, send->deadline_ms - system_now_ms());
    multi_add(http->multi, request->transfer);
}

static void http_free(struct target *target)
{
    struct http_target *http = CONTAINER_OF(target, struct http_target, target);
    list_move_all(&http->idle, &http->busy);
    LIST_EACH (request, &http->idle, struct request, link)
        request_free(request);
    multi_free(http->multi);
    free(http);
}

static struct target *http_new(struct event_base *base, const struct route_settings *route,
                               const struct log *log)
{
    (void)log;
    struct http_target *http = NEW(struct http_target);
    http->base = base;
    http->route = route;
    http->multi = multi_new(base, route->policy.concurrency, on_transfer_done);
    list_init(&http->busy);
    list_init(&http->idle);
    return &http->target;
}

const struct target_adapter HTTP_TARGET = {http_new, http_send, http_free, NULL};
