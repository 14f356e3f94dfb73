/* The SQL target's part of `siding check --connect`. */
#pragma once

#include "config/settings.h"

MUST_CHECK bool sql_check(const struct target_settings *settings, struct error *warning, struct error *error);
