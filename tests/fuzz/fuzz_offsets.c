/* Any bytes as a Kafka checkpoint: what loads is in order, survives being written again, and can be read on
 * from. */
#include "fuzz.h"

#include "core/offsets.h"

static void require_same(const struct offsets *left, const struct offsets *right)
{
    REQUIRE(left->epoch == right->epoch && left->next == right->next);
    REQUIRE(left->anchor.offset == right->anchor.offset &&
            left->anchor.fingerprint == right->anchor.fingerprint);
    REQUIRE(left->newest.offset == right->newest.offset &&
            left->newest.fingerprint == right->newest.fingerprint);
    REQUIRE(left->lineage.version == right->lineage.version &&
            left->lineage.origin == right->lineage.origin &&
            left->lineage.epoch_from == right->lineage.epoch_from &&
            left->lineage.partition_count == right->lineage.partition_count &&
            left->lineage.is_floating == right->lineage.is_floating);
    REQUIRE(left->lineage.growth.older_count == right->lineage.growth.older_count &&
            left->lineage.growth.until_ms == right->lineage.growth.until_ms &&
            left->lineage.growth.is_over == right->lineage.growth.is_over);
    REQUIRE(left->inherited.count == right->inherited.count);
    for (size_t i = 0; i < left->inherited.count; i++)
        REQUIRE(left->inherited.items[i] == right->inherited.items[i]);
}

static void require_round_trip(struct offsets *offsets)
{
    struct buffer stored = {0};
    struct offsets again = {0};
    struct offsets_writer writer = offsets_write_begin(offsets, NULL, &stored);
    offsets_write_end(&writer);
    REQUIRE(offsets_load(&again, buffer_bytes(&stored)));
    require_same(offsets, &again);
    offsets_deinit(&again);
    buffer_deinit(&stored);
}

/* No unsettled offset may be passed over, or taken for settled. */
static void require_nothing_lost(struct offsets *offsets)
{
    int64_t from = offsets_read_from(offsets);
    REQUIRE(from >= 0);
    for (size_t i = 0; i < offsets->inherited.count; i++) {
        struct message message = {.offset = offsets->inherited.items[i]};
        REQUIRE(message.offset >= from && message.offset < offsets->next);
        REQUIRE(offsets_read(offsets, &message) != OFFSETS_SETTLED);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct offsets offsets = {0};
    if (offsets_load(&offsets, (struct bytes){data, size})) {
        require_round_trip(&offsets);
        require_nothing_lost(&offsets);
    }
    offsets_deinit(&offsets);
    return 0;
}
