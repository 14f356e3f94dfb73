#include "connectors/rabbitmq/source/returns.h"

#include "base/numbers.h"

void returns_deinit(struct returns *returns)
{
    for (size_t i = 0; i < returns->kept.count; i++)
        free(returns->kept.items[i].delivery.message);
    free(returns->kept.items);
    *returns = (struct returns){0};
}

static size_t size_of(const struct delivery *delivery)
{
    return message_size(delivery->message) + sizeof(struct returned);
}

bool returns_have_room(const struct returns *returns, const struct delivery *delivery)
{
    return size_of(delivery) <= returns->room_bytes;
}

void returns_keep(struct returns *returns, const struct delivery *delivery, int64_t count, int64_t now_ms)
{
    /* A refusal may have been added since the room was checked. */
    returns->room_bytes -= (size_t)min_i64((int64_t)size_of(delivery), (int64_t)returns->room_bytes);
    *ARRAY_PUSH(returns->kept) = (struct returned){*delivery, count, now_ms};
}

static int compare_ages(const void *left_item, const void *right_item)
{
    const struct returned *left = left_item;
    const struct returned *right = right_item;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return (left->delivery.tag > right->delivery.tag) - (left->delivery.tag < right->delivery.tag);
}

void returns_pass_on(struct returns *returns, struct deliveries *batch, int64_t now_ms)
{
    if (returns_are_waiting(returns))
        qsort(returns->kept.items, returns->kept.count, sizeof(struct returned), compare_ages);
    for (size_t i = 0; i < returns->kept.count; i++) {
        struct returned *returned = &returns->kept.items[i];
        returned->delivery.waited_ms += now_ms - returned->came_ms;
        *ARRAY_PUSH(*batch) = returned->delivery;
    }
    returns->kept.count = 0;
    returns_deinit(returns);
}
