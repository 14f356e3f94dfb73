/* These functions configure librdkafka for a route's source, and check it for `siding check --connect`. */
#pragma once

#include "config/settings.h"
#include "connectors/kafka/connection.h"

/* The caller adds its callbacks, and passes the result to kafka_open. */
rd_kafka_conf_t *kafka_configure(const struct route_settings *route);

MUST_CHECK bool kafka_check(const struct route_settings *route, struct error *warning, struct error *error);
