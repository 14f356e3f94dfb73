#include "unit.h"

#include "base/bytes.h"

TEST(absent_differs_from_empty)
{
    struct buffer buffer = {0};
    assert_true(bytes_equal(BYTES_ABSENT, bytes_of_string(NULL)));
    assert_false(bytes_equal(BYTES_ABSENT, bytes_of_string("")));
    assert_true(bytes_equal(buffer_bytes(&buffer), bytes_of_string("")));
    assert_false(bytes_equal(bytes_of_string("ab"), bytes_of_string("ac")));
    assert_true(bytes_equal(bytes_prefix(bytes_of_string("abc"), 2), bytes_of_string("ab")));
    assert_int_equal(bytes_prefix(bytes_of_string("abc"), 9).size, 3);
}

TEST_WITH(buffer, buffer_is_always_a_string)
{
    assert_string_equal(buffer_string(buffer), "");
    buffer_append_string(buffer, "a");
    buffer_append_byte(buffer, 'b');
    buffer_append_bytes(buffer, BYTES_ABSENT);
    buffer_append_format(buffer, "%020d", 7);
    assert_string_equal(buffer_string(buffer), "ab00000000000000000007");
    buffer_clear(buffer);
    assert_string_equal(buffer_string(buffer), "");
}

TEST(clearing_gives_back_only_a_large_block)
{
    struct buffer buffer = {0};
    buffer_append_string(&buffer, "small");
    buffer_clear(&buffer);
    assert_true(buffer.capacity > 0);
    buffer_append_format(&buffer, "%1000000d", 1);
    buffer_clear(&buffer);
    assert_int_equal(buffer.capacity, 0);
}

TEST_WITH(buffer, numbers_are_read_as_they_were_written)
{
    static const uint64_t varints[] = {0, 127, 128, 300, UINT64_MAX};
    buffer_append_u32(buffer, 0x01020304);
    buffer_append_u64(buffer, 0xfffefdfcfbfaf9f8);
    for (size_t i = 0; i < COUNT_OF(varints); i++)
        buffer_append_varint(buffer, varints[i]);
    assert_memory_equal(buffer->data, "\1\2\3\4\xff\xfe\xfd\xfc\xfb\xfa\xf9\xf8\0\x7f\x80\1\xac\2", 18);

    struct reader reader = {.rest = buffer_bytes(buffer)};
    assert_int_equal(reader_u32(&reader), 0x01020304);
    assert_int_equal(reader_u64(&reader), 0xfffefdfcfbfaf9f8);
    for (size_t i = 0; i < COUNT_OF(varints); i++)
        assert_int_equal(reader_varint(&reader), varints[i]);
    assert_false(reader.failed);
    assert_int_equal(reader.rest.size, 0);
}

TEST(reader_stays_failed_after_the_end)
{
    struct reader reader = {.rest = bytes_of_string("abc")};
    assert_int_equal(reader_u32(&reader), 0);
    assert_int_equal(reader_byte(&reader), 0);
    assert_true(reader.failed);
}

TEST(endless_varint_fails)
{
    struct reader reader = {.rest = bytes_of_string("\x81\x81\x81\x81\x81\x81\x81\x81\x81\x81\x81\1")};
    assert_int_equal(reader_varint(&reader), 0);
    assert_true(reader.failed);
}
