#include "connectors/rabbitmq/source/acks.h"

#include "base/system.h"

enum {
    DELAY_MAX_MS = 5000, /* the longest that a broker is assumed to take over an ack */
    /* Half of the default of RabbitMQ's quorum_commands_soft_limit. */
    NEVER_DELAYED_COUNT = 16
};

void acks_open(struct acks *acks, uint64_t tag)
{
    *ARRAY_PUSH(acks->open) = (struct open_delivery){tag, false};
}

static int compare_tags(const void *left, const void *right)
{
    uint64_t left_tag = ((const struct open_delivery *)left)->tag;
    uint64_t right_tag = ((const struct open_delivery *)right)->tag;
    return (left_tag > right_tag) - (left_tag < right_tag);
}

void acks_settle(struct acks *acks, uint64_t tag)
{
    struct open_delivery wanted = {.tag = tag};
    struct open_delivery *delivery =
        bsearch(&wanted, acks->open.items, acks->open.count, sizeof wanted, compare_tags);
    REQUIRE(delivery != NULL && !delivery->settled);
    delivery->settled = true;
    acks->settled_count++;
}

static int send_one(struct acks *acks, struct rabbit *rabbit, amqp_channel_t channel, uint64_t tag,
                    bool multiple)
{
    int64_t now_ms = system_now_ms();
    acks->recent_count = now_ms - acks->sent_ms < DELAY_MAX_MS ? acks->recent_count + 1 : 1;
    acks->sent_ms = now_ms;
    return amqp_basic_ack(rabbit->state, channel, tag, multiple);
}

bool acks_send(struct acks *acks, struct rabbit *rabbit, amqp_channel_t channel, bool all,
               struct error *error)
{
    struct open_delivery *open = acks->open.items;
    size_t leading = 0;
    while (leading < acks->open.count && open[leading].settled)
        leading++;
    if (acks->settled_count == 0 || (leading == 0 && !all))
        return true;
    int status = leading == 0 ? AMQP_STATUS_OK : send_one(acks, rabbit, channel, open[leading - 1].tag, true);

    size_t kept = 0;
    for (size_t i = leading; i < acks->open.count; i++) {
        if (!all || !open[i].settled)
            open[kept++] = open[i];
        else if (status == AMQP_STATUS_OK)
            status = send_one(acks, rabbit, channel, open[i].tag, false);
    }
    acks->settled_count -= acks->open.count - kept;
    acks->open.count = kept;
    return rabbit_succeeded(rabbit, status, error);
}

bool acks_may_be_delayed(const struct acks *acks)
{
    return acks->recent_count >= NEVER_DELAYED_COUNT && system_now_ms() - acks->sent_ms < DELAY_MAX_MS;
}
