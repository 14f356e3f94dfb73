/* The thread that publishes what is in an outbox. It connects when something waits, and then stays connected.
 */
#pragma once

#include "connectors/rabbitmq/target/outbox.h"

#include <pthread.h>

/* The thread is one of the outbox's two users. It borrows nothing, so it can be left behind. */
pthread_t publisher_start(const struct rabbitmq_target_settings *settings, struct outbox *outbox);
