/* A mailbox hands items from one thread to another, in the order in which they were posted. The items are
 * values of one size, which it copies. What they point to belongs to the sender until the post, and to
 * whoever takes them afterwards. It has no bound of its own, so each user limits what it posts.
 *
 * A receiver with nothing else to do sleeps in mailbox_wait. One that also watches sockets gives the mailbox
 * a wake-up, and clears that before it takes the items. Any thread may call any function. */
#pragma once

#include "base/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct mailbox {
    size_t item_size;
    int wakeup;
    atomic_bool is_closed;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    char *items; /* Those from `first` up to `end` are waiting. */
    size_t first;
    size_t end;
    size_t capacity;
};

/* Borrows `wakeup`, which may be -1. It is signalled when the mailbox stops being empty, and at its close. */
void mailbox_init(struct mailbox *mailbox, size_t item_size, int wakeup);
/* Items that are still there are forgotten, so take them first if they own anything. */
void mailbox_deinit(struct mailbox *mailbox);

void mailbox_post(struct mailbox *mailbox, const void *items, size_t count);
/* Removes the oldest item that starts with these bytes. Returns false if there is none. */
bool mailbox_withdraw(struct mailbox *mailbox, const void *key, size_t key_size);
/* Tells the receivers to end. The items that are left can still be taken. */
void mailbox_close(struct mailbox *mailbox);

size_t mailbox_count(struct mailbox *mailbox);
bool mailbox_is_closed(struct mailbox *mailbox);
/* Sleeps until there is an item, which another receiver may yet take. Returns false once it is closed. */
bool mailbox_wait(struct mailbox *mailbox);
/* Moves the oldest item to `item`. Returns false if there is none. */
bool mailbox_take(struct mailbox *mailbox, void *item);

/* Replaces the content of an ARRAY_OF with all the items. The two swap their memory, so nothing is copied. */
#define MAILBOX_TAKE_ALL(mailbox, array)                                                                     \
    ((array).items =                                                                                         \
         mailbox_swap(mailbox, (array).items, sizeof *(array).items, &(array).count, &(array).capacity))

void *mailbox_swap(struct mailbox *mailbox, void *spare, size_t item_size, size_t *count, size_t *capacity);
