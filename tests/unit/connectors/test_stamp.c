#include "unit.h"

#include "connectors/kafka/source/stamp.h"

#include <string.h>

static struct stamped_offset read_text(const char *text, uint64_t route)
{
    return stamp_read(
        &(rd_kafka_topic_partition_t){.offset = 9, .metadata = (void *)text, .metadata_size = strlen(text)},
        route);
}

static void expect_text(struct start start, const char *text)
{
    rd_kafka_topic_partition_t entry = {0};
    stamp_write(&entry, 0xabc, &start);
    assert_int_equal(entry.metadata_size, strlen(text));
    assert_memory_equal(entry.metadata, text, strlen(text));
    rd_kafka_mem_free(NULL, entry.metadata);
}

TEST(short_stamp_is_that_of_release_0_1_0)
{
    expect_text((struct start){.epoch = 0x1f}, "siding:000000000000001f");
    struct start read = read_text("siding:000000000000001f", 0xabc).start;
    assert_true(read.epoch == 0x1f && read.offset == 9 && read.lineage.version == 0);
}

TEST(mirror_carries_the_lineage)
{
    const char *text = "siding:000000000000001f:abc:2:ff:10:0:6:3:20:1";
    struct lineage lineage = {
        .version = 255, .epoch_from = 16, .origin = -1, .partition_count = 6, .growth = {3, 32, true}};
    expect_text((struct start){.epoch = 0x1f, .resets = 2, .lineage = lineage}, text);
    struct start read = read_text(text, 0xabc).start;
    assert_true(read.epoch == 0x1f && read.resets == 2 && read.lineage.version == 255);
    assert_true(read.lineage.epoch_from == 16 && read.lineage.origin == -1 &&
                read.lineage.partition_count == 6);
    struct growth growth = read.lineage.growth;
    assert_true(growth.older_count == 3 && growth.until_ms == 32 && growth.is_over);

    struct stamped_offset other = read_text(text, 0xdef);
    assert_true(other.is_of_another_route && other.start.epoch == 0 && other.start.offset == 9);
}

TEST(other_metadata_is_no_stamp)
{
    const char *const texts[] = {"",
                                 "siding",
                                 "siding:",
                                 "siding:-1",
                                 "siding:1f:abc",
                                 "siding:1f and more",
                                 "siding:1f:abc:2:ff:10:0:6:0:0:0:7",
                                 "siding:1f:abc:2:ff:ffffffffffffffff:0:6:0:0:0",
                                 "{\"topic\":\"orders\"}"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct stamped_offset read = read_text(texts[i], 0xabc);
        assert_true(read.start.epoch == 0 && read.start.offset == 9 && !read.is_of_another_route);
    }
}
