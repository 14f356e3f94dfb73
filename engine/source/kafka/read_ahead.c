#include "source/kafka/read_ahead.h"

#include "base/numbers.h"
#include "brokers/kafka.h"

enum {
    RECORD_OVERHEAD_BYTES = 400,
    RECORDS_MAX = 10000000, /* librdkafka's limits */
    KIB_MAX = 2097151,
    UNPACKING_FACTOR = 512,
    FETCH_BYTES_MIN = 32 * 1024,
    FETCH_BYTES_MAX = 1024 * 1024,
    FIRST_VERSION_WITH_BACKOFF = 0x02020000,
};

/* A quarter of the buffer each for the records, their bookkeeping and an unpacked fetch. */
struct read_ahead read_ahead_for(int64_t buffer_bytes)
{
    int64_t share_bytes = buffer_bytes / 4;
    return (struct read_ahead){
        .records_max = min_i64(share_bytes / RECORD_OVERHEAD_BYTES, RECORDS_MAX),
        .bytes_max = min_i64(share_bytes, (int64_t)KIB_MAX * 1024),
        .fetch_bytes = min_i64(max_i64(share_bytes / UNPACKING_FACTOR, FETCH_BYTES_MIN), FETCH_BYTES_MAX),
    };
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
