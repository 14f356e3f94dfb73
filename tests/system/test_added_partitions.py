"""Partitions that are added to a topic move keys, whose older messages may still be waiting."""

import time

import pytest

from harness import HOLD, Reply, many_orders, on_kafka, orders, route, wait_for
from harness.incidents import incidents, wait_for_incident
from harness.takeover import brisk_source, wait_for_reports, wait_for_state

pytestmark = on_kafka


def start(siding, broker, target, source_options=None, **options):
    source = brisk_source(broker, **(source_options or {}))
    source["kafka"]["properties"]["topic.metadata.refresh.interval.ms"] = 1000
    process = siding.start(route(source, target.http(timeout="5m"), **options))
    wait_for(lambda: all(broker.stamps().values()), "an offset for each partition")
    return process


def double(broker):
    """Doubles the partitions, and waits until the running route has found the added ones, which are empty."""
    broker.add_partitions(6)
    wait_for(lambda: all(broker.stamps().values()), "an offset for each added partition")


def produce_a_minute_ago(broker, name, partition):
    producer, (message,) = broker.producer(), orders(name)
    timestamp = int(time.time() - 60) * 1000
    producer.produce(broker.stream, message.body, message.key, partition, timestamp=timestamp)
    producer.flush(45)


def expect_wait(broker, target, db):
    """A1 is being held, and A2 and then A3 lie behind it, as a producer leaves them that moves A late."""
    held = target.wait_for_request("A1")
    wait_for_reports(db, 3)
    assert target.seen("A") == "A1"
    assert db.groups() == {}
    target.answer(held)
    target.wait_and_judge(broker.published)
    assert db.column("select action from siding.history where action = 'block'") == []


@pytest.mark.parametrize("processes", [1, 2])
def test_added_partition_waits_for_what_the_older_ones_hold(siding, broker, target, db, processes):
    start(siding, broker, target).stop()
    target.on("A1", HOLD)
    broker.publish(orders("A1 A2 A3", partition=0))
    broker.add_partitions(6)
    broker.publish(orders("A4 A5", partition=3))
    db.execute("select siding.pause('orders')")
    for _ in range(processes):
        siding.run()

    wait_for(lambda: all(broker.stamps().values()), "an offset for each added partition")
    wait_for_reports(db, 3)
    db.execute("select siding.resume('orders')")
    held = target.wait_for_request("A1")
    wait_for_reports(db)
    assert target.seen() == "A1"
    target.answer(held)

    target.wait_and_judge(broker.published)
    assert db.groups() == {}
    assert incidents(db) == []
    assert "added" not in (db.value("select last_error from siding.routes") or "")


@pytest.mark.parametrize("meanwhile", ["running", "stopped", "reset"])
def test_key_that_moves_after_the_partition_was_found_keeps_its_order(siding, broker, target, db, meanwhile):
    process = start(siding, broker, target)
    double(broker)
    if meanwhile != "running":
        process.stop()
    if meanwhile == "reset":
        db.execute("select siding.reset('orders')")
    target.on("A1", HOLD)
    broker.publish(orders("A1 A2", partition=0))
    broker.publish(orders("A3", partition=3))
    if meanwhile != "running":
        siding.run()

    expect_wait(broker, target, db)


def test_each_record_waits_anew(siding, broker, target, db):
    start(siding, broker, target)
    double(broker)
    broker.deliver("B1", to=target, partition=3)

    target.on("A1", HOLD)
    broker.publish(orders("A1 A2", partition=0))
    broker.publish(orders("A3", partition=3))

    expect_wait(broker, target, db)


