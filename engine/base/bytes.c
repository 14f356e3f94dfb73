#include "base/bytes.h"

#include "base/memory.h"

#include <endian.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    BUFFER_KEPT_BYTES = 256 * 1024
};

struct bytes bytes_of_string(const char *text)
{
    return (struct bytes){(const uint8_t *)text, text == NULL ? 0 : strlen(text)};
}

bool bytes_equal(struct bytes left, struct bytes right)
{
    if (left.data == NULL || right.data == NULL)
        return left.data == right.data;
    return left.size == right.size && memcmp(left.data, right.data, left.size) == 0;
}

bool strings_equal(const char *left, const char *right)
{
    return left == NULL || right == NULL ? left == right : strcmp(left, right) == 0;
}

struct bytes bytes_prefix(struct bytes value, size_t size_max)
{
    return (struct bytes){value.data, value.size < size_max ? value.size : size_max};
}

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_clear(struct buffer *buffer)
{
    if (buffer->capacity > BUFFER_KEPT_BYTES)
        buffer_deinit(buffer);
    buffer->size = 0;
    if (buffer->data != NULL)
        buffer->data[0] = 0;
}

/* Grows the content by `size` bytes and returns where they start. */
static uint8_t *extend(struct buffer *buffer, size_t size)
{
    buffer->data = memory_reserve(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    buffer->size += size;
    buffer->data[buffer->size] = 0;
    return buffer->data + buffer->size - size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (size > 0)
        memcpy(extend(buffer, size), data, size);
}

void buffer_append_bytes(struct buffer *buffer, struct bytes value)
{
    buffer_append(buffer, value.data, value.size);
}

void buffer_append_string(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_append_byte(struct buffer *buffer, uint8_t byte)
{
    *extend(buffer, 1) = byte;
}

void buffer_append_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    REQUIRE(length >= 0);
    va_start(arguments, format);
    (void)vsnprintf((char *)extend(buffer, (size_t)length), (size_t)length + 1, format, arguments);
    va_end(arguments);
}

void buffer_append_u32(struct buffer *buffer, uint32_t value)
{
    uint32_t wire = htobe32(value);
    buffer_append(buffer, &wire, sizeof wire);
}

void buffer_append_u64(struct buffer *buffer, uint64_t value)
{
    uint64_t wire = htobe64(value);
    buffer_append(buffer, &wire, sizeof wire);
}

void buffer_append_varint(struct buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_append_byte(buffer, (uint8_t)(value | 0x80));
    buffer_append_byte(buffer, (uint8_t)value);
}

struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){(const uint8_t *)buffer_string(buffer), buffer->size};
}

const char *buffer_string(const struct buffer *buffer)
{
    return buffer->data == NULL ? "" : (const char *)buffer->data;
}

struct bytes reader_bytes(struct reader *reader, size_t size)
{
    if (reader->failed || reader->rest.data == NULL || size > reader->rest.size) {
        reader->failed = true;
        return BYTES_ABSENT;
    }
    struct bytes taken = {reader->rest.data, size};
    reader->rest.data += size;
    reader->rest.size -= size;
    return taken;
}

static uint64_t read_big_endian(struct reader *reader, size_t size)
{
    struct bytes wire = reader_bytes(reader, size);
    uint64_t value = 0;
    for (size_t i = 0; i < wire.size; i++)
        value = value << 8 | wire.data[i];
    return value;
}

uint8_t reader_byte(struct reader *reader)
{
    return (uint8_t)read_big_endian(reader, 1);
}

uint32_t reader_u32(struct reader *reader)
{
    return (uint32_t)read_big_endian(reader, 4);
}

uint64_t reader_u64(struct reader *reader)
{
    return read_big_endian(reader, 8);
}

uint64_t reader_varint(struct reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = reader_byte(reader);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->failed = true;
    return 0;
}

bool bytes_equal_any_case(struct bytes value, const char *text)
{
    return value.size == strlen(text) &&
           (value.size == 0 || strncasecmp((const char *)value.data, text, value.size) == 0);
}
