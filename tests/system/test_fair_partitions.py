"""Kafka's partitions and topics get fair turns. Waits are measured in messages, never in time."""

from collections import Counter

import pytest

from harness import HOLD, Reply, on_kafka, order, route, wait_for
from harness.takeover import wait_for_reports

WAIT_MAX = 5000
WITHIN_S = 300

pytestmark = [on_kafka, pytest.mark.heavy]


def publish_backlog(broker, count, partitions, size_bytes=0):
    """Every message is a group of its own, which makes the longest queue for the target."""
    messages = [
        order(f"p{n % partitions}-{n}-", 1, size_bytes, partition=n % partitions) for n in range(count)
    ]
    broker.publish(messages)


def wait_of_quiet_message(broker, target, number, partition):
    """How many requests the target gets between the publishing of a message and its own."""
    message, counts = order("quiet", number), []
    producer = broker.producer(on_delivery=lambda *_: counts.append(len(target.requests)))
    producer.list_topics(broker.stream, timeout=45)
    producer.produce(broker.stream, message.body, message.key, partition)
    producer.flush(45)
    return target.place_of(f"quiet{number}", WITHIN_S) - counts[0]


@pytest.fixture
def check_waits(request):
    def check(waits):
        request.node.user_properties.append(("measured", f"{request.node.name}: waited for {waits} messages"))
        assert max(waits) < WAIT_MAX

    return check


SHAPES = [
    pytest.param(1, "uncompressed", 60_000, 0, id="one-backlog"),
    pytest.param(30, "zstd", 90_000, 0, id="many-compressed", marks=pytest.mark.soak),
    pytest.param(1, "uncompressed", 300_000, 0, id="one-long-backlog", marks=pytest.mark.soak),
    pytest.param(1, "uncompressed", 100_000, 0.05, id="slow-target", marks=pytest.mark.soak),
    pytest.param(200, "uncompressed", 400_000, 0, id="very-many", marks=pytest.mark.soak),
]


@pytest.mark.parametrize(("backlogs", "codec", "count", "delay_s"), SHAPES)
def test_quiet_partition_does_not_wait_for_backlogs(
    plain_siding, broker, target, check_waits, backlogs, codec, count, delay_s
):
    broker.stream = broker.add_stream(partitions=backlogs + 1, config={"compression.type": codec})
    target.script = lambda request: Reply(delay_s=delay_s)
    publish_backlog(broker, count, backlogs, 200)
    broker.publish([order("quiet", 1, partition=backlogs)])

    plain_siding.start(route(broker, target))

    waits = [target.place_of("quiet1", WITHIN_S)]
    waits += [wait_of_quiet_message(broker, target, number, backlogs) for number in range(2, 7)]
    check_waits(waits)
    assert len(target.requests) < count, "the backlog ran out before the test was over"


@pytest.mark.soak
def test_quiet_topic_does_not_wait_for_a_backlog_that_has_filled_every_buffer(
    plain_siding, broker, target, db, check_waits
):
    quiet = broker.add_stream(partitions=1)
    target.script = lambda request: HOLD
    publish_backlog(broker, 80_000, 3)
    plain_siding.start(route(broker.source([broker.stream, quiet]), target.http(timeout="10m")))
    wait_for(lambda: len(target.requests) >= 64, "every slot to be taken")
    broker.publish([order("quiet", 1)], quiet)
    wait_for_reports(db)

    target.let_go()

    check_waits([target.place_of("quiet1", WITHIN_S)])


def test_backlogs_take_turns_and_each_is_delivered_whole_and_in_order(siding, broker, target):
    """The buffer is small, so that every partition is paused and resumed many times."""
    partitions, each = 8, 1500
    broker.stream = broker.add_stream(partitions=partitions, config={"compression.type": "lz4"})
    for partition in range(partitions):
        broker.publish(
            [order(f"p{partition}-{n % 50}-", n // 50 + 1, 3000, partition=partition) for n in range(each)]
        )

    process = siding.start(route(broker, target, buffer="8MiB"))

    target.wait_and_judge(broker.published, WITHIN_S, allow_repeats=False)
    assert process.log.count("stream_started") == partitions
    first_half = Counter(request.group.split("-")[0] for request in target.requests[: partitions * each // 2])
    assert len(first_half) == partitions
    assert min(first_half.values()) >= each // 10, first_half
