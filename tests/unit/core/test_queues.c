#include "samples.h"

#include "core/queues.h"

#include <string.h>

struct holder {
    struct policy policy;
    struct flow_control flow;
    struct queue_state queue;
    struct stream_command start;
};

enum {
    TABLE_MESSAGES_MAX = 100
};

static void take_over_with(struct holder *holder, const struct buffer *checkpoint, int32_t resets,
                           int64_t parked_messages)
{
    *holder = (struct holder){.policy = sample_policy()};
    holder->policy.limits.parked_messages = TABLE_MESSAGES_MAX;
    flow_init(&holder->flow, &holder->policy, true, 0);
    flow_set_table_size(&holder->flow, parked_messages, 0);
    struct stream_result result = {.checkpoint = buffer_bytes(checkpoint), .resets = resets};
    queue_state_load(&holder->queue, &result, 1, &holder->flow, &holder->start);
    holder->queue.prefetch = 10;
}

static void take_over(struct holder *holder, const struct buffer *checkpoint, int32_t resets)
{
    take_over_with(holder, checkpoint, resets, 0);
}

static void step_and_crash(struct holder *holder, struct buffer *checkpoint)
{
    struct step_stream entry = {.intent = STEP_RENEW};
    queue_state_write(&holder->queue, true, &holder->flow, &entry);
    buffer_deinit(checkpoint);
    *checkpoint = entry.checkpoint;
    queue_state_deinit(&holder->queue);
}

static bool is_trusted(struct holder *holder, uint64_t id_hash)
{
    struct message message = {0};
    struct delivery delivery = {.message = &message, .recognisable = true, .id_hash = id_hash, .nonce = 1};
    assert_true(queue_state_read(&holder->queue, &delivery));
    bool has_its_own_identity =
        memcmp(&message.identity, &(struct identity){0}, sizeof message.identity) == 0;
    assert_int_equal(has_its_own_identity, delivery.recognisable);
    return delivery.recognisable;
}

static void checkpoint_of_the_first_release_still_opens(void **state)
{
    (void)state;
    struct buffer checkpoint = {0};
    buffer_append_u32(&checkpoint, 500);
    buffer_append_u32(&checkpoint, 1);
    struct holder holder;
    take_over(&holder, &checkpoint, 0);
    assert_int_equal(holder.start.start.offset, 500);
    assert_true(holder.start.was_cut_off && !holder.start.keeps_failing && is_trusted(&holder, 1));
    queue_state_deinit(&holder.queue);
    buffer_deinit(&checkpoint);
}

static void receipts_are_kept_while_a_priority_passes_what_was_handed_back(void **state)
{
    (void)state;
    struct holder holder;
    take_over(&holder, &(struct buffer){0}, 0);
    struct message message = {0};
    struct delivery delivery = {.message = &message, .may_be_early = true};
    assert_true(queue_state_read(&holder.queue, &delivery));
    assert_false(holder.queue.receipts.redelivery_ended);
    delivery.may_be_early = false;
    assert_true(queue_state_read(&holder.queue, &delivery));
    assert_true(holder.queue.receipts.redelivery_ended);
    queue_state_deinit(&holder.queue);
}

static void distrust_lasts_until_a_reset(void **state)
{
    (void)state;
    struct buffer checkpoint = {0};
    struct holder holder;
    take_over(&holder, &checkpoint, 0);
    assert_true(is_trusted(&holder, 1));
    assert_false(is_trusted(&holder, 1));
    step_and_crash(&holder, &checkpoint);
    take_over(&holder, &checkpoint, 0);
    assert_false(is_trusted(&holder, 2));
    step_and_crash(&holder, &checkpoint);
    take_over(&holder, &checkpoint, 1);
    assert_true(is_trusted(&holder, 1));
    queue_state_deinit(&holder.queue);
    buffer_deinit(&checkpoint);
}

static void repeat_is_noticed_across_the_whole_window_and_trust_returns_later(void **state)
{
    (void)state;
    struct holder holder;
    take_over(&holder, &(struct buffer){0}, 0);
    uint64_t id = 0;
    while (id < 3 * MESSAGE_IDS_PER_ROUTE + 1)
        assert_true(is_trusted(&holder, ++id));
    assert_false(is_trusted(&holder, id - MESSAGE_IDS_PER_ROUTE + 1));
    uint64_t last_id = id + MESSAGE_IDS_PROBATION;
    while (!is_trusted(&holder, ++id))
        assert_true(id < last_id);
    assert_int_equal(id, last_id);
    queue_state_deinit(&holder.queue);
}

