/* siding_replay: compares the simulator's database with a real one. See README.md in the folder above. */
#include "base/list.h"
#include "replay.h"
#include "scope.h"

#include <stdio.h>
#include <string.h>

enum {
    SEARCH_SEEDS_MAX = 5000,
    SAMPLE_CALLS_MAX = 600, /* of a seed; longer ones are cut off there, to keep the sample cheap */
    EXIT_USAGE = 2
};

/* What the sample must cover: every kind of call, and then the first so many paths. */
#define CALL_CLAIM(name, text) "call: " text,
#define PATH_CLAIM(name, text) "path: " text,
static const char *const CLAIMS[] = {APPLIED_KINDS(CALL_CLAIM) REPLAYED_PATHS(PATH_CLAIM)};

#define LIMIT_TEXT(name, text) text,
static const char *const LIMIT_TEXTS[] = {LIMITS(LIMIT_TEXT)};

/* What has been compared. An action counts only if it was carried out. */
struct coverage {
    int64_t claims[COUNT_OF(CLAIMS)];
    int64_t limits[LIMIT_COUNT];
};

struct run {
    struct observer observer;
    struct replay *replay; /* NULL for a dry run, which only finds out what a replay would cover */
    int64_t calls_max;

    struct scope scope;
    struct coverage coverage;
    enum limit limit;
    int64_t call_count;
};

/* How many of the claims `coverage` has, and `before` lacks. */
static size_t count_new(const struct coverage *coverage, const struct coverage *before)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(CLAIMS); i++)
        count += coverage->claims[i] > 0 && before->claims[i] == 0;
    return count;
}

static bool is_complete(const struct coverage *coverage)
{
    return count_new(coverage, &(struct coverage){0}) == COUNT_OF(CLAIMS);
}

static void on_applied(struct observer *observer, struct world *world, const struct applied *applied)
{
    struct run *run = CONTAINER_OF(observer, struct run, observer);
    run->limit = scope_limit(&run->scope, world, applied);
    if (run->limit != LIMIT_NONE || run->call_count == run->calls_max) {
        world->finished = true;
        return;
    }
    run->call_count++;
    run->coverage.claims[applied->kind] += applied->kind < APPLIED_HOLD || !applied->action.is_refused;
    for (size_t i = APPLIED_KIND_COUNT; i < COUNT_OF(CLAIMS); i++)
        run->coverage.claims[i] = world->path_counts[i - APPLIED_KIND_COUNT];
    if (run->replay != NULL && !replay_call(run->replay, world, applied))
        world_fail(world, "Replay", "the model and the SQL differ after a %s at %.3f",
                   APPLIED_TEXTS[applied->kind], (double)world->now_ms / 1000);
}

static bool run_seed(struct run *run, uint64_t seed, enum plant plant, bool tracing)
{
    int64_t path_counts[PATH_COUNT] = {0};
    run->observer.on_applied = on_applied;
    bool held = world_run(seed, plant, tracing, path_counts, &run->observer);
    if (run->replay != NULL)
        replay_end_seed(run->replay);
    return held;
}

/* Adds what it has compared to `total`. After a failure it runs the seed again, to print its timeline. */
static bool replay_seed(struct replay *replay, uint64_t seed, enum plant plant, int64_t calls_max,
                        struct coverage *total)
{
    struct run run = {.replay = replay, .calls_max = calls_max};
    if (!run_seed(&run, seed, plant, false)) {
        run_seed(&(struct run){.replay = replay, .calls_max = calls_max}, seed, plant, true);
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(CLAIMS); i++)
        total->claims[i] += run.coverage.claims[i];
    total->limits[run.limit]++;
    return true;
}

/* Goes through the seeds in order, and replays those that cover something new, until all that is claimed is
 * covered. So the sample is the same in every run, and a change to the core that shifts the schedules needs
 * no new list of seeds. */
static bool replay_sample(struct replay *replay, enum plant plant, struct coverage *total)
{
    for (uint64_t seed = 1; seed <= SEARCH_SEEDS_MAX && !is_complete(total); seed++) {
        struct run dry = {.calls_max = SAMPLE_CALLS_MAX};
        run_seed(&dry, seed, plant, false);
        if (count_new(&dry.coverage, total) == 0)
            continue;
        printf("seed %" PRIu64 ": %" PRId64 " calls\n", seed, dry.call_count);
        if (!replay_seed(replay, seed, plant, SAMPLE_CALLS_MAX, total))
            return false;
    }
    return true;
}

static void print_coverage(const struct coverage *coverage)
{
    for (size_t i = 0; i < COUNT_OF(CLAIMS); i++)
        printf("%10" PRId64 "  %s\n", coverage->claims[i], CLAIMS[i]);
    for (int limit = 0; limit < LIMIT_COUNT; limit++)
        printf("%10" PRId64 "  %s\n", coverage->limits[limit], LIMIT_TEXTS[limit]);
}

/* `seeds` is "sample", or FIRST-LAST. */
static bool parse_seeds(const char *seeds, uint64_t *first, uint64_t *last)
{
    char *end;
    if (strcmp(seeds, "sample") == 0)
        return true;
    *first = strtoull(seeds, &end, 10);
    *last = *end == '-' ? strtoull(end + 1, &end, 10) : *first;
    return *end == '\0' && *first > 0 && *first <= *last && *last < INT64_MAX;
}

int main(int argc, char **argv)
{
    uint64_t first = 0;
    uint64_t last = 0;
    enum plant plant = argc == 4 ? plant_named(argv[3]) : PLANT_NONE;
    if (argc < 3 || argc > 4 || plant == PLANT_COUNT || !parse_seeds(argv[2], &first, &last)) {
        fputs("usage: siding_replay DATABASE-URL sample|SEED|FIRST-LAST [FAULT]\n", stderr);
        return EXIT_USAGE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    struct replay replay;
    struct coverage coverage = {0};
    replay_init(&replay, argv[1]);
    bool agree = first > 0 || replay_sample(&replay, plant, &coverage);
    for (uint64_t seed = first; first > 0 && seed <= last && agree; seed++)
        agree = replay_seed(&replay, seed, plant, INT64_MAX, &coverage);
    replay_deinit(&replay);
    if (agree)
        print_coverage(&coverage);
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
