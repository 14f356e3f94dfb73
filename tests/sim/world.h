/* A world is one seed's run: the real core in several processes, among models of all that it talks to. It
 * owns every model, and the whole simulator runs on one thread. */
#pragma once

#include "base/numbers.h"
#include "broker.h"
#include "database.h"
#include "failover.h"
#include "judge.h"
#include "observer.h"
#include "paths.h"
#include "process.h"
#include "target.h"
#include "traffic.h"

#include <inttypes.h>

/* Faults in the wiring or the models, to show that the judge notices them. README.md describes each. */
#define PLANTS(X)                                                                                            \
    X(NONE, "none")                                                                                          \
    X(SEND_BEFORE_CHECKPOINT, "send-before-checkpoint")                                                      \
    X(PARK_PAST_HEAD, "park-past-head")                                                                      \
    X(EARLY_ACK, "early-ack")                                                                                \
    X(NO_FENCE, "no-fence")                                                                                  \
    X(NO_TAKEOVER_WAIT, "no-takeover-wait")                                                                  \
    X(UNSEEN_DOUBT, "unseen-doubt")                                                                          \
    X(UNSEEN_TAKEOVER_DOUBT, "unseen-takeover-doubt")                                                        \
    X(UNSEEN_REWIND, "unseen-rewind")                                                                        \
    X(UNSEEN_PARTITION, "unseen-partition")                                                                  \
    X(UNSEEN_KEY, "unseen-key")                                                                              \
    X(UNSEEN_REPEATS, "unseen-repeats")                                                                      \
    X(UNSEEN_RETURNS, "unseen-returns")                                                                      \
    X(UNSEEN_RESTORE, "unseen-restore")                                                                      \
    X(EARLY_CLOSE, "early-close")

#define PLANT_CONSTANT(name, text) PLANT_##name,

enum plant {
    PLANTS(PLANT_CONSTANT) PLANT_COUNT
};

enum season {
    SEASON_STORM, /* traffic and faults */
    SEASON_CALM,  /* everything must drain */
    SEASON_END    /* every process must stop */
};

struct world {
    enum plant plant;
    bool tracing;
    int64_t *path_counts;
    struct observer *observer; /* or NULL */
    struct random random;
    struct scenario scenario;
    ARRAY_OF(struct event) agenda; /* the next one is last */
    int64_t now_ms;                /* also the database's clock; a process has its own */
    int64_t serial;
    enum season season;
    bool finished;
    const char *broken; /* the promise, or NULL */
    char detail[160];

    ARRAY_OF(char *) blocks;
    size_t block_left;

    struct traffic traffic;
    struct judge judge;
    struct broker broker;
    struct database database;
    struct failover failover;
    struct target target;
    int unrest_count;                 /* how often it has struck */
    struct process *slots[SLOTS_MAX]; /* NULL where none is alive */
};

/* Returns whether every promise held. If not, and `tracing`, the timeline ends with the verdict. */
bool world_run(uint64_t seed, enum plant plant, bool tracing, int64_t path_counts[PATH_COUNT],
               struct observer *observer);

/* As `--plant` spells them. */
extern const char *const PLANT_NAMES[PLANT_COUNT];
/* Returns PLANT_COUNT if there is no such fault. */
enum plant plant_named(const char *name);

void world_after(struct world *world, int64_t delay_ms, struct event event);
/* Zeroed memory that lasts to the end of the run, as a call that commits late must. */
void *world_allocate(struct world *world, size_t count, size_t size);
void *world_copy(struct world *world, const void *original, size_t size);
void world_fail(struct world *world, const char *promise, const char *format, ...) PRINTF_LIKE(3);
void world_trace(const struct world *world, const struct process *process, const char *format, ...)
    PRINTF_LIKE(3);

#define TRACE(world, ...) ((world)->tracing ? world_trace(world, __VA_ARGS__) : (void)0)

/* Gives an array of the core's a copy of its items, which lasts to the end of the run. */
#define COPY_ITEMS(world, array)                                                                             \
    ((array).items = world_copy(world, (array).items, (array).count * sizeof *(array).items))

static inline bool world_is_kafka(const struct world *world)
{
    return world->scenario.traits.kind == STREAM_LOG;
}

static inline void world_count(struct world *world, enum path path)
{
    world->path_counts[path]++;
}

static inline void world_observe(struct world *world, struct applied applied)
{
    if (world->observer != NULL && !world->finished && world->broken == NULL)
        world->observer->on_applied(world->observer, world, &applied);
}

/* A number above zero that the run has not seen yet. */
static inline int64_t world_serial(struct world *world)
{
    return ++world->serial;
}

static inline int world_between(struct world *world, int64_t low, int64_t high)
{
    return random_between(&world->random, low, high);
}

/* A chance that only the storm has, and not in a quiet run. */
static inline bool world_mishap(struct world *world, int percent)
{
    return world->season == SEASON_STORM && !world->scenario.is_quiet && percent > 0 &&
           random_percent(&world->random, percent);
}
