#include "unit.h"

#include "base/memory.h"

TEST(array_keeps_its_items_as_it_grows)
{
    ARRAY_OF(size_t) numbers = {0};
    for (size_t i = 0; i < 1000; i++)
        *ARRAY_PUSH(numbers) = i;
    assert_int_equal(numbers.count, 1000);
    assert_in_range(numbers.capacity, 1000, 2000);
    for (size_t i = 0; i < numbers.count; i++)
        assert_int_equal(numbers.items[i], i);
    free(numbers.items);
}

TEST(empty_allocation_is_not_null)
{
    void *block = memory_resize(memory_zeroed(0, 8), 0, 8);
    assert_non_null(block);
    free(block);
}

TEST(copy_of_no_string_is_no_string)
{
    char *formatted = string_format("%s-%d", "a", 1);
    char *copy = string_copy(formatted);
    free(formatted);
    assert_string_equal(copy, "a-1");
    assert_null(string_copy(NULL));
    free(copy);
}
