/* Healthy groups beside groups that the target throttles on their own, on each kind of route. */
#include "route_bench.h"

enum {
    HEALTHY = 20000, /* groups from this number on are always accepted */
    LIMITED_MAX = 3000,
    WATCHED_S = 20,
    WAIT_MAX_MS = 6000,
    ROUNDS = 1 /* Ten rounds try every combination, and further ones try other seeds. */
};

enum onset {
    FROM_THE_START,
    LATER,          /* The limited groups are new, and the healthy ones have been flowing. */
    AFTER_ACCEPTED, /* The limited groups have been accepted too. */
    WHEN_PARKED,    /* The limited groups have long been all the traffic. */
    ONSETS
};

struct shape {
    enum route_kind kind;
    enum onset onset;
    int groups;
    int64_t retry_after_ms;
    int64_t accepts_every_ms; /* from each limited group; 0 is never */
    bool healthy_are_new;     /* Each healthy message is in a group of its own. */
    uint64_t seed;
};

struct trial {
    struct shape shape;
    bool is_limiting;
    int64_t next_accept_ms[LIMITED_MAX];
    int healthy_count;
    int64_t published_ms[ROUTE_GROUPS - HEALTHY];
    int healthy_accepted;
    int64_t longest_wait_ms;
};

static int draw(struct trial *trial, int bound)
{
    trial->shape.seed = trial->shape.seed * 6364136223846793005 + 1442695040888963407;
    return (int)(trial->shape.seed >> 33) % bound;
}

static int64_t answer(struct route *route, int group, struct outcome *outcome)
{
    struct trial *trial = route->context;
    const struct shape *shape = &trial->shape;
    int64_t now_ms = route->flow.now_ms;
    if (group >= HEALTHY) {
        int number = group - HEALTHY + (shape->healthy_are_new ? 0 : 10 * route->groups[group].accepted);
        if (number < trial->healthy_count) {
            trial->longest_wait_ms = max_i64(trial->longest_wait_ms, now_ms - trial->published_ms[number]);
            trial->healthy_accepted++;
        }
    } else if (trial->is_limiting && shape->accepts_every_ms > 0 && now_ms >= trial->next_accept_ms[group]) {
        trial->next_accept_ms[group] = now_ms + shape->accepts_every_ms;
    } else if (trial->is_limiting) {
        outcome->class = OUTCOME_THROTTLED;
        outcome->retry_after_ms = shape->retry_after_ms;
    }
    return 2 + draw(trial, 8);
}

/* About twenty messages a second. */
static void publish_healthy(struct route *route, int seconds)
{
    struct trial *trial = route->context;
    for (int i = 0; i < seconds * 20; i++) {
        int number = trial->healthy_count++;
        trial->published_ms[number] = route->flow.now_ms;
        route_publish(route, HEALTHY + (trial->shape.healthy_are_new ? number : number % 10), 1, 1);
        route_run(route, 25 + draw(trial, 50));
    }
}

static struct route *start_trial(struct trial *trial)
{
    const struct shape *shape = &trial->shape;
    struct route *route = route_new(shape->kind, answer, trial);
    if (shape->onset == AFTER_ACCEPTED)
        route_publish(route, 0, shape->groups, 1);
    if (shape->onset == LATER || shape->onset == AFTER_ACCEPTED)
        publish_healthy(route, 3);
    trial->is_limiting = true;
    route_publish(route, 0, shape->groups, 3);
    if (shape->onset == WHEN_PARKED)
        route_run(route, 20000 + draw(trial, 2000));
    return route;
}

static void expect_no_hold_up(struct shape shape)
{
    struct trial *trial = NEW(struct trial);
    trial->shape = shape;
    struct route *route = start_trial(trial);
    publish_healthy(route, WATCHED_S);
    route_run(route, 2000);
    int missing = trial->healthy_count - trial->healthy_accepted;
    int64_t wait_ms = trial->longest_wait_ms;

    /* Nor is the healthy groups' rate lowered: this takes them about 2 s by themselves. */
    route_publish(route, ROUTE_GROUPS - 50, 50, 100);
    route_run(route, 5000);
    int left = 0;
    for (int group = ROUTE_GROUPS - 50; group < ROUTE_GROUPS; group++)
        left += 100 - route->groups[group].accepted;
    if (missing > 0 || wait_ms > WAIT_MAX_MS || left > 0)
        fail_msg("seed %d: %d are missing, one waited for %d ms, and %d of the backlog are left",
                 (int)shape.seed, missing, (int)wait_ms, left);
    route_free(route);
    free(trial);
}

TEST(groups_with_limits_of_their_own_hold_up_no_other)
{
    static const int groups[] = {5, 30, 300, LIMITED_MAX};
    /* Retry-After, and how often a group gets a request through. */
    static const int64_t limits_ms[][2] = {{0, 0}, {1000, 0}, {60000, 0}, {0, 10000}, {1000, 1000}};
    size_t cases = COUNT_OF(groups) * ONSETS * ROUTE_KINDS;
    for (size_t seed = 0; seed < ROUNDS * cases; seed++) {
        struct shape shape = {.groups = groups[seed % COUNT_OF(groups)],
                              .onset = (enum onset)(seed / COUNT_OF(groups) % ONSETS),
                              .kind = (enum route_kind)(seed / COUNT_OF(groups) / ONSETS % ROUTE_KINDS),
                              .seed = seed};
        size_t variant = seed % cases + seed % cases / COUNT_OF(groups) + seed / cases;
        const int64_t *limit_ms = limits_ms[variant / 2 % COUNT_OF(limits_ms)];
        shape.retry_after_ms = limit_ms[0];
        shape.accepts_every_ms = limit_ms[1];
        shape.healthy_are_new = variant % 2;
        expect_no_hold_up(shape);
    }
}
