#include "core/receipts.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

static int compare_identities(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct identity));
}

static size_t inherited_count(const struct receipts *receipts)
{
    return receipts->inherited.size / sizeof(struct identity);
}

void receipts_load(struct receipts *receipts, struct bytes stored)
{
    buffer_append_bytes(&receipts->inherited, stored);
    if (inherited_count(receipts) > 0)
        qsort(receipts->inherited.data, inherited_count(receipts), sizeof(struct identity),
              compare_identities);
}

void receipts_deinit(struct receipts *receipts)
{
    buffer_deinit(&receipts->inherited);
    buffer_deinit(&receipts->added);
}

bool receipts_read(struct receipts *receipts, const struct identity *identity, bool redelivered)
{
    if (!redelivered)
        receipts->redelivery_ended = true;
    return redelivered && inherited_count(receipts) > 0 &&
           bsearch(identity, receipts->inherited.data, inherited_count(receipts), sizeof *identity,
                   compare_identities) != NULL;
}

void receipts_add(struct receipts *receipts, const struct identity *identity)
{
    buffer_append(&receipts->added, identity, sizeof *identity);
}

void receipts_confirm(struct receipts *receipts, int64_t step, int64_t now_ms)
{
    receipts->candidate_age_ms += min_i64(now_ms - receipts->confirmed_ms, RECEIPTS_CONFIRM_EVERY_MS);
    receipts->confirmed_ms = now_ms;
    if (receipts->has_candidate && receipts->candidate_age_ms < RECEIPTS_GRACE_MS)
        return;
    if (receipts->has_candidate) {
        receipts->ripe.through_step = receipts->candidate.through_step;
        if (receipts->candidate.inherited && inherited_count(receipts) > 0) {
            receipts->ripe.inherited = true;
            buffer_deinit(&receipts->inherited);
        }
    }
    receipts->has_candidate = true;
    receipts->candidate = (struct forgetting){step, receipts->redelivery_ended};
    receipts->candidate_age_ms = 0;
}

struct forgetting receipts_take(struct receipts *receipts, struct buffer *added)
{
    struct forgetting ripe = receipts->ripe;
    receipts->ripe = (struct forgetting){0};
    *added = receipts->added;
    receipts->added = (struct buffer){0};
    return ripe;
}
