/* RabbitMQ's source and target share these checks of their settings. config/keys.h has their contract. */
#pragma once

#include "config/checks.h"
#include "config/connector.h"

bool check_amqp_url(const struct value *value, struct error *error);
/* Both URLs must have passed check_amqp_url(). */
bool amqp_urls_share_vhost(const char *left, const char *right);
void location_add_amqp_url(struct location *location, const char *text);
