/* A record that librdkafka has fetched, as a message. */
#pragma once

#include "message/message.h"

#include <librdkafka/rdkafka.h>

/* A draft, which points into the record and into `headers`, whose content it replaces. */
struct message kafka_read_record(const rd_kafka_message_t *record, struct buffer *headers);
