/* A lane is one group's queue in memory. The sequencer owns the lanes and their messages, on the route's
 * thread. This header is private to the sequencer's files. */
#pragma once

#include "base/list.h"
#include "base/table.h"
#include "core/sequencer.h"

struct item;

/* A lane exists only while it has messages or an open request. */
struct lane {
    struct table_entry entry;
    struct list items;
    size_t count;
    size_t bytes;
    struct list all_link;
    struct list queue_link; /* in the sequencer's `wanting` or `diverted`, or in neither */
    struct list *queue;
    int64_t created_ms;

    int64_t asked_in_step;    /* the step whose look-up may clear the head */
    int64_t cleared_until_ms; /* the head may be sent until then */
    struct item *sending;
    int64_t sending_since_ms;

    bool diverted;  /* all its messages go to the table */
    bool lend;      /* The head goes there too, although its request is open. */
    bool lent;      /* That head has been parked, as a loan. */
    bool is_sorted; /* triage_sort has seen it */
};

void lane_add(struct sequencer *sequencer, struct item *item);
struct lane *lane_find(const struct sequencer *sequencer, const struct digest *group_hash);
struct item *lane_head(const struct lane *lane);
/* Takes the item out of its lane. Follow with lane_update. */
void lane_remove(struct item *item);
/* Puts the lane in the queue that its state calls for, or frees it. */
void lane_update(struct sequencer *sequencer, struct lane *lane);
void lane_divert(struct sequencer *sequencer, struct lane *lane);
void item_free(struct sequencer *sequencer, struct item *item);

/* triage.c */
enum {
    PASSING_LANES_MAX = 64 /* Only so many of the newest lanes are considered for a pass. */
};
/* Whether the lane is waiting, and there is a pass that it may use. */
bool lane_may_pass(const struct sequencer *sequencer, const struct lane *lane);
/* The lane whose head may be sent now, or NULL. */
struct lane *triage_next(const struct sequencer *sequencer);
/* Puts the waiting lanes in the order for trouble, if any has arrived since the last time. */
void triage_sort(struct sequencer *sequencer);

/* sequencer.c */
/* How many messages the sequencer reads ahead. */
size_t sequencer_window(const struct sequencer *sequencer);

/* spill.c */
void spill_if_due(struct sequencer *sequencer);
/* Whether every buffered message must go to the table instead of waiting. */
bool spill_applies_to_all(const struct sequencer *sequencer);
