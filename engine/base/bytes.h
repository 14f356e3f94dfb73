/* A `bytes` borrows a byte string, a `buffer` owns one that grows, and a `reader` takes one apart. None has a
 * lock, so each is used by one thread at a time. */
#pragma once

#include "base/attributes.h"

#include <stdbool.h>
#include <stdint.h>

/* `data` is NULL for a value that is absent, such as a tombstone's body. An empty value has data. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

#define BYTES_ABSENT ((struct bytes){NULL, 0})

/* NULL gives an absent value. */
struct bytes bytes_of_string(const char *text);
bool bytes_equal(struct bytes left, struct bytes right);
bool bytes_equal_any_case(struct bytes value, const char *text);
/* NULL equals only NULL. */
bool strings_equal(const char *left, const char *right);
struct bytes bytes_prefix(struct bytes value, size_t size_max);

/* Starts zeroed. Its content is always followed by a NUL. */
struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

void buffer_deinit(struct buffer *buffer);
/* Empties the buffer, and gives its memory back if it has grown large. */
void buffer_clear(struct buffer *buffer);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_append_bytes(struct buffer *buffer, struct bytes value);
void buffer_append_string(struct buffer *buffer, const char *text);
void buffer_append_byte(struct buffer *buffer, uint8_t byte);
void buffer_append_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* Fixed-width numbers are big-endian. */
void buffer_append_u32(struct buffer *buffer, uint32_t value);
void buffer_append_u64(struct buffer *buffer, uint64_t value);
/* Writes seven bits in each byte, the lowest first. */
void buffer_append_varint(struct buffer *buffer, uint64_t value);
/* Both are valid until the buffer next changes, and neither is ever absent. */
struct bytes buffer_bytes(const struct buffer *buffer);
const char *buffer_string(const struct buffer *buffer);

/* Reading past the end yields zeros and sets `failed`, so a caller checks once, at the end. */
struct reader {
    struct bytes rest;
    bool failed;
};

struct bytes reader_bytes(struct reader *reader, size_t size);
uint8_t reader_byte(struct reader *reader);
uint32_t reader_u32(struct reader *reader);
uint64_t reader_u64(struct reader *reader);
uint64_t reader_varint(struct reader *reader);
