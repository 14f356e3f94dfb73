/* Makes the drain's decisions for one route: when to run a round, what to ask for, and what to send. Like
 * the sequencer it does no I/O, and its time is that of the last call of flow_tick. The route's worker
 * owns it, and uses it only on the route's loop. */
#pragma once

#include "core/round.h"
#include "core/send.h"

struct drain;

enum drain_mode {
    DRAIN_CONTINUOUS, /* inside `siding run`: takes what is due, in turns, until stopped */
    DRAIN_ONCE,       /* `siding drain`: works through a plan, and stops by itself */
};

/* `token` is random. The drain counts up from it when it needs another. */
struct drain *drain_new(struct flow_control *flow, enum drain_mode mode, int64_t token);
void drain_free(struct drain *drain);

/* DRAIN_ONCE: returns the token for which a plan must be made before the next round, once, or else 0. */
int64_t drain_next_plan(struct drain *drain);
void drain_planned(struct drain *drain);

/* One round is open at a time; it stays valid until drain_round_done. */
const struct round *drain_next_round(struct drain *drain);
void drain_round_done(struct drain *drain, const struct round_result *result);

/* This process has parked a group that is due in `delay_ms`. */
void drain_expect(struct drain *drain, int64_t delay_ms);

/* Sends, for dispatch.h. drain_sent returns what the failure means, until the next call, or NULL after a
 * success. */
bool drain_next_send(struct drain *drain, struct send *send);
const struct failure *drain_sent(struct drain *drain, const struct send *send, const struct outcome *outcome);
int64_t drain_message_id(const struct send *send);

/* A marked message that is to be taken through the route's stages again, instead of being sent. It is one
 * that was fixed, came by SQL, or has yet to be split. Its group stays claimed until drain_read, however long
 * that takes. */
struct unread {
    struct claim *claim;
    const struct mark *mark;
    int64_t token;
};

bool drain_next_unread(struct drain *drain, struct unread *unread);
/* Takes `reading`, which is JSON for the table. With a `refusal` the message is blocked instead. With
 * neither, the claim is only handed back. */
void drain_read(struct drain *drain, const struct unread *unread, char *reading, const char *refusal);

/* When to ask again, should no event come. Valid once drain_next_round has returned NULL. */
int64_t drain_next_wake_ms(const struct drain *drain);

/* Starts nothing more. Requests under way finish and are recorded. */
void drain_stop(struct drain *drain);
bool drain_has_stopped(const struct drain *drain);
