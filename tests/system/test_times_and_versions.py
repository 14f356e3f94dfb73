"""`order.event_time`, `order.latest` and `dedupe`."""

import json

import pytest

from harness import Message, on_classic, on_kafka, order, orders, route, wait_for_value
from harness.takeover import brisk_route, wait_for_processes

pytestmark = on_classic


def at(label, time):
    return orders(label, extra={"at": time})[0]


def test_times_in_every_form_are_held_and_then_sent_in_order(siding, broker, target, db):
    process = siding.start(route(broker, target, order={"event_time": {"by": "json:/at", "window": "1h"}}))
    broker.publish(
        [
            at("A4", 1_780_000_003),
            at("A3", "2026-05-28T22:26:42.5+02:00"),
            at("A5", "2026-05-28T15:26:43-0500"),
            at("A1", "1780000001000"),
            at("A2", "2026-05-28 20:26:41.000001Z"),
            at("B1", "2026-05-28T20:26:41"),
            at("C1", 20260528202641),
        ]
    )
    db.wait_for_group("A", state="waiting", waiting_for="its window", message_count=5)
    assert "with an offset" in db.wait_for_group("B", state="blocked").last_error
    assert "order.event_time.format" in db.wait_for_group("C", state="blocked").last_error
    assert target.requests == []
    process.stop()

    policy = {"by": "json:/at", "window": "100ms", "format": "compact"}
    siding.start(route(broker, target, order={"event_time": policy}))
    db.release("C")
    target.wait_for_count(6)
    assert (target.seen("A"), target.seen("C")) == ("A1 A2 A3 A4 A5", "C1")


@pytest.mark.parametrize(
    ("on_late", "seen", "kept", "drops"),
    [("block", "A2 A3", 1, 0), ("deliver", "A2 A1 A3", 0, 0), ("drop", "A2 A3", 0, 1)],
)
def test_latecomer(siding, broker, target, db, on_late, seen, kept, drops):
    policy = {"by": "json:/n", "window": "100ms", "on_late": on_late}
    siding.start(route(broker, target, order={"event_time": policy}))
    broker.deliver("A2", to=target)

    broker.publish(orders("A1 A3"))
    target.wait_for("A3")
    db.wait_for_groups({"A": ("blocked", 1)} if kept else {})
    assert (target.seen(), db.dropped_count()) == (seen, drops)


def test_latest_compares_numbers_as_numbers_and_remembers_over_a_restart(siding, broker, target, db):
    latest = route(broker, target, order={"latest": {"by": "json:/v", "same_by": "version"}})
    huge = 10**30
    versions = [9, "10", 10.0, 2, huge, huge + 1, huge]
    process = siding.start(latest)
    broker.publish([order("A", n, extra={"v": v}) for n, v in enumerate(versions)])
    wait_for_value(db.dropped_count, 3)
    db.wait_until_empty()
    process.stop()

    siding.run()
    broker.publish([order("A", 7, extra={"v": 11}), order("A", 8, extra={"v": huge + 2})])
    broker.publish(
        [
            order("B", 1, extra={"v": "2026-01-01T12:00:00+02:00"}),
            order("B", 2, extra={"v": "2026-01-01T11:00:00+02:00"}),
        ]
    )
    broker.publish([order("B", 3, extra={"v": "2026-01-01T10:30:00Z"})])
    target.wait_for("A8 B3")
    assert (target.seen("A"), target.seen("B")) == ("A0 A1 A4 A5 A8", "B1 B3")


def test_only_a_parked_backlog_collapses_and_on_record(start_blocked, target, db):
    start_blocked("A1 A2 A3 B1 B2 B3", 422, order={"latest": {"by": "json:/n", "collapse": True}})

    db.release("A")
    target.wait_for("A3 B3")
    db.wait_until_empty()
    assert (target.seen("A"), target.seen("B")) == ("A1 A3", "B1 B2 B3")
    gone = db.rows("select note, payload_before from siding.history where action = 'drop' order by id")
    assert [(note, json.loads(body)["n"]) for note, body in gone] == [("superseded", 1), ("superseded", 2)]


def event(label, event_id, **options):
    return orders(label, headers={"event-id": event_id}, **options)[0]


