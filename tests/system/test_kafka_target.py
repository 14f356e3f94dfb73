"""What only the Kafka target does."""

import pytest

from harness import Message, judge, many_orders, on_classic, on_kafka, order, orders, route, wait_for
from harness.messages import identify
from harness.target import Request

# Java's murmur2 of these keys, as Apache Kafka's own tests give it.
MURMUR2 = {"21": -973932308, "foobar": -790332482, "a-little-bit-long-string": -985981536, "abc": 479470107}


@pytest.fixture
def out(new_broker):
    return new_broker("kafka")


def wait_for_records(out, count):
    wait_for(lambda: len(out.received()) >= count, f"{count} records")
    return out.received()


@on_kafka
def test_record_is_kept_whole_through_parking(siding, broker, out, db):
    siding.install(route(broker, out.target(partition_by="group"), group_by="none"))
    db.hold("(all)")
    siding.run()
    headers = [("h", b"1"), ("other", b"\0\xff"), ("h", b"2"), ("h", None), ("", b"")]
    written = [(b"\0k", None), (b"", b""), (None, b"\xff")]
    producer = broker.producer()
    for key, value in written:
        producer.produce(broker.stream, value, key, 0, headers=headers, timestamp=1_900_000_000_000 // 2)
    producer.flush()
    db.wait_for_group("(all)", message_count=3)
    db.release("(all)")

    records = wait_for_records(out, 3)
    assert [(each.key(), each.value()) for each in records] == written
    assert len({each.partition() for each in records}) == 1
    for record in records:
        assert record.headers()[: len(headers)] == headers
        assert record.timestamp()[1] == 950_000_000_000
        assert dict(record.headers())["Siding-Attempt"] == b"1"


@on_classic
def test_keys_are_placed_as_java_places_them(siding, broker, out):
    out.stream = out.add_stream(partitions=10)
    siding.start(route(broker, out.target()))
    broker.publish([Message(b"", key) for key in MURMUR2])

    placed = {each.key().decode(): each.partition() for each in wait_for_records(out, len(MURMUR2))}
    assert placed == {key: (digest & 0x7FFFFFFF) % 10 for key, digest in MURMUR2.items()}


@on_classic
def test_missing_topic_of_one_message_holds_up_no_other_group(siding, broker, out, db):
    siding.start(route(broker, out.target(topic="{json:/to}"), retry={"attempts": 1}))
    topics = {"A": out.name + "-absent", "B": "not a name", "C": out.stream}
    broker.publish([order(name, 1, extra={"to": topic}) for name, topic in topics.items()])

    db.wait_for_group("A", state="blocked")
    db.wait_for_group("B", state="blocked")
    assert [identify(each.value()) for each in wait_for_records(out, 1)] == [("C", 1)]


@on_classic
def test_reconciliation_example_outlasts_a_stopped_kafka(siding, broker, own_broker, db):
    out = own_broker("kafka")
    siding.use_example(
        "reconciliation.yaml",
        RABBITMQ_URL=broker.address.url(),
        EVENTS_QUEUE=broker.stream,
        KAFKA_BROKERS=out.target()["kafka"]["brokers"],
        EVENTS_TOPIC=out.stream,
    ).run()
    broker.publish(orders("A1"))
    wait_for(lambda: sum(out.end_offsets().values()), "the first record")

    out.server.stop()
    broker.publish(many_orders(groups=40, each=50))
    wait_for(lambda: db.value("select state from siding.routes") == "outage", "the outage")
    broker.publish(many_orders(groups=40, each=10, first=51))
    out.server.start()

    def arrived():
        return [Request(*identify(each.value()), n, n, 200) for n, each in enumerate(out.received())]

    wait_for(lambda: len({each.label for each in arrived()}) == len(broker.published), "every event", 120)
    judge(broker.published, arrived()).check()
    assert db.column("select id from siding.history where action = 'block'") == []
