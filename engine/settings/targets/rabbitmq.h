/* `target.rabbitmq`. */
#pragma once

#include "settings/common.h"

struct rabbitmq_target_settings {
    char *unused;
};
