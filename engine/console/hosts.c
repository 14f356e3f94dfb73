#include "console/hosts.h"

#include <arpa/inet.h>
#include <string.h>

/* Of HOST, HOST:PORT or [IPV6]:PORT. */
static size_t name_length(const char *authority)
{
    const char *bracket = authority[0] == '[' ? strchr(authority, ']') : NULL;
    return bracket != NULL ? (size_t)(bracket + 1 - authority) : strcspn(authority, ":");
}

static bool has_name(const char *authority, const char *other)
{
    size_t length = name_length(authority);
    return length == name_length(other) && strncasecmp(authority, other, length) == 0;
}

static bool is_listed(const struct admin_settings *settings, const char *authority)
{
    for (size_t i = 0; i < settings->hosts.count; i++) {
        if (has_name(authority, settings->hosts.items[i]))
            return true;
    }
    return false;
}

static bool is_address(const char *authority)
{
    char name[INET6_ADDRSTRLEN] = {0};
    size_t length = name_length(authority);
    bool is_bracketed = length > 2 && authority[0] == '[' && authority[length - 1] == ']';
    if (length >= sizeof name)
        return false;
    memcpy(name, authority + is_bracketed, is_bracketed ? length - 2 : length);
    return inet_pton(is_bracketed ? AF_INET6 : AF_INET, name, &(struct in6_addr){0}) == 1;
}

bool host_is_ours(const struct admin_settings *settings, const char *host)
{
    return host != NULL && (is_address(host) || has_name(host, "localhost") ||
                            has_name(host, settings->listener.listen) || is_listed(settings, host));
}

/* A proxy may have replaced the Host with our own address. */
bool origin_is_ours(const struct admin_settings *settings, const char *origin, const char *host)
{
    const char *slashes = origin == NULL ? NULL : strstr(origin, "://");
    return origin == NULL ||
           (slashes != NULL && (strcasecmp(slashes + 3, host) == 0 || is_listed(settings, slashes + 3)));
}
