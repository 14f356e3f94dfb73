"""Kafka's offsets: resets, gaps, and topics that change under a checkpoint."""

import time

import psycopg
import pytest
from confluent_kafka import Consumer, TopicPartition

from harness import HOLD, Message, on_kafka, orders, route, wait_for
from harness.incidents import incidents
from harness.one_partition import deliver_and_stop, publish
from harness.takeover import brisk_route, wait_for_state

pytestmark = on_kafka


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

    broker.delete_group()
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

    target.wait_and_expect("A1 A2 A3")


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

    broker.create_again()
    publish(broker, new_records)
    if state == "stopped":
        process = siding.run()
    else:
        process.thaw()

    process.wait_for_log("is halted")
    wait_for_state(db, "halted")
    assert "re-created" in db.value("select last_error from siding.routes")
    assert target.seen("B") == ""
    with pytest.raises(psycopg.DatabaseError, match=r"siding\.reset"):
        db.execute("select siding.resume('orders')")
    db.execute("select siding.reset('orders')")
    target.wait_for(new_records)
    assert target.seen("B") == new_records
    assert db.group("A").state == "blocked"
    assert incidents(db) == []


@pytest.mark.parametrize("policy", ["delete", "compact"])
def test_topic_created_again_with_no_record_at_the_checkpoint_halts(siding, broker, target, db, policy):
    deliver_and_stop(siding, broker, target, "A1 A2")
    broker.create_again(config={"cleanup.policy": policy})
    broker.transact(orders("B1"))  # its marker has the offset of A2
    publish(broker, "B2 B3")

    siding.run().wait_for_log("is halted")
    wait_for_state(db, "halted")

    assert target.seen("B") == ""
    db.execute("select siding.reset('orders')")
    target.wait_and_expect("B1 B2 B3", group="B")


@pytest.mark.parametrize("hiccup_s", [0, 1.5], ids=["steady", "after_a_hiccup"])
def test_topic_created_again_while_the_route_is_cut_off_halts(siding, broker, target, intercept, hiccup_s):
    """A slow answer makes the route look at its offsets less often for a while."""
    link = intercept(broker)
    process = siding.start(route(broker.source(properties={"session.timeout.ms": 120_000}), target))
    publish(broker, "A1")
    broker.wait_until_settled()
    link.stall()
    time.sleep(hiccup_s)
    link.resume()
    publish(broker, "A2")
    broker.wait_until_settled()

    link.stall()
    publish(broker, "A3")
    broker.create_again()
    publish(broker, "B1 B2 B3 B4 B5")
    link.resume()

    process.wait_for_log("is halted")
    assert target.seen("B") == ""


def test_unfinished_record_that_was_compacted_away_is_not_waited_for(siding, broker, target):
    config = {"cleanup.policy": "compact", "segment.ms": 100, "min.cleanable.dirty.ratio": 0}
    broker.stream = broker.add_stream(partitions=1, config=config)
    target.on("A1", HOLD)
    process = siding.start(brisk_route(broker, target, "6s"))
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
    assert incidents(siding.database) == []


def test_only_committed_transactions_are_sent_and_the_lag_reaches_zero(siding, broker, target, db):
    process = siding.start(route(broker, target))
    broker.transact(orders("X1 X2"), commit=False)
    broker.transact(orders("A1 A2"))
    broker.transact(orders("X3"), commit=False)
    target.wait_for("A2")
    broker.wait_until_settled()
    db.wait_for("select lag from siding.routes", 0)

    process.stop()
    broker.transact(orders("A3"))
    siding.run()
    target.wait_and_expect("A1 A2 A3")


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
    target.wait_and_judge(broker.published, allow_repeats=False)


def test_equal_records_at_equal_offsets_of_two_topics_are_two_messages(siding, broker, target):
    topics = [broker.stream, broker.add_stream()]
    (message,) = orders("A1")
    producer, now_ms = broker.producer(), int(time.time() * 1000)
    for topic in topics:
        producer.produce(topic, message.body, message.key, 0, timestamp=now_ms)
    producer.flush(45)

    siding.start(route(broker.source(topics), target))

    assert len({each.headers["idempotency-key"] for each in target.wait_for_count(2)}) == 2
