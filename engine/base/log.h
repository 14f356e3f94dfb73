/* The log has one line for each event, on standard error. Any thread may write to it. Never pass it a
 * payload, a key or a secret. */
#pragma once

#include "base/attributes.h"

#include <stdbool.h>
#include <stdint.h>

enum log_level {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR
};
enum log_format {
    LOG_FORMAT_TEXT,
    LOG_FORMAT_JSON
};

struct log {
    enum log_level level; /* the least that is written */
    enum log_format format;
    const char *route; /* NULL outside a route */
};

/* `event` is a fixed name that programs can match; the rest is for people. */
void log_write(const struct log *log, enum log_level level, const char *event, const char *format, ...)
    PRINTF_LIKE(4);

/* Keeps a trouble that repeats from flooding the log. Starts zeroed. */
struct log_limit {
    int64_t quiet_until_ms;
};

/* Returns true at most once in ten seconds. */
bool log_limit_allows(struct log_limit *limit, int64_t now_ms);

#define log_debug(log, ...) log_write(log, LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(log, ...) log_write(log, LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(log, ...) log_write(log, LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(log, ...) log_write(log, LOG_LEVEL_ERROR, __VA_ARGS__)
