"""A fixed message is read again, and joins the end of the group that it now names."""

import json

import pytest

from harness import HOLD, Message, order, orders, route, wait_for_value
from harness.marks import on_classic, on_each_broker

pytestmark = on_classic
BY_CUSTOMER = {"group_by": "json:/customer"}
NO_KEY = "(no key)"


def fix(db, message_id, message):
    db.execute("select siding.fix(%s, %s)", message_id, message.body)


def labels(db, group):
    return " ".join("{customer}{n}".format(**json.loads(each.payload)) for each in db.messages(group))


@on_each_broker
def test_keyless_message_joins_the_blocked_group_and_the_others_stay(siding, broker, target, db):
    target.on("A1", 422, 200)
    siding.start(route(broker, target, **BY_CUSTOMER))
    broker.publish(
        [*orders("A1 A2", partition=0), *(Message(b'{"n": %d}' % n, partition=1) for n in (7, 3, 8))]
    )
    db.wait_for_group("A", state="blocked", message_count=2)
    db.wait_for_group(NO_KEY, message_count=3)

    fix(db, db.messages(NO_KEY)[1].id, order("A", 3))
    db.release(NO_KEY)

    wait_for_value(lambda: labels(db, "A"), "A1 A2 A3")
    db.wait_for_groups({"A": ("blocked", 3), NO_KEY: ("blocked", 2)})
    db.release("A")
    target.wait_and_expect("A1 A1 A2 A3")


@pytest.mark.parametrize("way", ["fix", "fix_text", "view", "command"])
def test_every_way_of_fixing_moves_a_message_whose_key_changed(siding, broker, target, db, way):
    target.on("A1", 422)
    target.on("B1", 422, 200)
    siding.start(route(broker, target, **BY_CUSTOMER))
    broker.publish(orders("A1 A3 A4 B1 B2"))
    db.wait_for_group("A", state="blocked", message_count=3)
    db.wait_for_group("B", state="blocked", message_count=2)
    moved = db.messages("A")[1].id

    if way == "fix":
        fix(db, moved, order("B", 3))
    elif way == "fix_text":
        db.execute("""select siding.fix_text(%s, '"A"', '"B"')""", moved)
    elif way == "view":
        db.execute(
            "update siding.parked_messages set payload = replace(payload, 'A', 'B') where id = %s", moved
        )
    else:
        siding.command("fix", moved, order("B", 3).body.decode())
    db.release("A")

    wait_for_value(lambda: (labels(db, "A"), labels(db, "B")), ("A1 A4", "B1 B2 B3"))
    assert db.messages("B")[2].id == moved
    db.release("B")
    target.wait_and_expect("B1 B1 B2 B3", group="B")
    regrouped = db.column("select group_key from siding.history where action = 'regroup' order by id")
    assert regrouped == ["A", "B"]


def test_message_whose_key_is_unchanged_keeps_its_place(start_blocked, target, db):
    start_blocked("A1 A2 A3", 422, **BY_CUSTOMER)

    for message, number in zip(db.messages("A")[:2], (7, 8), strict=True):
        fix(db, message.id, order("A", number))
    db.release("A")

    target.wait_and_expect("A1 A7 A8 A3")


def test_message_that_a_fix_leaves_without_a_key_blocks_its_group(start_blocked, target, db):
    start_blocked("A1 A2 A3", 422, 200, **BY_CUSTOMER)
    fix(db, db.messages("A")[1].id, Message(b'{"n": 2}'))

    for _ in range(2):
        db.release("A")
        group = db.wait_for_group("A", state="blocked", message_count=2)

    assert "no value for json:/customer" in group.last_error
    assert target.seen() == "A1 A1"


@pytest.mark.parametrize("group_by", ["json:/customer", "header:customer"])
def test_no_release_sends_a_message_without_a_key(siding, broker, target, db, group_by):
    siding.start(route(broker, target, group_by=group_by))
    broker.publish([Message(b'{"n": 1}'), Message(b"{")])
    head = db.wait_for_group(NO_KEY, message_count=2).head_message_id
    fix(db, head, Message(b'{"n": 2}'))

    for release in ("release('orders', '(no key)')", "release_all('orders')"):
        db.execute(f"select siding.{release}")
        db.wait_for_group(NO_KEY, state="blocked", message_count=2)
    siding.command("drain", "--include-blocked", expect=3)

    assert target.requests == []


def test_moved_message_goes_behind_what_the_subscriber_has_in_hand(siding, broker, target, db):
    target.on("A1", HOLD, 200)
    siding.start(route(broker, target.http(timeout="1m"), **BY_CUSTOMER))
    broker.publish([*orders("A1 A2"), Message(b"{}")])
    held = target.wait_for_request("A1")
    fix(db, db.wait_for_group(NO_KEY).head_message_id, order("A", 3))
    db.release(NO_KEY)
    db.wait_for_groups({"A": ("ready", 1)})

    target.answer(held, 500)

    target.wait_and_expect("A1 A1 A2 A3")


def test_regrouped_message_stays_in_its_group_when_something_else_is_fixed(siding, broker, target, db):
    siding.start(route(broker, target, **BY_CUSTOMER))
    broker.publish([Message(b'{"n": 1}')])
    keyless = db.wait_for_group(NO_KEY).head_message_id
    db.execute("select siding.regroup(%s, 'A')", keyless)
    wait_for_value(lambda: [each.position for each in db.messages("A")], [1])

    fix(db, keyless, Message(b'{"n": 2}'))
    db.release("A")

    assert target.wait_for_count(1)[0].body == b'{"n": 2}'


@pytest.mark.parametrize("place", [0, 1], ids=["in_line", "staged"])
def test_moved_message_takes_its_place_in_the_new_groups_sequence(siding, broker, target, db, place):
    target.on("A1", 422)
    sequence = {"sequence": {"by": "json:/n"}}
    siding.start(route(broker, target, **BY_CUSTOMER, order=sequence, dedupe={"by": "json:/id"}))
    broker.publish([order(*each, extra={"id": str(each)}) for each in [("A", 1), ("A", 5), ("B", 2)]])
    db.wait_for_group("A", state="blocked", message_count=2)
    db.wait_for_group("B", state="waiting")
    moved = db.messages("A")[place]

    db.execute(
        "update siding.parked_messages set payload = regexp_replace(payload, %s, %s) where id = %s",
        '"A", "n": .',
        '"B", "n": 1',
        moved.id,
    )
    db.release("A")

    target.wait_and_expect("B1 B2", group="B")


def test_keyless_messages_meet_the_filter_and_a_new_missing_key_when_they_are_read_again(
    siding, broker, target, db
):
    options = {**BY_CUSTOMER, "filter": {"by": "json:/n", "in": [1, 2]}}
    first = siding.start(route(broker, target, **options))
    broker.publish([Message(b'{"n": 1}'), Message(b'{"n": 9'), Message(b'{"n": 2}')])
    db.wait_for_group(NO_KEY, message_count=3)
    first.stop()
    siding.start(route(broker, target, **options, missing_key="unordered"))

    fix(db, db.messages(NO_KEY)[1].id, order("A", 9))
    db.release(NO_KEY)

    db.wait_until_empty()
    assert sorted(each.body for each in target.requests) == [b'{"n": 1}', b'{"n": 2}']
    assert db.column("select note from siding.history where action = 'drop'") == ["filter"]
