"""The size of a Kafka fetch bounds memory, and never what can be read."""

import random

import pytest

from harness import judge, many_orders, on_kafka, order, route

pytestmark = on_kafka


@pytest.mark.parametrize("codec", ["uncompressed", "gzip", "snappy", "lz4", "zstd"])
def test_batches_far_larger_than_a_fetch_are_read_from_every_partition(siding, broker, target, codec):
    broker.stream = broker.add_stream(partitions=6, config={"compression.type": codec})
    noise = random.Random(1).randbytes(1_000_000).hex()
    broker.publish([order("A", 1, extra={"noise": noise}), *many_orders(30, 10, size_bytes=10_000)])

    siding.start(route(broker, target))

    target.wait_for_all(broker.published)
    judge(broker.published, target.requests).check(allow_repeats=False)
    assert target.wait_for_request("A1").body == broker.published[0].body


@pytest.mark.parametrize("size", [1000, 50 << 20])
def test_fetch_size_can_be_set_by_itself(siding, broker, target, size):
    broker.publish(many_orders(10, 10, size_bytes=2000))

    siding.start(route(broker.source(properties={"fetch.max.bytes": size}), target))

    target.wait_for_all(broker.published)
    judge(broker.published, target.requests).check(allow_repeats=False)
