/* These are the settings of `target.sql`. Once they are loaded, any thread may read them. */
#pragma once

#include "config/connector.h"
#include "core/outcome.h"

struct sql_target_settings {
    struct target_basics basics;
    char *url; /* may hold a password */
    char *statement;
    struct names parameters;
    enum outcome_class on_no_rows;
    int32_t connections;
    int32_t pipeline; /* transactions that may be unanswered on one connection */
    int64_t lock_timeout_ms;

    struct selector **selectors; /* one for each parameter; NULL for `idempotency_key` */
    bool calls_procedure;
};

extern const struct target_kind SQL_TARGET_KIND;
extern const struct target_adapter SQL_TARGET;
