"""hold, release, fix and skip_message, against a running subscriber."""

import psycopg
import pytest

from harness import HOLD, on_classic, on_each_source, order, orders, route

pytestmark = on_classic


def history(db):
    """What people did."""
    return db.rows(
        "select action, group_key, note from siding.history where action in ('fix', 'release') order by id"
    )


@on_each_source
def test_fixed_message_keeps_its_place_and_gets_a_new_idempotency_key(siding, broker, target, db):
    target.script = lambda request: 422 if b"Germny" in request.body else 200
    broken, fixed = order("A", 1, extra={"to": "Germny"}), order("A", 1, extra={"to": "Germany"})
    siding.start(route(broker, target))
    broker.publish([broken, *orders("A2")])
    head = db.wait_for_group("A", state="blocked", message_count=2).head_message_id

    db.execute("select siding.fix(%s, %s::text, 'typo')", head, fixed.body.decode())
    assert db.groups() == {"A": ("blocked", 2)}
    db.release("A")

    assert [each.body for each in target.wait_for_count(2)] == [fixed.body, order("A", 2).body]
    assert len({each.headers["idempotency-key"] for each in target.tries("A1")}) == 2
    assert history(db) == [("fix", "A", "typo"), ("release", "A", None)]


def test_skipped_message_is_on_record_and_never_sent(start_blocked, target, db):
    start_blocked("A1 A2", 400)
    head = db.group("A").head_message_id

    db.execute("select siding.skip_message(%s, 'cancelled')", head)
    assert db.groups() == {"A": ("blocked", 1)}
    db.release("A")

    target.wait_and_expect("A1 A2")
    (record,) = db.rows(
        "select actor, note, payload_before from siding.history where action = 'skip' and message_id = %s",
        head,
    )
    assert record == (db.address.user, "cancelled", order("A", 1).body.decode())


@pytest.mark.parametrize("drain", ["continuous", "scheduled"])
def test_group_emptied_by_a_person_traps_no_later_traffic(siding, broker, target, db, drain):
    target.on("A1", 400)
    siding.start(route(broker, target, drain=drain))
    broker.publish(orders("A1"))

    db.skip_head("A")
    broker.deliver("A2", to=target)
    db.wait_until_empty()


@on_each_source
def test_hold_parks_a_healthy_group_until_it_is_released(siding, broker, target, db):
    siding.start(route(broker, target))
    db.hold("A")

    broker.publish(orders("A1 B1 A2"))
    target.wait_for("B1")
    db.wait_for_group("A", state="held", message_count=2)
    assert target.seen() == "B1"
    db.release("A")

    target.wait_and_judge(broker.published, allow_repeats=False)


def test_hold_lets_the_open_request_finish_and_stops_the_next(siding, broker, target, db):
    target.on("A1", HOLD)
    siding.start(route(broker, target))
    broker.publish(orders("A1 A2"))
    held = target.wait_for_request("A1")

    db.hold("A")
    target.answer(held)

    db.wait_for_group("A", state="held", message_count=1)
    assert [each.payload_bytes for each in db.messages("A")] == [order("A", 2).body]
    assert target.seen() == "A1"


def test_release_gives_fresh_attempts(start_blocked, target, db):
    start_blocked("A1", 500, retry={"attempts": 2, "backoff": "20ms"})

    db.release("A")

    target.wait_for_request("A1", count=4)
    db.wait_for_group("A", state="blocked", attempts=2)
    assert len(target.requests) == 4


def test_message_being_sent_or_already_delivered_cannot_be_changed(siding, broker, target, db):
    actions = ["select siding.fix(%s, 'other'::text)", "select siding.skip_message(%s)"]
    target.on("A1", 500, HOLD)
    siding.start(route(broker, target))
    broker.publish(orders("A1"))
    held = target.wait_for_request("A1", count=2)
    head = db.group("A").head_message_id

    for action in actions:
        with pytest.raises(psycopg.Error, match="being sent"):
            db.execute(action, head)
    target.answer(held)
    db.wait_until_empty()
    for action in actions:
        with pytest.raises(psycopg.Error, match="not parked"):
            db.execute(action, head)


def test_uncommitted_edit_holds_up_no_other_group(siding, broker, target, db):
    target.on("A1", 400, 200)
    target.on("B1", 500, 200)
    siding.start(route(broker, target))
    broker.publish(orders("A1"))
    head = db.wait_for_group("A", state="blocked").head_message_id

    with db.connect() as editor:
        editor.execute("select siding.fix(%s, %s::bytea)", [head, order("A", 1).body])
        editor.execute("select siding.release('orders', 'A')")
        broker.publish(orders("A2 B1 B2 C1"))
        target.wait_for("B1 B2 C1")

    target.wait_and_judge(broker.published, allow_repeats=False)
