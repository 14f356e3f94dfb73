#include "unit.h"

#include "connectors/kafka/source/read_ahead.h"

enum {
    MIB = 1024 * 1024
};

static int64_t takes_until_waking(struct read_ahead *read_ahead, size_t size)
{
    int64_t count = 1;
    while (!read_ahead_take(read_ahead, size))
        count++;
    return count;
}

TEST(small_records_wake_the_fetchers_at_half_the_count)
{
    struct read_ahead read_ahead = read_ahead_for(INT64_C(64) * 400 * 2000);
    assert_int_equal(read_ahead.records_max, 2000);
    assert_int_equal(takes_until_waking(&read_ahead, 0), 1000);
    assert_int_equal(takes_until_waking(&read_ahead, 256), 1000);
}

TEST(large_records_wake_them_at_half_the_bytes)
{
    struct read_ahead read_ahead = read_ahead_for(INT64_C(64) * MIB);
    assert_int_equal(takes_until_waking(&read_ahead, MIB / 16), 8);
    assert_int_equal(takes_until_waking(&read_ahead, MIB), 1);
}

TEST(fetch_grows_with_the_buffer_between_two_bounds)
{
    assert_int_equal(read_ahead_for(MIB).fetch_bytes, MIB / 32);
    assert_int_equal(read_ahead_for(INT64_C(64) * MIB).fetch_bytes, MIB / 32);
    assert_int_equal(read_ahead_for(INT64_C(512) * MIB).fetch_bytes, MIB / 4);
    assert_int_equal(read_ahead_for(INT64_MAX).fetch_bytes, MIB);
}

TEST(huge_buffer_stays_within_what_librdkafka_accepts)
{
    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    read_ahead_configure(read_ahead_for(INT64_MAX), configuration);
    char value[32];
    size_t size = sizeof value;
    assert_int_equal(rd_kafka_conf_get(configuration, "queued.max.messages.kbytes", value, &size),
                     RD_KAFKA_CONF_OK);
    assert_string_equal(value, "2097151");
    rd_kafka_conf_destroy(configuration);
}
