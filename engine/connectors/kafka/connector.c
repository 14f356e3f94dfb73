/* Apache Kafka, as a source and as a target, through librdkafka. */
#include "connectors/kafka/source/settings.h"
#include "connectors/kafka/target/settings.h"

#include <librdkafka/rdkafka.h>
#include <stdio.h>

static void print_version(void)
{
    printf("librdkafka %s\n", rd_kafka_version_str());
}

const struct connector KAFKA_CONNECTOR = {
    .source = &KAFKA_SOURCE_KIND, .target = &KAFKA_TARGET_KIND, .print_version = print_version};
