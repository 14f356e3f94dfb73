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

#define TEXT_OF(name, text) text,
static const char *const PATH_TEXTS[] = {PATHS(TEXT_OF)};
static const char *const KIND_TEXTS[] = {APPLIED_KINDS(TEXT_OF)};
static const char *const LIMIT_TEXTS[] = {LIMITS(TEXT_OF)};

/* The rare paths of the model that the sample must take, besides making every kind of call. */
static const enum path CLAIMED_PATHS[] = {PATH_TAKEOVER,
                                          PATH_FENCED,
                                          PATH_STEP_REPEATED,
                                          PATH_ROUND_REPEATED,
                                          PATH_LATE_COMMIT,
                                          PATH_DRAIN_REAPED,
                                          PATH_CLAIMS_LOST,
                                          PATH_MARK_UNUSED,
                                          PATH_PASSED_ON,
                                          PATH_TURN_OVER,
                                          PATH_STATE_LOCKED,
                                          PATH_JOB_DONE,
                                          PATH_SPILL,
                                          PATH_LOAN,
                                          PATH_LOAN_RETURNED,
                                          PATH_LOAN_LAPSED,
                                          PATH_EXHAUSTED_SKIPPED,
                                          PATH_OVERSIZED,
                                          PATH_HALTED,
                                          PATH_ROUTE_RESET,
                                          PATH_RECEIPT_FORGOTTEN,
                                          PATH_INHERITED_FORGOTTEN,
                                          PATH_READ_BY_DRAIN,
                                          PATH_DOUBT,
                                          PATH_SPREAD,
                                          PATH_SPREAD_OVER_PROCESSES,
                                          PATH_BEHIND_KEYLESS,
                                          PATH_PUT_BEFORE_FOLLOWERS,
                                          PATH_HELD,
                                          PATH_ACTION_REFUSED};

/* What has been compared. An action counts only if it was carried out. */
struct coverage {
    int64_t kinds[APPLIED_KIND_COUNT];
    int64_t paths[PATH_COUNT];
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

/* How many of the claimed kinds and paths `coverage` has, and `before` lacks. */
static int64_t count_new(const struct coverage *coverage, const struct coverage *before)
{
    int64_t count = 0;
    for (int kind = 0; kind < APPLIED_KIND_COUNT; kind++)
        count += coverage->kinds[kind] > 0 && before->kinds[kind] == 0;
    for (size_t i = 0; i < COUNT_OF(CLAIMED_PATHS); i++)
        count += coverage->paths[CLAIMED_PATHS[i]] > 0 && before->paths[CLAIMED_PATHS[i]] == 0;
    return count;
}

static bool is_complete(const struct coverage *coverage)
{
    return count_new(coverage, &(struct coverage){0}) ==
           APPLIED_KIND_COUNT + (int64_t)COUNT_OF(CLAIMED_PATHS);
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
    run->coverage.kinds[applied->kind] += applied->kind < APPLIED_HOLD || !applied->action.is_refused;
    memcpy(run->coverage.paths, world->path_counts, sizeof run->coverage.paths);
    if (run->replay != NULL && !replay_call(run->replay, world, applied))
        world_fail(world, "Replay", "the model and the SQL differ after a %s at %.3f",
                   KIND_TEXTS[applied->kind], (double)world->now_ms / 1000);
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
    for (int kind = 0; kind < APPLIED_KIND_COUNT; kind++)
        total->kinds[kind] += run.coverage.kinds[kind];
    for (int path = 0; path < PATH_COUNT; path++)
        total->paths[path] += run.coverage.paths[path];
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
    for (int kind = 0; kind < APPLIED_KIND_COUNT; kind++)
        printf("%10" PRId64 "  call: %s\n", coverage->kinds[kind], KIND_TEXTS[kind]);
    for (size_t i = 0; i < COUNT_OF(CLAIMED_PATHS); i++)
        printf("%10" PRId64 "  path: %s\n", coverage->paths[CLAIMED_PATHS[i]], PATH_TEXTS[CLAIMED_PATHS[i]]);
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
    enum plant plant = PLANT_NONE;
    while (argc == 4 && plant < PLANT_COUNT && strcmp(argv[3], PLANT_NAMES[plant]) != 0)
        plant++;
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
