/* The HTTP and HTTPS target. */
#pragma once

#include "target/target.h"

void http_init(void);
void http_deinit(void);

struct target *http_target_new(struct event_base *base, const struct route_settings *route);
