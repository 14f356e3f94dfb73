/* These tables are the one description of the configuration's keys. Checking, defaults, suggestions,
 * libcyaml's schema and freeing all follow from them, so a new key is a member of a struct and a row in a
 * table. They are constant once the connectors are registered, so any thread may read them. */
#pragma once

#include "config/environment.h"

#include <cyaml/cyaml.h>

/* What a key holds, and the type of its member. The numbers stand together, the whole ones first. */
enum key_type {
    KEY_TEXT,     /* char * */
    KEY_COUNT,    /* a signed integer, as are the next three */
    KEY_DURATION, /* milliseconds */
    KEY_SIZE,     /* bytes */
    KEY_TIME,     /* minutes since midnight */
    KEY_FACTOR,   /* double */
    KEY_RATE,     /* double, per second */
    KEY_CHOICE,   /* one of `choices`: an enum or a bool */
    KEY_FLAGS,    /* several of `choices`: an integer with their bits */
    KEY_NAMES,    /* a list of text: struct names */
    KEY_MAP,      /* any names, each with text: struct name_values */
    KEY_SECTION,  /* a map of `keys`, whose offsets start at this key's */
    KEY_KIND,     /* exactly one of `keys`, whose offsets start where this key's does: an enum */
    KEY_SECTIONS, /* a list of maps of `keys`: a pointer, and a size_t for the count */
};

/* A value after substitution. */
struct value {
    const char *name; /* in a KEY_MAP */
    const char *text;
    struct buffer *replacement; /* what a check puts here is stored in place of the text */
    const struct environment *environment;
};

/* An error has a hint, and is a sentence without its subject, the value: "is not a URL". It quotes nothing of
 * the value. */
typedef bool (*check_fn)(const struct value *value, struct error *error);
/* This checks a name in a KEY_MAP. An error is a whole sentence. */
typedef bool (*check_name_fn)(const char *name, struct error *error);

struct key {
    const char *name; /* NULL ends a table */
    enum key_type type;
    size_t offset;
    size_t size; /* of the member; for KEY_SECTIONS, of one item */
    size_t count_offset;
    /* As they would be written in the file. Every number has `min` and `max`. */
    const char *preset;
    const char *min;
    const char *max;
    const char *example; /* makes the key required, and is the hint when it is missing */
    bool is_secret;      /* its value is never quoted */
    bool ignores_case;   /* of the names in a KEY_MAP */
    bool may_be_empty;   /* of a KEY_TEXT */
    bool is_optional;    /* of a KEY_SECTION: left out, it is off and has no defaults */
    bool is_pointer;     /* of a KEY_SECTION: its member points to a struct of `size` bytes, or is NULL */
    check_fn check;
    check_name_fn check_name;
    const cyaml_strval_t *choices; /* ended by a NULL name */
    const struct key *keys;
    const char *shorthand; /* of a KEY_SECTION: its key for which a single value may stand */
    int kind;              /* of a row under a KEY_KIND: the enum's value */
};

#define MEMBER(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)NULL)->member)
#define ROUTE(member) MEMBER(struct route_settings, member)
#define ITEMS(type, member, count)                                                                           \
    .offset = offsetof(type, member), .size = sizeof(*((type *)NULL)->member),                               \
    .count_offset = offsetof(type, count)

/* The rows of a table of keys, for the `member` of `type` that is a struct http_access_settings. */
// NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot stand in parentheses
#define HTTP_ACCESS_KEYS(type, member)                                                                       \
    {"tls", KEY_SECTION, MEMBER(type, member.tls), .keys = TLS_KEYS},                                        \
        {"proxy", KEY_TEXT, MEMBER(type, member.proxy), .check = check_proxy, .is_secret = true},            \
    {                                                                                                        \
        "oauth2", KEY_SECTION, MEMBER(type, member.oauth2), .keys = OAUTH2_KEYS                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

extern const cyaml_strval_t BOOLEANS[];
extern const struct key TLS_KEYS[];       /* over struct tls_settings */
#define SERVER_TLS_KEYS (TLS_KEYS + 1)    /* all but `ca` */
extern const struct key OAUTH2_KEYS[];    /* over struct oauth2_settings */
extern const struct key CONDITION_KEYS[]; /* over struct condition_settings */
extern const struct key ORDER_KEYS[];     /* over struct route_settings */
extern const struct key DEDUPE_KEYS[];    /* likewise */
extern const struct key SPLIT_KEYS[];     /* likewise */
extern const struct key ADMIN_KEYS[];

/* connector_register adds each kind to these tables, and completes the rows `source` and `enrich`. */
extern struct key source_keys[];
extern struct key target_keys[];
extern struct key dead_letter_keys[];
struct key *route_key(const char *name);

/* The whole file: a KEY_SECTION over struct settings. */
extern const struct key FILE_KEY;
