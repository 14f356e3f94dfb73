#include "connectors/files/source/last_line.h"

#include "base/numbers.h"

#include <string.h>

enum {
    END_BYTES_MAX = 4,
    SEARCH_BYTES = 4096, /* a multiple of each end's size */
};

/* In UTF-32, in UTF-16, and in the other encodings. */
static const struct bytes LINE_ENDS[] = {
    {(const uint8_t *)"\n\0\0\0", 4}, {(const uint8_t *)"\0\0\0\n", 4}, {(const uint8_t *)"\n\0", 2},
    {(const uint8_t *)"\0\n", 2},     {(const uint8_t *)"\n", 1},       {(const uint8_t *)"\r", 1},
};

/* Gives the line end with which the first `size` bytes stop, or an empty one. */
static bool find_end_at(struct input file, int64_t size, struct bytes *end, struct error *error)
{
    uint8_t tail[END_BYTES_MAX];
    size_t count = (size_t)min_i64(size, END_BYTES_MAX);
    if (!file.read(file.context, size - (int64_t)count, tail, &count, error))
        return false;
    *end = BYTES_ABSENT;
    for (size_t i = 0; i < COUNT_OF(LINE_ENDS) && end->size == 0; i++) {
        struct bytes each = LINE_ENDS[i];
        if (count >= each.size && memcmp(tail + count - each.size, each.data, each.size) == 0)
            *end = each;
    }
    return true;
}

bool last_line_goes_on(struct input file, int64_t size, bool *goes_on, struct error *error)
{
    struct bytes end;
    uint8_t next[END_BYTES_MAX];
    size_t count = sizeof next;
    if (!find_end_at(file, size, &end, error) || !file.read(file.context, size, next, &count, error))
        return false;
    size_t first = 0;
    while (first < count && next[first] == 0)
        first++;
    *goes_on = end.size == 0 && first < count && next[first] != '\n' && next[first] != '\r';
    return true;
}

bool last_line_is_whole(struct input file, int64_t size, bool *is_whole, struct error *error)
{
    struct bytes end;
    if (!find_end_at(file, size, &end, error))
        return false;
    *is_whole = end.size > 0;
    return true;
}

/* Shortens `*size` to the last such line end, or to `earlier_size`. */
static bool go_back_to(struct input file, struct bytes end, int64_t earlier_size, int64_t *size,
                       struct error *error)
{
    uint8_t space[SEARCH_BYTES];
    for (*size -= (*size - earlier_size) % (int64_t)end.size; *size > earlier_size;) {
        size_t count = (size_t)min_i64(*size - earlier_size, SEARCH_BYTES);
        if (!file.read(file.context, *size - (int64_t)count, space, &count, error))
            return false;
        for (; count >= end.size; count -= end.size, *size -= (int64_t)end.size) {
            if (memcmp(space + count - end.size, end.data, end.size) == 0)
                return true;
        }
    }
    return true;
}

bool last_line_leave_out(struct input file, int64_t earlier_size, int64_t *size, struct error *error)
{
    struct bytes end;
    return find_end_at(file, earlier_size, &end, error) &&
           (end.size == 0 || go_back_to(file, end, earlier_size, size, error));
}

/* The line end that a file's first bytes use. */
static struct bytes usual_end(struct bytes start)
{
    for (size_t i = 0; i < COUNT_OF(LINE_ENDS); i++) {
        struct bytes end = LINE_ENDS[i];
        for (size_t place = 0; place + end.size <= start.size; place += end.size) {
            if (memcmp(start.data + place, end.data, end.size) == 0)
                return end;
        }
    }
    return bytes_of_string("\n");
}

bool last_line_cut_off(struct input file, int64_t *size, struct error *error)
{
    uint8_t start[SEARCH_BYTES];
    size_t count = (size_t)min_i64(*size, SEARCH_BYTES);
    return file.read(file.context, 0, start, &count, error) &&
           go_back_to(file, usual_end((struct bytes){start, count}), 0, size, error);
}
