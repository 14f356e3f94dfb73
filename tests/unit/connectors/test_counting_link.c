#include "connectors/pull/counting_link.h"

#include "unit.h"

#include <stdbool.h>

static bool link_is_counting(const char *url, const char *next, int64_t record_count)
{
    return link_count_of(url, next, record_count) > 0;
}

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
    assert_true(link_is_counting("/o?after=6", "/o?after=11", 5));
    assert_true(link_is_counting("/o?page_id=6", "/o?page_id=7", 5));
    assert_true(link_is_counting("/o?at=", "/o?at=10", 7));
    assert_true(link_is_counting("/o?at=90&total=200", "/o?at=100&total=199", 7));
    assert_true(link_is_counting("/o?n=1&size=999", "/o?n=2&size=5", 5));
    assert_true(link_is_counting("/v2/o/0/10", "/v2/o/10/10", 10));
    assert_true(link_is_counting("/v2/o-9.json", "/v2/o-10.json", 5));
    assert_true(link_is_counting("/o?c=eyJvIjo1LCJuIjo1fQ", "/o?c=eyJvIjoxMCwibiI6NX0%3D", 5));
}

TEST(link_that_names_a_key_or_a_cursor_does_not_count)
{
    assert_false(link_is_counting("/o?after=1207", "/o?after=1219", 5));
    assert_false(link_is_counting("/o?at=1770000000", "/o?at=1770000005", 5));
    assert_false(link_is_counting("/o?at=10", "/o?at=5", 5));
    assert_false(link_is_counting("/o?c=eyJpZCI6NX0", "/o?c=eyJpZCI6MTB9", 5));
    assert_false(link_is_counting("/o", "/o?limit=5&c=a1b2", 5));
    assert_false(link_is_counting("/o?since_id=1", "/o?since_id=2", 1));
    assert_false(link_is_counting("/o", "/o?offset=1207", 5));
    assert_false(link_is_counting("/o?page=a", "/o?page=0", 5));
    assert_false(link_is_counting("/o", "/o?page=2&after=Y3Vy", 5));
    assert_false(link_is_counting("/o?page=2&at=a", "/o?page=3&at=b", 5));
    assert_false(link_is_counting("/o/a?page=2", "/o/b?page=3", 5));
    assert_false(link_is_counting("/o?&=", "/o?page=99999999999999999999&%", 5));
}