@pytest.mark.parametrize("processes", [1, 2])
def test_keys_that_move_one_by_one_under_load_keep_their_order(siding, broker, target, db, processes):
    target.script = lambda request: Reply(delay_s=0.01)
    start(siding, broker, target)
    for _ in range(processes - 1):
        siding.run()
    double(broker)
    messages = sorted(many_orders(groups=30, each=100), key=lambda each: each.number)
    places = {group: place for place, group in enumerate(sorted({each.group for each in messages}))}
    for each in messages:
        place = places[each.group]
        each.partition = place % 3 + (3 if each.number > 3 * place + 5 else 0)

    for first in range(0, len(messages), 150):
        broker.publish(messages[first : first + 150])
        target.wait_for_count(first // 2 + 1)

    target.wait_and_judge(broker.published)
    assert db.column("select action from siding.history where action = 'block'") == []


def test_wait_outlasts_a_stop_beyond_the_window_and_then_ends_for_good(siding, broker, target, db):
    process = start(siding, broker, target, {"growth_window": "5s"})
    double(broker)
    process.stop()
    target.on("A1", HOLD)
    broker.publish(orders("A1 A2", partition=0))
    broker.publish(orders("A3", partition=3))
    time.sleep(5)  # the window
    process = siding.run()
    expect_wait(broker, target, db)
    process.wait_for_log("partition_level")
    broker.wait_until_settled()
    process.stop()

    target.on("B1", HOLD)
    broker.publish(orders("B1", partition=0))
    broker.publish(orders("C1", partition=3))
    siding.run()

    target.wait_for_request("B1")
    target.wait_for("C1")


@pytest.mark.parametrize("options", [{}, {"dedupe": {"by": "json:/n"}}], ids=["plain", "dedupe"])
def test_parked_group_follows_its_key_to_an_added_partition_but_not_back(siding, broker, target, db, options):
    target.on("A1", 422)
    start(siding, broker, target, **options)
    broker.publish(orders("A1 A2", partition=0))
    db.wait_for_group("A", state="blocked", message_count=2)
    double(broker)

    broker.publish(orders("A3 A4", partition=3))
    assert "422" in db.wait_for_group("A", message_count=4).last_error

    broker.publish(orders("A5", partition=0))
    assert "two partitions" in db.wait_for_group("A", message_count=5).last_error


def test_after_the_window_only_what_was_parked_by_then_may_be_followed(siding, broker, target, db):
    target.on("A1", 422)
    target.on("B1", 422)
    process = start(siding, broker, target, {"growth_window": "1s"})
    broker.publish(orders("A1", partition=0))
    db.wait_for_group("A", state="blocked")
    broker.add_partitions(4)
    process.wait_for_log("partition_level")
    broker.publish(orders("B1", partition=0))
    db.wait_for_group("B", state="blocked")

    broker.publish(orders("A2 B2", partition=3))

    assert "422" in db.wait_for_group("A", message_count=2).last_error
    assert "two partitions" in db.wait_for_group("B", message_count=2).last_error


def test_record_that_is_older_than_what_it_waited_for_is_a_spread(siding, broker, target, db):
    target.on("A2", 422)
    start(siding, broker, target)
    double(broker)
    broker.publish(orders("A2", partition=0))
    db.wait_for_group("A", state="blocked")

    produce_a_minute_ago(broker, "A1", 3)

    assert "two partitions" in db.wait_for_group("A", message_count=2).last_error


def test_growth_that_moves_keys_among_older_partitions_halts_a_route_that_is_behind(
    siding, broker, target, db
):
    start(siding, broker, target).stop()
    produce_a_minute_ago(broker, "A1", 0)
    broker.add_partitions(4)
    broker.publish(orders("B1", partition=3))

    siding.run()

    assert "grew from 3 to 4 partitions" in wait_for_incident(db, "broker_reordered")
    wait_for_state(db, "halted")
    db.execute("select siding.resume('orders')")
    target.wait_for("A1 B1")


def test_route_that_is_not_behind_goes_on(siding, broker, target, db):
    start(siding, broker, target)
    broker.publish(orders("A1", partition=0))
    broker.wait_until_settled()

    broker.add_partitions(4)
    broker.deliver("A2", to=target, partition=3)
    assert incidents(db) == []
