#include "connectors/rabbitmq/target/channels.h"

#include <stdio.h>

enum {
    SOCKET_BUFFER_BYTES = 64 * 1024
};

static amqp_channel_t number_of(const struct channels *channels, const struct channel *channel)
{
    return (amqp_channel_t)(channel - channels->items + 1);
}

static bool send_method(struct channels *channels, const struct channel *channel, amqp_method_number_t id,
                        void *method, struct error *error)
{
    return rabbit_succeeded(
        channels->rabbit, amqp_send_method(channels->rabbit->state, number_of(channels, channel), id, method),
        error);
}

static void answer(struct channels *channels, struct channel *channel, enum outcome_class class,
                   const char *summary, struct bytes response)
{
    if (channel->publication != NULL)
        outbox_answer(channels->outbox, channel->publication, class, summary, response);
    *channel = (struct channel){.state = CHANNEL_IDLE};
}

/* The broker's channel would go on offering the message to a queue that is away. */
static bool abandon(struct channels *channels, struct channel *channel, struct error *error)
{
    answer(channels, channel, OUTCOME_OUTAGE, "withdrawn", BYTES_ABSENT);
    channel->state = CHANNEL_CLOSING;
    amqp_channel_close_t close = {.reply_code = AMQP_REPLY_SUCCESS,
                                  .reply_text = amqp_cstring_bytes("timeout")};
    return send_method(channels, channel, AMQP_CHANNEL_CLOSE_METHOD, &close, error);
}

bool channels_tend(struct channels *channels, struct error *error)
{
    size_t allowed = (size_t)amqp_get_channel_max(channels->rabbit->state);
    size_t count = allowed == 0 || allowed > CHANNELS_MAX ? CHANNELS_MAX : allowed;
    size_t spare = 0;
    for (struct channel *channel = channels->items; channel < channels->items + count; channel++) {
        if (channel->state == CHANNEL_BUSY && outbox_is_withdrawn(channels->outbox, channel->publication) &&
            !abandon(channels, channel, error))
            return false;
        spare += channel->state == CHANNEL_IDLE || channel->state == CHANNEL_OPENING;
    }
    size_t wanted = mailbox_count(&channels->outbox->waiting);
    for (struct channel *channel = channels->items; channel < channels->items + count && spare < wanted;
         channel++) {
        if (channel->state != CHANNEL_CLOSED)
            continue;
        channel->state = CHANNEL_OPENING;
        spare++;
        if (!send_method(channels, channel, AMQP_CHANNEL_OPEN_METHOD,
                         &(amqp_channel_open_t){amqp_cstring_bytes("")}, error))
            return false;
    }
    return true;
}

bool channels_publish(struct channels *channels, bool *published, struct error *error)
{
    struct rabbit *rabbit = channels->rabbit;
    struct channel *channel = channels->items;
    while (channel < channels->items + CHANNELS_MAX && channel->state != CHANNEL_IDLE)
        channel++;
    struct publication *publication =
        channel < channels->items + CHANNELS_MAX ? outbox_next(channels->outbox) : NULL;
    *published = publication != NULL;
    if (publication == NULL)
        return true;
    *channel = (struct channel){.state = CHANNEL_BUSY, .publication = publication};
    const char *refusal = properties_fill(&channels->properties, publication, rabbit->user,
                                          (size_t)amqp_get_frame_max(rabbit->state));
    if (refusal != NULL) {
        answer(channels, channel, OUTCOME_PERMANENT, refusal, BYTES_ABSENT);
        return true;
    }
    /* If the broker blocks while this is being written, its notice is never read. */
    bool may_stick = publication->body.size > SOCKET_BUFFER_BYTES;
    if (may_stick)
        outbox_set_obstacle(channels->outbox,
                            "a large message is still being written; is the broker low on memory or disk?");
    int status = amqp_basic_publish(
        rabbit->state, number_of(channels, channel), amqp_of_bytes(buffer_bytes(&publication->exchange)),
        amqp_of_bytes(buffer_bytes(&publication->routing_key)), /* mandatory */ 1, 0,
        &channels->properties.basic, amqp_of_bytes(buffer_bytes(&publication->body)));
    if (may_stick && status == AMQP_STATUS_OK)
        outbox_set_obstacle(channels->outbox, NULL);
    return rabbit_succeeded(rabbit, status, error);
}

