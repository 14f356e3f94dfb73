"""Order and leases go by the database's clock, so processes need not agree on the time."""

from pathlib import Path

from harness import HOLD, on_classic, orders
from harness.fleet import sender_of
from harness.takeover import brisk_route, spawn_as, wait_for_processes, wait_for_reports


def spawn_with_clock(siding, number, offset):
    (library, *_) = Path("/usr").glob("lib*/**/faketime/libfaketimeMT.so.1")
    return spawn_as(siding, number, LD_PRELOAD=str(library), FAKETIME=offset, DONT_FAKE_MONOTONIC="1")


@on_classic
def test_clocks_days_apart_change_neither_the_order_nor_a_lease(plain_siding, broker, target, db):
    target.on("A1", 400, 200)
    target.on("B1", HOLD, 200)
    plain_siding.install(brisk_route(broker, target, "6s"))
    behind = spawn_with_clock(plain_siding, 1, "-2d")
    broker.publish(orders("A1 A2"))
    db.wait_for_group("A", message_count=2)

    ahead = spawn_with_clock(plain_siding, 2, "+2d")
    wait_for_processes(db, 2)
    wait_for_reports(db)
    broker.publish(orders("B1"))
    held = target.wait_for_request("B1")
    behind.kill()
    broker.publish(orders("A3"))
    db.wait_for_group("A", message_count=3)
    times = [each.received_at for each in db.messages("A")]
    db.release("A")

    target.wait_for("A3 B1")
    again = target.tries("B1")[1]
    assert behind.log[:10] < f"{times[0]:%Y-%m-%d}" < ahead.log[:10]
    assert (target.seen("A"), times) == ("A1 A1 A2 A3", sorted(times))
    assert (sender_of(held), sender_of(again), again.started - held.started >= 6) == (1, 2, True)
