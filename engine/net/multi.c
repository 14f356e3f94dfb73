#include "net/multi.h"

#include "base/memory.h"

struct multi {
    struct event_base *base;
    CURLM *handle;
    struct event *timer;
    transfer_done_fn *done;
};

static void act(struct multi *multi, curl_socket_t socket, int readiness)
{
    int count = 0;
    curl_multi_socket_action(multi->handle, socket, readiness, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(multi->handle, &count)) != NULL;) {
        CURL *transfer = message->easy_handle;
        CURLcode code = message->data.result;
        multi_remove(multi, transfer);
        multi->done(transfer, code);
    }
}

static void on_socket(evutil_socket_t socket, short what, void *context)
{
    act(context, socket, (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    act(context, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *transfer, curl_socket_t socket, int wanted, void *context, void *watcher)
{
    (void)transfer;
    struct multi *multi = context;
    if (watcher != NULL)
        event_free(watcher);
    struct event *event = NULL;
    if (wanted != CURL_POLL_REMOVE && wanted != CURL_POLL_NONE) {
        int what =
            EV_PERSIST | (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0);
        event = event_new(multi->base, socket, (short)what, on_socket, multi);
        REQUIRE(event != NULL);
        event_add(event, NULL);
    }
    curl_multi_assign(multi->handle, socket, event);
    return 0;
}

static int set_timer(CURLM *handle, long delay_ms, void *context)
{
    (void)handle;
    struct multi *multi = context;
    if (delay_ms < 0)
        event_del(multi->timer);
    else
        loop_arm(multi->timer, delay_ms);
    return 0;
}

struct multi *multi_new(struct event_base *base, int32_t connections_max, transfer_done_fn *done)
{
    struct multi *multi = NEW(struct multi);
    *multi = (struct multi){base, curl_multi_init(), evtimer_new(base, on_timer, multi), done};
    REQUIRE(multi->handle != NULL && multi->timer != NULL);
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETDATA, multi);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERDATA, multi);
    curl_multi_setopt(multi->handle, CURLMOPT_MAXCONNECTS, (long)connections_max);
    return multi;
}

void multi_free(struct multi *multi)
{
    curl_multi_cleanup(multi->handle);
    event_free(multi->timer);
    free(multi);
}

void multi_add(struct multi *multi, CURL *transfer)
{
    CURLMcode code = curl_multi_add_handle(multi->handle, transfer);
    REQUIRE(code == CURLM_OK);
}

void multi_remove(struct multi *multi, CURL *transfer)
{
    curl_multi_remove_handle(multi->handle, transfer);
}

CURL *transfer_new(const struct tls_settings *tls)
{
    CURL *transfer = curl_easy_init();
    REQUIRE(transfer != NULL);
    curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(transfer, CURLOPT_PROXY, ""); /* not the environment's */
    curl_easy_setopt(transfer, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(transfer, CURLOPT_USERAGENT, "siding/" SIDING_VERSION);
    /* With a connection for each request, one that stalls or is cut off takes no other group with it. */
    curl_easy_setopt(transfer, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
#if LIBCURL_VERSION_NUM >= 0x075700
    /* Otherwise, cutting off a transfer waits for its host name look-up. */
    curl_easy_setopt(transfer, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (tls->ca != NULL) {
        curl_easy_setopt(transfer, CURLOPT_CAINFO, tls->ca);
        curl_easy_setopt(transfer, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(transfer, CURLOPT_SSLCERT, tls->cert);
    curl_easy_setopt(transfer, CURLOPT_SSLKEY, tls->key);
    return transfer;
}

void http_client_init(void)
{
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    REQUIRE(code == CURLE_OK);
}

void http_client_deinit(void)
{
    curl_global_cleanup();
}
