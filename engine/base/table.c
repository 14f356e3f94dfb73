#include "base/table.h"

#include "base/memory.h"

#include <string.h>

static struct table_entry **bucket_of(const struct table *table, const struct digest *key)
{
    size_t hash;
    memcpy(&hash, key->bytes, sizeof hash);
    return &table->buckets[hash & (table->bucket_count - 1)];
}

static void link_entry(struct table *table, struct table_entry *entry)
{
    struct table_entry **bucket = bucket_of(table, &entry->key);
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(struct table *table)
{
    struct table old = *table;
    table->bucket_count = old.bucket_count == 0 ? 16 : old.bucket_count * 2;
    table->buckets = memory_zeroed(table->bucket_count, sizeof(struct table_entry *));
    for (size_t i = 0; i < old.bucket_count; i++) {
        while (old.buckets[i] != NULL) {
            struct table_entry *entry = old.buckets[i];
            old.buckets[i] = entry->next;
            link_entry(table, entry);
        }
    }
    table_deinit(&old);
}

void table_deinit(struct table *table)
{
    free(table->buckets);
    *table = (struct table){0};
}

struct table_entry *table_find(const struct table *table, const struct digest *key)
{
    if (table->count == 0)
        return NULL;
    struct table_entry *entry = *bucket_of(table, key);
    while (entry != NULL && memcmp(&entry->key, key, sizeof *key) != 0)
        entry = entry->next;
    return entry;
}

void table_insert(struct table *table, struct table_entry *entry)
{
    if (table->count == table->bucket_count)
        grow(table);
    link_entry(table, entry);
    table->count++;
}

void table_remove(struct table *table, struct table_entry *entry)
{
    struct table_entry **link = bucket_of(table, &entry->key);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    table->count--;
}
