/* Raises the incident records_removed when a queue has dropped messages, or was deleted with a backlog. It
 * works on the queue's own state, on the source's thread. */
#pragma once

#include "connectors/rabbitmq/source/queue.h"

/* Gives an answer to the drop detector, and reports what that has found. */
void losses_check_counts(struct queue *queue, struct queue_counts counts, int64_t asked_ms);

/* Notes what the queue must still have. Call it before the subscription and the detector are forgotten. */
void losses_note_backlog(struct queue *queue);
/* Compares that with what the queue has now, and forgets it. */
void losses_check_backlog(struct queue *queue, uint32_t ready_count);
