#include "net/exchange.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"
#include "core/retry.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct exchange {
    struct multi *multi;
    struct client_options options;
    answer_fn *done;
    void *context;
    CURL *transfer;
    struct event *deadline;
    int64_t deadline_ms;
    bool refused_repeat;
    ARRAY_OF(struct curl_slist) header_list;
    struct answer answer;
    char error[CURL_ERROR_SIZE];
    char trouble[CURL_ERROR_SIZE + 32];
};

static const char *describe_trouble(struct exchange *exchange, CURLcode code)
{
    if (exchange->refused_repeat)
        return "no answer: the connection was closed";
    if (code == CURLE_OPERATION_TIMEDOUT || code == CURLE_ABORTED_BY_CALLBACK)
        (void)snprintf(exchange->trouble, sizeof exchange->trouble,
                       "timeout: no answer within %" PRId64 " ms", exchange->options.timeout_ms);
    else
        (void)snprintf(exchange->trouble, sizeof exchange->trouble, "no answer: %s",
                       exchange->error[0] != '\0' ? exchange->error : curl_easy_strerror(code));
    return exchange->trouble;
}

static void finish(struct exchange *exchange, CURLcode code)
{
    struct answer *answer = &exchange->answer;
    long status = 0;
    curl_off_t retry_after_s = 0;
    char *content_type = NULL;
    /* Until a request is written, the handle still has the answer to the one before. */
    if (answer->was_written)
        curl_easy_getinfo(exchange->transfer, CURLINFO_RESPONSE_CODE, &status);
    /* A server may refuse and hang up before it has read the request. An acceptance must arrive whole. */
    answer->status = code == CURLE_OK || (status >= 300 && code != CURLE_OPERATION_TIMEDOUT) ? status : 0;
    answer->broken_status = code != CURLE_OK && status / 100 == 2 ? status : 0;
    if (answer->status != 0) {
        curl_easy_getinfo(exchange->transfer, CURLINFO_RETRY_AFTER, &retry_after_s);
        curl_easy_getinfo(exchange->transfer, CURLINFO_CONTENT_TYPE, &content_type);
    }
    answer->content_type = content_type;
    answer->retry_after_ms = max_i64(min_i64(retry_after_s, RETRY_AFTER_MAX_MS), 0) * 1000;
    answer->trouble = code == CURLE_OK && status != 0 ? NULL : describe_trouble(exchange, code);
    event_del(exchange->deadline);
    exchange->done(exchange->context, answer);
}

void exchange_transfer_done(CURL *transfer, CURLcode code)
{
    char *exchange = NULL;
    curl_easy_getinfo(transfer, CURLINFO_PRIVATE, &exchange);
    finish((struct exchange *)(void *)exchange, code);
}

/* libcurl's own timeout counts from the start of the transfer, which a frozen process may delay. */
static void on_deadline(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    struct exchange *exchange = context;
    multi_remove(exchange->multi, exchange->transfer);
    finish(exchange, CURLE_OPERATION_TIMEDOUT);
}

/* The deadline is checked a last time here, just before the request is written. libcurl comes here a second
 * time when it means to repeat the request on a new connection. The target may still be at work on the first
 * copy then, and a success of the second would hide that. */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl's signature
static int before_request(void *context, char *peer_ip, char *own_ip, int peer_port, int own_port)
{
    (void)peer_ip, (void)own_ip, (void)peer_port, (void)own_port;
    struct exchange *exchange = context;
    if (system_now_ms() >= exchange->deadline_ms)
        return CURL_PREREQFUNC_ABORT;
    if (exchange->answer.was_written && exchange->options.writes_once) {
        long written_bytes = 0;
        curl_easy_getinfo(exchange->transfer, CURLINFO_REQUEST_SIZE, &written_bytes);
        exchange->refused_repeat = written_bytes > 0;
        if (exchange->refused_repeat)
            return CURL_PREREQFUNC_ABORT;
    }
    exchange->answer.was_written = true;
    return CURL_PREREQFUNC_OK;
}

/* Returns whether all of it fitted. */
static bool keep(struct buffer *kept, size_t size_max, const char *data, size_t size)
{
    size_t room = size_max - kept->size;
    buffer_append(kept, data, size < room ? size : room);
    return size <= room;
}

static size_t on_body(char *data, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    struct answer *answer = &exchange->answer;
    answer->body_is_cut |= !keep(&answer->body, exchange->options.body_bytes, data, size * count);
    return size * count;
}

