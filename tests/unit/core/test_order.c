/* What a step says about tries in doubt, spread groups and keyless messages. Each test takes the steps one by
 * one, on a topic with two partitions. */
#include "samples.h"

#include "core/sequencer.h"

enum {
    PARTITIONS = 2,
    LOOK_UPS_MAX = 8,
    DOUBT_WAIT_MS = 90000,
    KEYLESS = '-',
    LARGE_BYTES = 2 * 1024 * 1024 /* such a message fills a step */
};

static const struct outcome NO_ANSWER = {.class = OUTCOME_OUTAGE, .summary = "timeout", .is_in_doubt = true};

struct route {
    struct policy policy;
    struct flow_control flow;
    struct sequencer *sequencer;
    int64_t next_offset; /* of both partitions, so that it names a message */
    const struct step *step;
    struct buffer text;
};

/* A message to read. What is left out is zero. */
struct arrival {
    char group;
    char key;
    int32_t partition;
    size_t size;
    int64_t waited_ms;
};

/* What the table says to a step. The strings list groups. */
struct answer {
    const char *parked;
    const char *spread;
    bool follows_break;
};

static struct digest hash_of(char group)
{
    return group == KEYLESS ? digest_of(BYTES_ABSENT) : sample_message(group, 0).group_hash;
}

static char group_of(const struct digest *hash)
{
    struct digest no_key = hash_of(KEYLESS);
    return memcmp(hash, &no_key, sizeof no_key) == 0 ? (char)KEYLESS : (char)hash->bytes[0];
}

static const struct step *next_step(struct route *route)
{
    route->step = sequencer_next_step(route->sequencer);
    assert_non_null(route->step);
    return route->step;
}

static void answer(struct route *route, struct answer given)
{
    const struct step *step = route->step;
    struct stream_result streams[PARTITIONS] = {0};
    bool parked[LOOK_UPS_MAX] = {0};
    bool spread[LOOK_UPS_MAX] = {0};
    for (size_t i = 0; i < step->look_ups.count; i++) {
        char group = group_of(&step->look_ups.items[i]);
        parked[i] = given.parked != NULL && strchr(given.parked, group) != NULL;
        spread[i] = given.spread != NULL && strchr(given.spread, group) != NULL;
    }
    sequencer_step_done(route->sequencer, &(struct step_result){.sent_ms = route->flow.now_ms,
                                                                .streams = streams,
                                                                .parked = parked,
                                                                .spread = spread,
                                                                .follows_break = given.follows_break});
    for (struct stream_command command; sequencer_next_command(route->sequencer, &command);) {
        if (command.kind == COMMAND_START)
            sequencer_started(route->sequencer, command.stream_id, (struct start){.epoch = 1});
        free(command.acks.items);
    }
}

static void take_step(struct route *route)
{
    next_step(route);
    answer(route, (struct answer){0});
}

static void offer(struct route *route)
{
    route->policy = SAMPLE_POLICY;
    route->policy.buffer_bytes = 64 * LARGE_BYTES;
    route->policy.retry.doubt_wait_ms = DOUBT_WAIT_MS;
    flow_init(&route->flow, &route->policy, true, 1000);
    route->sequencer = sequencer_new(&route->flow, (struct stream_traits){.kind = STREAM_LOG});
    sequencer_offer(route->sequencer, 1, "orders/0");
    sequencer_offer(route->sequencer, 2, "orders/1");
}

static void start(struct route *route)
{
    offer(route);
    take_step(route);
    take_step(route);
}

static void route_deinit(struct route *route)
{
    sequencer_free(route->sequencer);
    buffer_deinit(&route->text);
}

static void arrive_from(struct route *route, const char *topic, struct arrival arrival)
{
    static const uint8_t body[LARGE_BYTES];
    struct message draft = sample_message(arrival.group, route->next_offset++);
    draft.group_hash = hash_of(arrival.group);
    draft.topic = bytes_of_string(topic);
    draft.partition = arrival.partition;
    draft.body = (struct bytes){body, arrival.size};
    if (arrival.key != 0)
        draft.key = (struct bytes){(const uint8_t *)&arrival.key, 1};
    if (arrival.group == KEYLESS)
        draft.refusal = "no key";
    else
        draft.group = (struct bytes){(const uint8_t *)&arrival.group, 1};
    sequencer_receive(route->sequencer, &(struct delivery){.stream_id = (uint64_t)arrival.partition + 1,
                                                           .message = message_new(&draft),
                                                           .waited_ms = arrival.waited_ms});
}

#define ARRIVE(route, ...) arrive_from(route, "orders", (struct arrival){__VA_ARGS__})

static struct send start_request(struct route *route)
{
    struct send send;
    take_step(route);
    assert_true(sequencer_next_send(route->sequencer, &send));
    return send;
}

