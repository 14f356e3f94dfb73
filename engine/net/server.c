#include "net/server.h"

#include "base/digest.h"
#include "base/list.h"
#include "base/system.h"
#include "config/checks.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

enum {
    HEADER_BYTES_MAX = 16 * 1024,
    BODIES_AT_ONCE = 4,
    FLUSH_MS = 1000,
    FLUSH_POLL_MS = 10,
};

struct web_server {
    struct event_base *base;
    const struct listener_settings *settings;
    struct evhttp *http;
    struct evhttp_bound_socket *socket;
    SSL_CTX *tls;
    web_request_fn *handle;
    void *context;
    struct list peers; /* sorted by when each last had a reply, the oldest first */
    int32_t peer_count;
    size_t buffered_bytes;
    size_t buffered_bytes_max;
};

/* This is one connection that a client has opened. */
struct peer {
    struct list link;
    struct web_server *server;
    struct bufferevent *stream;
    struct evhttp_connection *connection; /* NULL until the timer first fires */
    struct event *timer;
    size_t buffered_bytes; /* read since its last request */
    size_t unsent_bytes;   /* of its answer, when the timer last looked */
    bool is_evicted;
    bool is_being_served; /* its request is the handler's, so it must not be closed */
};

static void on_bytes(struct evbuffer *input, const struct evbuffer_cb_info *change, void *peer);

static void forget_bytes(struct peer *peer)
{
    peer->server->buffered_bytes -= peer->buffered_bytes;
    peer->buffered_bytes = 0;
}

static void peer_free(struct peer *peer)
{
    forget_bytes(peer);
    peer->server->peer_count--;
    evbuffer_remove_cb(bufferevent_get_input(peer->stream), on_bytes, peer);
    bufferevent_decref(peer->stream);
    event_free(peer->timer);
    list_remove(&peer->link);
    free(peer);
}

static void on_closed(struct evhttp_connection *connection, void *peer)
{
    (void)connection;
    peer_free(peer);
}

/* Past the limit, the peer with the most buffered bytes is closed, on the loop's next tick. */
static void count_bytes(struct peer *peer, size_t count)
{
    struct web_server *server = peer->server;
    peer->buffered_bytes += count;
    server->buffered_bytes += count;
    if (count == 0 || server->buffered_bytes <= server->buffered_bytes_max)
        return;
    LIST_EACH (other, &server->peers, struct peer, link)
        peer = other->buffered_bytes > peer->buffered_bytes && !other->is_being_served ? other : peer;
    peer->is_evicted = true;
    event_active(peer->timer, EV_TIMEOUT, 0);
}

static void on_bytes(struct evbuffer *input, const struct evbuffer_cb_info *change, void *peer)
{
    (void)input;
    count_bytes(peer, change->n_added);
}

/* Slow and idle clients make way, so that they cannot keep others out. */
static void make_room(struct web_server *server)
{
    LIST_EACH (peer, &server->peers, struct peer, link) {
        if (server->peer_count <= server->settings->connections)
            return;
        if (peer->connection != NULL && !peer->is_being_served)
            evhttp_connection_free(peer->connection);
    }
}

