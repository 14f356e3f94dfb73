/* These are the settings of `source.kafka`. Once they are loaded, any thread may read them. */
#pragma once

#include "config/connector.h"

struct kafka_source_settings {
    char *brokers;
    struct names topics;
    char *written_group; /* or the default. A renamed route keeps its old one, so use source.consumer_group */
    int64_t growth_window_ms; /* for which producers may go on moving keys to an added partition */
    struct name_values properties;
    struct names broker_list; /* as written; `brokers` joins them with commas */
};

/* The route's source must be of this kind. */
static inline const struct kafka_source_settings *kafka_source_of(const struct route_settings *route)
{
    return route->source.settings;
}

extern const struct source_kind KAFKA_SOURCE_KIND;
extern const struct source_adapter KAFKA_SOURCE;
