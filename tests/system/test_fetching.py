"""What a Kafka fetch brings: batches of any size, packed or damaged."""

import random

import pytest

from harness import many_orders, on_kafka, order, orders, route, wait_for
from harness.takeover import wait_for_state


@on_kafka
@pytest.mark.parametrize("codec", ["uncompressed", "gzip", "snappy", "lz4", "zstd"])
def test_batches_far_larger_than_a_fetch_are_read_from_every_partition(siding, broker, target, codec):
    broker.stream = broker.add_stream(partitions=6, config={"compression.type": codec})
    noise = random.Random(1).randbytes(1_000_000).hex()
    broker.publish([order("A", 1, extra={"noise": noise}), *many_orders(30, 10, size_bytes=10_000)])

    siding.start(route(broker, target))

    target.wait_and_judge(broker.published, allow_repeats=False)
    assert target.wait_for_request("A1").body == broker.published[0].body


@on_kafka
@pytest.mark.parametrize("size", [1000, 50 << 20])
def test_fetch_size_can_be_set_by_itself(siding, broker, target, size):
    broker.publish(many_orders(10, 10, size_bytes=2000))

    siding.start(route(broker.source(properties={"fetch.max.bytes": size}), target))

    target.wait_and_judge(broker.published, allow_repeats=False)


def replace_on_disk(path, old, new):
    with open(path, "r+b") as segment:
        segment.seek(segment.read().index(old))
        segment.write(new)


@pytest.mark.parametrize("remedy", ["mended", "given-up"])
@pytest.mark.soak
def test_damaged_batch_stops_its_partition_alone_and_is_never_passed_over(
    siding, own_broker, target, db, remedy
):
    broker = own_broker("kafka")
    for label in ("A1", "A2", "A3"):
        broker.publish(orders(label, partition=0))
    segment = broker.segment()
    replace_on_disk(segment, b'"n": 2', b'"n": 9')

    process = siding.start(route(broker, target))
    wait_for(lambda: "failed CRC32C" in (db.value("select last_error from siding.routes") or ""), "the error")
    broker.publish(orders("B1", partition=1))
    target.wait_for_count(2)
    process.wait_for_log("stops before a batch", count=2)
    wait_for_state(db, "source_away")
    broker.publish(orders("B2", partition=1))
    target.wait_for_request("B2")
    assert sorted(target.seen().split()) == ["A1", "B1", "B2"]
    assert process.log.count("stream_started") == 3, "trying again must not give up the partition's lease"

    if remedy == "mended":
        replace_on_disk(segment, b'"n": 9', b'"n": 2')
    else:
        process.stop()
        broker.move_group_to(2)
        siding.run()
    target.wait_for_request("A3")
    wait_for_state(db, "running")
    expected = ["A1", "A2", "A3"] if remedy == "mended" else ["A1", "A3"]
    assert [label for label in target.seen().split() if label[0] == "A"] == expected
