/* A stage is one thing that a route does to each message, between its source and its target. The stages of a
 * route form a chain (chain.h), and a message on its way through that chain is a passage.
 *
 * A chain belongs to one thread, and so does all that its stages keep. The route's settings are only read. */
#pragma once

#include "base/list.h"
#include "base/loop.h"
#include "config/settings.h"
#include "core/send.h"
#include "message/parsed_body.h"

/* In the order in which they run. */
enum stage_id {
    STAGE_SPLIT, /* It is always the first, and only batches take it. */
    /* On the way in, for each message or record, and again after a person has fixed it. These stages read the
     * message and do not change it. One that is refused is parked alone, unless the filter or the group is in
     * doubt, which refuses its whole batch. */
    STAGE_FILTER,
    STAGE_GROUP,
    STAGE_ORDER,
    /* On the way out, at each try. These may give the message a new body, which is never stored. */
    STAGE_ENRICH,
    STAGE_COUNT,
    STAGES_IN = STAGE_SPLIT + 1,
    STAGES_OUT = STAGE_ENRICH
};

enum stage_answer {
    STAGE_UNASKED,
    STAGE_PASS,   /* The message goes on, with whatever the stage has changed. */
    STAGE_DROP,   /* The route does not want the message. This is only for the way in. */
    STAGE_REFUSE, /* On the way in, a person must see the message. On the way out, this try has failed. */
    /* The stage has to wait, for a network or for heavy work on another thread, and calls chain_resume when
     * it knows its answer. The message keeps its place meanwhile, because nothing of its group is sent until
     * the passage has ended. A chain that has no loop is allowed to block, so there a stage waits before it
     * answers. */
    STAGE_LATER,
};

struct stage_result {
    enum stage_answer answer;
    struct buffer value;  /* What it has found or made, which `check --sample` prints. */
    struct buffer reason; /* Why it refuses, in one line that quotes nothing from the message. */
};

/* It starts zeroed, and can be used for message after message. */
struct passage {
    struct message message; /* A draft, which the stages change. */
    struct buffer headers;  /* The message's headers, once a stage has given it a new body. */
    struct stage_result results[STAGE_COUNT];
    enum stage_id stage; /* The one that is being asked, or at which the passage has ended. */
    enum stage_id end;   /* The first that is not to be asked. */
    /* A parked message keeps its group, and takes all stages even if one drops it. siding._record_reading
     * needs every answer, because a fixed message, for example, moves to its new group but is not dropped. */
    bool is_parked;
    /* Called on the loop when a passage that had to wait has ended. */
    void (*resumed)(struct passage *passage);

    /* On the way out only. */
    struct send send;
    /* What a refusal counts as. It is valid only until the passage has been handed back. */
    struct outcome failure;
};

/* It starts zeroed but for the first three members. */
struct chain {
    const struct route_settings *route;
    struct event_base *base; /* The loop that must not be blocked, or NULL. */
    const struct log *log;   /* It is needed only with a loop. */
    struct parsed_body parsed;
    void *states[STAGE_COUNT]; /* Each stage's own, which it makes when it first needs it. */
};

struct stage {
    const char *name;
    bool (*applies)(const struct route_settings *route);
    enum stage_answer (*run)(struct chain *chain, struct passage *passage, struct stage_result *result);
    /* Frees the stage's state, if it has made one. Passages that are waiting are never resumed. */
    void (*free_state)(void *state);
};

extern const struct stage SPLIT_STAGE, FILTER_STAGE, GROUP_STAGE, ORDER_STAGE, ENRICH_STAGE;

/* Gives the answer that a stage has put off, and asks the stages after it. Call it on the chain's loop. */
void chain_resume(struct chain *chain, struct passage *passage, enum stage_answer answer);
