/* What the settings of Kafka sources and targets have in common. config/keys.h has the contract of the
 * checks. */
#pragma once

#include "config/checks.h"
#include "config/connector.h"

bool check_brokers(const struct value *value, struct error *error);
bool check_topic(const struct value *value, struct error *error);
bool check_consumer_property_name(const char *name, struct error *error);
bool check_consumer_property(const struct value *value, struct error *error);
/* For two lists of brokers that check_brokers() has passed. */
bool kafka_brokers_overlap(const char *left, const char *right);
void location_add_brokers(struct location *location, const char *brokers);

bool check_producer_property_name(const char *name, struct error *error);
bool check_producer_property(const struct value *value, struct error *error);

bool is_topic_name(const char *text);
/* With commas. Release with free(). */
char *kafka_brokers_join(const struct names *list);

/* Whether `properties` ask for SCRAM, and this librdkafka speaks it in a way that Kafka 4 refuses. */
bool kafka_scram_is_outdated(const struct name_values *properties);
void warn_of_outdated_scram(const struct completion *completion, const struct name_values *properties,
                            const struct node *node);
