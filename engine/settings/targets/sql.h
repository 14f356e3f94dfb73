/* `target.sql`. */
#pragma once

#include "settings/common.h"

struct sql_target_settings {
    char *unused;
};
