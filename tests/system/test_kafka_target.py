"""What only the Kafka target does."""

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from harness import Message, judge, many_orders, on_classic, on_kafka, order, orders, route, wait_for
from harness.messages import identify
from harness.target import Request

pytestmark = on_classic
# Java's murmur2 of these keys, as Apache Kafka's own tests give it.
MURMUR2 = {"21": -973932308, "foobar": -790332482, "a-little-bit-long-string": -985981536, "abc": 479470107}


@pytest.fixture
def out(new_broker):
    return new_broker("kafka")


def as_requests(records):
    """For the judge."""
    return [Request(*identify(each.value()), n, n, 200) for n, each in enumerate(records)]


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

    records = out.wait_for_received(3)
    assert [(each.key(), each.value()) for each in records] == written
    assert len({each.partition() for each in records}) == 1
    for record in records:
        assert record.headers()[: len(headers)] == headers
        assert record.timestamp()[1] == 950_000_000_000
        assert dict(record.headers())["Siding-Attempt"] == b"1"


def test_keys_are_placed_as_java_places_them(siding, broker, out):
    out.stream = out.add_stream(partitions=10)
    siding.start(route(broker, out.target()))
    broker.publish([Message(b"", key) for key in MURMUR2])

    placed = {each.key().decode(): each.partition() for each in out.wait_for_received(len(MURMUR2))}
    assert placed == {key: (digest & 0x7FFFFFFF) % 10 for key, digest in MURMUR2.items()}


@on_kafka
def test_group_with_null_and_empty_keys_stays_on_one_partition(siding, broker, out):
    out.stream = out.add_stream(partitions=10)
    siding.start(route(broker, out.target(partition_by="key"), group_by="json:/customer"))
    broker.publish(
        [order(name, n, key=b"" if n % 2 else None, partition=0) for n in range(1, 21) for name in "ABCDE"]
    )

    places = {(identify(each.value())[0], each.partition()) for each in out.wait_for_received(100)}
    assert sorted(name for name, _ in places) == list("ABCDE")
    assert len({partition for _, partition in places}) > 1


def test_key_that_would_spread_a_group_over_partitions_needs_a_choice(siding):
    source = {"kafka": {"brokers": "127.0.0.1:1", "topics": ["in"]}}

    def check(expect, **options):
        target = {"kafka": {"brokers": "127.0.0.1:1", "topic": "out", **options}}
        siding.configure(route(source, target, group_by="json:/customer"))
        return siding.command("check", expect=expect).log

    assert "write partition_by: group" in check(2)
    assert "write partition_by: group" in check(2, key="{json:/id}")
    assert check(0, key="{group}") == check(0, partition_by="group") == check(0, partition_by="key") == ""


def forbid_writing(out):
    """Kafka then refuses a producer its id, which is fatal to it. Returns what lifts the ban."""
    rules = [
        (ResourceType.BROKER, "kafka-cluster", AclOperation.ALL, AclPermissionType.ALLOW),
        (ResourceType.TOPIC, "*", AclOperation.ALL, AclPermissionType.ALLOW),
        (ResourceType.BROKER, "kafka-cluster", AclOperation.IDEMPOTENT_WRITE, AclPermissionType.DENY),
        (ResourceType.TOPIC, "*", AclOperation.WRITE, AclPermissionType.DENY),
    ]
    for kind, name, operation, permission in rules:
        rule = AclBinding(kind, name, ResourcePatternType.LITERAL, "User:*", "*", operation, permission)
        (answer,) = out.admin.create_acls([rule]).values()
        answer.result()

    def lift():
        anything = (ResourceType.ANY, None, ResourcePatternType.ANY, None, None, AclOperation.ANY)
        denials = AclBindingFilter(*anything, AclPermissionType.DENY)
        (answer,) = out.admin.delete_acls([denials]).values()
        answer.result()

    return lift


@pytest.mark.soak
def test_fatal_error_replaces_the_producer_and_blocks_no_group(siding, broker, own_broker, db):
    authorizer = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
    out = own_broker("kafka", {"authorizer.class.name": authorizer, "allow.everyone.if.no.acl.found": "true"})
    lift = forbid_writing(out)
    process = siding.start(route(broker, out.target(timeout="5s"), outage={"probe_every": "200ms"}))
    broker.publish(many_orders(groups=40, each=5))

    process.wait_for_log("Cluster authorization failed")
    db.wait_for("select state from siding.routes", "outage")
    lift()

    judge(broker.published, as_requests(out.wait_for_received(len(broker.published)))).check()
    assert db.column("select id from siding.history where action = 'block'") == []


def test_missing_topic_of_one_message_holds_up_no_other_group(siding, broker, out, db):
    siding.start(route(broker, out.target(topic="{json:/to}"), retry={"attempts": 1}))
    topics = {"A": out.name + "-absent", "B": "not a name", "C": out.stream}
    broker.publish([order(name, 1, extra={"to": topic}) for name, topic in topics.items()])

    db.wait_for_group("A", state="blocked")
    db.wait_for_group("B", state="blocked")
    assert [identify(each.value()) for each in out.wait_for_received(1)] == [("C", 1)]


@pytest.mark.soak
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
    db.wait_for("select state from siding.routes", "outage")
    broker.publish(many_orders(groups=40, each=10, first=51))
    out.server.start()

    def arrived():
        return as_requests(out.received())

    wait_for(lambda: len({each.label for each in arrived()}) == len(broker.published), "every event", 120)
    judge(broker.published, arrived()).check()
    assert db.column("select id from siding.history where action = 'block'") == []
