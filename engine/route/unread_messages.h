/* Takes the parked messages that the drain has marked as unread through the route's inbound stages, and
 * brings the results to the database. It runs on the route's loop. A stage that has to wait keeps its
 * message's group claimed, while the loop goes on renewing leases and sending other groups. */
#pragma once

#include "core/drain.h"
#include "store/link.h"

struct unread_messages;

/* Borrows its arguments. Free the link before it, and the drain after it. */
struct unread_messages *unread_messages_new(struct event_base *base, const struct route_settings *route,
                                            int32_t route_id, const struct log *log, struct link *link,
                                            struct drain *drain);
void unread_messages_free(struct unread_messages *messages);

/* Call it after every event of the loop, before the drain's next round is asked for. */
void unread_messages_tick(struct unread_messages *messages);
bool unread_messages_wait_for_a_stage(const struct unread_messages *messages);
