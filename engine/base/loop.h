/* These are helpers for libevent. A loop has no lock, so only its own thread may touch its events. */
#pragma once

#include <event2/event.h>
#include <stdint.h>

struct event_base *loop_new(void);

/* Runs the callbacks of whatever happens first, waiting no longer than `until_ms` on system_now_ms's clock.
 */
void loop_wait(struct event_base *base, int64_t until_ms);

/* Adds the event, or moves its timeout. */
void loop_arm(struct event *event, int64_t delay_ms);
