#include "samples.h"

#include "core/dispatch.h"

enum {
    TOKEN = 500
};

struct rig {
    struct policy policy;
    struct flow_control flow;
    struct dispatcher dispatcher;
    struct drain *drain;
    int64_t sent_ms;
};

static const struct round *begin_round(struct rig *rig)
{
    const struct round *round = drain_next_round(rig->drain);
    assert_non_null(round);
    rig->sent_ms = rig->flow.now_ms;
    return round;
}

static void answer(struct rig *rig, struct round_result result)
{
    result.sent_ms = rig->sent_ms;
    result.alive = true;
    result.next_due_ms = result.next_due_ms == 0 ? -1 : result.next_due_ms;
    drain_round_done(rig->drain, &result);
}

static struct mark first_try(char group)
{
    return (struct mark){.group_id = group, .message = sample_message_new(group, 0), .failed_ago_ms = -1};
}

static void answer_with(struct rig *rig, struct mark mark)
{
    answer(rig, (struct round_result){.taken = 1, .marks = &mark, .mark_count = 1});
}

static void wait_for(struct rig *rig, int64_t span_ms)
{
    flow_tick(&rig->flow, rig->flow.now_ms + span_ms);
}

static struct send begin_send(struct rig *rig)
{
    struct send send;
    assert_true(dispatch_next(&rig->dispatcher, &send));
    return send;
}

static void rig_deinit(struct rig *rig)
{
    drain_free(rig->drain);
}

/* Replaces the drain, if there is one. */
static void start_cold(struct rig *rig, enum drain_mode mode)
{
    drain_free(rig->drain);
    *rig = (struct rig){.policy = SAMPLE_POLICY};
    flow_init(&rig->flow, &rig->policy, mode == DRAIN_CONTINUOUS, 0);
    rig->drain = drain_new(&rig->flow, mode, TOKEN);
    rig->dispatcher = (struct dispatcher){.flow = &rig->flow, .drain = rig->drain};
    if (drain_next_plan(rig->drain) == TOKEN)
        drain_planned(rig->drain);
}

/* Up to the first round that can take a group, which is left open. */
static const struct round *start(struct rig *rig, enum drain_mode mode)
{
    start_cold(rig, mode);
    begin_round(rig);
    answer(rig, (struct round_result){0});
    return begin_round(rig);
}

TEST_WITH(rig, outcome_is_handed_in_and_a_failure_ends_the_turn)
{
    start(rig, DRAIN_CONTINUOUS);
    answer_with(rig, first_try('A'));
    struct send send = begin_send(rig);
    assert_null(dispatch_done(&rig->dispatcher, &send, &SUCCESS));
    const struct hand_in *hand_in = begin_round(rig)->hand_ins.items;
    assert_true(hand_in->sent && hand_in->failure == NULL && !hand_in->turn_over);

    answer_with(rig, first_try('A'));
    send = begin_send(rig);
    dispatch_done(&rig->dispatcher, &send, &TRANSIENT);
    hand_in = begin_round(rig)->hand_ins.items;
    assert_true(hand_in->failure->verdict == VERDICT_TRANSIENT && hand_in->turn_over);
}

TEST_WITH(rig, endless_group_takes_turns)
{
    start(rig, DRAIN_CONTINUOUS);
    do {
        answer_with(rig, first_try('A'));
        struct send send = begin_send(rig);
        wait_for(rig, 100);
        dispatch_done(&rig->dispatcher, &send, &SUCCESS);
    } while (!begin_round(rig)->hand_ins.items[0].turn_over && rig->flow.now_ms < 5000);
    assert_int_equal(rig->flow.now_ms, 1000);
}

TEST_WITH(rig, quarter_of_the_slots_is_left_to_the_subscriber)
{
    assert_int_equal(start(rig, DRAIN_CONTINUOUS)->wanted, 3);
    assert_int_equal(start(rig, DRAIN_ONCE)->wanted, 4);
}

/* After a round of 10 ms and one request. */
static const struct round *start_timed(struct rig *rig, int32_t concurrency, int64_t request_ms)
{
    start(rig, DRAIN_ONCE);
    rig->policy.concurrency = concurrency;
    wait_for(rig, 10);
    answer_with(rig, first_try('A'));
    struct send send = begin_send(rig);
    wait_for(rig, request_ms);
    dispatch_done(&rig->dispatcher, &send, &SUCCESS);
    return begin_round(rig);
}

TEST_WITH(rig, quick_target_gets_spare_marks_but_no_more_slots)
{
    assert_int_equal(start_timed(rig, 4, 100)->wanted, 3);
    assert_int_equal(start_timed(rig, 4, 10)->wanted, 3 + 8);
    assert_int_equal(start_timed(rig, 1, 1)->wanted, 0);

    assert_int_equal(start_timed(rig, 2, 1)->wanted, 1 + 8);
    struct mark marks[] = {first_try('A'), first_try('B'), first_try('C')};
    wait_for(rig, 10);
    answer(rig, (struct round_result){.taken = 2, .marks = marks, .mark_count = 3});
    begin_send(rig);
    struct send send = begin_send(rig);
    assert_false(drain_next_send(rig->drain, &send));

    /* Once the target hangs, the spare is given back, and no other is taken. */
    wait_for(rig, 750);
    const struct round *round = begin_round(rig);
    assert_true(round->wanted == 0 && !round->hand_ins.items[0].sent && round->hand_ins.items[0].turn_over);
}

