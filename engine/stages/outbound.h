/* The way out: each try takes a message through the route's outbound stages, and then to its target. The
 * table keeps the message as it came. All of it runs on the route's loop. */
#pragma once

#include "target/target.h"

struct outbound;

/* These have the contracts of target_new, target_free and target_send, except that `done` fires inside
 * outbound_send if a stage refuses at once. */
struct outbound *outbound_new(struct event_base *base, const struct route_settings *route,
                              const struct log *log, target_done_fn *done, void *context);
void outbound_free(struct outbound *outbound);
void outbound_send(struct outbound *outbound, const struct send *send);
