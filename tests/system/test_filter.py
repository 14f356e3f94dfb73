"""`filter` and `tombstones` drop messages before they have a group, and the route counts them."""

import pytest

from harness import Message, on_each_source, on_kafka, order, route, wait_for_value

pytestmark = on_kafka
WANTED_OPERATIONS = {"by": "json:/op", "in": ["c", "u"]}


@on_each_source
def test_unwanted_messages_are_acknowledged_and_counted_once(siding, broker, target, db):
    target.on("A1", 400, 200)
    changes = [order("A", number, extra={"op": op}) for number, op in enumerate("crux", 1)]
    broker.publish([*changes, order("B", 1), Message(b'{"op": "r"}')])
    process = siding.start(route(broker, target, filter={**WANTED_OPERATIONS, "missing": "drop"}))

    db.wait_for_group("A", state="blocked", message_count=2)
    wait_for_value(db.dropped_count, 4)
    process.kill()
    siding.command("release", "orders", "A")
    siding.command("drain")

    assert (target.seen(), db.groups()) == ("A1 A1 A3", {})
    wait_for_value(db.dropped_count, 4)


@on_each_source
def test_broker_is_told_of_dropped_messages_even_if_none_is_wanted(siding, broker, target, db):
    broker.publish([order("A", number, extra={"op": "r"}) for number in range(1, 3001)])
    process = siding.start(route(broker, target, filter={"by": "json:/op", "matches": "^[cu]$"}))

    wait_for_value(db.dropped_count, 3000)
    process.stop()

    assert (broker.backlog(), target.requests) == (0, [])


def test_message_that_the_filter_cannot_judge_blocks_its_group(siding, broker, target, db):
    broker.publish([Message(b'{"op": ', key="A"), order("A", 2, extra={"op": "u"})])
    broker.publish([order("B", 1, extra={"payload": {"op": "u"}}), order("B", 2, extra={"op": "u"})])
    siding.start(route(broker, target, filter=WANTED_OPERATIONS))

    group = db.wait_for_group("A", state="blocked", message_count=2)

    assert group.last_error.startswith("the filter cannot decide: the body ")
    assert "has no json:/op" in db.wait_for_group("B", state="blocked", message_count=2).last_error
    assert target.requests == []
    wait_for_value(db.dropped_count, 0)


@pytest.mark.parametrize("policy", [{}, {"dedupe": {"by": "json:/n"}}], ids=["plain", "staged"])
def test_corrected_filter_judges_what_the_wrong_one_has_blocked(siding, broker, target, db, policy):
    events = [{"payload": {"op": op}} for op in "rcru"] + [{}]
    broker.publish([order("A", number, extra=event) for number, event in enumerate(events, 1)])
    process = siding.start(route(broker, target, filter=WANTED_OPERATIONS, **policy))
    db.wait_for_group("A", state="blocked", message_count=5)
    process.stop()

    siding.start(route(broker, target, filter={**WANTED_OPERATIONS, "by": "json:/payload/op"}, **policy))
    db.release("A")

    target.wait_and_expect("A2 A4 A5")
    wait_for_value(db.dropped_count, 2)


@pytest.mark.parametrize(
    ("options", "delivered"),
    [
        ({"tombstones": "drop"}, False),
        ({"filter": WANTED_OPERATIONS}, False),
        ({"filter": WANTED_OPERATIONS, "tombstones": "deliver"}, True),
    ],
)
def test_rule_for_tombstones_comes_before_the_filter(siding, broker, target, db, options, delivered):
    broker.publish([Message(None, key="A"), order("A", 2, extra={"op": "c"})])
    siding.start(route(broker, target, **options))

    target.wait_for("A2")

    assert len(target.requests) == 1 + delivered
    wait_for_value(db.dropped_count, int(not delivered))