/* libevent 2.1 does not announce a connection, but makes it the argument of its stream's callbacks. */
static void adopt(struct peer *peer)
{
    struct web_server *server = peer->server;
    void *connection = NULL;
    bufferevent_getcb(peer->stream, NULL, NULL, NULL, &connection);
    if (connection == NULL) {
        peer_free(peer);
        return;
    }
    peer->connection = connection;
    evhttp_connection_set_closecb(connection, on_closed, peer);
    setsockopt(bufferevent_getfd(peer->stream), IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    loop_arm(peer->timer, server->settings->timeout_ms);
    make_room(server);
}

static void on_timer(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    struct peer *peer = context;
    size_t unsent_bytes = evbuffer_get_length(bufferevent_get_output(peer->stream));
    bool is_downloading = !peer->is_evicted && unsent_bytes > 0 && unsent_bytes < peer->unsent_bytes;
    peer->unsent_bytes = unsent_bytes;
    if (peer->connection == NULL)
        adopt(peer);
    else if (is_downloading)
        loop_arm(peer->timer, peer->server->settings->timeout_ms);
    else if (!peer->is_being_served)
        evhttp_connection_free(peer->connection);
}

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
    struct web_server *server = context;
    struct peer *peer = NEW(struct peer);
    peer->server = server;
    peer->stream = server->tls == NULL
                       ? bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE)
                       : bufferevent_openssl_socket_new(base, -1, SSL_new(server->tls),
                                                        BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
    REQUIRE(peer->stream != NULL);
    bufferevent_incref(peer->stream);
    evbuffer_add_cb(bufferevent_get_input(peer->stream), on_bytes, peer);
    peer->timer = evtimer_new(base, on_timer, peer);
    event_active(peer->timer, EV_TIMEOUT, 0);
    list_append(&server->peers, &peer->link);
    server->peer_count++;
    return peer->stream;
}

/* Returns NULL if the connection has closed. */
static struct peer *peer_of(const struct web_server *server, struct evhttp_request *request)
{
    const struct evhttp_connection *connection = evhttp_request_get_connection(request);
    LIST_EACH (peer, &server->peers, struct peer, link) {
        if (connection != NULL && peer->connection == connection)
            return peer;
    }
    return NULL;
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct web_server *server = context;
    struct peer *peer = peer_of(server, request);
    if (peer != NULL)
        peer->is_being_served = true;
    server->handle(server->context, request);
}

void web_reply(struct web_server *server, struct evhttp_request *request, int status,
               const char *content_type)
{
    struct peer *peer = peer_of(server, request);
    if (peer != NULL) {
        peer->is_being_served = peer->is_evicted = false;
        peer->unsent_bytes = SIZE_MAX;
        forget_bytes(peer);
        list_remove(&peer->link);
        list_append(&server->peers, &peer->link);
        event_del(peer->timer);
        loop_arm(peer->timer, server->settings->timeout_ms);
        /* Pipelined requests are still in the input buffer. */
        count_bytes(peer, evbuffer_get_length(bufferevent_get_input(peer->stream)));
    }
    web_add_header(request, "Content-Type", content_type);
    web_add_header(request, "X-Content-Type-Options", "nosniff");
    evhttp_send_reply(request, status, NULL, NULL);
}

/* Replaces `*tls`, unless it fails or there is no certificate. */
static bool load_tls(const struct tls_settings *settings, SSL_CTX **tls, struct error *error)
{
    if (settings->cert == NULL)
        return true;
    SSL_CTX *loaded = SSL_CTX_new(TLS_server_method());
    REQUIRE(loaded != NULL);
    SSL_CTX_set_min_proto_version(loaded, TLS1_2_VERSION);
    SSL_CTX_set_options(loaded, SSL_OP_NO_RENEGOTIATION);
    bool ok = SSL_CTX_use_certificate_chain_file(loaded, settings->cert) == 1 &&
              SSL_CTX_use_PrivateKey_file(loaded, settings->key, SSL_FILETYPE_PEM) == 1 &&
              SSL_CTX_check_private_key(loaded) == 1;
    ERR_clear_error();
    SSL_CTX_free(ok ? *tls : loaded);
    *tls = ok ? loaded : *tls;
    return ok || error_set(error, "cannot load the certificate %s and its key", settings->cert);
}

bool web_server_load_tls(struct web_server *server, struct error *error)
{
    return load_tls(&server->settings->tls, &server->tls, error);
}

bool web_check_tls(const struct tls_settings *settings, struct error *error)
{
    SSL_CTX *tls = NULL;
    bool ok = load_tls(settings, &tls, error);
    SSL_CTX_free(tls);
    return ok;
}

