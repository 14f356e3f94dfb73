/* `target.rabbitmq`. */
#pragma once

#include "message/template.h"
#include "settings/common.h"

enum delivery_mode {
    DELIVERY_MODE_KEEP, /* persistent if the message names none */
    DELIVERY_MODE_TRANSIENT,
    DELIVERY_MODE_PERSISTENT
};

struct rabbitmq_target_settings {
    char *url;         /* may hold a password */
    char *exchange;    /* NULL or empty: the default exchange */
    char *routing_key; /* NULL: the message's key */
    struct text_template exchange_template;
    struct text_template routing_key_template;
    enum delivery_mode delivery_mode;
    int64_t heartbeat_ms;
    struct tls_settings tls;
};
