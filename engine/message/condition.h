/* A test of one value in a message: it is in a list, it matches a pattern, or with neither it is there.
 * The route's settings own a condition, and threads share it as they do its selector. */
#pragma once

#include "message/selector.h"

enum {
    PATTERN_STEPS_MAX = 1000000,      /* of backtracking, at each place in one value */
    PATTERN_MEMORY_KIB_MAX = 8 * 1024 /* likewise */
};

struct pattern;

/* A Perl-compatible regular expression over UTF-8. An error has a hint, and reads on from the text. */
MUST_CHECK bool pattern_compile(const char *text, struct pattern **pattern, struct error *error);

struct condition {
    struct selector *selector; /* NULL: there is no condition */
    char *const *values;       /* borrowed */
    size_t value_count;
    struct pattern *pattern;
    bool needs_value; /* a message that lacks the value cannot be judged, unless it is a tombstone */
    bool trims;       /* white space around the value does not count, as in a CSV cell */
};

void condition_deinit(struct condition *condition);

enum truth {
    TRUTH_NO, /* also if the value is null, or is missing and not needed */
    TRUTH_YES,
    TRUTH_UNKNOWN,
};

/* If the answer is unknown, appends to `reason` one line that says why and quotes nothing from the message.
 */
enum truth condition_test(const struct condition *condition, const struct message *message,
                          struct buffer *reason);
