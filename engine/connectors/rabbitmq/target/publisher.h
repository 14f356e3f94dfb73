/* This thread publishes what is in an outbox. It connects when something waits, and then stays connected. */
#pragma once

#include "connectors/rabbitmq/target/outbox.h"

#include <pthread.h>

/* The thread releases the outbox when it ends. It borrows nothing else, so it can be abandoned. */
pthread_t publisher_start(const struct rabbitmq_target_settings *settings, struct outbox *outbox);
