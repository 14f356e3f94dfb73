#include "unit.h"

#include "base/mailbox.h"
#include "base/wakeup.h"

#include <poll.h>
#include <unistd.h>

TEST(items_keep_their_order_through_takes_and_withdrawals)
{
    struct mailbox mailbox;
    mailbox_init(&mailbox, sizeof(int), -1);
    mailbox_post(&mailbox, (int[]){1, 2, 3, 4, 5, 6, 7}, 7);
    int item = 0;
    assert_true(mailbox_take(&mailbox, &item) && item == 1);
    assert_false(mailbox_withdraw(&mailbox, &item, sizeof item));
    assert_true(mailbox_withdraw(&mailbox, &(int){4}, sizeof item));
    mailbox_post(&mailbox, &(int){8}, 1);
    ARRAY_OF(int) rest = {0};
    MAILBOX_TAKE_ALL(&mailbox, rest);
    assert_int_equal(rest.count, 6);
    assert_memory_equal(rest.items, ((int[]){2, 3, 5, 6, 7, 8}), 6 * sizeof item);
    assert_false(mailbox_take(&mailbox, &item));
    free(rest.items);
    mailbox_deinit(&mailbox);
}

static bool was_signalled(int wakeup)
{
    bool is_readable = poll(&(struct pollfd){wakeup, POLLIN, 0}, 1, 0) == 1;
    wakeup_clear(wakeup);
    return is_readable;
}

TEST(receiver_is_woken_by_the_first_item_and_by_the_close)
{
    struct mailbox mailbox;
    mailbox_init(&mailbox, 1, wakeup_open());
    mailbox_post(&mailbox, "a", 1);
    assert_true(was_signalled(mailbox.wakeup) && mailbox_wait(&mailbox));
    mailbox_post(&mailbox, "b", 1);
    assert_false(was_signalled(mailbox.wakeup));
    mailbox_close(&mailbox);
    assert_true(was_signalled(mailbox.wakeup) && !mailbox_wait(&mailbox));
    assert_int_equal(mailbox_count(&mailbox), 2);
    close(mailbox.wakeup);
    mailbox_deinit(&mailbox);
}
