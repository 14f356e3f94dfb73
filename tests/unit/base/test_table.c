#include "unit.h"

#include "base/table.h"

TEST_WITH(table, entries_survive_growth_and_their_neighbours_removal)
{
    struct table_entry entries[1000];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        entries[i].key = digest_of((struct bytes){(const uint8_t *)&i, sizeof i});
        assert_null(table_find(table, &entries[i].key));
        table_insert(table, &entries[i]);
    }
    for (size_t i = 0; i < COUNT_OF(entries); i += 2)
        table_remove(table, &entries[i]);
    assert_int_equal(table->count, 500);
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        assert_ptr_equal(table_find(table, &entries[i].key), i % 2 == 0 ? NULL : &entries[i]);
}

TEST_WITH(table, keys_in_one_bucket_are_told_apart)
{
    struct table_entry entries[3] = {{.key.bytes[31] = 1}, {.key.bytes[31] = 2}, {.key.bytes[31] = 3}};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        table_insert(table, &entries[i]);
    table_remove(table, &entries[1]);
    assert_ptr_equal(table_find(table, &entries[0].key), &entries[0]);
    assert_null(table_find(table, &entries[1].key));
    assert_ptr_equal(table_find(table, &entries[2].key), &entries[2]);
}
