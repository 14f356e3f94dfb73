#include "meter/traffic.h"

#include "base/json.h"

#include <string.h>

enum {
    KEY_BYTES_MAX = 1024,
    STREAMS_MAX = 4096,
    HOT_PERCENT = 2,
};

void traffic_count_group(struct traffic *traffic, const struct message *message)
{
    traffic->total++;
    if (message->is_unwanted || message->group.size > KEY_BYTES_MAX)
        return;
    uint64_t hash = 0;
    memcpy(&hash, message->group_hash.bytes, sizeof hash);
    size_t vacant = TRAFFIC_GROUPS_MAX;
    for (size_t i = 0; i < TRAFFIC_GROUPS_MAX; i++) {
        if (traffic->groups[i].count == 0) {
            vacant = i;
        } else if (traffic->group_hashes[i] == hash) {
            traffic->groups[i].count++;
            return;
        }
    }
    if (vacant == TRAFFIC_GROUPS_MAX) {
        for (size_t i = 0; i < TRAFFIC_GROUPS_MAX; i++)
            traffic->groups[i].count--;
        return;
    }
    traffic->group_hashes[vacant] = hash;
    traffic->groups[vacant].count = 1;
    buffer_clear(&traffic->groups[vacant].name);
    buffer_append_bytes(&traffic->groups[vacant].name, message->group);
}

void traffic_count_stream(struct traffic *traffic, const struct message *message)
{
    /* Messages come in runs from one stream. */
    for (size_t i = 0; i < traffic->streams.count; i++) {
        size_t place = (traffic->last_stream + i) % traffic->streams.count;
        struct traffic_count *stream = &traffic->streams.items[place];
        if (stream->partition == message->partition &&
            bytes_equal(buffer_bytes(&stream->name), message->topic)) {
            stream->count++;
            traffic->last_stream = place;
            return;
        }
    }
    if (traffic->streams.count == STREAMS_MAX)
        return;
    struct traffic_count *stream = ARRAY_PUSH(traffic->streams);
    *stream = (struct traffic_count){.partition = message->partition, .count = 1};
    buffer_append_bytes(&stream->name, message->topic);
}

static void write_count(struct json *json, const char *kind, const struct traffic_count *count)
{
    json_object(json, NULL);
    json_string(json, "kind", kind);
    json_integer(json, "partition", count->partition);
    json_integer(json, "count", count->count);
    json_hex(json, "hex", buffer_bytes(&count->name));
    json_close(json);
}

void traffic_append_json(const struct traffic *traffic, int64_t span_ms, struct buffer *out)
{
    struct json json = json_open_object(out);
    json_integer(&json, "span_ms", span_ms);
    json_array(&json, "counts");
    json_object(&json, NULL);
    json_string(&json, "kind", "total");
    json_integer(&json, "count", traffic->total);
    json_close(&json);
    for (size_t i = 0; i < TRAFFIC_GROUPS_MAX; i++) {
        int64_t count = traffic->groups[i].count;
        if (count > 0 && count * 100 >= traffic->total * HOT_PERCENT)
            write_count(&json, "group", &traffic->groups[i]);
    }
    for (size_t i = 0; i < traffic->streams.count; i++)
        write_count(&json, "stream", &traffic->streams.items[i]);
    json_close(&json);
    json_close(&json);
}

void traffic_deinit(struct traffic *traffic)
{
    for (size_t i = 0; i < TRAFFIC_GROUPS_MAX; i++)
        buffer_deinit(&traffic->groups[i].name);
    for (size_t i = 0; i < traffic->streams.count; i++)
        buffer_deinit(&traffic->streams.items[i].name);
    free(traffic->streams.items);
    *traffic = (struct traffic){0};
}
