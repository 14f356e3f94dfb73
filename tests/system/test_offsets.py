"""Kafka's offsets: resets, gaps, and topics that change under a checkpoint."""

import re
import time

import pytest
from confluent_kafka import Consumer, KafkaException, TopicPartition

from harness import HOLD, Message, judge, on_kafka, orders, route, wait_for
from harness.takeover import brisk_route

pytestmark = on_kafka


def publish(broker, labels):
    broker.publish(orders(labels, partition=0))


def deliver_and_stop(siding, broker, target, labels):
    process = siding.start(brisk_route(broker, target))
    publish(broker, labels)
    broker.wait_until_settled()
    process.stop()


def create_again(broker, **options):
    def created():
        try:
            broker.create(broker.stream, **options)
        except KafkaException:
            return False
        return True

    broker.delete(broker.stream)
    wait_for(created, "the topic to be created again")


def delete_group(broker):
    (answer,) = broker.admin.delete_consumer_groups([broker.consumer_group]).values()
    answer.result()


def removals(process):
    return re.findall(r"has removed offsets (\d+ to \d+)", process.log)


def first_offset(broker):
    """Of the first record that partition 0 still has."""
    consumer = Consumer(broker.address.client_settings(**{"group.id": "reader", "enable.auto.commit": False}))
    try:
        consumer.assign([TopicPartition(broker.stream, 0, 0)])
        record = consumer.poll(5)
        return record.offset() if record else None
    finally:
        consumer.close()


@pytest.mark.parametrize(("offset", "expected"), [(0, "A1 A2 A3 A4 A5"), (2, "A3 A4 A5"), (4, "A5")])
def test_offset_reset_with_kafkas_tools_is_adopted(siding, broker, target, offset, expected):
    deliver_and_stop(siding, broker, target, "A1 A2 A3")
    publish(broker, "A4 A5")

    broker.move_group_to(offset)
    siding.run()

    target.wait_for("A5")
    assert target.seen() == f"A1 A2 A3 {expected}"


def test_offset_reset_is_adopted_only_once(siding, broker, target, intercept):
    link = intercept(broker)
    deliver_and_stop(siding, broker, target, "A1 A2 A3")
    target.on("A3", HOLD, 200)
    broker.move_group_to(0)
    process = siding.run()
    target.wait_for_request("A3", count=2)

    process.kill()
    link.cut()
    siding.run()

    broker.wait_until_settled()
    assert target.seen() == "A1 A2 A3 A1 A2 A3 A3"


def test_replay_goes_behind_what_is_still_parked(siding, broker, target, db):
    target.on("A2", 400)
    deliver_and_stop(siding, broker, target, "A1 A2")

    broker.move_group_to(0)
    siding.run()

    db.wait_for_group("A", message_count=3)
    assert [each.payload[-2] for each in db.messages("A")] == ["2", "1", "2"]


def test_checkpoint_outlasts_the_consumer_group(siding, broker, target):
    deliver_and_stop(siding, broker, target, "A1 A2")

    delete_group(broker)
    publish(broker, "A3")
    siding.run()

    broker.wait_until_settled()
    assert target.seen() == "A1 A2 A3"


def test_reset_of_a_healthy_route_goes_on_from_the_committed_offset(siding, broker, target, db):
    process = siding.start(route(broker, target))
    publish(broker, "A1 A2")
    broker.wait_until_settled()

    db.execute("select siding.reset('orders')")
    process.wait_for_log("reading", count=6)
    publish(broker, "A3")

    target.wait_for("A3")
    assert target.seen() == "A1 A2 A3"


@pytest.mark.parametrize("new_records", ["B1", "B1 B2 B3 B4 B5 B6"], ids=["shorter", "longer"])
@pytest.mark.parametrize("state", ["stopped", "just_started", "running"])
def test_topic_created_again_halts_until_reset_and_then_skips_nothing(
    siding, broker, target, db, new_records, state
):
    target.on("A3", 400)
    deliver_and_stop(siding, broker, target, "A1 A2 A3")
    if state == "just_started":
        publish(broker, "C1")
        process = siding.run()
        target.wait_for("C1")
        process.freeze()
    elif state == "running":
        process = siding.run().wait_for_log("reading", count=3)
        publish(broker, "A4")
        broker.wait_until_settled()
        process.freeze()

    create_again(broker)
    publish(broker, new_records)
    if state == "stopped":
        process = siding.run()
    else:
        process.thaw()

    process.wait_for_log("is halted")
    assert "re-created" in db.value("select last_error from siding.routes")
    assert target.seen("B") == ""
    db.execute("select siding.reset('orders')")
    target.wait_for(new_records)
    assert target.seen("B") == new_records
    assert db.group("A").state == "blocked"


