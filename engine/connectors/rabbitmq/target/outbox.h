/* All that the route's loop and the publishing thread share. Each function takes the lock, and none blocks.
 */
#pragma once

#include "connectors/rabbitmq/target/publication.h"

struct mailbox;

/* It is freed when both sides have let go of it. */
struct mailbox *mailbox_new(void);
void mailbox_let_go(struct mailbox *mailbox);

/* The loop's side. */

int mailbox_answer_wakeup(const struct mailbox *mailbox);
void mailbox_post_take(struct mailbox *mailbox, struct publication *publication);
/* Gives an answered publication back to the caller, or NULL. */
struct publication *mailbox_collect(struct mailbox *mailbox);
/* Makes sure that no more of it is written, if need be by cutting the connection. Returns it if it has been
 * answered after all. Otherwise frees it in time, and appends to `obstacle` what is known to be in the way.
 * `is_in_doubt` says whether any of it may have been written.
 */
struct publication *mailbox_withdraw(struct mailbox *mailbox, struct publication *publication,
                                     struct buffer *obstacle, bool *is_in_doubt);
/* Tells the thread to end. Cuts the connection if anything is still being published, or if asked to. */
void mailbox_stop(struct mailbox *mailbox, bool must_cut);

/* The thread's side. */

int mailbox_post_wakeup(const struct mailbox *mailbox);
bool mailbox_is_stopped(struct mailbox *mailbox);
size_t mailbox_waiting_count(struct mailbox *mailbox);
/* The first that waits and still has time, or NULL. It must be written next, or answered. */
struct publication *mailbox_next(struct mailbox *mailbox);
bool mailbox_is_withdrawn(struct mailbox *mailbox, const struct publication *publication);
/* Takes it back. `summary` quotes nothing from the message; `response` may. */
void mailbox_answer(struct mailbox *mailbox, struct publication *publication, enum outcome_class class,
                    const char *summary, struct bytes response);
/* The connection that the loop may cut, or -1. Returns whether it now has one. */
bool mailbox_set_socket(struct mailbox *mailbox, int socket);
/* Why nothing can be published for now, or NULL. */
void mailbox_set_obstacle(struct mailbox *mailbox, const char *obstacle);
