/* What the settings of RabbitMQ sources and targets have in common. */
#pragma once

#include "config/checks.h"
#include "config/connector.h"

bool check_amqp_url(const struct value *value, struct error *error);
/* For two URLs that check_amqp_url() has passed. */
bool amqp_urls_share_vhost(const char *left, const char *right);
void location_add_amqp_url(struct location *location, const char *text);
