/* The parts of the admin port share this state. admin.c owns it, and only the port's thread changes it. */
#pragma once

#include "net/server.h"

struct site {
    struct event_base *base;
    struct web_server *server;
    struct admin_settings settings;
    struct database_settings database; /* a reload replaces it, so a job takes a copy */
    struct log log;
};
