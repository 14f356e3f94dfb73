/* What each kind of source adds to the configuration. Its file has the keys and the description. */
#pragma once

#include "config/completion.h"
#include "config/keys.h"

extern const struct key KAFKA_SOURCE_KEYS[];
extern const struct key RABBITMQ_SOURCE_KEYS[];
extern const struct key INBOX_KEYS[];
extern const struct key PUSH_KEYS[];
extern const struct key PULL_KEYS[];
extern const struct key FILES_SOURCE_KEYS[];

/* Any function may be NULL. Each `node` is the kind's own section. */
struct source_description {
    const char *name;
    enum source_reader reader;

    /* What its messages bring. */
    bool has_key;
    bool is_grouped_by_key; /* unless group_by says otherwise */
    bool has_properties;
    bool has_offsets;
    bool has_http_headers; /* whose names have any case */

    /* Even if it fails, `deinit` is due. */
    bool (*complete)(const struct completion *completion, struct route_settings *route,
                     const struct node *node);
    /* For two routes of one file that have this kind. */
    bool (*check_apart)(const struct completion *completion, const struct route_settings *earlier,
                        const struct node *node);
    /* Frees what `complete` added outside the keys. It may never have been called. */
    void (*deinit)(struct source_settings *source);
    const struct names *(*streams)(const struct source_settings *source);
};

extern const struct source_description KAFKA_SOURCE_DESCRIPTION;
extern const struct source_description RABBITMQ_SOURCE_DESCRIPTION;
extern const struct source_description INBOX_DESCRIPTION;
extern const struct source_description PUSH_DESCRIPTION;
extern const struct source_description PULL_DESCRIPTION;
extern const struct source_description FILES_SOURCE_DESCRIPTION;

const struct source_description *source_description(enum source_kind kind);

/* The index of the first of `names` that is among `others`, or their count. */
size_t first_shared(const struct names *names, const struct names *others);
