/* These are the settings of `target.rabbitmq`. Once they are loaded, any thread may read them. */
#pragma once

#include "config/connector.h"
#include "message/template.h"

enum delivery_mode {
    DELIVERY_MODE_KEEP, /* persistent if the message names none */
    DELIVERY_MODE_TRANSIENT,
    DELIVERY_MODE_PERSISTENT
};

/* Properties that let a queue reorder or drop a message, and so are passed on only when asked for. */
enum {
    KEEP_PRIORITY = 1,
    KEEP_EXPIRATION = 2
};

struct rabbitmq_target_settings {
    struct target_basics basics;
    char *url;         /* may hold a password */
    char *exchange;    /* NULL or empty: the default exchange */
    char *routing_key; /* NULL: the message's key */
    struct text_template exchange_template;
    struct text_template routing_key_template;
    enum delivery_mode delivery_mode;
    uint8_t keep;
    int64_t heartbeat_ms;
    struct tls_settings tls;
};

extern const struct target_kind RABBITMQ_TARGET_KIND;
extern const struct target_adapter RABBITMQ_TARGET;
