#include "samples.h"

#include "core/receipts.h"

static const struct identity INHERITED[] = {{{9}}, {{2}}, {{5}}};
static const struct identity UNKNOWN = {{4}};

static void inherit(struct receipts *receipts)
{
    receipts_load(receipts, (struct bytes){(const uint8_t *)INHERITED, sizeof INHERITED});
}

/* The broker answers at that time, and a step follows. */
static struct forgetting confirm(struct receipts *receipts, int64_t step, int64_t now_ms)
{
    struct buffer added;
    receipts_confirm(receipts, step, now_ms);
    struct forgetting forgetting = receipts_take(receipts, &added);
    buffer_deinit(&added);
    return forgetting;
}

static enum receipt_verdict read_of(struct receipts *receipts, struct identity identity, char group,
                                    bool redelivered)
{
    struct message message = {.identity = identity, .group_hash = {{(uint8_t)group}}};
    return receipts_read(receipts, &message, redelivered);
}

TEST_WITH(receipts, only_a_redelivery_is_recognised)
{
    inherit(receipts);
    assert_int_equal(read_of(receipts, INHERITED[0], 'A', false), RECEIPT_OF_A_TWIN);
    for (size_t i = 0; i < COUNT_OF(INHERITED); i++)
        assert_int_equal(read_of(receipts, INHERITED[i], 'A', true), RECEIPT_SETTLED);
    assert_int_equal(read_of(receipts, UNKNOWN, 'A', true), RECEIPT_NONE);
}

TEST_WITH(receipts, receipt_is_used_once_however_many_owners_wrote_it)
{
    const struct identity stored[] = {{{7}}, {{3}}, {{7}}};
    receipts_load(receipts, (struct bytes){(const uint8_t *)stored, sizeof stored});
    assert_int_equal(read_of(receipts, stored[0], 'A', true), RECEIPT_SETTLED);
    assert_int_equal(read_of(receipts, stored[0], 'A', true), RECEIPT_OF_A_TWIN);
    assert_int_equal(read_of(receipts, stored[1], 'A', true), RECEIPT_SETTLED);
}

TEST_WITH(receipts, nothing_behind_an_unsettled_message_of_its_group_is_settled)
{
    inherit(receipts);
    assert_int_equal(read_of(receipts, UNKNOWN, 'A', true), RECEIPT_NONE);
    assert_int_equal(read_of(receipts, INHERITED[0], 'A', true), RECEIPT_OF_A_TWIN);
    assert_int_equal(read_of(receipts, INHERITED[1], 'B', true), RECEIPT_SETTLED);
}

TEST_WITH(receipts, receipt_outlasts_its_ack_by_the_grace)
{
    for (int64_t second = 0; second < 5; second++)
        assert_int_equal(confirm(receipts, 10 + second, second * 1000).through_step, 0);
    assert_int_equal(confirm(receipts, 15, 5000).through_step, 10);
    assert_int_equal(confirm(receipts, 16, 6000).through_step, 0);
}

TEST_WITH(receipts, answer_that_waited_out_a_freeze_does_not_end_the_grace)
{
    confirm(receipts, 10, 0);
    /* The broker answered at 1 s, and may have crashed at 2 s. */
    assert_int_equal(confirm(receipts, 11, 60000).through_step, 0);
}

TEST_WITH(receipts, inherited_receipts_stay_until_redelivery_has_ended)
{
    inherit(receipts);
    int64_t second = 0;
    for (; second < 60; second++)
        assert_false(confirm(receipts, second, second * 1000).inherited);
    receipts_end_redelivery(receipts);
    while (second < 100 && !confirm(receipts, second, second * 1000).inherited)
        second++;
    assert_in_range(second, 65, 70);
}
