/* Healthy groups beside failing ones, and real outages, on each kind of route. */
#include "route_bench.h"

enum {
    HEALTHY = 20000, /* groups from this number on are accepted */
    ANSWER_MS = 5,
    HANG_MS = 10000
};

struct fault {
    struct outcome outcome;
    int64_t takes_ms;
    int64_t until_ms; /* an outage: until then, the healthy groups fail too */
};

static const struct fault UNAVAILABLE = {{.class = OUTCOME_OUTAGE, .summary = "HTTP 503"}, ANSWER_MS, 0};
static const struct fault SLOWLY_UNAVAILABLE = {{.class = OUTCOME_OUTAGE, .summary = "HTTP 503"}, 1000, 0};
static const struct fault BROKEN = {{.class = OUTCOME_TRANSIENT, .summary = "HTTP 500"}, ANSWER_MS, 0};
static const struct fault HANGING = {{.class = OUTCOME_OUTAGE, .summary = "timeout"}, HANG_MS, 0};
static const struct fault REFUSING = {
    {.class = OUTCOME_OUTAGE, .summary = "refused", .is_unreachable = true}, 1, 0};

static int64_t answer(struct route *route, int group, struct outcome *outcome)
{
    const struct fault *fault = route->context;
    if (group >= HEALTHY && route->flow.now_ms >= fault->until_ms)
        return ANSWER_MS;
    *outcome = fault->outcome;
    return fault->takes_ms;
}

/* Twenty messages a second, each in a group that is new, so that nothing is known about it. */
static int publish_healthy(struct route *route, int first_group, int seconds)
{
    for (int i = 0; i < seconds * 20; i++) {
        route_publish(route, first_group + i, 1, 1);
        route_run(route, 50);
    }
    return seconds * 20;
}

static void expect_healthy_within(struct fault fault, int groups, int each, int64_t within_ms)
{
    for (enum route_kind kind = 0; kind < ROUTE_KINDS; kind++) {
        struct route *route = route_new(kind, answer, &fault);
        route_publish(route, 0, groups, each);
        int count = publish_healthy(route, HEALTHY, 30);
        route_run(route, 3000);
        assert_int_equal(route->accepted, count);
        assert_in_range(route->longest_wait_ms, 0, within_ms);
        assert_int_equal(route->channel_closes, 0);
        route_free(route);
    }
}

TEST(few_groups_with_long_backlogs_hold_up_no_other)
{
    expect_healthy_within(UNAVAILABLE, 10, 2000, 2000);
    expect_healthy_within(UNAVAILABLE, 100, 200, 2000);
    expect_healthy_within(BROKEN, 10, 2000, 2000);
}

TEST(run_of_thousands_of_failing_groups_holds_up_no_other)
{
    expect_healthy_within(UNAVAILABLE, 5000, 1, 3000);
    expect_healthy_within(BROKEN, 5000, 1, 3000);
    expect_healthy_within(SLOWLY_UNAVAILABLE, 5000, 1, 5000);
}

/* While no group that it has accepted fails, the target is more likely there than away. */
TEST(groups_that_the_target_accepts_are_found_behind_a_flood_of_others)
{
    static const int shapes[][2] = {{2000, 10}, {20000, 1}};
    struct fault fault = UNAVAILABLE;
    for (size_t i = 0; i < COUNT_OF(shapes) * ROUTE_KINDS; i++) {
        struct route *route = route_new((enum route_kind)(i % ROUTE_KINDS), answer, &fault);
        int count = publish_healthy(route, HEALTHY, 5);
        route_publish(route, 0, shapes[i / ROUTE_KINDS][0], shapes[i / ROUTE_KINDS][1]);
        count += publish_healthy(route, HEALTHY, 5);
        route_run(route, 1000);
        assert_int_equal(route->accepted, count);
        assert_in_range(route->longest_wait_ms, 0, 4000);
        route_free(route);
    }
}

/* Until the first of them times out, a request that hangs cannot be told from one that is slow. */
TEST(groups_that_hang_hold_up_others_for_one_timeout_only)
{
    expect_healthy_within(HANGING, 10, 2000, 3000);
    expect_healthy_within(HANGING, 100, 20, HANG_MS + 4000);
    expect_healthy_within(HANGING, 5000, 1, HANG_MS + 4000);
}

TEST(retries_of_groups_that_hang_leave_slots_to_the_others)
{
    struct fault fault = HANGING;
    for (enum route_kind kind = 0; kind < ROUTE_KINDS; kind++) {
        struct route *route = route_new(kind, answer, &fault);
        route_publish(route, 0, 300, 1);
        int count = publish_healthy(route, HEALTHY, 20);
        route->longest_wait_ms = 0;
        count += publish_healthy(route, HEALTHY + count, 120);
        route_run(route, 2000);
        assert_int_equal(route->accepted, count);
        assert_in_range(route->longest_wait_ms, 0, 2000);
        route_free(route);
    }
}

