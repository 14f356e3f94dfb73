/* This is a set of 64-bit hashes that forgets its oldest members. It keeps at least the last `kept_count`, in
 * at most 32 bytes for each. It owns its memory, and is for one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hash_generation {
    uint64_t *slots; /* open addressing; 0 is a free slot */
    size_t slot_count;
    size_t count;
};

/* Starts zeroed but for `kept_count`, which is a power of two. */
struct hash_set {
    size_t kept_count;
    struct hash_generation young;
    struct hash_generation old;
};

/* Leaves the set empty and fit for use. */
void hash_set_deinit(struct hash_set *set);
bool hash_set_has(const struct hash_set *set, uint64_t hash);
/* Returns whether the hash was a member already. */
bool hash_set_add(struct hash_set *set, uint64_t hash);