/* The open step's parks, such as "A0* A1!": the group, the offset, * for a loan and ! for a spread group. */
static const char *parks(struct route *route)
{
    buffer_clear(&route->text);
    for (size_t i = 0; i < route->step->parks.count; i++) {
        const struct step_park *park = &route->step->parks.items[i];
        buffer_append_format(&route->text, "%s%c%d%s%s", i > 0 ? " " : "",
                             group_of(&park->message->group_hash), (int)park->message->offset,
                             park->lent ? "*" : "", park->is_spread ? "!" : "");
    }
    return buffer_string(&route->text);
}

static const char *look_ups(struct route *route)
{
    buffer_clear(&route->text);
    for (size_t i = 0; i < route->step->look_ups.count; i++)
        buffer_append_byte(&route->text, (uint8_t)group_of(&route->step->look_ups.items[i]));
    return buffer_string(&route->text);
}

static void expect_identity(const struct identity *identity, int64_t offset)
{
    struct identity expected = sample_message('A', offset).identity;
    assert_memory_equal(identity, &expected, sizeof expected);
}

static void expect_doubt(const struct step *step, char group, int64_t offset, int64_t wait_ms)
{
    assert_int_equal(step->doubts.count, 1);
    assert_int_equal(group_of(&step->doubts.items[0].group_hash), group);
    expect_identity(&step->doubts.items[0].identity, offset);
    assert_int_equal(step->doubts.items[0].wait_ms, wait_ms);
}

TEST_WITH(route, try_without_an_answer_is_recorded_and_not_repeated_at_once)
{
    start(route);
    route->policy.retry.immediate = 2;
    ARRIVE(route, .group = 'A');
    ARRIVE(route, .group = 'A');
    struct send send = start_request(route);
    sequencer_sent(route->sequencer, &send, &NO_ANSWER);

    expect_doubt(next_step(route), 'A', 0, DOUBT_WAIT_MS);
    assert_string_equal(parks(route), "A0 A1");
}

TEST_WITH(route, answered_failure_leaves_no_doubt)
{
    start(route);
    ARRIVE(route, .group = 'A');
    struct send send = start_request(route);
    sequencer_sent(route->sequencer, &send, &TRANSIENT);

    assert_int_equal(next_step(route)->doubts.count, 0);
    assert_string_equal(parks(route), "A0");
}

TEST_WITH(route, doubt_is_recorded_by_a_release_that_has_no_room_for_its_message)
{
    start(route);
    ARRIVE(route, .group = 'A');
    struct send send = start_request(route);
    sequencer_revoke(route->sequencer, 1);
    sequencer_sent(route->sequencer, &send, &NO_ANSWER);
    ARRIVE(route, .group = KEYLESS, .partition = 1, .size = LARGE_BYTES);

    const struct step *step = next_step(route);
    expect_doubt(step, 'A', 0, DOUBT_WAIT_MS);
    assert_string_equal(parks(route), "-1");
    assert_int_equal(step->streams.items[1].intent, STEP_RELEASE);
}

TEST_WITH(route, every_step_lists_a_message_from_its_look_up_to_its_outcome)
{
    start(route);
    ARRIVE(route, .group = 'A', .partition = 1);
    const struct step *step = next_step(route);
    assert_int_equal(step->cleared.count, 1);
    assert_int_equal(step->cleared.items[0].partition, 1);
    assert_int_equal(step->cleared.items[0].topic_tag, 0x1c168adb); /* siding._topic_tag('orders') */
    answer(route, (struct answer){0});
    struct send send;
    assert_true(sequencer_next_send(route->sequencer, &send));

    flow_tick(&route->flow, route->flow.now_ms + 2000);
    step = next_step(route);
    assert_int_equal(step->cleared.count, 1);
    expect_identity(&step->cleared.items[0].identity, 0);
    answer(route, (struct answer){0});

    sequencer_sent(route->sequencer, &send, &SUCCESS);
    step = next_step(route);
    assert_true(step->writes_cleared);
    assert_int_equal(step->cleared.count, 0);
    answer(route, (struct answer){0});

    flow_tick(&route->flow, route->flow.now_ms + 2000);
    assert_false(next_step(route)->writes_cleared);
}

TEST_WITH(route, group_in_two_partitions_is_parked_at_once_with_its_open_request_in_doubt)
{
    start(route);
    ARRIVE(route, .group = 'A');
    ARRIVE(route, .group = 'A');
    struct send send = start_request(route);
    ARRIVE(route, .group = 'A', .partition = 1);
    ARRIVE(route, .group = 'B', .partition = 1);

    const struct step *step = next_step(route);
    assert_string_equal(parks(route), "A0*! A1! A2!");
    assert_string_equal(look_ups(route), "B");
    expect_doubt(step, 'A', 0, step->fence_ms + DOUBT_WAIT_MS);
    answer(route, (struct answer){0});

    sequencer_sent(route->sequencer, &send, &SUCCESS);
    assert_int_equal(next_step(route)->loans.count, 1);
}

TEST_WITH(route, group_that_another_process_has_in_another_partition_is_parked_unsent)
{
    start(route);
    ARRIVE(route, .group = 'A');
    next_step(route);
    answer(route, (struct answer){.spread = "A"});

    assert_false(sequencer_next_send(route->sequencer, &(struct send){0}));
    next_step(route);
    assert_string_equal(parks(route), "A0!");
}

