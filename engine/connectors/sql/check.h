/* This is the SQL target's part of `siding check --connect`. It blocks the command's thread. */
#pragma once

#include "config/settings.h"

MUST_CHECK bool sql_check(const struct target_settings *settings, struct error *warning, struct error *error);
