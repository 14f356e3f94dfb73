#include "connectors/rabbitmq/connection.h"

#include "base/memory.h"

#if __has_include(<rabbitmq-c/amqp.h>)
#include <rabbitmq-c/ssl_socket.h>
#include <rabbitmq-c/tcp_socket.h>
#else
#include <amqp_ssl_socket.h>
#include <amqp_tcp_socket.h>
#endif
#include <openssl/ssl.h>
#include <stdio.h>

enum {
    CONNECT_TIMEOUT_S = 5
};

#define TEXT_PROPERTY(member, flag)                                                                          \
    {                                                                                                        \
#member, AMQP_BASIC_##flag##_FLAG, offsetof(amqp_basic_properties_t, member)                         \
    }

const struct text_property TEXT_PROPERTIES[] = {
    TEXT_PROPERTY(content_type, CONTENT_TYPE),
    TEXT_PROPERTY(content_encoding, CONTENT_ENCODING),
    TEXT_PROPERTY(correlation_id, CORRELATION_ID),
    TEXT_PROPERTY(reply_to, REPLY_TO),
    TEXT_PROPERTY(expiration, EXPIRATION),
    TEXT_PROPERTY(message_id, MESSAGE_ID),
    TEXT_PROPERTY(type, TYPE),
    TEXT_PROPERTY(user_id, USER_ID),
    TEXT_PROPERTY(app_id, APP_ID),
};

bool rabbit_succeeded(struct rabbit *rabbit, int status, struct error *error)
{
    if (status == AMQP_STATUS_OK)
        return true;
    rabbit->broken = true;
    return error_set(error, "%s", amqp_error_string2(status));
}

bool rabbit_closed_by_broker(struct rabbit *rabbit, amqp_channel_t channel, const amqp_method_t *method,
                             struct error *error)
{
    amqp_bytes_t text = amqp_cstring_bytes("unexpected answer");
    if (method->id == AMQP_CHANNEL_CLOSE_METHOD) {
        text = ((const amqp_channel_close_t *)method->decoded)->reply_text;
        amqp_channel_close_ok_t ok = {0};
        rabbit->broken |=
            amqp_send_method(rabbit->state, channel, AMQP_CHANNEL_CLOSE_OK_METHOD, &ok) != AMQP_STATUS_OK;
    } else {
        if (method->id == AMQP_CONNECTION_CLOSE_METHOD)
            text = ((const amqp_connection_close_t *)method->decoded)->reply_text;
        rabbit->broken = true;
    }
    return error_set(error, "%.*s", (int)text.len, (const char *)text.bytes);
}

static bool judge(struct rabbit *rabbit, amqp_channel_t channel, amqp_rpc_reply_t reply, struct error *error)
{
    if (reply.reply_type == AMQP_RESPONSE_NORMAL)
        return true;
    if (reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION)
        return rabbit_closed_by_broker(rabbit, channel, &reply.reply, error);
    rabbit->broken = true;
    return error_set(error, "%s", amqp_error_string2(reply.library_error));
}

bool rabbit_answered(struct rabbit *rabbit, amqp_channel_t channel, struct error *error)
{
    return judge(rabbit, channel, amqp_get_rpc_reply(rabbit->state), error);
}

static bool set_up_tls(amqp_socket_t *socket, const char *host, const struct tls_settings *tls,
                       struct error *error)
{
    /* The library would look for an address among the certificate's names, so OpenSSL checks that. */
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_CTX_get0_param(amqp_ssl_socket_get_context(socket)), host) == 1)
        amqp_ssl_socket_set_verify_hostname(socket, false);
    /* The library verifies the peer and its name, but loads no authority by itself. */
    if (tls->ca == NULL)
        SSL_CTX_set_default_verify_paths(amqp_ssl_socket_get_context(socket));
    else if (amqp_ssl_socket_set_cacert(socket, tls->ca) != AMQP_STATUS_OK)
        return error_set(error, "cannot load %s", tls->ca);
    if (tls->cert != NULL &&
        amqp_ssl_socket_set_key(socket, tls->cert, tls->key != NULL ? tls->key : tls->cert) != AMQP_STATUS_OK)
        return error_set(error, "cannot load %s and its key", tls->cert);
    return true;
}

