#include "core/standings.h"

#include "base/numbers.h"

enum {
    THROTTLE_MEMORY_S = 60
};

static size_t place_of(const struct digest *group_hash)
{
    return (size_t)(group_hash->bytes[0] | group_hash->bytes[1] << 8) % STANDINGS_COUNT;
}

static uint16_t tag_of(const struct digest *group_hash)
{
    return (uint16_t)(group_hash->bytes[2] | group_hash->bytes[3] << 8 | 1);
}

/* Returns an empty entry if another group has the place. */
static struct standing_entry entry_of(const struct standings *standings, const struct digest *group_hash)
{
    struct standing_entry entry = standings->entries[place_of(group_hash)];
    return entry.tag == tag_of(group_hash) ? entry : (struct standing_entry){.tag = tag_of(group_hash)};
}

void standings_note(struct standings *standings, const struct digest *group_hash, enum outcome_class class,
                    int64_t now_ms)
{
    struct standing_entry entry = entry_of(standings, group_hash);
    if (class == OUTCOME_THROTTLED) {
        if (entry.throttle_count < UINT8_MAX)
            entry.throttle_count++;
        entry.throttled_until_s = (uint32_t)(now_ms / 1000 + THROTTLE_MEMORY_S);
    } else {
        entry.throttle_count = 0;
        entry.has_failed = class != OUTCOME_SUCCESS;
    }
    entry.accepted_count =
        class == OUTCOME_SUCCESS ? (uint8_t)min_i64(entry.accepted_count + 1, UINT8_MAX) : 0;
    uint16_t *accepted_tag = &standings->accepted_tags[place_of(group_hash)];
    if (class == OUTCOME_SUCCESS) {
        *accepted_tag = entry.tag;
        entry.accepted_ms = now_ms;
    } else if (*accepted_tag == entry.tag) {
        *accepted_tag = 0;
    }
    standings->entries[place_of(group_hash)] = entry;
}

enum standing standings_get(const struct standings *standings, const struct digest *group_hash)
{
    if (standings->accepted_tags[place_of(group_hash)] == tag_of(group_hash))
        return STANDING_ACCEPTED;
    return entry_of(standings, group_hash).has_failed ? STANDING_FAILED : STANDING_UNKNOWN;
}

bool standings_was_throttled(const struct standings *standings, const struct digest *group_hash,
                             int64_t now_ms)
{
    struct standing_entry entry = entry_of(standings, group_hash);
    return entry.throttle_count > 0 || now_ms / 1000 < entry.throttled_until_s;
}

int64_t standings_accepted_ms(const struct standings *standings, const struct digest *group_hash)
{
    return entry_of(standings, group_hash).accepted_ms;
}

bool standings_may_have_lost(const struct standings *standings, const struct digest *group_hash,
                             int64_t now_ms)
{
    const struct standing_entry *entry = &standings->entries[place_of(group_hash)];
    return entry->tag != tag_of(group_hash) &&
           (now_ms / 1000 < entry->throttled_until_s ||
            (entry->accepted_ms > 0 && (now_ms - entry->accepted_ms) / 1000 < THROTTLE_MEMORY_S));
}

int32_t standings_accepted_count(const struct standings *standings, const struct digest *group_hash)
{
    return entry_of(standings, group_hash).accepted_count;
}

int32_t standings_throttle_count(const struct standings *standings, const struct digest *group_hash)
{
    return entry_of(standings, group_hash).throttle_count;
}
