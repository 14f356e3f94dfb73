/* Remembers how the target has lately answered each group. It is a cache of fixed size in which one group can
 * displace another, so it guides what is tried first and never decides what is correct. Flow control owns it,
 * on the route's thread. */
#pragma once

#include "base/digest.h"
#include "core/outcome.h"

enum standing {
    STANDING_UNKNOWN,
    STANDING_ACCEPTED, /* Its last request was accepted. */
    STANDING_FAILED    /* Its last request failed, and was not merely throttled. */
};

enum {
    STANDINGS_COUNT = 16384
};

struct standings {
    struct standing_entry {
        uint16_t tag; /* further bits of the group's hash */
        bool has_failed;
        uint8_t throttle_count;
        uint8_t accepted_count;
        uint32_t throttled_until_s;
        int64_t accepted_ms;
    } entries[STANDINGS_COUNT];
    /* Accepted groups are kept apart, so that a flood of failing ones cannot displace them. 0 is none. */
    uint16_t accepted_tags[STANDINGS_COUNT];
};

void standings_note(struct standings *standings, const struct digest *group_hash, enum outcome_class class,
                    int64_t now_ms);

enum standing standings_get(const struct standings *standings, const struct digest *group_hash);
/* Whether the group's last request was throttled, or any within the last minute. */
bool standings_was_throttled(const struct standings *standings, const struct digest *group_hash,
                             int64_t now_ms);
/* When a request of the group was last accepted, or 0 if none is remembered. */
int64_t standings_accepted_ms(const struct standings *standings, const struct digest *group_hash);
/* Whether the group may have been forgotten, because another one has had its place within the last minute. */
bool standings_may_have_lost(const struct standings *standings, const struct digest *group_hash,
                             int64_t now_ms);
/* How many of the group's last requests in a row were accepted. */
int32_t standings_accepted_count(const struct standings *standings, const struct digest *group_hash);
/* How many of the group's last requests in a row were throttled. */
int32_t standings_throttle_count(const struct standings *standings, const struct digest *group_hash);
