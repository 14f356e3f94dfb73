#include "selecting.h"

TEST(stored_form_does_not_change)
{
    static const char expected[] = "hS\0\0\0\1n\0\0\0\2\0\xffp\0\0\0\0\1q\xff\xff\xff\xff";
    struct buffer headers = {0};
    headers_append(
        &headers,
        (struct header){HEADER_KIND_HEADER, 'S', bytes_of_string("n"), {(const uint8_t *)"\0\xff", 2}});
    add_header(&headers, HEADER_KIND_PROPERTY, "q", NULL);
    assert_int_equal(headers.size, sizeof expected - 1);
    assert_memory_equal(headers.data, expected, headers.size);
    buffer_deinit(&headers);
}

TEST(repeated_empty_and_null_values_survive_in_order)
{
    static const char *const values[] = {"1", "2", NULL, ""};
    struct buffer headers = {0};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        add_header(&headers, HEADER_KIND_HEADER, "h", values[i]);
    struct reader rest = {.rest = buffer_bytes(&headers)};
    struct header header;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        assert_true(headers_next(&rest, &header));
        assert_true(bytes_equal(header.value, bytes_of_string(values[i])));
    }
    assert_false(headers_next(&rest, &header));
    buffer_deinit(&headers);
}

TEST(last_entry_of_the_kind_is_found)
{
    struct buffer headers = {0};
    add_header(&headers, HEADER_KIND_HEADER, "type", "first");
    add_header(&headers, HEADER_KIND_HEADER, "type", "last");
    add_header(&headers, HEADER_KIND_PROPERTY, "type", "property");
    struct bytes stored = buffer_bytes(&headers);
    assert_true(bytes_equal(headers_find(stored, HEADER_KIND_HEADER, "type"), bytes_of_string("last")));
    assert_null(headers_find(stored, HEADER_KIND_HEADER, "Type").data);
    assert_null(headers_find(BYTES_ABSENT, HEADER_KIND_HEADER, "type").data);
    buffer_deinit(&headers);
}

TEST(entry_that_is_cut_short_is_not_read)
{
    struct buffer headers = {0};
    add_header(&headers, HEADER_KIND_HEADER, "name", "value");
    for (size_t size = 0; size < headers.size; size++)
        assert_null(
            headers_find(bytes_prefix(buffer_bytes(&headers), size), HEADER_KIND_HEADER, "name").data);
    buffer_deinit(&headers);
}
