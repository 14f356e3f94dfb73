#include "base/mailbox.h"

#include "base/wakeup.h"

#include <string.h>

void mailbox_init(struct mailbox *mailbox, size_t item_size, int wakeup)
{
    *mailbox = (struct mailbox){.item_size = item_size, .wakeup = wakeup};
    pthread_mutex_init(&mailbox->lock, NULL);
    pthread_cond_init(&mailbox->changed, NULL);
}

void mailbox_deinit(struct mailbox *mailbox)
{
    pthread_cond_destroy(&mailbox->changed);
    pthread_mutex_destroy(&mailbox->lock);
    free(mailbox->items);
}

static char *item_at(const struct mailbox *mailbox, size_t index)
{
    return mailbox->items + index * mailbox->item_size;
}

static void move_to_front(struct mailbox *mailbox)
{
    mailbox->end -= mailbox->first;
    if (mailbox->first > 0)
        memmove(mailbox->items, item_at(mailbox, mailbox->first), mailbox->end * mailbox->item_size);
    mailbox->first = 0;
}

/* The gap at the front is closed only once it is as large as the rest, so removing the oldest item takes
 * constant time on average. */
static void remove_at(struct mailbox *mailbox, size_t index)
{
    char *oldest = item_at(mailbox, mailbox->first);
    memmove(oldest + mailbox->item_size, oldest, (index - mailbox->first) * mailbox->item_size);
    if (++mailbox->first * 2 >= mailbox->end)
        move_to_front(mailbox);
}

void mailbox_post(struct mailbox *mailbox, const void *items, size_t count)
{
    if (count == 0)
        return;
    pthread_mutex_lock(&mailbox->lock);
    bool was_empty = mailbox->first == mailbox->end;
    mailbox->items =
        memory_reserve(mailbox->items, &mailbox->capacity, mailbox->end + count, mailbox->item_size);
    memcpy(item_at(mailbox, mailbox->end), items, count * mailbox->item_size);
    mailbox->end += count;
    (count == 1 ? pthread_cond_signal : pthread_cond_broadcast)(&mailbox->changed);
    pthread_mutex_unlock(&mailbox->lock);
    if (was_empty && mailbox->wakeup >= 0)
        wakeup_signal(mailbox->wakeup);
}

bool mailbox_withdraw(struct mailbox *mailbox, const void *key, size_t key_size)
{
    REQUIRE(key_size <= mailbox->item_size);
    pthread_mutex_lock(&mailbox->lock);
    size_t index = mailbox->first;
    while (index < mailbox->end && memcmp(item_at(mailbox, index), key, key_size) != 0)
        index++;
    bool is_found = index < mailbox->end;
    if (is_found)
        remove_at(mailbox, index);
    pthread_mutex_unlock(&mailbox->lock);
    return is_found;
}

void mailbox_close(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    atomic_store(&mailbox->is_closed, true);
    pthread_cond_broadcast(&mailbox->changed);
    pthread_mutex_unlock(&mailbox->lock);
    if (mailbox->wakeup >= 0)
        wakeup_signal(mailbox->wakeup);
}

size_t mailbox_count(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    size_t count = mailbox->end - mailbox->first;
    pthread_mutex_unlock(&mailbox->lock);
    return count;
}

bool mailbox_is_closed(struct mailbox *mailbox)
{
    return atomic_load(&mailbox->is_closed);
}

bool mailbox_wait(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    while (mailbox->first == mailbox->end && !mailbox_is_closed(mailbox))
        pthread_cond_wait(&mailbox->changed, &mailbox->lock);
    pthread_mutex_unlock(&mailbox->lock);
    return !mailbox_is_closed(mailbox);
}

bool mailbox_take(struct mailbox *mailbox, void *item)
{
    pthread_mutex_lock(&mailbox->lock);
    bool has_item = mailbox->first < mailbox->end;
    if (has_item) {
        memcpy(item, item_at(mailbox, mailbox->first), mailbox->item_size);
        remove_at(mailbox, mailbox->first);
    }
    pthread_mutex_unlock(&mailbox->lock);
    return has_item;
}

void *mailbox_swap(struct mailbox *mailbox, void *spare, size_t item_size, size_t *count, size_t *capacity)
{
    REQUIRE(item_size == mailbox->item_size);
    size_t spare_capacity = *capacity;
    pthread_mutex_lock(&mailbox->lock);
    move_to_front(mailbox);
    void *items = mailbox->items;
    *count = mailbox->end;
    *capacity = mailbox->capacity;
    mailbox->items = spare;
    mailbox->end = 0;
    mailbox->capacity = spare_capacity;
    pthread_mutex_unlock(&mailbox->lock);
    return items;
}
