"""Records that Kafka's retention removes before the route has finished with them."""

import pytest

from harness import HOLD, on_kafka, route
from harness.incidents import incidents, wait_for_incident
from harness.one_partition import deliver_and_stop, publish
from harness.takeover import brisk_route, wait_for_reports, wait_for_state

pytestmark = on_kafka


def expect_halt(db, offsets):
    assert f"has removed offsets {offsets}," in wait_for_incident(db, "records_removed")
    wait_for_state(db, "halted")
    wait_for_reports(db)


@pytest.mark.parametrize(("first", "left", "removed"), [(4, " A5", "2 to 3"), (5, "", "2 to 4")])
def test_removed_records_halt_the_route_until_it_is_resumed(siding, broker, target, db, first, left, removed):
    deliver_and_stop(siding, broker, target, "A1 A2")
    publish(broker, "A3 A4 A5")
    broker.remove_records_before(first)

    process = siding.run()

    expect_halt(db, removed)
    process.wait_for_log("records_removed")
    assert target.seen() == "A1 A2"
    db.execute("select siding.resume('orders')")
    broker.wait_until_settled()
    assert target.seen() == f"A1 A2{left}"
    assert incidents(db) == ["records_removed"]


def test_resuming_a_stopped_route_accepts_the_loss(siding, broker, target, db):
    deliver_and_stop(siding, broker, target, "A1")
    publish(broker, "A2 A3")
    broker.remove_records_before(2)
    process = siding.run()
    expect_halt(db, "1 to 1")
    process.stop()

    db.execute("select siding.resume('orders')")
    siding.run()

    target.wait_for("A3")
    assert incidents(db) == ["records_removed"]


def test_records_removed_under_a_running_route_halt_it(siding, broker, target, db, intercept):
    link = intercept(broker)
    siding.start(route(broker, target))
    publish(broker, "A1")
    broker.wait_until_settled()
    link.stop()

    publish(broker, "A2 A3 A4")
    broker.remove_records_before(3)
    link.start()

    expect_halt(db, "1 to 2")
    assert target.seen() == "A1"
    db.execute("select siding.resume('orders')")
    target.wait_for("A4")


def test_record_that_was_being_sent_at_a_crash_is_missed(siding, broker, target, db):
    target.on("A1", HOLD)
    process = siding.start(brisk_route(broker, target, "5s"))
    publish(broker, "A1 B1 B2")
    target.wait_for("B2")
    process.kill()
    publish(broker, "A2")
    broker.remove_records_before(1)

    siding.run()

    expect_halt(db, "0 to 0")
    assert target.seen("A") == "A1"


@pytest.mark.parametrize("group", ["kept", "deleted", "reset_to_the_start"])
def test_settled_records_may_be_removed(siding, broker, target, db, group):
    deliver_and_stop(siding, broker, target, "A1 A2")
    if group == "deleted":
        broker.delete_group()
    elif group == "reset_to_the_start":
        broker.move_group_to(1)
    broker.remove_records_before(2)
    publish(broker, "A3")

    siding.run()

    target.wait_for("A3")
    assert incidents(db) == []


def test_process_that_wakes_from_a_freeze_does_not_miss_what_its_successor_settled(
    siding, broker, target, db
):
    frozen = siding.start(brisk_route(broker, target))
    publish(broker, "A1")
    broker.wait_until_settled()
    frozen.freeze()
    successor = siding.run().wait_for_log("stream_started", count=3)
    publish(broker, "A2 A3 A4")
    broker.wait_until_settled()
    broker.remove_records_before(4)

    frozen.thaw()
    successor.stop()
    publish(broker, "A5")

    target.wait_for("A5")
    assert incidents(db) == []


@pytest.mark.parametrize("fetch_wait_ms", [100, 4000])
def test_new_route_starts_quietly_where_the_log_starts(siding, broker, target, db, fetch_wait_ms):
    publish(broker, "A1 A2 A3 A4")
    broker.remove_records_before(2)

    process = siding.start(route(broker.source(properties={"fetch.wait.max.ms": fetch_wait_ms}), target))

    target.wait_and_expect("A3 A4")
    assert incidents(db) == []
    assert process.wait_for_log("reading", 3).log.count("reading") == 3


def test_new_route_that_is_restarted_before_it_has_read_misses_nothing(siding, broker, target, db):
    publish(broker, "A1 A2 A3")
    broker.remove_records_before(2)
    siding.install(brisk_route(broker, target))
    db.execute("select siding.pause('orders')")
    siding.run().wait_for_log("stream_started", count=3).stop()

    db.execute("select siding.resume('orders')")
    siding.run()

    target.wait_for("A3")
    assert incidents(db) == []
