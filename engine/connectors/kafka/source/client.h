/* librdkafka's configuration for a route, and the check of `siding check --connect`. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

#include <librdkafka/rdkafka.h>

/* The caller adds its callbacks, and passes the result to kafka_client_new. */
rd_kafka_conf_t *kafka_configure(const struct route_settings *route);
/* Takes the configuration. */
MUST_CHECK bool kafka_client_new(rd_kafka_conf_t *configuration, rd_kafka_t **client, struct error *error);

MUST_CHECK bool kafka_check(const struct route_settings *route, struct error *warning, struct error *error);
