#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *error, const char *format, ...)
{
    FORMAT_INTO(error->message, format);
    error->hint[0] = '\0';
    error->is_users_input = false;
    return false;
}

bool error_set_errno(struct error *error, const char *format, ...)
{
    char scratch[128];
    const char *reason = strerror_r(errno, scratch, sizeof scratch);
    char action[sizeof error->message];
    FORMAT_INTO(action, format);
    return error_set(error, "%s: %s", action, reason);
}

bool error_hint(struct error *error, const char *format, ...)
{
    FORMAT_INTO(error->hint, format);
    return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
    char context[sizeof error->message];
    FORMAT_INTO(context, format);
    char joined[2 * sizeof error->message + 2];
    (void)snprintf(joined, sizeof joined, "%s: %s", context, error->message);
    memcpy(error->message, joined, sizeof error->message - 1);
    error->message[sizeof error->message - 1] = '\0';
    return false;
}
