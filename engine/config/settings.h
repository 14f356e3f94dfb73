/* The configuration file, checked and with its defaults filled in. Once it is loaded, only
 * settings_adopt() changes it. */
#pragma once

#include "base/error.h"
#include "base/log.h"
#include "base/memory.h"
#include "config/admin.h"
#include "config/common.h"
#include "config/http_access.h"
#include "config/order.h"
#include "config/split.h"
#include "core/policy.h"
#include "message/grouping.h"

enum {
    KINDS_MAX = 12 /* of sources, and of targets */
};

/* Where libcyaml leaves the kind that the file has chosen. Only engine/config reads it. */
struct loaded_kind {
    int number;                /* from 1; 0 if the file has none */
    void *sections[KINDS_MAX]; /* one for each kind, of which at most one is set */
};

struct source_settings {
    struct loaded_kind loaded;
    const struct source_kind *kind; /* See config/connector.h. */
    void *settings;                 /* Only the kind's connector knows their type. */

    /* What the rest of Siding must know of those. Each is zero where it does not apply. */
    const struct names *streams;              /* the topics or queues */
    const char *consumer_group;               /* under which the broker keeps the route's place */
    bool has_default_group;                   /* the file names none */
    const struct listener_settings *listener; /* at which senders connect */
    const struct feed_kind *feed;             /* See source/feed.h. */
    int64_t request_timeout_ms;               /* for each question that a feed asks */
    bool parks_no_refused_batch;              /* it fails at a batch that cannot be split */
};

/* Release with free(). */
char *default_consumer_group(const char *route_name);

struct target_settings {
    struct loaded_kind loaded;
    const struct target_kind *kind; /* See config/connector.h. It is NULL if the route has no such target. */
    void *settings;                 /* Only the kind's connector knows their type. */

    /* What the rest of Siding must know of those. */
    int64_t timeout_ms;
    int32_t batch_size;            /* 0 without batches */
    const char *response_encoding; /* NULL: as each answer says */
};

/* Wall-clock minutes since midnight. If `to` is not after `from`, the window ends on the next day. */
struct maintenance_window {
    int32_t from_minute;
    int32_t to_minute;
    uint8_t days; /* those on which it starts: bit 0 is Monday, bit 6 Sunday */
    char *timezone;
};

struct webhook_settings {
    char *url; /* NULL: none. It is often a secret */
    struct name_values headers;
    struct http_access_settings access;
};

enum starttls {
    STARTTLS_UNSET,
    STARTTLS_REQUIRED,
    STARTTLS_OFF
};

struct email_settings {
    char *smtp; /* NULL: none */
    char *from;
    struct names to;
    char *user;
    char *password;
    enum starttls starttls; /* never unset once loaded */
    struct tls_settings tls;
};

struct notify_settings {
    int32_t after_attempts;
    int64_t stale_after_ms;
    int64_t drain_overdue_after_ms;
    struct webhook_settings webhook;
    struct email_settings email;
};

struct retention_settings {
    int64_t history_ms;
    int64_t payloads_ms;
    bool record_deliveries;
};

enum tombstones {
    TOMBSTONES_FILTER, /* like any other message */
    TOMBSTONES_DELIVER,
    TOMBSTONES_DROP
};

struct route_settings {
    char *name;
    const struct error
        *fault; /* what is wrong with its part of the file. It then has only `name` and `notify` */
    char *renamed_from;
    const char *identity_name; /* the name that goes into idempotency keys, which a rename does not change */
    const char *stored_name;   /* the old name, for a dry run that comes before the rename; else `name` */
    struct names separate_from;
    struct source_settings source;
    struct condition_settings filter;
    enum tombstones tombstones;
    struct grouping grouping;
    struct order_settings order;
    struct ordering ordering;     /* made from it */
    char *encoding;               /* as written; the next two are made from it */
    const char *source_encoding;  /* the setting for what the source gives, or NULL */
    const char *message_encoding; /* the same, but UTF-8 where the messages are the records of a split */
    struct split_settings split;
    bool waits_for_refused; /* on_refused_batch: wait */
    struct target_settings enrich;
    struct target_settings target;
    struct target_settings dead_letter;
    char *dead_letter_route; /* the name of the route that is made from it, or NULL */
    const char *owner;       /* in that route: the name of the one that it serves */
    struct policy policy;
    struct maintenance_window *maintenance;
    size_t maintenance_count;
    struct notify_settings notify;
    struct retention_settings retention;
    char *attempts_by;             /* as written; the policy has the selector */
    struct names group_by;         /* as written; `grouping` is made from it */
    struct name_values namespaces; /* prefixes and their URIs, for XPath */
};

struct database_settings {
    char *url;          /* may hold a password */
    int64_t timeout_ms; /* of silence, after which a connection counts as dead */
};

struct invalid_route {
    char *name;
    struct error error;
    struct settings *salvage; /* a stand-in file, whose one route has the sound keys of this one's `notify` */
};

struct invalid_routes {
    struct invalid_route *items;
    size_t count;
    size_t capacity;
};

/* What completing the routes has made, beyond the values of their keys. It is freed with the settings. */
struct belongings {
    ARRAY_OF(struct selector *) selectors;
    ARRAY_OF(struct text_template *) templates;
    ARRAY_OF(struct condition *) conditions;
    ARRAY_OF(void *) blocks;
};

struct settings {
    struct database_settings database;
    char *state_directory; /* NULL for the default */
    struct admin_settings admin;
    struct log log;
    struct route_settings *routes; /* each of the file's, followed by its dead-letter route if it has one */
    size_t route_count;
    struct route_settings *written_routes; /* the file's own, from which the others borrow */
    size_t written_route_count;
    struct invalid_routes invalid_routes; /* from which the last of `routes` borrow */
    struct names warnings; /* settings that are allowed but risky, each as a line for a person */
    struct belongings belongings;
};

/* How much of the file a command needs. The variables and secret files of the rest need not be there. */
enum settings_scope {
    SCOPE_ALL,
    SCOPE_SOUND_ROUTES, /* all, but a wrong route only gets a `fault`, as long as another is sound */
    SCOPE_NO_ROUTES,
    SCOPE_DATABASE,
};

/* Reads and checks the file. An error gives file, line, key and a hint, and sets `is_users_input`. */
MUST_CHECK bool settings_load(const char *path, enum settings_scope scope, struct settings **settings,
                              struct error *error);
void settings_free(struct settings *settings);
/* Takes a block from malloc(), frees it with the settings, and returns it. */
void *settings_keep(struct settings *settings, void *block);

/* NULL if there is none of that name. */
struct route_settings *settings_find_route(const struct settings *settings, const char *name);

/* What the database knows about a route. For one that has been renamed, the file alone cannot tell. */
struct stored_identity {
    const char *name;
    const char *identity_name;
    const char *consumer_group; /* NULL unless the source has one */
};

/* Copies it into `route`, which is one of `settings->routes` and no dead-letter route. Nothing may be using
 * the route yet. */
void settings_adopt(struct settings *settings, struct route_settings *route, struct stored_identity stored);
