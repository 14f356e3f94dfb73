#include "config/common.h"

#include "base/memory.h"

bool names_have(const struct names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (strings_equal(names->items[i], name))
            return true;
    }
    return false;
}

void names_add_copies(struct names *names, const struct names *others)
{
    for (size_t i = 0; i < others->count; i++)
        *ARRAY_PUSH(*names) = string_copy(others->items[i]);
}

void names_deinit(struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free((void *)names->items);
}

size_t first_shared(const struct names *names, const struct names *others)
{
    size_t index = 0;
    while (index < names->count && !names_have(others, names->items[index]))
        index++;
    return index;
}

bool listeners_agree(const struct listener_settings *left, const struct listener_settings *right)
{
    return strings_equal(left->tls.cert, right->tls.cert) && strings_equal(left->tls.key, right->tls.key) &&
           left->connections == right->connections && left->timeout_ms == right->timeout_ms;
}