TEST_WITH(route, group_may_span_topics_and_change_partition_once_nothing_is_pending)
{
    start(route);
    ARRIVE(route, .group = 'A');
    struct send send = start_request(route);
    sequencer_sent(route->sequencer, &send, &SUCCESS);
    ARRIVE(route, .group = 'A', .partition = 1);
    arrive_from(route, "refunds", (struct arrival){.group = 'A'});

    next_step(route);
    assert_string_equal(parks(route), "");
    assert_string_equal(look_ups(route), "A");
}

TEST_WITH(route, route_that_accepts_spread_parks_nothing_for_it)
{
    start(route);
    route->policy.accepts_spread = true;
    ARRIVE(route, .group = 'A');
    ARRIVE(route, .group = 'A', .partition = 1);

    assert_false(next_step(route)->blocks_spread);
    assert_string_equal(parks(route), "");
}

TEST_WITH(route, keyless_message_is_parked_after_the_earlier_ones_with_its_key)
{
    start(route);
    ARRIVE(route, .group = 'A', .key = 'a');
    start_request(route);
    ARRIVE(route, .group = 'A', .key = 'x');
    ARRIVE(route, .group = 'A', .key = 'a');
    ARRIVE(route, .group = 'B', .key = 'b');
    ARRIVE(route, .group = KEYLESS, .key = 'a');
    ARRIVE(route, .group = 'A', .key = 'a');

    next_step(route);
    assert_string_equal(parks(route), "A0* A1 A2 -4 A5");
    assert_string_equal(look_ups(route), "B");
}

TEST_WITH(route, keyless_message_without_a_kafka_key_takes_no_other_along)
{
    start(route);
    ARRIVE(route, .group = 'A');
    ARRIVE(route, .group = KEYLESS);

    next_step(route);
    assert_string_equal(parks(route), "-1");
}

TEST_WITH(route, look_up_names_the_key_by_which_its_head_could_be_held_back)
{
    start(route);
    ARRIVE(route, .group = 'A', .key = 'a');

    struct digest expected = digest_of(bytes_of_string("a"));
    assert_memory_equal(&next_step(route)->look_up_keys.items[0], &expected, sizeof expected);
}

/* A source may date a delivery back, so the time of arrival does not show which message came later. */
TEST_WITH(route, nothing_passes_a_keyless_message_that_is_left_for_the_next_step)
{
    start(route);
    ARRIVE(route, .group = 'B', .key = 'b');
    ARRIVE(route, .group = KEYLESS, .key = 'x', .size = LARGE_BYTES);
    ARRIVE(route, .group = KEYLESS, .key = 'a');
    ARRIVE(route, .group = 'A', .key = 'a', .waited_ms = 50);

    next_step(route);
    assert_string_equal(parks(route), "-1");
    assert_string_equal(look_ups(route), "B");
    answer(route, (struct answer){0});

    next_step(route);
    assert_string_equal(parks(route), "-2");
    assert_string_equal(look_ups(route), "A");
}

TEST_WITH(route, step_is_binding_only_if_no_later_one_makes_up_for_its_loss)
{
    offer(route);
    assert_false(next_step(route)->is_binding); /* a process that stands by asks again and again */
    answer(route, (struct answer){0});
    assert_true(next_step(route)->is_binding); /* it vouches for the lease */
    answer(route, (struct answer){0});

    ARRIVE(route, .group = 'A');
    struct send send = start_request(route);
    sequencer_sent(route->sequencer, &send, &SUCCESS);
    assert_false(next_step(route)->is_binding);
    answer(route, (struct answer){0});

    ARRIVE(route, .group = KEYLESS);
    assert_true(next_step(route)->is_binding);
    answer(route, (struct answer){0});

    sequencer_revoke(route->sequencer, 2);
    assert_true(next_step(route)->is_binding);
    assert_true(route->step->streams.items[0].checkpoint.size > 0); /* although it has not changed */
}

TEST_WITH(route, checkpoints_that_a_failover_may_have_lost_are_written_again_before_a_send)
{
    start(route);
    ARRIVE(route, .group = 'A');
    next_step(route);
    answer(route, (struct answer){.follows_break = true});
    assert_false(sequencer_next_send(route->sequencer, &(struct send){0}));

    const struct step *step = next_step(route);
    assert_int_equal(step->streams.count, PARTITIONS);
    for (size_t i = 0; i < step->streams.count; i++)
        assert_true(step->streams.items[i].checkpoint.size > 0);
    answer(route, (struct answer){0});
    assert_true(sequencer_next_send(route->sequencer, &(struct send){0}));
}

TEST_WITH(route, source_hears_that_the_lease_has_ended_before_the_release_is_answered)
{
    start(route);
    sequencer_revoke(route->sequencer, 1);
    next_step(route);

    struct stream_command command;
    assert_true(sequencer_next_command(route->sequencer, &command));
    assert_int_equal(command.lease_until_ms, route->flow.now_ms);
    assert_int_equal(command.start.offset, -1);
}
