#include "core/hash_set.h"

#include "base/memory.h"

enum {
    FIRST_SLOT_COUNT = 16
};

void hash_set_deinit(struct hash_set *set)
{
    free(set->young.slots);
    free(set->old.slots);
    *set = (struct hash_set){.kept_count = set->kept_count};
}

/* Setting the top bit tells a member from a free slot. */
static uint64_t member_of(uint64_t hash)
{
    return hash | UINT64_C(1) << 63;
}

/* The slot that holds the member, or the free one where it belongs. */
static uint64_t *find_slot(const struct hash_generation *generation, uint64_t member)
{
    size_t mask = generation->slot_count - 1;
    size_t index = member & mask;
    while (generation->slots[index] != 0 && generation->slots[index] != member)
        index = (index + 1) & mask;
    return &generation->slots[index];
}

static bool generation_has(const struct hash_generation *generation, uint64_t member)
{
    return generation->count > 0 && *find_slot(generation, member) != 0;
}

static void grow(struct hash_generation *generation)
{
    struct hash_generation before = *generation;
    generation->slot_count = before.slot_count == 0 ? FIRST_SLOT_COUNT : 2 * before.slot_count;
    generation->slots = memory_zeroed(generation->slot_count, sizeof *generation->slots);
    for (size_t i = 0; i < before.slot_count; i++) {
        if (before.slots[i] != 0)
            *find_slot(generation, before.slots[i]) = before.slots[i];
    }
    free(before.slots);
}

bool hash_set_has(const struct hash_set *set, uint64_t hash)
{
    return generation_has(&set->young, member_of(hash)) || generation_has(&set->old, member_of(hash));
}

bool hash_set_add(struct hash_set *set, uint64_t hash)
{
    uint64_t member = member_of(hash);
    if (generation_has(&set->young, member))
        return true;
    bool was_member = generation_has(&set->old, member);
    if (set->young.count >= set->kept_count) {
        free(set->old.slots);
        set->old = set->young;
        set->young = (struct hash_generation){0};
    }
    if (2 * set->young.count >= set->young.slot_count)
        grow(&set->young);
    *find_slot(&set->young, member) = member;
    set->young.count++;
    return was_member;
}
