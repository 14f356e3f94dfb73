#include "connectors/kafka/source/stamp.h"

#include "base/digest.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum field {
    FIELD_EPOCH,
    FIELD_ROUTE,
    FIELD_RESETS,
    FIELD_VERSION,
    FIELD_EPOCH_FROM,
    FIELD_ORIGIN,
    FIELD_PARTITIONS,
    FIELD_OLDER_COUNT,
    FIELD_UNTIL,
    FIELD_IS_OVER,
    FIELD_COUNT
};

enum {
    STAMP_SIZE_MAX = 160
};

static const char PREFIX[] = "siding";

uint64_t stamp_route(const char *identity_name)
{
    struct digest digest = digest_of(bytes_of_string(identity_name));
    return reader_u64(&(struct reader){.rest = digest_bytes(&digest)});
}

void stamp_write(rd_kafka_topic_partition_t *entry, uint64_t route, const struct start *start)
{
    const struct lineage *lineage = &start->lineage;
    const uint64_t fields[FIELD_COUNT] = {[FIELD_ROUTE] = route,
                                          [FIELD_RESETS] = (uint64_t)start->resets,
                                          [FIELD_VERSION] = lineage->version,
                                          [FIELD_EPOCH_FROM] = (uint64_t)lineage->epoch_from,
                                          [FIELD_ORIGIN] = (uint64_t)(lineage->origin + 1),
                                          [FIELD_PARTITIONS] = (uint64_t)lineage->partition_count,
                                          [FIELD_OLDER_COUNT] = (uint64_t)lineage->growth.older_count,
                                          [FIELD_UNTIL] = (uint64_t)lineage->growth.until_ms,
                                          [FIELD_IS_OVER] = lineage->growth.is_over};
    struct buffer text = {0};
    buffer_append_format(&text, "%s:%016" PRIx64, PREFIX, start->epoch);
    for (int i = FIELD_ROUTE; i < FIELD_COUNT && lineage->version > 0; i++)
        buffer_append_format(&text, ":%" PRIx64, fields[i]);
    entry->offset = start->offset;
    entry->metadata = memcpy(rd_kafka_mem_malloc(NULL, text.size + 1), text.data, text.size + 1);
    entry->metadata_size = text.size;
    buffer_deinit(&text);
}

/* Returns how many fields the stamp has, or 0 if the metadata is not a stamp. */
static int read_fields(const rd_kafka_topic_partition_t *entry, uint64_t fields[FIELD_COUNT])
{
    char text[STAMP_SIZE_MAX + 1] = {0};
    if (entry->metadata_size == 0 || entry->metadata_size > STAMP_SIZE_MAX)
        return 0;
    memcpy(text, entry->metadata, entry->metadata_size);
    if (strncmp(text, PREFIX, strlen(PREFIX)) != 0)
        return 0;
    char *rest = text + strlen(PREFIX);
    int count = 0;
    while (count < FIELD_COUNT && rest[0] == ':' && isxdigit((unsigned char)rest[1]))
        fields[count++] = strtoull(rest + 1, &rest, 16);
    return rest[0] == '\0' ? count : 0;
}

static bool are_in_range(const uint64_t fields[FIELD_COUNT])
{
    return fields[FIELD_RESETS] <= INT32_MAX && fields[FIELD_PARTITIONS] < INT32_MAX &&
           fields[FIELD_VERSION] < INT64_MAX && fields[FIELD_EPOCH_FROM] < INT64_MAX &&
           fields[FIELD_ORIGIN] < INT64_MAX && fields[FIELD_OLDER_COUNT] < INT32_MAX &&
           fields[FIELD_UNTIL] < INT64_MAX;
}

struct stamped_offset stamp_read(const rd_kafka_topic_partition_t *entry, uint64_t route)
{
    struct stamped_offset read = {.start.offset = entry->offset >= 0 ? entry->offset : -1};
    uint64_t fields[FIELD_COUNT] = {0};
    int count = read_fields(entry, fields);
    if (count == 1)
        read.start.epoch = fields[FIELD_EPOCH];
    if (count != FIELD_COUNT || !are_in_range(fields))
        return read;
    read.is_of_another_route = fields[FIELD_ROUTE] != route;
    if (read.is_of_another_route)
        return read;
    read.start.epoch = fields[FIELD_EPOCH];
    read.start.resets = (int32_t)fields[FIELD_RESETS];
    read.start.lineage = (struct lineage){.version = fields[FIELD_VERSION],
                                          .epoch_from = (int64_t)fields[FIELD_EPOCH_FROM],
                                          .origin = (int64_t)fields[FIELD_ORIGIN] - 1,
                                          .partition_count = (int32_t)fields[FIELD_PARTITIONS]};
    read.start.lineage.growth = (struct growth){(int32_t)fields[FIELD_OLDER_COUNT],
                                                (int64_t)fields[FIELD_UNTIL], fields[FIELD_IS_OVER] != 0};
    return read;
}
