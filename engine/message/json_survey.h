/* Tells what it can of a JSON page without knowing the API that the page comes from. It keeps no state, so
 * any thread may use it. */
#pragma once

#include "base/bytes.h"

/* All is false or absent for a text that is not JSON. */
struct json_survey {
    /* It has no member at all, or has arrays and nothing in any of them. */
    bool has_no_elements;
    bool has_only_nulls;
    /* The name of a member at the top that reports a failure, or NULL: `error` or `errors` with something in
     * it, or a `success` or `ok` that is false. */
    const char *failure;
    /* The longest array that has elements, as it is written. */
    struct bytes longest_array;
};

struct json_survey json_survey_of(struct bytes text);
