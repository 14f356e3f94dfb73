#include "samples.h"

#include "core/queues.h"

#include <string.h>

struct owner {
    struct policy policy;
    struct flow_control flow;
    struct queue_state queue;
    struct stream_command start;
    struct buffer checkpoint; /* as the table has it, so it outlasts a takeover */
};

static void owner_deinit(struct owner *owner)
{
    queue_state_deinit(&owner->queue);
    buffer_deinit(&owner->checkpoint);
}

enum {
    TABLE_MESSAGES_MAX = 100
};

static void take_over_with(struct owner *owner, struct stream_result result, int64_t parked_messages)
{
    *owner = (struct owner){.policy = SAMPLE_POLICY, .checkpoint = owner->checkpoint};
    result.checkpoint = buffer_bytes(&owner->checkpoint);
    owner->policy.limits.parked_messages = TABLE_MESSAGES_MAX;
    flow_init(&owner->flow, &owner->policy, true, 0);
    flow_set_table_size(&owner->flow, parked_messages, 0);
    queue_state_load(&owner->queue, &result, 1, &owner->flow, &owner->start);
    owner->queue.prefetch = 10;
}

static void take_over(struct owner *owner, int32_t resets)
{
    take_over_with(owner, (struct stream_result){.resets = resets}, 0);
}

static void step_and_crash(struct owner *owner)
{
    struct step_stream entry = {.intent = STEP_RENEW};
    queue_state_write(&owner->queue, true, &owner->flow, &entry);
    buffer_deinit(&owner->checkpoint);
    owner->checkpoint = entry.checkpoint;
    queue_state_deinit(&owner->queue);
}

static bool is_trusted(struct owner *owner, uint64_t id_hash)
{
    struct message message = {0};
    struct delivery delivery = {.message = &message, .recognisable = true, .id_hash = id_hash, .nonce = 1};
    assert_true(queue_state_read(&owner->queue, &delivery));
    bool has_its_own_identity =
        memcmp(&message.identity, &(struct identity){0}, sizeof message.identity) == 0;
    assert_int_equal(has_its_own_identity, delivery.recognisable);
    return delivery.recognisable;
}

TEST_WITH(owner, checkpoint_of_the_first_release_still_opens)
{
    buffer_append_u32(&owner->checkpoint, 500);
    buffer_append_u32(&owner->checkpoint, 1);
    take_over(owner, 0);
    assert_int_equal(owner->start.start.offset, 500);
    assert_true(owner->start.was_cut_off && !owner->start.keeps_failing && is_trusted(owner, 1));
}

TEST_WITH(owner, receipts_are_kept_while_a_priority_passes_what_was_handed_back)
{
    take_over(owner, 0);
    struct message message = {0};
    struct delivery delivery = {.message = &message, .may_be_early = true};
    assert_true(queue_state_read(&owner->queue, &delivery));
    assert_false(owner->queue.receipts.redelivery_ended);
    delivery.may_be_early = false;
    assert_true(queue_state_read(&owner->queue, &delivery));
    assert_true(owner->queue.receipts.redelivery_ended);
}

TEST_WITH(owner, distrust_lasts_until_a_reset)
{
    take_over(owner, 0);
    assert_true(is_trusted(owner, 1));
    assert_false(is_trusted(owner, 1));
    step_and_crash(owner);
    take_over(owner, 0);
    assert_false(is_trusted(owner, 2));
    step_and_crash(owner);
    take_over(owner, 1);
    assert_true(is_trusted(owner, 1));
}

TEST_WITH(owner, repeat_is_noticed_across_the_whole_window_and_trust_returns_later)
{
    take_over(owner, 0);
    uint64_t id = 0;
    while (id < 3 * MESSAGE_IDS_PER_ROUTE + 1)
        assert_true(is_trusted(owner, ++id));
    assert_false(is_trusted(owner, id - MESSAGE_IDS_PER_ROUTE + 1));
    uint64_t last_id = id + MESSAGE_IDS_PROBATION;
    while (!is_trusted(owner, ++id))
        assert_true(id < last_id);
    assert_int_equal(id, last_id);
}

TEST_WITH(owner, only_crashes_before_catching_up_lead_to_a_halt)
{
    for (int i = 0; i < 100 + QUEUE_FAILED_READS_MAX; i++) {
        take_over(owner, 0);
        assert_false(owner->start.keeps_failing);
        if (i % 10 == 9 && i < 100)
            queue_state_reach_end(&owner->queue, false);
        step_and_crash(owner);
    }
    take_over(owner, 0);
    assert_true(owner->start.keeps_failing);
}

/* The table has room only between two steps, which is enough for the source to subscribe. */
TEST_WITH(owner, full_table_does_not_hide_readers_that_fail)
{
    struct message message = {0};
    for (int i = 0; i < 100 + QUEUE_FAILED_READS_MAX; i++) {
        take_over_with(owner, (struct stream_result){0}, TABLE_MESSAGES_MAX);
        assert_false(owner->start.keeps_failing);
        struct delivery returned = {.message = &message, .redelivered = true, .is_counted = true};
        if (i >= 100)
            assert_true(queue_state_read(&owner->queue, &returned));
        step_and_crash(owner);
    }
    take_over_with(owner, (struct stream_result){0}, TABLE_MESSAGES_MAX);
    assert_true(owner->start.keeps_failing);
}

TEST_WITH(owner, possible_rewind_is_told_once_and_only_after_a_crash)
{
    struct message message = {0};
    struct delivery without_id = {.message = &message, .redelivered = true};
    take_over(owner, 0);
    assert_true(queue_state_read(&owner->queue, &without_id) && !owner->queue.may_rewind);
    step_and_crash(owner);
    take_over(owner, 0);
    assert_true(queue_state_read(&owner->queue, &without_id) && owner->queue.may_rewind);
    owner->queue.may_rewind = false;
    assert_true(queue_state_read(&owner->queue, &without_id) && !owner->queue.may_rewind);
}

static uint32_t count_after_a_step(bool is_in_use, struct stream_result inherited)
{
    struct owner owner = {0};
    take_over(&owner, 0);
    owner.queue.left_count = 42;
    struct step_stream entry = {.intent = STEP_RELEASE};
    queue_state_write(&owner.queue, is_in_use, &owner.flow, &entry);
    queue_state_deinit(&owner.queue);
    assert_int_equal(entry.is_in_use, is_in_use);
    owner.checkpoint = entry.checkpoint;
    take_over_with(&owner, inherited, 0);
    owner_deinit(&owner);
    return owner.start.left_count;
}

TEST(queue_length_is_inherited_from_an_orderly_release_until_a_reset)
{
    assert_int_equal(count_after_a_step(false, (struct stream_result){0}), 42);
    assert_int_equal(count_after_a_step(true, (struct stream_result){0}), 0);
    assert_int_equal(count_after_a_step(false, (struct stream_result){.resets = 1}), 0);
    assert_int_equal(count_after_a_step(false, (struct stream_result){.may_be_stale = true}), 0);
}
