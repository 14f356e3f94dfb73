/* The outbox is all that the route's loop and the publishing thread share. Two mailboxes carry publications
 * there and back. The functions here add the fence: once the loop has withdrawn a publication, no more of it
 * is written. None of them blocks. */
#pragma once

#include "base/mailbox.h"
#include "connectors/rabbitmq/target/publication.h"

struct outbox {
    struct mailbox waiting;  /* The loop posts pointers to publications here, and outbox_next takes them. */
    struct mailbox answered; /* outbox_answer posts them here, and the loop takes and frees them. */
    atomic_int references;

    pthread_mutex_t lock; /* guards the rest, and each publication's state */
    size_t taken_count;
    int64_t last_serial;
    int64_t confirmed_serial; /* The broker has read all that was written up to this one. */
    int socket;               /* This is a duplicate, since the library closes its own when it likes. */
    char *obstacle;
};

/* It is freed when both threads have released it. The loop must first withdraw what it has posted. */
struct outbox *outbox_new(void);
void outbox_release(struct outbox *outbox);

/* The loop calls these two. */

/* Makes sure that no more of the publication is written, if need be by cutting the connection. Returns it if
 * it has been answered after all. Otherwise sees that it is freed, and appends to `obstacle` what is known to
 * be in the way. `is_in_doubt` says whether any of it may have been written. */
struct publication *outbox_withdraw(struct outbox *outbox, struct publication *publication,
                                    struct buffer *obstacle, bool *is_in_doubt);
/* Tells the thread to end. Cuts the connection if anything is still being published, or if asked to. */
void outbox_stop(struct outbox *outbox, bool must_cut);

/* The publishing thread calls the rest. */

/* Takes the oldest publication that still has time, or returns NULL. It must be written next, or answered. */
struct publication *outbox_next(struct outbox *outbox);
bool outbox_is_withdrawn(struct outbox *outbox, const struct publication *publication);
/* Hands the publication back. `summary` quotes nothing from the message; `response` may. */
void outbox_answer(struct outbox *outbox, struct publication *publication, enum outcome_class class,
                   const char *summary, struct bytes response);
/* Sets the connection that the loop may cut, or -1. Returns whether the outbox now has one. */
bool outbox_set_socket(struct outbox *outbox, int socket);
/* Says why nothing can be published for now. NULL means that nothing is in the way. */
void outbox_set_obstacle(struct outbox *outbox, const char *obstacle);
