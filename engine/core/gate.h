/* Whether a route may send and read, in this process. The subscriber and the drain share one gate: it holds
 * the concurrency, the rate limit, the breaker, a pause, and how full the table is. */
#pragma once

#include "core/outcome.h"
#include "core/policy.h"

/* What the database last said about the route. */
enum closure {
    CLOSURE_NONE,
    CLOSURE_PAUSED,
    CLOSURE_MAINTENANCE
};

enum {
    BREAKER_STREAK = 10,      /* first failures of the outage class in a row that open it */
    BREAKER_FRESH_PROBES = 16 /* new messages admitted at each probe */
};

struct breaker {
    bool open;
    int32_t streak;
    int64_t interval_ms;
    int64_t next_probe_ms;
    bool parked_probe;    /* the drain may send one message */
    int32_t fresh_probes; /* below zero when a queue brought more than was asked for */
};

struct gate {
    const struct policy *policy;
    bool has_breaker;
    struct breaker breaker;
    int32_t in_flight;
    double tokens;
    int64_t now_ms;
    enum closure closure;
    int64_t closure_seen_ms;
    bool counted; /* there has been a census */
    int64_t parked_messages;
    int64_t parked_bytes;
    int64_t delivered_start_ms; /* when the last accepted request began; INT64_MIN before the first */
};

void gate_init(struct gate *gate, const struct policy *policy, bool has_breaker, int64_t now_ms);

/* Brings the rate limit and the breaker up to date. Call it before asking anything below. */
void gate_tick(struct gate *gate, int64_t now_ms);
/* When time alone next changes an answer. */
int64_t gate_next_wake_ms(const struct gate *gate);

/* `seen_ms` is when the question was sent, so that a slow answer cannot undo a newer one. */
void gate_set_closure(struct gate *gate, enum closure closure, int64_t seen_ms);
void gate_set_census(struct gate *gate, int64_t parked_messages, int64_t parked_bytes);
void gate_count_parked(struct gate *gate, int64_t messages, int64_t bytes);

/* Whether the table would be at a limit with this much more in it. */
bool gate_is_full(const struct gate *gate, int64_t more_messages, int64_t more_bytes);
/* Whether the source should be read. */
bool gate_admits(const struct gate *gate);
/* Counts a message that arrived while the breaker is open. Returns whether it may be sent as a probe. */
bool gate_take_fresh_probe(struct gate *gate);

/* Whether a request may start now, the breaker aside. */
bool gate_has_slot(const struct gate *gate);
/* How many requests the drain could start within half a second, were there a slot for each. */
int32_t gate_drain_quota(const struct gate *gate);
void gate_send_started(struct gate *gate);
/* `first_try`: the message had not failed before. */
void gate_send_ended(struct gate *gate, enum outcome_class class, bool first_try, int64_t started_ms);

/* The database's word that a group may send is good for this long after the question: under the second in
 * which a hold must act, unless the database itself has twice in a row been slower than that. One slow
 * answer says nothing of the next: the process may have been frozen. */
int64_t gate_clearance_ms(int64_t round_trip_ms, int64_t previous_round_trip_ms);
/* How long after the question a lease may be relied on. The rest is margin for clocks that run apart. */
int64_t gate_lease_use_ms(const struct gate *gate);
/* How long others must stay away after a renewal: the lease, and a request that began at its very end. */
int64_t gate_hold_ms(const struct gate *gate);
