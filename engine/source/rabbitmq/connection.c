#include "source/rabbitmq/connection.h"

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
    FRAME_BYTES = 131072,
    CONNECT_TIMEOUT_S = 5,
    CALL_TIMEOUT_S = 15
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

bool rabbit_close_channel(struct rabbit *rabbit, amqp_channel_t channel, struct error *error)
{
    bool closed =
        judge(rabbit, channel, amqp_channel_close(rabbit->state, channel, AMQP_REPLY_SUCCESS), error);
    /* If both sides closed at once, the channel's number is not safe to use again. */
    rabbit->broken |= !closed;
    return closed;
}

static bool set_up_tls(amqp_socket_t *socket, const struct tls_settings *tls, struct error *error)
{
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

static bool log_in(struct rabbit *rabbit, const struct amqp_connection_info *info, int64_t heartbeat_ms,
                   struct error *error)
{
    /* Without this, the broker deletes a queue under its consumer and says nothing. */
    amqp_table_entry_t capability = {amqp_cstring_bytes("consumer_cancel_notify"),
                                     {AMQP_FIELD_KIND_BOOLEAN, {.boolean = 1}}};
    amqp_table_entry_t entries[] = {
        {amqp_cstring_bytes("capabilities"), {AMQP_FIELD_KIND_TABLE, {.table = {1, &capability}}}},
        {amqp_cstring_bytes("connection_name"),
         {AMQP_FIELD_KIND_UTF8, {.bytes = amqp_cstring_bytes("siding")}}},
    };
    amqp_table_t properties = {COUNT_OF(entries), entries};
    amqp_rpc_reply_t reply = amqp_login_with_properties(
        rabbit->state, info->vhost[0] == '\0' ? "/" : info->vhost, 0, FRAME_BYTES, (int)(heartbeat_ms / 1000),
        &properties, AMQP_SASL_METHOD_PLAIN, info->user, info->password);
    return judge(rabbit, 0, reply, error);
}

static bool connect_to(struct rabbit *rabbit, const struct amqp_connection_info *info,
                       const struct tls_settings *tls, struct error *error)
{
    amqp_socket_t *socket =
        info->ssl ? amqp_ssl_socket_new(rabbit->state) : amqp_tcp_socket_new(rabbit->state);
    REQUIRE(socket != NULL);
    struct timeval connect_timeout = {CONNECT_TIMEOUT_S, 0};
    amqp_set_handshake_timeout(rabbit->state, &connect_timeout);
    amqp_set_rpc_timeout(rabbit->state, &(struct timeval){CALL_TIMEOUT_S, 0});
    if (info->ssl && !set_up_tls(socket, tls, error))
        return false;
    return rabbit_succeeded(
               rabbit, amqp_socket_open_noblock(socket, info->host, info->port, &connect_timeout), error) ||
           error_prefix(error, "cannot connect");
}

bool rabbit_open(struct rabbit *rabbit, const char *url, int64_t heartbeat_ms, const struct tls_settings *tls,
                 struct error *error)
{
    char *parsed = string_copy(url);
    struct amqp_connection_info info;
    amqp_default_connection_info(&info);
    int status = amqp_parse_url(parsed, &info);
    REQUIRE(status == AMQP_STATUS_OK); /* settings has checked it */
    (void)snprintf(rabbit->address, sizeof rabbit->address, "%s:%d", info.host, info.port);
    rabbit->state = amqp_new_connection();
    REQUIRE(rabbit->state != NULL);

    bool ok = connect_to(rabbit, &info, tls, error) && log_in(rabbit, &info, heartbeat_ms, error);
    free(parsed);
    rabbit->broken = !ok;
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

static long major_version(const struct rabbit *rabbit)
{
    const amqp_table_t *properties = amqp_get_server_properties(rabbit->state);
    for (int i = 0; i < properties->num_entries; i++) {
        const amqp_table_entry_t *entry = &properties->entries[i];
        if (bytes_equal(bytes_of_amqp(entry->key), bytes_of_string("version")) &&
            entry->value.kind == AMQP_FIELD_KIND_UTF8) {
            char version[16];
            struct bytes text = bytes_of_amqp(entry->value.value.bytes);
            (void)snprintf(version, sizeof version, "%.*s", (int)text.size, (const char *)text.data);
            return strtol(version, NULL, 10);
        }
    }
    return 0;
}

bool rabbit_check(const struct route_settings *route, struct error *warning, struct error *error)
{
    const struct rabbitmq_source_settings *settings = &route->source.rabbitmq;
    struct rabbit rabbit = {0};
    bool ok = rabbit_open(&rabbit, settings->url, settings->heartbeat_ms, &settings->tls, error) ||
              error_hint(error, "check source.rabbitmq.url, and that the broker is running");
    if (ok) {
        /* AMQP does not tell a queue's type or its policy, so this cannot be more exact. */
        if (major_version(&rabbit) >= 4) {
            error_set(warning, "since RabbitMQ 4, a quorum queue drops a message after 20 redeliveries, and "
                               "each restart of Siding can count as one");
            error_hint(warning, "give quorum queues a delivery-limit of 1000000, or a dead-letter exchange");
        }
        amqp_channel_open(rabbit.state, 1);
        ok = rabbit_answered(&rabbit, 1, error);
    }
    for (size_t i = 0; ok && i < settings->queues.count; i++) {
        struct queue_counts counts;
        ok = rabbit_count(&rabbit, 1, settings->queues.items[i], &counts, error) ||
             error_hint(error, "Siding does not declare queues");
    }
    rabbit_close(&rabbit);
    return ok || error_prefix(error, "RabbitMQ at %s", rabbit.address);
}
