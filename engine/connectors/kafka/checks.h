/* What checks_kafka.c has for targets, beyond checks.h. */
#pragma once

#include "config/checks.h"
#include "config/completion.h"

bool check_producer_property_name(const char *name, struct error *error);
bool check_producer_property(const struct value *value, struct error *error);

bool is_topic_name(const char *text);
/* With commas. Release with free(). */
char *kafka_brokers_join(const struct names *list);

/* Whether `properties` ask for SCRAM, and this librdkafka speaks it in a way that Kafka 4 refuses. */
bool kafka_scram_is_outdated(const struct name_values *properties);
void warn_of_outdated_scram(const struct completion *completion, const struct name_values *properties,
                            const struct node *node);
