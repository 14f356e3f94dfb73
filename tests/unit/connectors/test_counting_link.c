#include "connectors/pull/counting_link.h"

#include "unit.h"

TEST(link_that_counts_pages_or_records_is_known)
{
    assert_true(link_is_counting("/o", "/o?page=2", 5));
    assert_true(link_is_counting("/o?page=2&q=a+b&t=1&t=2", "/o?q=a%20b&t=1&t=2&page=3", 5));
    assert_true(link_is_counting("/o?page[number]=0", "/o?page%5Bnumber%5D=1&page%5Bsize%5D=5", 5));
    assert_true(link_is_counting("/o/page/2/", "/o/page/3/", 5));
    assert_true(link_is_counting("/o", "/v2/o?limit=5&offset=5&sort=name", 5));
    assert_true(link_is_counting("/o?$skip=15", "/o?%24skip=20", 5));
    assert_true(link_is_counting("/o?startIndex=1", "/o?startIndex=6", 5));
    assert_true(link_is_counting("/o?start=5", "/o?start=10", 5));
}

TEST(link_that_names_a_key_or_a_cursor_does_not_count)
{
    assert_false(link_is_counting("/o?after=5", "/o?after=10", 5));
    assert_false(link_is_counting("/o?since_id=1", "/o?since_id=2", 1));
    assert_false(link_is_counting("/o?$skiptoken=5", "/o?$skiptoken=10", 5));
    assert_false(link_is_counting("/o?start=6", "/o?start=11", 5));
    assert_false(link_is_counting("/o", "/o?offset=1207", 5));
    assert_false(link_is_counting("/o?page=a", "/o?page=0", 5));
    assert_false(link_is_counting("/o", "/o?page=2&after=Y3Vy", 5));
    assert_false(link_is_counting("/o?page=2&at=a", "/o?page=3&at=b", 5));
    assert_false(link_is_counting("/o/a?page=2", "/o/b?page=3", 5));
    assert_false(link_is_counting("/o?&=", "/o?page=99999999999999999999&%", 5));
}
