/* This gives a header's value the AMQP type that it came with, which reverses ../source/assembly.c. */
#pragma once

#include "connectors/rabbitmq/connection.h"
#include "message/headers.h"

/* Points into the header and the pool. A value with no type, or one that does not fit it, is a string if it
 * is UTF-8 and a byte array if not. */
amqp_field_value_t field_of_header(const struct header *header, amqp_pool_t *pool);

/* Accepts only digits. */
MUST_CHECK bool parse_unsigned(struct bytes text, uint64_t max, uint64_t *number);
