#include "connectors/kafka/source/read_ahead.h"

#include "base/numbers.h"
#include "connectors/kafka/connection.h"

enum {
    BACKLOG_BYTES_MIN = 2 * 1024 * 1024,
    QUEUE_DIVISOR = 16,
    QUEUE_BYTES_MIN = 400 * 1024,
    RECORD_OVERHEAD_BYTES = 400,
    RECORDS_MAX = 10000000, /* librdkafka's limits */
    KIB_MAX = 2097151,
    UNPACKING_FACTOR = 512,
    FETCH_BYTES_MIN = 32 * 1024,
    FETCH_BYTES_MAX = 1024 * 1024,
    FIRST_VERSION_WITH_BACKOFF = 0x02020000,
};

static struct read_ahead with_queue_of(struct read_ahead read_ahead, int64_t bytes)
{
    read_ahead.records_max = min_i64(bytes / RECORD_OVERHEAD_BYTES, RECORDS_MAX);
    read_ahead.bytes_max = min_i64(bytes, (int64_t)KIB_MAX * 1024);
    return read_ahead;
}

/* The backlogs and an unpacked fetch each get a quarter of the buffer, and the reserve of turns.h an eighth.
 * The records in librdkafka's queue and their bookkeeping each get a sixty-fourth. */
struct read_ahead read_ahead_for(int64_t buffer_bytes)
{
    int64_t share_bytes = buffer_bytes / 4;
    struct read_ahead read_ahead = {
        .backlog_bytes = max_i64(share_bytes, BACKLOG_BYTES_MIN),
        .fetch_bytes = min_i64(max_i64(share_bytes / UNPACKING_FACTOR, FETCH_BYTES_MIN), FETCH_BYTES_MAX),
    };
    return with_queue_of(read_ahead, max_i64(share_bytes / QUEUE_DIVISOR, QUEUE_BYTES_MIN));
}

struct read_ahead read_ahead_in_library(struct read_ahead read_ahead)
{
    return with_queue_of(read_ahead, read_ahead.backlog_bytes);
}

void read_ahead_configure(struct read_ahead read_ahead, rd_kafka_conf_t *configuration)
{
    kafka_set_number(configuration, "queued.max.messages.kbytes", read_ahead.bytes_max / 1024);
    kafka_set_number(configuration, "queued.min.messages", read_ahead.records_max);
}

bool read_ahead_take(struct read_ahead *read_ahead, size_t size)
{
    read_ahead->taken_records++;
    read_ahead->taken_bytes += (int64_t)size;
    if (read_ahead->taken_records < read_ahead->records_max / 2 &&
        read_ahead->taken_bytes < read_ahead->bytes_max / 2)
        return false;
    read_ahead->taken_records = read_ahead->taken_bytes = 0;
    return true;
}

bool fetchers_need_waking(void)
{
    return rd_kafka_version() < FIRST_VERSION_WITH_BACKOFF;
}
