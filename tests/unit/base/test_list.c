#include "unit.h"

#include "base/list.h"

struct item {
    int digit;
    struct list link;
};

static void fill(struct list *list, struct item *items, size_t count)
{
    list_init(list);
    for (size_t i = 0; i < count; i++)
        list_append(list, &items[i].link);
}

static int digits_of(struct list *list)
{
    int number = 0;
    LIST_EACH (item, list, struct item, link)
        number = number * 10 + item->digit;
    return number;
}

TEST(member_can_leave_while_it_is_visited)
{
    struct item items[] = {{.digit = 1}, {.digit = 2}, {.digit = 3}};
    struct list list;
    fill(&list, items, COUNT_OF(items));
    LIST_EACH (item, &list, struct item, link) {
        if (item->digit != 2)
            list_remove(&item->link);
    }
    assert_true(list_is_empty(&items[0].link));
    list_remove(&items[0].link);
    assert_int_equal(digits_of(&list), 2);
}

TEST(moving_all_keeps_the_order)
{
    struct item items[] = {{.digit = 1}, {.digit = 2}, {.digit = 3}, {.digit = 4}};
    struct list to;
    struct list from;
    fill(&to, items, 2);
    fill(&from, items + 2, 2);
    list_move_all(&to, &from);
    assert_null(LIST_HEAD_OF(&from, struct item, link));
    list_move_all(&to, &from);
    assert_int_equal(digits_of(&to), 1234);
}
