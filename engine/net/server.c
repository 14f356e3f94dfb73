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
    FAREWELL_MS = 1000,
    FAREWELL_TICK_MS = 10,
};

struct web_server {
    struct event_base *base;
    const struct listener_settings *settings;
    struct evhttp *http;
    struct evhttp_bound_socket *socket;
    SSL_CTX *tls;
    web_request_fn *handle;
    void *context;
    struct list clients; /* the one that has longest gone without a whole request first */
    int32_t client_count;
    size_t buffered_bytes;
    size_t buffered_bytes_max;
};

struct client {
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

static void on_bytes(struct evbuffer *input, const struct evbuffer_cb_info *change, void *client);

static void forget_bytes(struct client *client)
{
    client->server->buffered_bytes -= client->buffered_bytes;
    client->buffered_bytes = 0;
}

static void client_free(struct client *client)
{
    forget_bytes(client);
    client->server->client_count--;
    evbuffer_remove_cb(bufferevent_get_input(client->stream), on_bytes, client);
    bufferevent_decref(client->stream);
    event_free(client->timer);
    list_remove(&client->link);
    free(client);
}

static void on_closed(struct evhttp_connection *connection, void *client)
{
    (void)connection;
    client_free(client);
}

/* Past the limit, the client that holds the most goes, on the loop's next tick. */
static void count_bytes(struct client *client, size_t count)
{
    struct web_server *server = client->server;
    client->buffered_bytes += count;
    server->buffered_bytes += count;
    if (count == 0 || server->buffered_bytes <= server->buffered_bytes_max)
        return;
    LIST_EACH (other, &server->clients, struct client, link)
        client = other->buffered_bytes > client->buffered_bytes && !other->is_being_served ? other : client;
    client->is_evicted = true;
    event_active(client->timer, EV_TIMEOUT, 0);
}

static void on_bytes(struct evbuffer *input, const struct evbuffer_cb_info *change, void *client)
{
    (void)input;
    count_bytes(client, change->n_added);
}

/* Slow and idle clients make way, so that they cannot keep others out. */
static void make_room(struct web_server *server)
{
    LIST_EACH (client, &server->clients, struct client, link) {
        if (server->client_count <= server->settings->connections)
            return;
        if (client->connection != NULL && !client->is_being_served)
            evhttp_connection_free(client->connection);
    }
}

/* libevent 2.1 does not announce a connection, but makes it the argument of its stream's callbacks. */
static void adopt(struct client *client)
{
    struct web_server *server = client->server;
    void *connection = NULL;
    bufferevent_getcb(client->stream, NULL, NULL, NULL, &connection);
    if (connection == NULL) {
        client_free(client);
        return;
    }
    client->connection = connection;
    evhttp_connection_set_closecb(connection, on_closed, client);
    setsockopt(bufferevent_getfd(client->stream), IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    loop_arm(client->timer, server->settings->timeout_ms);
    make_room(server);
}

static void on_timer(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    struct client *client = context;
    size_t unsent_bytes = evbuffer_get_length(bufferevent_get_output(client->stream));
    bool is_downloading = !client->is_evicted && unsent_bytes > 0 && unsent_bytes < client->unsent_bytes;
    client->unsent_bytes = unsent_bytes;
    if (client->connection == NULL)
        adopt(client);
    else if (is_downloading)
        loop_arm(client->timer, client->server->settings->timeout_ms);
    else if (!client->is_being_served)
        evhttp_connection_free(client->connection);
}

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
    struct web_server *server = context;
    struct client *client = NEW(struct client);
    client->server = server;
    client->stream = server->tls == NULL
                         ? bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE)
                         : bufferevent_openssl_socket_new(base, -1, SSL_new(server->tls),
                                                          BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
    REQUIRE(client->stream != NULL);
    bufferevent_incref(client->stream);
    evbuffer_add_cb(bufferevent_get_input(client->stream), on_bytes, client);
    client->timer = evtimer_new(base, on_timer, client);
    event_active(client->timer, EV_TIMEOUT, 0);
    list_append(&server->clients, &client->link);
    server->client_count++;
    return client->stream;
}

/* NULL once it has gone. */
static struct client *client_of(const struct web_server *server, struct evhttp_request *request)
{
    const struct evhttp_connection *connection = evhttp_request_get_connection(request);
    LIST_EACH (client, &server->clients, struct client, link) {
        if (connection != NULL && client->connection == connection)
            return client;
    }
    return NULL;
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct web_server *server = context;
    struct client *client = client_of(server, request);
    if (client != NULL)
        client->is_being_served = true;
    server->handle(server->context, request);
}

void web_reply(struct web_server *server, struct evhttp_request *request, int status,
               const char *content_type)
{
    struct client *client = client_of(server, request);
    if (client != NULL) {
        client->is_being_served = client->is_evicted = false;
        client->unsent_bytes = SIZE_MAX;
        forget_bytes(client);
        list_remove(&client->link);
        list_append(&server->clients, &client->link);
        event_del(client->timer);
        loop_arm(client->timer, server->settings->timeout_ms);
        /* Requests that were sent ahead are still there. */
        count_bytes(client, evbuffer_get_length(bufferevent_get_input(client->stream)));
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
    list_init(&opened->clients);
    evhttp_set_max_headers_size(opened->http, HEADER_BYTES_MAX);
    evhttp_set_max_body_size(opened->http, (ev_ssize_t)body_bytes);
    /* The rest of a body that is too large is read and dropped, or its sender would never see the 413. */
    evhttp_set_flags(opened->http, EVHTTP_SERVER_LINGERING_CLOSE);
    /* Each client has a timer of ours. libevent's would count a long download as silence. */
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
    LIST_EACH (client, &server->clients, struct client, link) {
        if (evbuffer_get_length(bufferevent_get_output(client->stream)) > 0)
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
    for (int64_t until_ms = system_now_ms() + FAREWELL_MS; is_writing(server) && system_now_ms() < until_ms;)
        loop_wait(server->base, system_now_ms() + FAREWELL_TICK_MS);
    evhttp_free(server->http);
    LIST_EACH (client, &server->clients, struct client, link)
        client_free(client);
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
