/* Each queue decides here whether to believe the broker when it says that the queue has no consumer.
 *
 * A quorum queue says "no message, no consumer" when its leader is away or slow, and after a crash it answers
 * from an old state until it has a leader again. A subscription made then gets ahead of the messages that a
 * dead consumer has yet to give back. AMQP has no call that waits for the leader and takes no message, so the
 * answers have to be steady for a while instead. */
#pragma once

#include "connectors/rabbitmq/connection.h"

/* Starts zeroed, and is zeroed again whenever the queue could not be asked. */
struct vacancy {
    bool has_answer;
    bool is_blank;  /* the last answer showed neither a message nor a consumer */
    bool is_vacant; /* it showed no consumer, and was not the broker giving up */
    int flips;      /* between blank and other answers, since a consumer was last seen */
    int64_t steady_since_ms;
};

/* Returns false if the answer is the broker giving up on the queue. */
bool vacancy_note(struct vacancy *vacancy, struct queue_counts counts, int64_t asked_ms, int64_t answered_ms);
bool vacancy_has_lasted(const struct vacancy *vacancy, int64_t wait_ms, int64_t now_ms);
