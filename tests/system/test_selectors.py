"""The group key, from any selector, and what happens to a message that has none."""

from urllib.parse import unquote

import pytest

from harness import HOLD, Message, judge, on_classic, on_each_source, orders, route, wait_for

pytestmark = on_each_source
ORDER_XML = b'<o:order xmlns:o="urn:shop" region="north"><o:customer>ACME &amp; Co</o:customer></o:order>'


def groups_of(requests):
    return [unquote(each.headers["siding-group"]) for each in requests]


@pytest.mark.parametrize(
    ("group_by", "message", "group"),
    [
        ("key", Message(b"x", key="ACME"), "ACME"),
        ("header:tenant", Message(b"x", key="other", headers={"tenant": "ACME"}), "ACME"),
        ("json:/customer/id", Message(b'{"id": 1, "customer": {"id": "ACME"}}'), "ACME"),
        ("key:json:/id", Message(b"x", key='{"id": 7}'), "7"),
        ("xpath:/s:order/s:customer", Message(ORDER_XML), "ACME & Co"),
        (["header:tenant", "json:/id"], Message(b'{"id": 7}', headers={"tenant": "ACME"}), "ACME|7"),
    ],
    ids=["key", "header", "json", "key_json", "xpath", "compound"],
)
def test_selector_names_the_group(siding, broker, target, group_by, message, group):
    siding.start(route(broker, target, group_by=group_by, namespaces={"s": "urn:shop"}))

    broker.publish([message])

    assert groups_of(target.wait_for_count(1)) == [group]


@pytest.mark.parametrize(
    ("broker", "group_by"), [("classic", "property:correlation_id"), ("kafka", None)], indirect=["broker"]
)
def test_amqp_property_names_the_group_and_the_kafka_key_does_by_default(siding, broker, target, group_by):
    siding.start(route(broker, target, group_by=group_by))

    broker.publish([Message(b"x", None if group_by else "ACME", properties={"correlation_id": "ACME"})])

    assert groups_of(target.wait_for_count(1)) == ["ACME"]


@on_classic
def test_json_keys_are_taken_as_written(siding, broker, target):
    values = {
        b"42": "42",
        b'"42"': "42",
        b"123456789012345678901": "123456789012345678901",
        rb'"\u00e9"': "é",
    }
    siding.start(route(broker, target, group_by="json:/a~1b/1"))

    broker.publish([Message(b'{"a/b": [0, %s]}' % value) for value in values])

    assert sorted(groups_of(target.wait_for_count(4))) == sorted(values.values())


@on_classic
def test_compound_keys_with_the_same_text_stay_apart(siding, broker, target):
    siding.start(route(broker, target, group_by=["json:/0", "json:/1"]))

    broker.publish([Message(body) for body in (b'["a|b","c"]', b'["a","b|c"]', b'["ab","c"]', b'["a","bc"]')])

    assert len(set(groups_of(target.wait_for_count(4)))) == 4


def test_group_by_none_makes_the_route_one_sequence(siding, broker, target, db):
    target.on("B1", 400, 200)
    siding.start(route(broker, target, group_by="none"))

    broker.publish(orders("A1 B1 C1 A2", partition=0))
    db.wait_for_group("(all)", state="blocked", message_count=3)
    db.release("(all)")

    target.wait_and_expect("A1 B1 B1 C1 A2")


def test_message_without_a_key_is_blocked_and_stops_nothing(siding, broker, target, db):
    siding.start(route(broker, target))

    broker.publish([Message(b"null key", key=None), Message(b"empty key", key=""), *orders("A1")])

    target.wait_for("A1")
    db.wait_for_group("(no key)", state="blocked", message_count=2)
    assert {each.payload for each in db.messages("(no key)")} == {"null key", "empty key"}
    assert target.seen() == "A1"


def test_unordered_messages_without_a_key_are_each_their_own_group(siding, broker, target, db):
    target.on("A1", HOLD)
    target.on("B1", 400)
    siding.start(route(broker, target, missing_key="unordered"))

    broker.publish(orders("A1 B1 C1 D1", key=None))
    target.wait_for("C1 D1")
    target.answer(target.wait_for_request("A1"))

    assert list(wait_for(db.groups, "B1 to be parked").values()) == [("blocked", 1)]
    assert judge(broker.published, target.requests).lost == [("B", 1)]