@on_kafka
def test_duplicates_are_dropped_across_groups_processes_and_a_kill(siding, broker, target, db):
    first = siding.start(brisk_route(broker, target, dedupe={"by": "header:event-id", "same_by": "id"}))
    siding.run()
    wait_for_processes(db, 2)
    broker.publish(
        [event(f"{key}{n}", f"id{n}", partition=p) for n in range(200) for p, key in enumerate("ABC")]
    )
    wait_for_value(db.dropped_count, 400)
    db.wait_until_empty()

    first.kill()
    broker.publish([event("D1", "id7", partition=p) for p in range(3)] + [event("D2", "new")])
    wait_for_value(db.dropped_count, 403)
    target.wait_for("D2")
    assert sorted(each.number for each in target.requests if each.group != "D") == list(range(200))
    assert target.seen("D") == "D2"


def test_id_counts_only_for_its_period_and_until_erase_or_reset(siding, broker, target, db):
    process = siding.start(route(broker, target, dedupe={"by": "header:event-id", "for": "1s"}))
    ids = "select count(*) from siding._dedupe_ids"

    def send(label):
        broker.publish([event(label, "same")])
        target.wait_for(label)
        db.wait_until_empty()

    send("A1")
    db.wait_for(ids, 0)
    process.stop()
    process = siding.start(route(broker, target, dedupe={"by": "header:event-id"}))
    send("A2")
    db.execute("select siding.erase('orders', 'A')")
    send("A3")
    process.stop()
    db.execute("select siding.reset('orders')")
    siding.run()
    send("A4")


def test_message_without_an_id_is_not_overtaken_and_is_checked_once_fixed(siding, broker, target, db):
    siding.start(route(broker, target, dedupe={"by": "json:/id"}))
    with_id = [order("A", n, extra={"id": n}) for n in (1, 3)]
    copy, other = Message(with_id[0].body.replace(b"id", b"x"), "B"), Message(b'{"x": 1}', "C")
    broker.publish([with_id[0], order("A", 2), with_id[1], copy, other])
    group = db.wait_for_group("A", state="blocked", message_count=2)
    assert group.last_error == "the message has no value for json:/id"

    db.execute("""select siding.fix_text(%s, '}', ', "id": 2}')""", group.head_message_id)
    for key in "BC":
        db.execute(
            "select siding.fix_text(%s, 'x', 'id')", db.wait_for_group(key, state="blocked").head_message_id
        )
    db.execute("select siding.release_all('orders')")
    db.wait_for_groups({"C": ("blocked", 1)})
    assert "its id has come before" in db.group("C").last_error
    assert target.seen() == "A1 A2 A3"
    assert db.rows("select group_key, note from siding.history where action = 'drop'") == [("B", "duplicate")]


def test_window_does_not_close_on_a_message_that_has_come_but_is_yet_to_be_read(siding, target, db):
    policy = {"event_time": {"by": "json:/at", "window": "200ms", "on_late": "drop"}}
    siding.start(route({"inbox": {}}, target, order=policy))
    db.hold("A")
    db.enqueue([at("A2", 1_780_000_010), at("A1", 1_780_000_005)])
    overdue = "select count(*) from siding._messages where received_at < now() - interval '1 s'"
    db.wait_for(overdue, 2)

    db.release("A")

    db.wait_until_empty()
    assert target.seen() == "A1 A2"


def test_regrouped_message_is_not_its_own_duplicate(siding, broker, target, db):
    target.on("A1", 422, 200)
    siding.start(route(broker, target, group_by="json:/x", missing_key="unordered", dedupe={"by": "json:/n"}))
    broker.publish(orders("A1"))
    wait_for_value(lambda: db.column("select state from siding.parked_groups"), ["blocked"])

    db.execute("select siding.regroup(id, 'A') from siding.parked_messages")
    db.release("A")

    target.wait_for("A1")


def test_dedupe_can_read_the_group_of_a_message_without_a_key(siding, broker, target):
    siding.start(route(broker, target, group_by="json:/x", missing_key="unordered", dedupe={"by": "group"}))
    broker.deliver("A1 B1", to=target)


@pytest.mark.parametrize("constraints", ["deferred", "immediate"])
def test_open_erase_stops_no_other_group_and_lets_nothing_overtake(siding, target, db, constraints):
    siding.install(route({"inbox": {}}, target))
    db.enqueue([order("A", 1)])
    with db.connect() as eraser:
        eraser.execute(f"set constraints all {constraints}")
        eraser.execute("select siding.erase('orders', 'A')")
        db.enqueue(orders("A2 B1 B2"))
        siding.run()
        target.wait_for("B1 B2")
        eraser.rollback()

    target.wait_for("A1 A2")
    assert target.seen("A") == "A1 A2"