static void take_confirm(struct channels *channels, struct channel *channel, bool is_ack)
{
    if (channel->state != CHANNEL_BUSY)
        return;
    if (channel->is_returned)
        answer(channels, channel, channel->publication->without_route,
               "RabbitMQ returned the message: no queue is bound for it", BYTES_ABSENT);
    else if (is_ack)
        answer(channels, channel, OUTCOME_SUCCESS, "confirmed", BYTES_ABSENT);
    else
        answer(channels, channel, OUTCOME_OUTAGE,
               "RabbitMQ did not take the message: a queue is full or has failed", BYTES_ABSENT);
}

static enum outcome_class class_of(const struct publication *publication, uint16_t code)
{
    switch (code) {
    case AMQP_PRECONDITION_FAILED:
    case AMQP_CONTENT_TOO_LARGE:
        return OUTCOME_PERMANENT;
    case AMQP_NOT_FOUND:
    case AMQP_ACCESS_REFUSED:
        return publication->without_exchange;
    default:
        return OUTCOME_TRANSIENT;
    }
}

static bool take_close(struct channels *channels, struct channel *channel, const amqp_channel_close_t *close,
                       struct error *error)
{
    if (channel->state == CHANNEL_BUSY) {
        char summary[64];
        (void)snprintf(summary, sizeof summary, "RabbitMQ refused the message with code %d",
                       close->reply_code);
        answer(channels, channel, class_of(channel->publication, close->reply_code), summary,
               bytes_of_amqp(close->reply_text));
    }
    /* If both sides closed at once, the answer to ours is still to come. */
    if (channel->state != CHANNEL_CLOSING)
        channel->state = CHANNEL_CLOSED;
    return send_method(channels, channel, AMQP_CHANNEL_CLOSE_OK_METHOD, &(amqp_channel_close_ok_t){0}, error);
}

bool channels_take_method(struct channels *channels, amqp_channel_t number, const amqp_method_t *method,
                          struct error *error)
{
    if (number < 1 || number > CHANNELS_MAX)
        return true;
    struct channel *channel = &channels->items[number - 1];
    switch (method->id) {
    case AMQP_CHANNEL_OPEN_OK_METHOD:
        return send_method(channels, channel, AMQP_CONFIRM_SELECT_METHOD, &(amqp_confirm_select_t){0}, error);
    case AMQP_CONFIRM_SELECT_OK_METHOD:
        if (channel->state == CHANNEL_OPENING)
            channel->state = CHANNEL_IDLE;
        return true;
    case AMQP_BASIC_RETURN_METHOD:
        channel->is_returned = true;
        return true;
    case AMQP_BASIC_ACK_METHOD:
    case AMQP_BASIC_NACK_METHOD:
        take_confirm(channels, channel, method->id == AMQP_BASIC_ACK_METHOD);
        return true;
    case AMQP_CHANNEL_CLOSE_METHOD:
        return take_close(channels, channel, method->decoded, error);
    case AMQP_CHANNEL_CLOSE_OK_METHOD:
        if (channel->state == CHANNEL_CLOSING)
            channel->state = CHANNEL_CLOSED;
        return true;
    default:
        return true;
    }
}

void channels_lose(struct channels *channels, const char *summary, struct bytes response)
{
    for (struct channel *channel = channels->items; channel < channels->items + CHANNELS_MAX; channel++) {
        if (channel->publication != NULL)
            channel->publication->is_in_doubt = true;
        answer(channels, channel, OUTCOME_OUTAGE, summary, response);
        channel->state = CHANNEL_CLOSED;
    }
}
