/* This is a broker's source as the route's subscriber sees it, which owns it. The brokers' libraries block,
 * so each source runs on a thread of its own, behind mailboxes. Every function here is for the route's
 * thread, and only source_free waits. */
#pragma once

#include "base/error.h"
#include "config/settings.h"
#include "core/incident.h"
#include "core/sequencer.h"
#include "meter/health.h"

struct source;

enum source_event_kind {
    SOURCE_OFFERED, /* `text` names the stream */
    SOURCE_STARTED, /* `text` names the stream, and `start` says where it starts */
    SOURCE_LEVEL,   /* an added partition has caught up; `start` has its growth */
    SOURCE_REVOKED,
    SOURCE_CONFIRMED,       /* with `step` */
    SOURCE_RETURNS_AWAITED, /* see sequencer_await_returns, for both */
    SOURCE_RETURNS_ENDED,
    SOURCE_TROUBLE,  /* `text` says what; the source has logged it, and keeps trying */
    SOURCE_INCIDENT, /* with `incident`; `text` says what happened */
};

struct source_event {
    enum source_event_kind kind;
    uint64_t stream_id;
    char *text; /* the receiver frees it */
    struct start start;
    int64_t step;
    enum incident_kind incident;
    char *stream; /* the name of the incident's stream; the receiver frees it */
};

struct source_events {
    struct source_event *items;
    size_t count;
    size_t capacity;
};

struct deliveries {
    struct delivery *items;
    size_t count;
    size_t capacity;
};

/* Borrows its arguments. It connects and reconnects by itself. */
struct source *source_new(const struct route_settings *route, const struct log *log);
/* Carries out the commands given so far, and leaves the broker. That can take long if the broker is away. */
void source_free(struct source *source);

/* Becomes readable when there is something to take. Clear it before taking. */
int source_wakeup(const struct source *source);

/* Fills the lists, which must be empty, with what has come. `deliveries` may be NULL, which leaves them
 * waiting and so slows the source down. Handle the events first. */
void source_take(struct source *source, struct source_events *events, struct deliveries *deliveries);

/* Takes the command's acks. */
void source_command(struct source *source, const struct stream_command *command);
/* Says whether a queue should be subscribed to. A log is slowed down by source_take alone. */
void source_set_subscribed(struct source *source, bool open);
/* While withdrawn, the source stays away from the broker, which gives its streams to other processes. */
void source_set_withdrawn(struct source *source, bool withdrawn);

/* The source has a fault until the broker has answered. Call it several times a second. */
struct health source_health(struct source *source);
