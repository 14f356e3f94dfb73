/* RabbitMQ, as a source and as a target, over AMQP 0-9-1 through rabbitmq-c. */
#include "connectors/rabbitmq/connection.h"
#include "connectors/rabbitmq/source/settings.h"
#include "connectors/rabbitmq/target/settings.h"

#include <stdio.h>

static void print_version(void)
{
    printf("rabbitmq-c %s\n", amqp_version());
}

const struct connector RABBITMQ_CONNECTOR = {
    .source = &RABBITMQ_SOURCE_KIND, .target = &RABBITMQ_TARGET_KIND, .print_version = print_version};
