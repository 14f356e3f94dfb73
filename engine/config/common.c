#include "config/common.h"

#include <string.h>

size_t first_shared(const struct names *names, const struct names *others)
{
    for (size_t i = 0; i < names->count; i++) {
        for (size_t j = 0; j < others->count; j++) {
            if (strcmp(names->items[i], others->items[j]) == 0)
                return i;
        }
    }
    return names->count;
}

bool listeners_agree(const struct listener_settings *left, const struct listener_settings *right)
{
    return strings_equal(left->tls.cert, right->tls.cert) && strings_equal(left->tls.key, right->tls.key) &&
           left->connections == right->connections && left->timeout_ms == right->timeout_ms;
}
