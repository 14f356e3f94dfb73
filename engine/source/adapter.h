/* Each kind of broker implements a source_adapter. The adapter borrows the source, and calls the functions
 * below on the source's own thread. */
#pragma once

#include "config/connector.h"
#include "source/source.h"

/* A record of a dead-letter topic that another consumer has written. */
struct dead_letter {
    struct message draft;        /* It is as it was before it failed, and has no group or identity. */
    bool has_origin;             /* If not, the draft has its place in the dead-letter topic. */
    struct bytes consumer_group; /* The group that failed first. It may be absent, like the next two. */
    struct bytes failure;
    struct bytes stack_trace;
};

/* Borrows the dead letter. Returning false ends the scan. */
typedef bool scan_fn(void *context, const struct dead_letter *letter, struct error *error);

struct source_adapter {
    /* This is the thread's main function. It returns once source_receive has said to stop. */
    void (*run)(struct source *source, const struct route_settings *route, const struct log *log);
    /* Connects, and makes sure that the topics or queues exist. Blocks. May set `warning`, which starts
     * empty. */
    bool (*check)(const struct route_settings *route, struct error *warning, struct error *error);
    struct stream_traits (*traits)(const struct route_settings *route);

    /* For `siding import`; both are NULL for a broker that keeps no log. The first judges a topic's name. The
     * second reads a topic to its present end, on the caller's thread, and leaves no trace at the broker. */
    check_fn check_topic;
    bool (*scan)(const struct route_settings *route, const char *topic, scan_fn *take, void *context,
                 struct error *error);
};

struct instructions {
    ARRAY_OF(struct stream_command) commands; /* the adapter frees each one's acks */
    bool subscribed;
    bool withdrawn;
    bool has_room; /* for more deliveries */
    bool stop;
};

/* Replaces `instructions`, which starts zeroed, with what has come since. */
void source_receive(struct source *source, struct instructions *instructions);
/* Waits until there are new instructions, or one of the descriptors is readable, or the time is up. */
void source_wait(struct source *source, const int *descriptors, size_t count, int64_t timeout_ms);

/* Returns the stream's id. */
uint64_t source_offer(struct source *source, const char *name);
/* Takes the event's text. */
void source_post(struct source *source, struct source_event event);
/* Takes the messages, and empties the list. */
void source_deliver(struct source *source, struct deliveries *deliveries);
/* Call it at least once a second. An adapter that falls silent is taken to be waiting for a broker that does
 * not answer. */
void source_set_health(struct source *source, const struct health *health);
/* Logs and reports a problem, unless one was just reported. */
void source_trouble(struct source *source, const char *format, ...) PRINTF_LIKE(2);

/* Reports an incident, which the subscriber logs and records. It reaches the database before any message that
 * is delivered after this call can be sent or settled. Takes `text`, which is one line for a person. */
void source_incident(struct source *source, enum incident_kind kind, const char *stream, char *text);

/* These bound what an adapter gathers before it delivers, and what may wait in the mailbox. */
enum {
    SOURCE_BATCH_MESSAGES = 256,
    SOURCE_BATCH_BYTES = 256 * 1024
};

enum {
    SOURCE_SILENCE_MS = 4000 /* after which a broker counts as not answering */
};
