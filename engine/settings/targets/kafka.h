/* `target.kafka`. */
#pragma once

#include "settings/common.h"

struct kafka_target_settings {
    char *unused;
};
