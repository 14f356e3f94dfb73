/* Gathers sends into batches, and narrows a refused batch down to the messages at fault. It belongs to the
 * HTTP target, and runs on the route's thread.
 *
 * The core has at most one send of a group open, so the messages of a batch, and of all open batches, are of
 * different groups. No way of splitting or repeating them can break a group's order. */
#pragma once

#include "connectors/http/target/settings.h"
#include "net/client.h"
#include "target/adapter.h"

struct batcher;

/* Outcomes go to the `done` of `target`. */
struct batcher *batcher_new(const struct target *target, const struct http_target_settings *settings,
                            struct client *client);
/* Free the client first. */
void batcher_free(struct batcher *batcher);

/* It keeps the contract of target_send(). If the message can be in no batch, it gets no outcome, and `reason`
 * says why. */
MUST_CHECK bool batcher_add(struct batcher *batcher, const struct send *send, struct buffer *reason);