static size_t on_head_line(char *data, size_t size, size_t count, void *context)
{
    struct answer *answer = context;
    /* What came before a status line belonged to an interim answer, or to a proxy's. */
    if (size * count >= 5 && memcmp(data, "HTTP/", 5) == 0) {
        buffer_clear(&answer->head);
        answer->head_is_cut = false;
    } else {
        answer->head_is_cut |= !keep(&answer->head, ANSWER_HEADER_BYTES_MAX, data, size * count);
    }
    return size * count;
}

struct exchange *exchange_new(struct event_base *base, struct multi *multi, struct client_options options,
                              answer_fn *done, void *context)
{
    struct exchange *exchange = NEW(struct exchange);
    *exchange = (struct exchange){.multi = multi, .options = options, .done = done, .context = context};
    exchange->deadline = evtimer_new(base, on_deadline, exchange);
    CURL *transfer = exchange->transfer = transfer_new(&options.access->tls);
    curl_easy_setopt(transfer, CURLOPT_PRIVATE, exchange);
    curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, exchange->error);
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(transfer, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(transfer, CURLOPT_PREREQFUNCTION, before_request);
    curl_easy_setopt(transfer, CURLOPT_PREREQDATA, exchange);
    if (options.access->proxy != NULL) {
        curl_easy_setopt(transfer, CURLOPT_PROXY, options.access->proxy);
        curl_easy_setopt(transfer, CURLOPT_NOPROXY, ""); /* not the environment's */
    }
    /* libcurl then asks for no compression, and undoes any that comes nonetheless. */
    if (options.decompresses)
        curl_easy_setopt(transfer, CURLOPT_ACCEPT_ENCODING, "identity");
    if (options.keeps_head) {
        curl_easy_setopt(transfer, CURLOPT_HEADERFUNCTION, on_head_line);
        curl_easy_setopt(transfer, CURLOPT_HEADERDATA, &exchange->answer);
    }
    return exchange;
}

void exchange_free(struct exchange *exchange)
{
    multi_remove(exchange->multi, exchange->transfer);
    curl_easy_cleanup(exchange->transfer);
    event_free(exchange->deadline);
    buffer_deinit(&exchange->answer.head);
    buffer_deinit(&exchange->answer.body);
    free(exchange->header_list.items);
    free(exchange);
}

void exchange_open(struct exchange *exchange, int64_t deadline_ms)
{
    struct answer *answer = &exchange->answer;
    buffer_clear(&answer->head);
    buffer_clear(&answer->body);
    answer->was_written = answer->head_is_cut = answer->body_is_cut = false;
    exchange->refused_repeat = false;
    exchange->deadline_ms = deadline_ms;
    loop_arm(exchange->deadline, deadline_ms - system_now_ms());
}

/* libcurl only reads the list, so it can point into the request and need not be allocated line by line. */
static struct curl_slist *list_headers(struct exchange *exchange, const struct buffer *lines,
                                       const char *extra_line)
{
    exchange->header_list.count = 0;
    for (size_t at = 0; at < lines->size; at += strlen((char *)lines->data + at) + 1)
        *ARRAY_PUSH(exchange->header_list) = (struct curl_slist){.data = (char *)lines->data + at};
    if (extra_line != NULL)
        *ARRAY_PUSH(exchange->header_list) = (struct curl_slist){.data = (char *)extra_line};
    for (size_t i = 1; i < exchange->header_list.count; i++)
        exchange->header_list.items[i - 1].next = &exchange->header_list.items[i];
    return exchange->header_list.count == 0 ? NULL : exchange->header_list.items;
}

void exchange_start(struct exchange *exchange, const struct request *request, const char *extra_line)
{
    CURL *transfer = exchange->transfer;
    struct bytes body = request->body;
    curl_easy_setopt(transfer, CURLOPT_URL, buffer_string(&request->url));
    curl_easy_setopt(transfer, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(transfer, CURLOPT_HTTPHEADER, list_headers(exchange, &request->lines, extra_line));
    curl_easy_setopt(transfer, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
    curl_easy_setopt(transfer, CURLOPT_POSTFIELDS, body.data == NULL ? "" : (const char *)body.data);
    /* libcurl would otherwise describe the missing body as an empty form. */
    if (body.data == NULL && strcmp(request->method, "GET") == 0)
        curl_easy_setopt(transfer, CURLOPT_HTTPGET, 1L);
    multi_add(exchange->multi, transfer);
}

void exchange_cancel(struct exchange *exchange)
{
    event_del(exchange->deadline);
}
