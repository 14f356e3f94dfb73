/* How busy a route keeps a target that throttles it. */
#include "route_bench.h"

#include <math.h>

/* A token bucket, or with `window_ms` a quota for each fixed window. */
struct limit {
    double rate;
    double burst;
    int64_t window_ms;
    bool names_delay;
    int64_t takes_ms;
    int limited_groups; /* it applies only to the groups below this number, unless that is 0 */

    double tokens;
    int64_t as_of_ms;
};

static int64_t answer(struct route *route, int group, struct outcome *outcome)
{
    struct limit *limit = route->context;
    int64_t now_ms = route->flow.now_ms;
    int64_t takes_ms = max_i64(limit->takes_ms, 2);
    if (limit->limited_groups > 0 && group >= limit->limited_groups)
        return takes_ms;
    int64_t wait_ms = 1000;
    if (limit->window_ms > 0) {
        if (limit->as_of_ms == 0 || now_ms / limit->window_ms != limit->as_of_ms / limit->window_ms)
            limit->tokens = limit->rate * (double)limit->window_ms / 1000;
        wait_ms = limit->window_ms - now_ms % limit->window_ms;
    } else {
        double earned =
            limit->as_of_ms == 0 ? INFINITY : limit->rate * (double)(now_ms - limit->as_of_ms) / 1000;
        limit->tokens = fmin(limit->tokens + earned, limit->burst);
    }
    limit->as_of_ms = now_ms;
    if (limit->tokens >= 1) {
        limit->tokens--;
        return takes_ms;
    }
    outcome->class = OUTCOME_THROTTLED;
    outcome->retry_after_ms = limit->names_delay ? (wait_ms + 999) / 1000 * 1000 : 0;
    return 2;
}

static void expect_busy(enum route_kind kind, struct limit limit, int groups, int seconds)
{
    struct route *route = route_new(kind, answer, &limit);
    route->policy.retry.attempts = 1;
    int capacity = (int)(limit.rate * seconds);
    route_publish(route, 0, groups, 3 * capacity / 2 / groups + 2);
    route_run(route, (int64_t)seconds * 1000);
    assert_true(route->accepted >= capacity * 8 / 10);
    assert_true(route->throttled <= ROUTE_SLOTS + route->accepted / 2);
    assert_int_equal(route->blocked, 0);
    assert_false(route->flow.breaker.open);
    route_free(route);
}

TEST(target_is_kept_busy_whatever_its_limit)
{
    static const struct limit limits[] = {
        {.rate = 2, .burst = 1},
        {.rate = 2, .burst = 2},
        {.rate = 2, .window_ms = 1000},
        {.rate = 2, .window_ms = 10000},
        {.rate = 2, .burst = 2, .takes_ms = 2000},
        {.rate = 50, .burst = 5},
        {.rate = 50, .window_ms = 5000},
        {.rate = 500, .burst = 10},
        {.rate = 500, .burst = 500, .takes_ms = 50},
        {.rate = 500, .window_ms = 1000},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(limits); i++) {
        struct limit limit = limits[i / 2];
        limit.names_delay = i % 2;
        for (enum route_kind kind = 0; kind < ROUTE_KINDS; kind++)
            expect_busy(kind, limit, 60, limit.rate > 100 ? 20 : 30);
    }
}

TEST(target_is_kept_busy_by_few_groups_or_by_very_many)
{
    for (int names_delay = 0; names_delay < 2; names_delay++) {
        expect_busy(ROUTE_LOG, (struct limit){.rate = 2, .burst = 2, .names_delay = names_delay}, 1, 60);
        expect_busy(ROUTE_LOG, (struct limit){.rate = 50, .burst = 50, .names_delay = names_delay}, 1, 60);
        expect_busy(ROUTE_LOG, (struct limit){.rate = 500, .burst = 50, .names_delay = names_delay}, 10, 30);
        expect_busy(ROUTE_LOG, (struct limit){.rate = 500, .burst = 50, .names_delay = names_delay}, 10000,
                    20);
        expect_busy(ROUTE_LOG, (struct limit){.rate = 2, .window_ms = 60000, .names_delay = names_delay}, 600,
                    240);
        expect_busy(ROUTE_LOG, (struct limit){.rate = 0.2, .burst = 1, .names_delay = names_delay}, 60, 900);
    }
}

TEST(two_processes_share_a_limit)
{
    static const double rates[] = {2, 500};
    for (size_t i = 0; i < 2 * COUNT_OF(rates); i++) {
        struct limit limit = {
            .rate = rates[i / 2], .burst = fmax(rates[i / 2] / 10, 2), .names_delay = i % 2};
        int capacity = (int)limit.rate * 30;
        struct route *routes[] = {route_new(ROUTE_LOG, answer, &limit), route_new(ROUTE_LOG, answer, &limit)};
        route_publish(routes[0], 0, 60, capacity / 60 + 1);
        route_publish(routes[1], 0, 60, capacity / 60 + 1);
        for (int ms = 0; ms < 2 * 30000; ms++)
            route_run(routes[ms % 2], 1);
        assert_true(routes[0]->accepted + routes[1]->accepted >= capacity * 8 / 10);
        assert_true(min_i64(routes[0]->accepted, routes[1]->accepted) >= capacity / 10);
        route_free(routes[0]);
        route_free(routes[1]);
    }
}

