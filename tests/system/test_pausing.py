"""`pause` and maintenance windows stop a route's deliveries, and lose and repeat nothing."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from harness import HOLD, judge, many_orders, on_classic, on_each_source, orders, route
from harness.takeover import park, wait_for_reports, wait_for_state

ZONE = "Asia/Kathmandu"  # far from UTC, and with no clock changes


def window(from_minutes, to_minutes):
    """So many minutes from now."""
    now = datetime.now(ZoneInfo(ZONE))
    start, end = (f"{now + timedelta(minutes=each):%H:%M}" for each in (from_minutes, to_minutes))
    return [{"from": start, "to": end, "timezone": ZONE}]


def test_pause_lets_the_open_request_finish_and_starts_no_other(siding, broker, target, db):
    target.on("A1", HOLD)
    process = siding.start(route(broker, target))
    broker.publish(orders("A1 A2"))
    held = target.wait_for_request("A1")

    db.execute("select siding.pause('orders')")
    process.wait_for_log("paused until")
    target.answer(held)
    broker.publish(orders("A3 B1"))
    wait_for_reports(db)
    assert target.seen() == "A1"

    db.execute("select siding.resume('orders')")
    target.wait_and_judge(broker.published, allow_repeats=False)


@on_classic
def test_pause_stops_the_drain_too(siding, broker, target, db):
    park(siding.install(route(broker, target)), db, broker, orders("A1 A2"))

    db.execute("select siding.pause('orders')")

    assert "paused" in siding.command("drain", expect=3).output
    assert target.requests == []


@on_each_source
def test_nothing_is_sent_in_a_maintenance_window_and_everything_after_it(siding, broker, target, db):
    broker.publish(many_orders(groups=5, each=5))
    siding.start(route(broker, target, maintenance=window(-30, 30)))
    wait_for_state(db, "maintenance")
    wait_for_reports(db)
    assert target.requests == []

    siding.install(route(broker, target, maintenance=window(-30, -5)))

    target.wait_for_all(broker.published)
    wait_for_state(db, "running")
    judge(broker.published, target.requests).check(allow_repeats=False)
