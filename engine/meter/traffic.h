/* This counts which groups, and which partitions or queues, a route's messages have lately come from. It
 * belongs to the route's meter, whose lock guards it. */
#pragma once

#include "base/memory.h"
#include "message/message.h"

enum {
    /* A group's count is too low by at most a 65th of all messages (Misra and Gries). */
    TRAFFIC_GROUPS_MAX = 64
};

struct traffic_count {
    struct buffer name;
    int32_t partition;
    int64_t count; /* of a group: 0 if the place is free */
};

/* Starts zeroed. */
struct traffic {
    int64_t total;
    uint64_t group_hashes[TRAFFIC_GROUPS_MAX];
    struct traffic_count groups[TRAFFIC_GROUPS_MAX];
    ARRAY_OF(struct traffic_count) streams;
    size_t last_stream;
};

void traffic_count_group(struct traffic *traffic, const struct message *message);
void traffic_count_stream(struct traffic *traffic, const struct message *message);
/* Appends the counts as siding._note_traffic takes them. */
void traffic_append_json(const struct traffic *traffic, int64_t span_ms, struct buffer *out);
/* Leaves it zeroed. */
void traffic_deinit(struct traffic *traffic);