TEST(route_speeds_up_when_the_limit_is_lifted_and_follows_it_down)
{
    struct limit limit = {.rate = 2, .burst = 2};
    struct route *route = route_new(ROUTE_LOG, answer, &limit);
    route_publish(route, 0, 60, 1000);
    route_run(route, 30000);
    assert_true(flow_is_throttled(&route->flow));
    limit.rate = limit.burst = 1e6;
    for (int seconds = 0; route->accepted < 10000; seconds++) {
        assert_true(seconds < 15);
        route_run(route, 1000);
    }
    assert_false(flow_is_throttled(&route->flow));

    limit.rate = limit.burst = 10;
    route_run(route, 15000);
    int accepted = route->accepted;
    int throttled = route->throttled;
    route_run(route, 20000);
    assert_true(route->accepted - accepted >= 160);
    assert_true(route->throttled - throttled <= 100);
    route_free(route);
}

/* How long a backlog of other groups takes, which arrives after the limited ones have met their limit. */
static int64_t others_take_ms(struct limit limit, int limited_each, int64_t head_start_ms)
{
    struct route *route = route_new(ROUTE_LOG, answer, &limit);
    route_publish(route, 0, limit.limited_groups, limited_each);
    route_run(route, head_start_ms);
    route_publish(route, 10000, 50, 400);
    while (route->groups[10000].accepted < 400 && route->flow.now_ms < head_start_ms + 60000)
        route_run(route, 10);
    int64_t taken_ms = route->flow.now_ms - head_start_ms;
    route_free(route);
    return taken_ms;
}

TEST(limit_on_some_groups_does_not_slow_the_others)
{
    int64_t alone_ms = others_take_ms((struct limit){.limited_groups = 1}, 0, 0);
    for (int i = 0; i < 16; i++) {
        struct limit limit = {.rate = i & 1 ? 2 : 0,
                              .burst = i & 1 ? 2 : 0,
                              .names_delay = i & 2,
                              .limited_groups = i & 4 ? 5 : 1};
        int64_t head_start_ms = i & 8 ? 20000 : 0;
        /* While the limited groups are all the traffic, their limit looks like one on the route. */
        int64_t slack_ms = head_start_ms == 0 ? 300 : limit.limited_groups == 1 ? 2000 : 10000;
        assert_in_range(others_take_ms(limit, 100, head_start_ms), 0, alone_ms + slack_ms);
    }
}

TEST(very_low_limit_on_some_groups_costs_the_others_only_seconds)
{
    int64_t alone_ms = others_take_ms((struct limit){.limited_groups = 1}, 0, 0);
    for (int i = 0; i < 4; i++) {
        struct limit limit = {
            .rate = 0.05, .burst = 1, .names_delay = i & 1, .limited_groups = i & 2 ? 5 : 1};
        int64_t slack_ms = limit.limited_groups == 1 ? 2000 : 10000;
        assert_in_range(others_take_ms(limit, 100, 300000), 0, alone_ms + slack_ms);
    }
}

static int64_t throttle_a_share(struct route *route, int group, struct outcome *outcome)
{
    (void)group;
    int percent = *(int *)route->context;
    struct digest dice = digest_of((struct bytes){(const uint8_t *)&route->sent, sizeof route->sent});
    outcome->class = dice.bytes[0] * 100 / 256 < percent ? OUTCOME_THROTTLED : OUTCOME_SUCCESS;
    return 20;
}

TEST(throttling_that_slowing_down_does_not_stop_is_put_up_with)
{
    for (int percent = 5; percent < 60; percent += 25) {
        struct route *route = route_new(ROUTE_LOG, throttle_a_share, &percent);
        route_publish(route, 0, 60, 100);
        route_run(route, 40000);
        assert_int_equal(route->accepted, 6000);
        route_free(route);
    }
}

TEST(target_that_takes_nothing_is_spared_and_its_retry_after_honoured)
{
    for (int names_delay = 0; names_delay < 2; names_delay++) {
        struct limit limit = {.window_ms = 30000, .names_delay = names_delay};
        struct route *route = route_new(ROUTE_LOG, answer, &limit);
        route_publish(route, 0, 10000, 1);
        route_run(route, 29000);
        assert_in_range(route->sent, 10, ROUTE_SLOTS + (names_delay ? 10 : 45));
        assert_in_range(route->parked, 0, route->sent);
        assert_true(flow_is_throttled(&route->flow));
        assert_false(route->flow.breaker.open);
        route_free(route);
    }
}