def test_unfinished_record_that_was_compacted_away_is_not_waited_for(siding, broker, target):
    config = {"cleanup.policy": "compact", "segment.ms": 100, "min.cleanable.dirty.ratio": 0}
    broker.stream = broker.add_stream(partitions=1, config=config)
    target.on("A1", HOLD)
    process = siding.start(brisk_route(broker, target, "3s"))
    publish(broker, "A1 B1 B2")
    target.wait_for("B2")
    process.kill()

    def is_compacted():
        broker.publish([Message(b"{}", key="starts a new segment")])
        return first_offset(broker)

    publish(broker, "A2 C1 C2")
    wait_for(is_compacted, "the log cleaner")
    siding.run()

    target.wait_for("A2 C2")
    broker.wait_until_settled()
    assert target.seen("A") == "A1 A2"


@pytest.mark.parametrize(
    ("first", "expected", "told"),
    [(2, "A3 A4 A5", []), (4, "A5", ["2 to 3"]), (5, "", ["2 to 4"])],
    ids=["settled", "some", "all"],
)
def test_records_that_retention_removed_are_told_of_and_not_waited_for(
    siding, broker, target, first, expected, told
):
    deliver_and_stop(siding, broker, target, "A1 A2")
    publish(broker, "A3 A4 A5")

    broker.remove_records_before(first)
    process = siding.run()

    broker.wait_until_settled()
    assert target.seen() == f"A1 A2 {expected}".strip()
    assert removals(process) == told


def test_settled_records_that_were_removed_are_not_told_of_when_the_group_is_gone_too(siding, broker, target):
    deliver_and_stop(siding, broker, target, "A1 A2")
    delete_group(broker)
    broker.remove_records_before(2)
    publish(broker, "A3")

    process = siding.run()

    target.wait_for("A3")
    assert removals(process) == []


def test_records_removed_under_a_running_route_are_told_of(siding, broker, target, intercept):
    link = intercept(broker)
    process = siding.start(route(broker, target))
    publish(broker, "A1")
    broker.wait_until_settled()
    link.stop()

    publish(broker, "A2 A3 A4")
    broker.remove_records_before(3)
    link.start()

    target.wait_for("A4")
    assert target.seen() == "A1 A4"
    assert removals(process) == ["1 to 2"]


@pytest.mark.parametrize("fetch_wait_ms", [250, 4000])
def test_new_route_starts_quietly_where_the_log_starts(siding, broker, target, fetch_wait_ms):
    publish(broker, "A1 A2 A3 A4")
    broker.remove_records_before(2)

    process = siding.start(route(broker.source(properties={"fetch.wait.max.ms": fetch_wait_ms}), target))

    target.wait_for("A4")
    assert target.seen() == "A3 A4"
    assert removals(process) == []
    assert process.log.count("reading") == 3


def test_only_committed_transactions_are_sent_and_the_lag_reaches_zero(siding, broker, target, db):
    producer = broker.producer(**{"transactional.id": broker.name})
    producer.init_transactions(45)

    def transact(labels, end):
        producer.begin_transaction()
        for message in orders(labels):
            producer.produce(broker.stream, message.body, message.key, 0)
        producer.flush(45)
        end(45)

    process = siding.start(route(broker, target))
    transact("X1 X2", producer.abort_transaction)
    transact("A1 A2", producer.commit_transaction)
    transact("X3", producer.abort_transaction)
    target.wait_for("A2")
    broker.wait_until_settled()
    wait_for(lambda: db.value("select lag from siding.routes") == 0, "no lag in the view")

    process.stop()
    transact("A3", producer.commit_transaction)
    siding.run()
    target.wait_for("A3")
    assert target.seen() == "A1 A2 A3"


def test_added_partition_is_read_from_its_start_and_behind_what_is_parked(siding, broker, target, db):
    target.on("A1", 400, 200)
    siding.start(route(broker.source(properties={"topic.metadata.refresh.interval.ms": 1000}), target))
    publish(broker, "A1")
    db.wait_for_group("A", state="blocked")

    broker.add_partitions(4)
    broker.publish(orders("B1 A2 B2", partition=3))

    target.wait_for("B1 B2")
    db.wait_for_group("A", message_count=2)
    db.release("A")
    target.wait_for("A2")
    judge(broker.published, target.requests).check(allow_repeats=False)


def test_equal_records_at_equal_offsets_of_two_topics_are_two_messages(siding, broker, target):
    topics = [broker.stream, broker.add_stream()]
    (message,) = orders("A1")
    producer, now_ms = broker.producer(), int(time.time() * 1000)
    for topic in topics:
        producer.produce(topic, message.body, message.key, 0, timestamp=now_ms)
    producer.flush(45)

    siding.start(route(broker.source(topics), target))

    assert len({each.headers["idempotency-key"] for each in target.wait_for_count(2)}) == 2