static void only_crashes_before_catching_up_lead_to_a_halt(void **state)
{
    (void)state;
    struct buffer checkpoint = {0};
    struct holder holder;
    for (int i = 0; i < 100 + QUEUE_FAILED_READS_MAX; i++) {
        take_over(&holder, &checkpoint, 0);
        assert_false(holder.start.keeps_failing);
        if (i % 10 == 9 && i < 100)
            queue_state_reach_end(&holder.queue, false);
        step_and_crash(&holder, &checkpoint);
    }
    take_over(&holder, &checkpoint, 0);
    assert_true(holder.start.keeps_failing);
    queue_state_deinit(&holder.queue);
    buffer_deinit(&checkpoint);
}

/* The table has room only between two steps, which is enough for the source to subscribe. */
static void full_table_does_not_hide_readers_that_fail(void **state)
{
    (void)state;
    struct buffer checkpoint = {0};
    struct holder holder;
    struct message message = {0};
    for (int i = 0; i < 100 + QUEUE_FAILED_READS_MAX; i++) {
        take_over_with(&holder, &checkpoint, 0, TABLE_MESSAGES_MAX);
        assert_false(holder.start.keeps_failing);
        struct delivery returned = {.message = &message, .redelivered = true, .is_counted = true};
        if (i >= 100)
            assert_true(queue_state_read(&holder.queue, &returned));
        step_and_crash(&holder, &checkpoint);
    }
    take_over_with(&holder, &checkpoint, 0, TABLE_MESSAGES_MAX);
    assert_true(holder.start.keeps_failing);
    queue_state_deinit(&holder.queue);
    buffer_deinit(&checkpoint);
}

static void possible_rewind_is_told_once_and_only_after_a_crash(void **state)
{
    (void)state;
    struct buffer checkpoint = {0};
    struct holder holder;
    struct message message = {0};
    struct delivery without_id = {.message = &message, .redelivered = true};
    take_over(&holder, &checkpoint, 0);
    assert_true(queue_state_read(&holder.queue, &without_id) && !holder.queue.may_rewind);
    step_and_crash(&holder, &checkpoint);
    take_over(&holder, &checkpoint, 0);
    assert_true(queue_state_read(&holder.queue, &without_id) && holder.queue.may_rewind);
    holder.queue.may_rewind = false;
    assert_true(queue_state_read(&holder.queue, &without_id) && !holder.queue.may_rewind);
    queue_state_deinit(&holder.queue);
    buffer_deinit(&checkpoint);
}

static uint32_t count_after_a_step(bool is_in_use, int32_t resets)
{
    struct holder holder;
    take_over(&holder, &(struct buffer){0}, 0);
    holder.queue.left_count = 42;
    struct step_stream entry = {.intent = STEP_RELEASE};
    queue_state_write(&holder.queue, is_in_use, &holder.flow, &entry);
    queue_state_deinit(&holder.queue);
    take_over(&holder, &entry.checkpoint, resets);
    queue_state_deinit(&holder.queue);
    buffer_deinit(&entry.checkpoint);
    return holder.start.left_count;
}

static void queue_length_is_inherited_from_an_orderly_release_until_a_reset(void **state)
{
    (void)state;
    assert_int_equal(count_after_a_step(false, 0), 42);
    assert_int_equal(count_after_a_step(true, 0), 0);
    assert_int_equal(count_after_a_step(false, 1), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checkpoint_of_the_first_release_still_opens),
        cmocka_unit_test(receipts_are_kept_while_a_priority_passes_what_was_handed_back),
        cmocka_unit_test(distrust_lasts_until_a_reset),
        cmocka_unit_test(repeat_is_noticed_across_the_whole_window_and_trust_returns_later),
        cmocka_unit_test(only_crashes_before_catching_up_lead_to_a_halt),
        cmocka_unit_test(full_table_does_not_hide_readers_that_fail),
        cmocka_unit_test(possible_rewind_is_told_once_and_only_after_a_crash),
        cmocka_unit_test(queue_length_is_inherited_from_an_orderly_release_until_a_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
