#include "core/receipts.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum {
    UNSETTLED_GROUPS_MAX = 65536 /* one for each message of the largest prefetch */
};

static int compare_identities(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct identity));
}

static size_t inherited_count(const struct receipts *receipts)
{
    return receipts->inherited.size / sizeof(struct identity);
}

/* A message whose ack was lost twice has a receipt from each owner. */
static void sort_inherited(struct receipts *receipts)
{
    struct identity *identities = (struct identity *)receipts->inherited.data;
    qsort(identities, inherited_count(receipts), sizeof *identities, compare_identities);
    size_t kept = 1;
    for (size_t i = 1; i < inherited_count(receipts); i++) {
        if (compare_identities(&identities[i], &identities[kept - 1]) != 0)
            identities[kept++] = identities[i];
    }
    receipts->inherited.size = kept * sizeof *identities;
}

void receipts_load(struct receipts *receipts, struct bytes stored)
{
    if (stored.size < sizeof(struct identity))
        return;
    buffer_append_bytes(&receipts->inherited, stored);
    sort_inherited(receipts);
    receipts->is_used = memory_zeroed(inherited_count(receipts), sizeof *receipts->is_used);
    receipts->unsettled_groups.kept_count = UNSETTLED_GROUPS_MAX;
}

static void drop_inherited(struct receipts *receipts)
{
    buffer_deinit(&receipts->inherited);
    free(receipts->is_used);
    receipts->is_used = NULL;
    hash_set_deinit(&receipts->unsettled_groups);
}

void receipts_deinit(struct receipts *receipts)
{
    drop_inherited(receipts);
    buffer_deinit(&receipts->added);
}

enum receipt_verdict receipts_read(struct receipts *receipts, const struct message *message, bool redelivered)
{
    if (inherited_count(receipts) == 0)
        return RECEIPT_NONE;
    const struct identity *identities = (const struct identity *)receipts->inherited.data;
    const struct identity *receipt = bsearch(&message->identity, identities, inherited_count(receipts),
                                             sizeof *identities, compare_identities);
    /* A group's messages are settled in order, so none behind an unsettled one has a receipt of its own. */
    uint64_t group;
    memcpy(&group, message->group_hash.bytes, sizeof group);
    if (receipt == NULL) {
        if (redelivered && !message->is_unwanted && !receipts->has_gaps)
            hash_set_add(&receipts->unsettled_groups, group);
        return RECEIPT_NONE;
    }
    bool *is_used = &receipts->is_used[receipt - identities];
    if (!redelivered || *is_used ||
        (!message->is_unwanted && hash_set_has(&receipts->unsettled_groups, group)))
        return RECEIPT_OF_A_TWIN;
    *is_used = true;
    return RECEIPT_SETTLED;
}

void receipts_end_redelivery(struct receipts *receipts)
{
    receipts->redelivery_ended = true;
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
            drop_inherited(receipts);
        }
        receipts->has_gaps &= !receipts->candidate.inherited;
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
