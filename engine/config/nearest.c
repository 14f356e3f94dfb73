#include "config/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum {
    LENGTH_MAX = 63
};

static size_t least(size_t left, size_t right)
{
    return left < right ? left : right;
}

static bool is_same(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

/* How many characters must be added, dropped, replaced or swapped, whatever their case. */
static size_t edit_distance(const char *left, size_t rows, const char *right, size_t columns)
{
    size_t cost[LENGTH_MAX + 1][LENGTH_MAX + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            cost[i][j] = i + j;
            if (i == 0 || j == 0)
                continue;
            cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !is_same(left[i - 1], right[j - 1]));
            if (i > 1 && j > 1 && is_same(left[i - 1], right[j - 2]) && is_same(left[i - 2], right[j - 1]))
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    size_t typed_length = strlen(nearest->typed);
    size_t name_length = strlen(name);
    if (typed_length > LENGTH_MAX || name_length > LENGTH_MAX)
        return;
    size_t distance = edit_distance(nearest->typed, typed_length, name, name_length);
    size_t shorter = least(typed_length, name_length);
    bool is_close =
        distance <= (shorter + 1) / 3 || (shorter >= 3 && strncasecmp(nearest->typed, name, shorter) == 0);
    if (is_close && (nearest->best == NULL || distance < nearest->distance)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}
