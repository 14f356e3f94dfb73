/* A channel is one connection to the target's database. It takes transactions, and answers them in order. The
 * target owns it, and uses it on the route's event loop. */
#pragma once

#include "base/list.h"
#include "base/loop.h"
#include "connectors/sql/transaction.h"

struct channel;

/* One try at a message. */
struct attempt {
    struct list link;
    struct channel *channel; /* set while it is unanswered */
    int64_t deadline_ms;     /* none of it is written after this */
    bool is_alone;           /* nothing may queue behind it */
};

/* None is called from within channel_open. */
struct channel_listener {
    void *context;
    void (*answered)(void *context, struct attempt *attempt, const struct reply *reply);
    /* The server may have it, and may yet commit it. `was_first`: it waited behind no other. */
    void (*lost)(void *context, struct attempt *attempt, const char *why, bool was_first);
    /* It may have room now. With a `refusal`, it could not be opened. */
    void (*changed)(void *context, const struct outcome *refusal);
};

/* Borrows its arguments. */
struct channel *channel_new(struct event_base *base, const struct sql_target_settings *settings,
                            const struct channel_listener *listener);
/* Its attempts are neither answered nor lost. */
void channel_free(struct channel *channel);

/* Begins whatever it must do before it can take an attempt, if anything. */
void channel_open(struct channel *channel);
/* Whether it is connected, or on its way. */
bool channel_is_alive(const struct channel *channel);
bool channel_has_room(const struct channel *channel);
/* How many attempts are unanswered. */
int32_t channel_depth(const struct channel *channel);
/* Whether an attempt that must run alone has the channel to itself. */
bool channel_is_taken(const struct channel *channel);

/* Needs room. `limits.commit_by_ms` is on system_now_ms's clock. Fails if the message cannot be bound. */
MUST_CHECK bool channel_send(struct channel *channel, struct attempt *attempt, const struct message *message,
                             struct transaction_limits limits, struct refusal *refusal);
/* Hangs up, which loses every attempt. */
void channel_abandon(struct channel *channel, const char *why);