static bool connect_to(struct rabbit *rabbit, const struct amqp_connection_info *info,
                       const struct tls_settings *tls, struct error *error)
{
    amqp_socket_t *socket =
        info->ssl ? amqp_ssl_socket_new(rabbit->state) : amqp_tcp_socket_new(rabbit->state);
    REQUIRE(socket != NULL);
    struct timeval connect_timeout = {CONNECT_TIMEOUT_S, 0};
    amqp_set_handshake_timeout(rabbit->state, &connect_timeout);
    amqp_set_rpc_timeout(rabbit->state, &(struct timeval){RABBIT_CALL_TIMEOUT_MS / 1000, 0});
    if (info->ssl && !set_up_tls(socket, info->host, tls, error))
        return false;
    return rabbit_succeeded(
               rabbit, amqp_socket_open_noblock(socket, info->host, info->port, &connect_timeout), error) ||
           error_prefix(error, "cannot connect");
}

struct amqp_url amqp_url_parse(const char *text)
{
    struct amqp_url url = {.text = string_copy(text)};
    amqp_default_connection_info(&url.parts);
    url.is_sound = amqp_parse_url(url.text, &url.parts) == AMQP_STATUS_OK && url.parts.port > 0;
    return url;
}

bool rabbit_connect(struct rabbit *rabbit, const char *url, const struct tls_settings *tls,
                    struct error *error)
{
    struct amqp_url parsed = amqp_url_parse(url);
    REQUIRE(parsed.is_sound);
    (void)snprintf(rabbit->address, sizeof rabbit->address, "%s:%d", parsed.parts.host, parsed.parts.port);
    (void)snprintf(rabbit->user, sizeof rabbit->user, "%s", parsed.parts.user);
    rabbit->state = amqp_new_connection();
    REQUIRE(rabbit->state != NULL);
    rabbit->broken = !connect_to(rabbit, &parsed.parts, tls, error);
    free(parsed.text);
    return !rabbit->broken;
}

bool rabbit_log_in(struct rabbit *rabbit, const char *url, int64_t heartbeat_ms, struct error *error)
{
    /* Without these, the broker says nothing when it deletes a queue under its consumer or stops reading, and
     * hangs up on a wrong password. */
    amqp_field_value_t yes = {AMQP_FIELD_KIND_BOOLEAN, {.boolean = 1}};
    amqp_table_entry_t capabilities[] = {
        {amqp_cstring_bytes("consumer_cancel_notify"), yes},
        {amqp_cstring_bytes("connection.blocked"), yes},
        {amqp_cstring_bytes("authentication_failure_close"), yes},
    };
    amqp_table_entry_t entries[] = {
        {amqp_cstring_bytes("capabilities"),
         {AMQP_FIELD_KIND_TABLE, {.table = {COUNT_OF(capabilities), capabilities}}}},
        {amqp_cstring_bytes("connection_name"),
         {AMQP_FIELD_KIND_UTF8, {.bytes = amqp_cstring_bytes("siding")}}},
    };
    amqp_table_t properties = {COUNT_OF(entries), entries};
    struct amqp_url parsed = amqp_url_parse(url);
    amqp_rpc_reply_t reply =
        amqp_login_with_properties(rabbit->state, parsed.parts.vhost[0] == '\0' ? "/" : parsed.parts.vhost, 0,
                                   RABBIT_FRAME_BYTES, (int)(heartbeat_ms / 1000), &properties,
                                   AMQP_SASL_METHOD_PLAIN, parsed.parts.user, parsed.parts.password);
    free(parsed.text);
    rabbit->broken = !judge(rabbit, 0, reply, error);
    return !rabbit->broken;
}

bool rabbit_open(struct rabbit *rabbit, const char *url, int64_t heartbeat_ms, const struct tls_settings *tls,
                 struct error *error)
{
    bool ok = rabbit_connect(rabbit, url, tls, error) && rabbit_log_in(rabbit, url, heartbeat_ms, error);
    if (!ok)
        rabbit_close(rabbit);
    return ok;
}

void rabbit_close(struct rabbit *rabbit)
{
    if (rabbit->state == NULL)
        return;
    if (!rabbit->broken)
        amqp_connection_close(rabbit->state, AMQP_REPLY_SUCCESS);
    amqp_destroy_connection(rabbit->state);
    rabbit->state = NULL;
    rabbit->broken = false;
}

bool rabbit_count(struct rabbit *rabbit, amqp_channel_t channel, const char *queue,
                  struct queue_counts *counts, struct error *error)
{
    const amqp_queue_declare_ok_t *answer =
        amqp_queue_declare(rabbit->state, channel, amqp_cstring_bytes(queue), 1, 0, 0, 0, amqp_empty_table);
    if (!rabbit_answered(rabbit, channel, error))
        return false;
    *counts = (struct queue_counts){answer->message_count, answer->consumer_count};
    return true;
}