/* Five groups are sent on three slots, and all are handed in during the next time slice. */
static int count_ended_turns(struct rig *rig, int64_t request_ms)
{
    start(rig, DRAIN_CONTINUOUS);
    struct mark marks[] = {first_try('A'), first_try('B'), first_try('C'), first_try('D'), first_try('E')};
    wait_for(rig, 990);
    rig->sent_ms = 900;
    answer(rig, (struct round_result){.taken = 5, .marks = marks, .mark_count = 5});
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        struct send send = begin_send(rig);
        wait_for(rig, request_ms);
        dispatch_done(&rig->dispatcher, &send, &SUCCESS);
    }
    const struct round *round = begin_round(rig);
    int count = 0;
    for (size_t i = 0; i < round->hand_ins.count; i++)
        count += round->hand_ins.items[i].turn_over;
    return count;
}

TEST_WITH(rig, time_slice_ends_a_turn_for_each_slot_and_every_slow_one)
{
    assert_int_equal(count_ended_turns(rig, 10), 3);
    assert_int_equal(count_ended_turns(rig, 100), 5);
}

TEST_WITH(rig, retry_starts_when_it_is_due)
{
    start(rig, DRAIN_CONTINUOUS);
    answer(rig, (struct round_result){.next_due_ms = 120});
    assert_null(drain_next_round(rig->drain));
    assert_int_equal(drain_next_wake_ms(rig->drain), 120);
    wait_for(rig, 120);
    assert_true(begin_round(rig)->wanted > 0);
}

static void expect_mark_to_go_back_unsent(struct rig *rig)
{
    struct send send;
    assert_false(dispatch_next(&rig->dispatcher, &send));
    const struct round *round = begin_round(rig);
    assert_int_equal(round->hand_ins.count, 1);
    assert_false(round->hand_ins.items[0].sent);
}

TEST_WITH(rig, mark_is_void_within_a_second_even_after_one_slow_round)
{
    start(rig, DRAIN_CONTINUOUS);
    wait_for(rig, 3000);
    answer(rig, (struct round_result){0});
    begin_round(rig);
    answer_with(rig, first_try('A'));
    wait_for(rig, 1000);
    expect_mark_to_go_back_unsent(rig);
}

TEST_WITH(rig, mark_of_unknown_age_is_not_sent)
{
    start(rig, DRAIN_CONTINUOUS);
    struct mark mark = first_try('A');
    answer(rig, (struct round_result){.resent = true, .marks = &mark, .mark_count = 1});
    expect_mark_to_go_back_unsent(rig);
}

TEST_WITH(rig, token_whose_first_round_was_sent_twice_is_never_used)
{
    start_cold(rig, DRAIN_CONTINUOUS);
    assert_int_equal(begin_round(rig)->wanted, 0);
    answer(rig, (struct round_result){.resent = true});
    const struct round *round = begin_round(rig);
    assert_int_equal(round->token, TOKEN + 1);
    assert_int_equal(round->number, 1);
}

TEST_WITH(rig, outcome_under_a_lost_token_is_not_recorded)
{
    start(rig, DRAIN_CONTINUOUS);
    answer_with(rig, first_try('A'));
    struct send send = begin_send(rig);
    begin_round(rig);
    drain_round_done(rig->drain, &(struct round_result){.alive = false});
    dispatch_done(&rig->dispatcher, &send, &SUCCESS);
    const struct round *round = begin_round(rig);
    assert_int_equal(round->token, TOKEN + 1);
    assert_int_equal(round->hand_ins.count, 0);
}

/* A retry times out. Another group is delivered, before the retry starts or while it hangs. */
static int32_t attempts_after_timeout(struct rig *rig, bool delivered_before)
{
    start(rig, DRAIN_CONTINUOUS);
    struct mark retry = first_try('A');
    retry.tally = (struct tally){1, 1};
    retry.failed_ago_ms = 1000;
    answer_with(rig, retry);
    if (delivered_before)
        rig->flow.delivered_start_ms = rig->flow.now_ms;
    struct send send = begin_send(rig);
    wait_for(rig, 30000);
    rig->flow.delivered_start_ms = rig->flow.now_ms;
    return dispatch_done(&rig->dispatcher, &send, &OUTAGE)->tally.attempts;
}

TEST_WITH(rig, outage_that_ends_during_a_request_uses_up_no_attempt)
{
    assert_int_equal(attempts_after_timeout(rig, false), 1);
    assert_int_equal(attempts_after_timeout(rig, true), 2);
}

TEST_WITH(rig, stop_waits_for_the_open_request_and_records_it)
{
    start(rig, DRAIN_CONTINUOUS);
    answer_with(rig, first_try('A'));
    struct send send = begin_send(rig);
    drain_stop(rig->drain);
    assert_null(drain_next_round(rig->drain));
    dispatch_done(&rig->dispatcher, &send, &SUCCESS);
    const struct round *round = begin_round(rig);
    assert_true(round->last && round->hand_ins.count == 1);
    answer(rig, (struct round_result){0});
    assert_true(drain_has_stopped(rig->drain));
}

TEST_WITH(rig, job_ends_with_its_plan)
{
    start(rig, DRAIN_ONCE);
    answer(rig, (struct round_result){.plan = PLAN_DONE});
    assert_true(begin_round(rig)->last);
}

TEST_WITH(rig, job_gives_up_on_a_group_that_a_person_keeps_locked)
{
    start(rig, DRAIN_ONCE);
    do {
        answer(rig, (struct round_result){.plan = PLAN_OPEN});
        wait_for(rig, 100);
    } while (!begin_round(rig)->last && rig->flow.now_ms < 60000);
    assert_in_range(rig->flow.now_ms, 2000, 2200);
}
