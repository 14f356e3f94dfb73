/* Kafka's source and target set librdkafka up with these functions, each on its own thread. */
#pragma once

#include "base/error.h"
#include "config/common.h"

#include <librdkafka/rdkafka.h>

struct kafka_property {
    const char *name; /* NULL ends a table */
    const char *value;
};

/* `properties` override `defaults`, and `fixed` overrides both. librdkafka's own log is off. */
rd_kafka_conf_t *kafka_configuration_new(const char *brokers, const struct kafka_property *defaults,
                                         const struct name_values *properties,
                                         const struct kafka_property *fixed);
/* A property that this librdkafka does not know is left out. */
void kafka_set(rd_kafka_conf_t *configuration, const char *name, const char *value);
void kafka_set_number(rd_kafka_conf_t *configuration, const char *name, int64_t value);

/* Takes the configuration. */
MUST_CHECK bool kafka_open(rd_kafka_type_t type, rd_kafka_conf_t *configuration, rd_kafka_t **client,
                           struct error *error);

/* Connects, and looks for each topic. Blocks. Takes the configuration, which was made from `properties`. */
MUST_CHECK bool kafka_probe(rd_kafka_type_t type, rd_kafka_conf_t *configuration,
                            const struct name_values *properties, struct names topics, struct error *error);
