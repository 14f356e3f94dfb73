"""Partitions that are added to a topic move keys, whose older messages may still be waiting."""

import time

import pytest

from harness import HOLD, judge, on_kafka, orders, route, wait_for
from harness.incidents import incidents, wait_for_incident
from harness.takeover import brisk_source, wait_for_reports, wait_for_state

pytestmark = on_kafka


def start(siding, broker, target):
    source = brisk_source(broker)
    source["kafka"]["properties"]["topic.metadata.refresh.interval.ms"] = 1000
    process = siding.start(route(source, target.http(timeout="5m")))
    wait_for(lambda: all(broker.stamps().values()), "an offset for each partition")
    return process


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

    wait_for(lambda: "was added" in (db.value("select last_error from siding.routes") or ""), "the reason")
    wait_for_reports(db, 3)
    db.execute("select siding.resume('orders')")
    held = target.wait_for_request("A1")
    wait_for_reports(db)
    assert target.seen() == "A1"
    target.answer(held)

    target.wait_for("A5")
    judge(broker.published, target.requests).check()
    assert db.groups() == {}
    assert incidents(db) == []


def test_growth_that_moves_keys_among_older_partitions_halts_a_route_that_is_behind(
    siding, broker, target, db
):
    start(siding, broker, target).stop()
    producer, (message,) = broker.producer(), orders("A1")
    producer.produce(broker.stream, message.body, message.key, 0, timestamp=int(time.time() - 60) * 1000)
    producer.flush(45)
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
    broker.publish(orders("A2", partition=3))

    target.wait_for("A2")
    assert incidents(db) == []
