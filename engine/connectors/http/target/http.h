/* The HTTP and HTTPS target. */
#pragma once

#include "target/adapter.h"

void http_init(void);
void http_deinit(void);
