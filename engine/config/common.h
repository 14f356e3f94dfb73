/* Several sections of the configuration have these shapes. The loaded settings own the strings in them. */
#pragma once

#include "message/condition.h"

struct name_value {
    char *name;
    char *value;
};

struct name_values {
    struct name_value *items;
    size_t count;
};

struct names {
    char **items;
    size_t count;
    size_t capacity;
};

bool names_have(const struct names *names, const char *name);
/* These two are for a list that the caller owns, and not for one that a key has loaded. */
void names_add_copies(struct names *names, const struct names *others);
void names_deinit(struct names *names);

/* The index of the first of `names` that is among `others`, or their count. */
size_t first_shared(const struct names *names, const struct names *others);

/* Paths, each NULL if not set. */
struct tls_settings {
    char *ca;
    char *cert;
    char *key;
};

struct listener_settings {
    char *listen; /* NULL: none */
    struct tls_settings tls;
    int32_t connections;
    int64_t timeout_ms;
};

/* Whether they are the same in all but their addresses. */
bool listeners_agree(const struct listener_settings *left, const struct listener_settings *right);

struct condition_settings {
    char *by; /* NULL: none */
    struct names in;
    char *matches;
    bool drops_missing; /* of a filter */
    struct condition compiled;
};
