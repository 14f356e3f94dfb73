/* The publishing thread makes a publication's AMQP properties here, so that the broker will close neither the
 * connection nor the channel over them. */
#pragma once

#include "base/memory.h"
#include "connectors/rabbitmq/connection.h"
#include "connectors/rabbitmq/target/publication.h"

/* It is reused for each publication, and points into that. */
struct properties {
    amqp_basic_properties_t basic;
    ARRAY_OF(amqp_table_entry_t) headers;
    amqp_pool_t pool;
    uint8_t *frame; /* room to try the encoding */
};

void properties_init(struct properties *properties);
void properties_deinit(struct properties *properties);

/* `user` is who is logged in. Returns NULL, or why the publication can never be sent. */
const char *properties_fill(struct properties *properties, const struct publication *publication,
                            const char *user, size_t frame_bytes);
