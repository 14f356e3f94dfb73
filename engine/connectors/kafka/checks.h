/* Kafka's source and target share these checks of their settings. config/keys.h has their contract. */
#pragma once

#include "config/checks.h"
#include "config/connector.h"

bool check_brokers(const struct value *value, struct error *error);
bool check_topic(const struct value *value, struct error *error);
bool check_consumer_property_name(const char *name, struct error *error);
bool check_consumer_property(const struct value *value, struct error *error);
/* Both lists must have passed check_brokers(). */
bool kafka_brokers_overlap(const char *left, const char *right);
void location_add_brokers(struct location *location, const char *brokers);

bool check_producer_property_name(const char *name, struct error *error);
bool check_producer_property(const struct value *value, struct error *error);

bool is_topic_name(const char *text);
/* Joins them with commas. Release the result with free(). */
char *kafka_brokers_join(const struct names *list);

/* Whether `properties` ask for SCRAM, and this librdkafka speaks it in a way that Kafka 4 refuses. */
bool kafka_scram_is_outdated(const struct name_values *properties);
void warn_of_outdated_scram(const struct completion *completion, const struct name_values *properties,
                            const struct node *node);
