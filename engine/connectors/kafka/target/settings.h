/* These are the settings of `target.kafka`. Once they are loaded, any thread may read them. */
#pragma once

#include "config/connector.h"
#include "message/template.h"

enum partition_by {
    PARTITION_BY_UNSET, /* as by key */
    PARTITION_BY_KEY,
    PARTITION_BY_GROUP
};

struct kafka_target_settings {
    struct target_basics basics;
    char *brokers;
    struct names broker_list; /* as written; `brokers` joins them with commas */
    char *topic;
    char *key; /* NULL: a Kafka record's own, and the group's for any other message */
    struct text_template topic_template;
    struct text_template key_template;
    enum partition_by partition_by;
    bool stamps_now; /* in place of the message's timestamp */
    struct name_values properties;
};

extern const struct target_kind KAFKA_TARGET_KIND;
extern const struct target_adapter KAFKA_TARGET;
