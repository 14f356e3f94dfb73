/* This is an intrusive hash table, keyed by digest. It starts zeroed, owns no entry, and has no lock. */
#pragma once

#include "base/digest.h"

struct table_entry {
    struct digest key;
    struct table_entry *next;
};

struct table {
    struct table_entry **buckets;
    size_t bucket_count;
    size_t count;
};

void table_deinit(struct table *table);
struct table_entry *table_find(const struct table *table, const struct digest *key);
/* The key must not be in the table. */
void table_insert(struct table *table, struct table_entry *entry);
void table_remove(struct table *table, struct table_entry *entry);
