/* This is what split.c shares with the reader of each format. split_run owns the `splitting`, for one
 * call. */
#pragma once

#include "message/split/decoder.h"

struct splitting {
    const struct split *split;
    struct decoder decoder;
    record_fn *take;
    void *context;
    struct error *error;
    int64_t record_count;
};

MUST_CHECK bool split_json(struct splitting *splitting);
MUST_CHECK bool split_csv(struct splitting *splitting);
MUST_CHECK bool split_xml(struct splitting *splitting);
bool split_xml_can_follow(const struct split *split);

/* Passes the next record on. */
MUST_CHECK bool splitting_take(struct splitting *splitting, struct bytes body, int64_t line,
                               const char *fault);
/* Whether so many bytes may be held for one record. */
MUST_CHECK bool splitting_has_room(struct splitting *splitting, size_t size);
