#include "connectors/rabbitmq/source/check.h"

#include "connectors/rabbitmq/connection.h"
#include "connectors/rabbitmq/source/settings.h"

bool rabbit_check(const struct route_settings *route, struct error *warning, struct error *error)
{
    (void)warning;
    const struct rabbitmq_source_settings *settings = rabbitmq_source_of(route);
    struct rabbit rabbit = {0};
    bool ok = rabbit_open(&rabbit, settings->url, settings->heartbeat_ms, &settings->tls, error) ||
              error_hint(error, "check source.rabbitmq.url, and that the broker is running");
    if (ok) {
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
