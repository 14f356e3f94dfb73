/* What the parts of the admin port share. It belongs to that port's thread. */
#pragma once

#include "net/server.h"

struct site {
    struct event_base *base;
    struct web_server *server;
    struct admin_settings settings;
    struct database_settings database; /* a reload replaces it, so a job takes a copy */
    struct log log;
};
