/* This turns a record that librdkafka has fetched into a message, on the thread that took the record. */
#pragma once

#include "message/message.h"

#include <librdkafka/rdkafka.h>

/* Returns a draft, which points into the record and into `headers`, whose content it replaces. */
struct message kafka_read_record(const rd_kafka_message_t *record, struct buffer *headers);