static bool listen_on(struct web_server *server, struct error *error)
{
    struct buffer host = {0};
    uint16_t port = 0;
    if (address_parse(server->settings->listen, &host, &port))
        server->socket = evhttp_bind_socket_with_handle(server->http, buffer_string(&host), port);
    char reason[128];
    if (server->socket == NULL) {
        error_set(error, "cannot listen on %s: %s", server->settings->listen,
                  strerror_r(errno, reason, sizeof reason));
        error_hint(error, "change listen, or stop what is using that port");
    }
    buffer_deinit(&host);
    return server->socket != NULL;
}

static void discard_log(int severity, const char *message)
{
    (void)severity, (void)message;
}

void web_init(void)
{
    event_set_log_callback(discard_log);
}

bool web_server_open(struct event_base *base, const struct listener_settings *settings, size_t body_bytes,
                     web_request_fn *handle, void *context, struct web_server **server, struct error *error)
{
    struct web_server *opened = NEW(struct web_server);
    *opened = (struct web_server){.base = base,
                                  .settings = settings,
                                  .http = evhttp_new(base),
                                  .handle = handle,
                                  .context = context,
                                  .buffered_bytes_max = BODIES_AT_ONCE * body_bytes +
                                                        (size_t)settings->connections * HEADER_BYTES_MAX};
    REQUIRE(opened->http != NULL);
    list_init(&opened->peers);
    evhttp_set_max_headers_size(opened->http, HEADER_BYTES_MAX);
    evhttp_set_max_body_size(opened->http, (ev_ssize_t)body_bytes);
    /* The rest of a body that is too large is read and dropped, or its sender would never see the 413. */
    evhttp_set_flags(opened->http, EVHTTP_SERVER_LINGERING_CLOSE);
    /* Each peer has a timer of ours. libevent's would count a long download as silence. */
    evhttp_set_bevcb(opened->http, on_connection, opened);
    evhttp_set_gencb(opened->http, on_request, opened);
    if (!web_server_load_tls(opened, error) || !listen_on(opened, error)) {
        web_server_free(opened);
        return false;
    }
    *server = opened;
    return true;
}

static bool is_writing(const struct web_server *server)
{
    LIST_EACH (peer, &server->peers, struct peer, link) {
        if (evbuffer_get_length(bufferevent_get_output(peer->stream)) > 0)
            return true;
    }
    return false;
}

void web_server_free(struct web_server *server)
{
    if (server == NULL)
        return;
    if (server->socket != NULL)
        evhttp_del_accept_socket(server->http, server->socket);
    for (int64_t until_ms = system_now_ms() + FLUSH_MS; is_writing(server) && system_now_ms() < until_ms;)
        loop_wait(server->base, system_now_ms() + FLUSH_POLL_MS);
    evhttp_free(server->http);
    LIST_EACH (peer, &server->peers, struct peer, link)
        peer_free(peer);
    SSL_CTX_free(server->tls);
    free(server);
}

const char *web_header(struct evhttp_request *request, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

const char *web_peer(struct evhttp_request *request)
{
    char *address = NULL;
    uint16_t port = 0;
    evhttp_connection_get_peer(evhttp_request_get_connection(request), &address, &port);
    return address;
}

struct bytes web_body(struct evhttp_request *request)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    size_t size = evbuffer_get_length(body);
    return size == 0 ? bytes_of_string("") : (struct bytes){evbuffer_pullup(body, -1), size};
}

void web_add_header(struct evhttp_request *request, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

void web_add_body(struct evhttp_request *request, struct bytes content)
{
    evbuffer_add(evhttp_request_get_output_buffer(request), content.data, content.size);
}

bool web_secrets_match(const char *given, const char *expected)
{
    struct digest digests[] = {digest_of(bytes_of_string(given)), digest_of(bytes_of_string(expected))};
    return given != NULL && CRYPTO_memcmp(&digests[0], &digests[1], sizeof *digests) == 0;
}
