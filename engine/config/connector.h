/* A connector is everything that Siding knows of one kind of system, such as a broker: the keys of its
 * section in the file, what its messages bring, and the adapters that read from it and deliver to it. Each
 * has a folder in engine/connectors and a line in registry.c. The rest of Siding sees it only through these
 * descriptors.
 *
 * Descriptors are constant, so any thread may read them. The functions that check settings run on whichever
 * thread loads the file. */
#pragma once

#include "config/completion.h"
#include "config/footprint.h"
#include "config/keys.h"

/* What brings a source's messages in. */
enum source_reader {
    READER_NONE,       /* Applications put them in the table with SQL. */
    READER_SUBSCRIBER, /* The route's subscriber reads a broker through `adapter`. */
    READER_SERVER,     /* A thread runs `server`, and senders connect to it. */
    READER_FEED,       /* A thread fetches them on a schedule, with the `feed` that `complete` has chosen. */
};

/* Any function may be NULL. Each `node` is the kind's own section of the file. */
struct source_kind {
    const char *name; /* Its key under `source`. The database stores it. */

    /* The keys are loaded into a struct of `settings_size` bytes, which becomes `source.settings`. */
    const struct key *keys;
    size_t settings_size;

    /* What its messages bring. */
    bool has_key;
    bool is_grouped_by_key; /* unless group_by says otherwise */
    bool has_properties;
    /* A broker with offsets keeps a log, and names each of its streams "TOPIC/NUMBER", followed by
     * " (CONSUMER GROUP)" if it has one. Any other broker keeps queues, and a stream has its queue's name. */
    bool has_offsets;
    bool has_http_headers;   /* whose names have any case */
    const char *stream_noun; /* What a broker calls each of `source.streams`, such as "topic". */

    /* The database stores these with the route, so that no SQL needs to know a kind's name. */
    bool can_read_again; /* It gives again what a database that has gone back in time has lost. */
    bool reads_files;    /* Its messages come from the files that the view `files` lists. */
    /* What siding.reset answers, as a format for SQL in which %s is the consumer group, quoted for a shell.
     * It is NULL if the source keeps no message that has been taken. */
    const char *reset_note;

    /* Checks the keys against each other, and fills in the rest of `route->source`. It gives what it
     * allocates to settings_keep. */
    bool (*complete)(const struct completion *completion, struct route_settings *route,
                     const struct node *node);
    /* Refuses the route if it would get in the way of an earlier one of the same kind in the file. */
    bool (*check_apart)(const struct completion *completion, const struct route_settings *earlier,
                        const struct node *node);
    /* Says where it reads, so that a route can be recognised. */
    void (*locate)(const void *settings, struct location *location);

    enum source_reader reader;
    const struct source_adapter *adapter; /* See source/adapter.h. */
    const struct server_adapter *server;  /* See source/intake.h. */
};

/* Every kind of target starts its settings with this, and has TIMEOUT_KEY or a like row among its keys. */
struct target_basics {
    int64_t timeout_ms;
    int32_t batch_size; /* the most messages that one request carries, or 0 without batches */
};

#define TIMEOUT_MEMBER MEMBER(struct target_basics, timeout_ms)
#define TIMEOUT_KEY                                                                                          \
    {                                                                                                        \
        "timeout", KEY_DURATION, TIMEOUT_MEMBER, .preset = "10s", .min = "1ms", .max = "24h"                 \
    }

/* The members that a source_kind has too mean the same here. */
struct target_kind {
    const char *name;
    const struct key *keys;
    size_t settings_size;

    bool takes_dead_letters; /* It may stand under `dead_letter`. */
    bool enriches;           /* The section `enrich` has its keys. One kind says so. */

    bool (*complete)(const struct completion *completion, struct target_settings *target,
                     const struct node *node);
    void (*locate)(const void *settings, struct location *location);

    const struct target_adapter *adapter; /* See target/adapter.h. */
};

/* Any member may be NULL. */
struct connector {
    const struct source_kind *source;
    const struct target_kind *target;
    /* Prints the name and the version of its library as a line of `siding --version`. */
    void (*print_version)(void);
};

/* Lets files name the kinds of this connector. Call it before any file is loaded and any thread starts. */
void connector_register(const struct connector *connector);

/* NULL if there is none of that name. */
const struct source_kind *source_kind_named(const char *name);
/* Sets the error to `message`, followed by the names of the sources that have a trait, and gives it the hint.
 * `trait` is the offset of a bool in struct source_kind. Returns false. */
bool check_fails_without(size_t trait, struct error *error, const char *message, const char *hint);
#define TRAIT(member) offsetof(struct source_kind, member)

/* Whether a template for a topic's or a queue's name names one that the route reads from its broker. */
bool route_reads_stream(const struct route_settings *route, const char *name);
/* The kind of the routes that SQL fills, which include those that Siding makes for dead letters. */
const struct source_kind *inbox_kind(void);

/* Once a route has been loaded, gives each of its ends the kind and the settings that the file has chosen. */
void connectors_bind(struct route_settings *route);
