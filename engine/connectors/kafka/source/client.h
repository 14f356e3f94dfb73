/* The consumer and the scan share this use of librdkafka, each on its own thread. */
#pragma once

#include "config/settings.h"
#include "connectors/kafka/connection.h"
#include "message/message.h"

/* The caller adds its callbacks, and passes the result to kafka_open. */
rd_kafka_conf_t *kafka_configure(const struct route_settings *route);

/* Returns a draft, which points into the record and into `headers`, whose content it replaces. */
struct message kafka_read_record(const rd_kafka_message_t *record, struct buffer *headers);
