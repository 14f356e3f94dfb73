/* What `siding check --connect` asks of a RabbitMQ source. */
#pragma once

#include "config/settings.h"

MUST_CHECK bool rabbit_check(const struct route_settings *route, struct error *warning, struct error *error);
