#include "source/rabbitmq/check.h"

#include "brokers/rabbitmq.h"

#include <stdio.h>
#include <stdlib.h>

static long major_version(const struct rabbit *rabbit)
{
    const amqp_table_t *properties = amqp_get_server_properties(rabbit->state);
    for (int i = 0; i < properties->num_entries; i++) {
        const amqp_table_entry_t *entry = &properties->entries[i];
        if (bytes_equal(bytes_of_amqp(entry->key), bytes_of_string("version")) &&
            entry->value.kind == AMQP_FIELD_KIND_UTF8) {
            char version[16];
            struct bytes text = bytes_of_amqp(entry->value.value.bytes);
            (void)snprintf(version, sizeof version, "%.*s", (int)text.size, (const char *)text.data);
            return strtol(version, NULL, 10);
        }
    }
    return 0;
}

bool rabbit_check(const struct route_settings *route, struct error *warning, struct error *error)
{
    const struct rabbitmq_source_settings *settings = &route->source.rabbitmq;
    struct rabbit rabbit = {0};
    bool ok = rabbit_open(&rabbit, settings->url, settings->heartbeat_ms, &settings->tls, error) ||
              error_hint(error, "check source.rabbitmq.url, and that the broker is running");
    if (ok) {
        /* AMQP does not tell a queue's type or its policy, so this cannot be more exact. */
        if (major_version(&rabbit) >= 4) {
            error_set(warning, "since RabbitMQ 4, a quorum queue drops a message after 20 redeliveries, and "
                               "each restart of Siding can count as one");
            error_hint(warning, "give quorum queues a delivery-limit of 1000000, or a dead-letter exchange");
        }
        amqp_channel_open(rabbit.state, 1);
        ok = rabbit_answered(&rabbit, 1, error);
    }
    for (size_t i = 0; ok && i < settings->queues.count; i++) {
        struct queue_counts counts;
        ok = rabbit_count(&rabbit, 1, settings->queues.items[i], &counts, error) ||
             error_hint(error, "Siding does not declare queues");
    }
    rabbit_close(&rabbit);
    return ok || error_prefix(error, "RabbitMQ at %s", rabbit.address);
}
