#include "core/message_ids.h"

#include "base/numbers.h"

#include <string.h>

enum {
    KEPT_PER_QUEUE_MIN = 1024,
    SAVED_DIVISOR = 4,
    SAVED_BYTES_PER_MS = 2,   /* The longest list is then saved about once a minute. */
    SAVING_CREDIT_MS = 30000, /* A short list is then saved at once, even in a burst. */
};

void message_ids_init(struct message_ids *ids, size_t queue_count)
{
    size_t kept_count = MESSAGE_IDS_PER_ROUTE;
    while (kept_count > KEPT_PER_QUEUE_MIN && kept_count * queue_count > MESSAGE_IDS_PER_ROUTE)
        kept_count /= 2;
    *ids = (struct message_ids){.seen.kept_count = kept_count, .next_save_ms = INT64_MIN};
}

void message_ids_deinit(struct message_ids *ids)
{
    hash_set_deinit(&ids->seen);
    buffer_deinit(&ids->settled);
}

bool message_ids_read(struct message_ids *ids, uint64_t id_hash)
{
    if (ids->probation > 0)
        ids->probation--;
    return hash_set_add(&ids->seen, id_hash);
}

static size_t saved_bytes_max(const struct message_ids *ids)
{
    return ids->seen.kept_count / SAVED_DIVISOR * sizeof(uint64_t);
}

static void drop_oldest(struct message_ids *ids)
{
    size_t kept_bytes = saved_bytes_max(ids);
    if (ids->settled.size <= kept_bytes)
        return;
    memmove(ids->settled.data, ids->settled.data + ids->settled.size - kept_bytes, kept_bytes + 1);
    ids->settled.size = kept_bytes;
}

void message_ids_settle(struct message_ids *ids, uint64_t id_hash)
{
    buffer_append_u64(&ids->settled, id_hash);
    ids->has_unsaved = true;
    if (ids->settled.size >= saved_bytes_max(ids) * 3 / 2)
        drop_oldest(ids);
}

bool message_ids_are_due(const struct message_ids *ids, int64_t now_ms)
{
    return ids->has_unsaved && now_ms >= ids->next_save_ms;
}

void message_ids_save(struct message_ids *ids, struct buffer *out, int64_t now_ms)
{
    drop_oldest(ids);
    buffer_append_u32(out, ids->probation);
    buffer_append_bytes(out, buffer_bytes(&ids->settled));
    ids->has_unsaved = false;
    ids->next_save_ms = max_i64(ids->next_save_ms, now_ms - SAVING_CREDIT_MS) +
                        (int64_t)ids->settled.size / SAVED_BYTES_PER_MS;
}

void message_ids_load(struct message_ids *ids, struct reader *saved)
{
    ids->probation = reader_u32(saved);
    while (saved->rest.size >= sizeof(uint64_t)) {
        uint64_t id_hash = reader_u64(saved);
        hash_set_add(&ids->seen, id_hash);
        buffer_append_u64(&ids->settled, id_hash);
    }
}
