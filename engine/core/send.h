/* A send is one request that the core wants made. The dispatcher fills it in on the route's thread, and the
 * caller keeps it until the outcome is known. */
#pragma once

#include "core/retry.h"
#include "message/message.h"

struct lane;
struct claim;

struct send {
    const struct message *message; /* borrowed until the outcome is handed back */
    struct tally before;
    int64_t started_ms;
    int64_t deadline_ms; /* the request must have ended by then: successors count on it */
    bool has_token;      /* see strain.h */
    bool has_pass;       /* see scope.h */
    /* Exactly one is set. */
    struct lane *lane;
    struct claim *claim;
    void *context; /* for whoever passes it on to a target; the core leaves it NULL */
};