TEST(healthy_groups_that_are_mixed_in_are_all_found)
{
    struct fault fault = UNAVAILABLE;
    for (enum route_kind kind = 0; kind < ROUTE_KINDS; kind++) {
        struct route *route = route_new(kind, answer, &fault);
        for (int i = 0; i < 50; i++) {
            route_publish(route, i * 100, 50, 1);
            route_publish(route, HEALTHY + i, 1, 1);
            route_publish(route, i * 100 + 50, 50, 1);
        }
        route_run(route, 4000);
        assert_int_equal(route->accepted, 50);
        route_free(route);
    }
}

TEST(real_outage_leaves_the_backlog_at_the_broker_and_spares_the_target)
{
    const struct fault faults[] = {UNAVAILABLE, HANGING, REFUSING};
    for (size_t i = 0; i < COUNT_OF(faults) * ROUTE_KINDS; i++) {
        struct fault fault = faults[i / ROUTE_KINDS];
        enum route_kind kind = (enum route_kind)(i % ROUTE_KINDS);
        /* A route that stages its messages reads on until the first request has failed. */
        if (kind == ROUTE_TABLE_ONLY && fault.takes_ms == HANG_MS)
            continue;
        fault.until_ms = 60000;
        struct route *route = route_new(kind, answer, &fault);
        route_publish(route, HEALTHY, 10000, 4);
        route_run(route, fault.until_ms - 1);
        assert_true(route->flow.breaker.open);
        assert_in_range(route->sent, 10, fault.outcome.is_unreachable ? 110 : 450);
        assert_in_range(route->parked, 10, fault.outcome.is_unreachable ? 1200 : 8500);
        assert_in_range(route->channel_closes, 0, fault.outcome.is_unreachable ? 1 : 3);

        route_run(route, 25000);
        assert_int_equal(route->accepted, 40000);
        assert_int_equal(route->blocked, 0);
        route_free(route);
    }
}

TEST(outage_of_groups_that_were_accepted_leaves_the_backlog_at_the_broker)
{
    for (enum route_kind kind = 0; kind < ROUTE_KINDS; kind++) {
        struct fault fault = UNAVAILABLE;
        struct route *route = route_new(kind, answer, &fault);
        publish_healthy(route, HEALTHY, 5);
        fault.until_ms = NEVER_MS;
        route_publish(route, HEALTHY, 10000, 4);
        route_run(route, 20000);
        assert_in_range(route->parked, 10, 8500);
        route_free(route);
    }
}

TEST(outage_parks_a_bounded_part_of_the_backlog_of_few_groups)
{
    struct fault fault = UNAVAILABLE;
    struct route *route = route_new(ROUTE_LOG, answer, &fault);
    route_publish(route, 0, 20, 10000);
    route_run(route, 20000);
    assert_in_range(route->parked, BREAKER_LONG_SEARCH_MESSAGES, BREAKER_LONG_SEARCH_MESSAGES + 5000);
    route_free(route);
}

TEST(probes_honour_retry_after)
{
    struct fault fault = UNAVAILABLE;
    fault.outcome.retry_after_ms = 20000;
    fault.until_ms = 30000;
    for (enum route_kind kind = 0; kind < ROUTE_KINDS; kind++) {
        struct route *route = route_new(kind, answer, &fault);
        route_publish(route, HEALTHY, 500, 1);
        route_run(route, 100);
        int sent = route->sent;
        route_run(route, 19900);
        assert_int_equal(route->sent, sent);
        route_run(route, 1000);
        assert_true(route->sent > sent);
        sent = route->sent;
        route_run(route, 19000);
        assert_int_equal(route->sent, sent);
        route_run(route, 5000);
        assert_int_equal(route->accepted, 500);
        route_free(route);
    }
}

TEST(retry_after_for_new_groups_does_not_hold_up_those_that_the_target_accepts)
{
    struct fault fault = UNAVAILABLE;
    fault.outcome.retry_after_ms = 60000;
    struct route *route = route_new(ROUTE_LOG, answer, &fault);
    route_publish(route, HEALTHY, 1, 1);
    route_run(route, 1000);
    route_publish(route, 0, 10, 100);
    route_run(route, 1000);
    assert_true(route->flow.breaker.open);
    route_publish(route, HEALTHY, 1, 1);
    route_run(route, 100);
    assert_int_equal(route->accepted, 2);
    route_free(route);
}
