#include "connectors/rabbitmq/target/publication.h"

#include "base/memory.h"
#include "connectors/rabbitmq/connection.h"
#include "message/unicode.h"
#include "target/forwarding.h"

/* The broker quotes a missing exchange's name as text, and drops line breaks from it. */
static const char *escape_exchange(struct buffer *out, struct bytes value)
{
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] < ' ')
            return "holds a control character";
    }
    buffer_append_bytes(out, value);
    return unicode_is_utf8(value) ? NULL : "is not UTF-8";
}

static bool check_length(const struct buffer *name, struct buffer *reason)
{
    if (name->size > RABBIT_SHORT_BYTES_MAX) {
        buffer_append_format(reason, "it has %zu bytes, and AMQP allows %d", name->size,
                             RABBIT_SHORT_BYTES_MAX);
        return false;
    }
    buffer_clear(reason);
    return true;
}

static bool address(struct publication *publication, const struct rabbitmq_target_settings *rabbitmq,
                    const struct message *message, struct buffer *reason)
{
    buffer_append_string(reason, "exchange: ");
    if (!template_expand(&rabbitmq->exchange_template, message, escape_exchange, &publication->exchange,
                         reason) ||
        !check_length(&publication->exchange, reason))
        return false;
    buffer_append_string(reason, "routing_key: ");
    if (rabbitmq->routing_key == NULL)
        buffer_append_bytes(&publication->routing_key, message->key);
    return template_expand(&rabbitmq->routing_key_template, message, NULL, &publication->routing_key,
                           reason) &&
           check_length(&publication->routing_key, reason);
}

/* A priority lets a message overtake its group in the queue, and an expiration lets the queue drop it. Unless
 * they are to be kept, they become plain headers. */
static struct header demote_unless_kept(struct header header, uint8_t keep)
{
    static const struct {
        const char *property;
        uint8_t flag;
        const char *header;
    } replacements[] = {{"priority", KEEP_PRIORITY, "Siding-Priority"},
                        {"expiration", KEEP_EXPIRATION, "Siding-Expiration"}};
    for (size_t i = 0; i < COUNT_OF(replacements); i++) {
        if (header.kind == HEADER_KIND_PROPERTY && (keep & replacements[i].flag) == 0 &&
            bytes_equal(header.name, bytes_of_string(replacements[i].property)))
            return (struct header){HEADER_KIND_HEADER, 0, bytes_of_string(replacements[i].header),
                                   header.value};
    }
    return header;
}

static void add_headers(struct publication *publication, const struct rabbitmq_target_settings *rabbitmq,
                        const char *route_name, const struct send *send)
{
    struct buffer forwarded = {0};
    forwarding_append_headers(&forwarded, send->message, route_name, send->before.tries + 1);
    struct header header;
    for (struct reader rest = {.rest = buffer_bytes(&forwarded)}; headers_next(&rest, &header);)
        headers_append(&publication->headers, demote_unless_kept(header, rabbitmq->keep));
    buffer_deinit(&forwarded);
    if (forwarding_is_tombstone(send->message))
        headers_append(&publication->headers, forwarding_tombstone_mark());
}

struct publication *publication_new(const struct rabbitmq_target_settings *rabbitmq, const char *route_name,
                                    const struct send *send, struct buffer *reason)
{
    const struct message *message = send->message;
    struct publication *publication = NEW(struct publication);
    if (!address(publication, rabbitmq, message, reason)) {
        publication_free(publication);
        return NULL;
    }
    add_headers(publication, rabbitmq, route_name, send);
    buffer_append_bytes(&publication->body, message->body);
    publication->delivery_mode = rabbitmq->delivery_mode;
    publication->deadline_ms = send->deadline_ms;

    /* If an address that every message shares is wrong, that is an outage, and no group is blocked for it. */
    bool own_exchange = template_has_selector(&rabbitmq->exchange_template);
    bool own_key = rabbitmq->routing_key == NULL || template_has_selector(&rabbitmq->routing_key_template);
    publication->without_exchange = own_exchange ? OUTCOME_TRANSIENT : OUTCOME_OUTAGE;
    publication->without_route = own_exchange || own_key ? OUTCOME_TRANSIENT : OUTCOME_OUTAGE;
    return publication;
}

void publication_free(struct publication *publication)
{
    buffer_deinit(&publication->exchange);
    buffer_deinit(&publication->routing_key);
    buffer_deinit(&publication->headers);
    buffer_deinit(&publication->body);
    buffer_deinit(&publication->response);
    free(publication->summary);
    free(publication);
}
