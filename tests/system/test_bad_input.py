"""No message can stop a route, escape into a header line or SQL, or come out of parking changed."""

import random
from urllib.parse import unquote_to_bytes

import pytest

from harness import Message, Reply, on_classic, on_each_source, on_kafka, orders, route, wait_for

pytestmark = on_classic
EVERY_BYTE = bytes(range(256))
ENTITY_BOMB = b"".join(b'<!ENTITY e%d "%s">' % (n + 1, b"&e%d;" % n * 10) for n in range(9))

UNREADABLE = {
    "json:/id": [
        b'{"id": "A", "cut off',
        EVERY_BYTE,
        b'{"deep": ' + b"[" * 100_000 + b"]" * 100_000 + b', "id": "A"}',
    ],
    "xpath:/order/id": [
        b"<order><id>A</id>",
        EVERY_BYTE,
        b"<order><id>A</id>" + b"<a>" * 100_000 + b"</a>" * 100_000 + b"</order>",
        b'<!DOCTYPE order [<!ENTITY e0 "x">' + ENTITY_BOMB + b"]><order><id>&e9;</id></order>",
    ],
}
READABLE = {"json:/id": b'{"id": "B"}', "xpath:/order/id": b"<order><id>B</id></order>"}


@pytest.mark.parametrize("missing_key", ["block", "unordered"])
@pytest.mark.parametrize("group_by", UNREADABLE)
def test_unreadable_body_is_parked_with_a_reason_and_stops_no_other_group(
    siding, broker, target, db, group_by, missing_key
):
    bodies = UNREADABLE[group_by]
    siding.start(route(broker, target, group_by=group_by, missing_key=missing_key))

    broker.publish([Message(body) for body in [*bodies, READABLE[group_by]]])

    db.wait_for_group("(no key)", state="blocked", message_count=len(bodies))
    assert [each.payload_bytes for each in db.messages("(no key)")] == bodies
    assert all(each.last_error for each in db.messages("(no key)"))
    assert [each.body for each in target.wait_for_count(1)] == [READABLE[group_by]]


def test_missing_field_is_named_in_the_reason(siding, broker, target, db):
    siding.start(route(broker, target, group_by="json:/customer/id"))

    broker.publish([Message(b'{"customer": {"name": "ACME"}}')])

    assert "/customer/id" in db.wait_for_group("(no key)", state="blocked").last_error


def test_xml_is_read_without_external_entities(siding, broker, target, new_target, db):
    bystander = new_target()
    private = siding.folder / "private.txt"
    private.write_text("private-text")
    doctypes = [
        f'[<!ENTITY e SYSTEM "{private.as_uri()}">]',
        f'[<!ENTITY e SYSTEM "{bystander.url}">]',
        f'SYSTEM "{bystander.url}"',
    ]
    siding.start(route(broker, target, group_by="xpath:/id"))

    broker.publish([Message(f"<!DOCTYPE id {doctype}><id>&e;</id>".encode()) for doctype in doctypes])

    db.wait_for_group("(no key)", message_count=3)
    assert (bystander.requests, target.requests) == ([], [])


@on_each_source
def test_any_bytes_survive_parking(siding, broker, target, db):
    key = b"\x00\xff key \r\n"
    bodies = [EVERY_BYTE, b"", rb'{"nul": "\u0000"}', random.Random(1).randbytes(3 << 20)]
    target.script = lambda request: Reply(400, EVERY_BYTE * 1000)
    siding.start(route(broker, target, group_by="header:key"))
    broker.publish([Message(body, key="k", headers={"key": key, "odd name": EVERY_BYTE}) for body in bodies])

    spelling = "\\x" + key.hex()
    group = db.wait_for_group(spelling, state="blocked", message_count=4)
    assert 0 < len(group.last_response) < 20_000
    assert [each.payload_bytes for each in db.messages(spelling)] == bodies
    assert all("odd name" in each.headers for each in db.messages(spelling))
    target.script = lambda request: 200
    db.release(spelling)

    assert [each.body for each in target.wait_for_count(4)] == bodies
    assert {unquote_to_bytes(each.headers["siding-group"]) for each in target.requests} == {key}


@on_kafka
def test_key_too_long_for_an_index_can_be_parked_and_released(siding, broker, target, db):
    key = random.Random(1).randbytes(5000).hex()
    target.on("A1", 400, 200)
    siding.start(route(broker, target))

    broker.publish(orders("A1 A2", key=key))
    db.wait_for_group(key, state="blocked", message_count=2)
    db.release(key)

    target.wait_for("A1 A2")


@on_kafka
def test_tombstone_stays_a_tombstone_and_an_empty_body_stays_empty(siding, broker, target, db):
    pair = [Message(None, key="A"), Message(b"", key="A")]
    siding.start(route(broker, target))
    broker.publish(pair)
    target.wait_for_count(2)

    db.hold("A")
    broker.publish(pair)
    db.wait_for_group("A", message_count=2)
    assert [each.payload_bytes for each in db.messages("A")] == [None, b""]
    db.release("A")

    sent = [(each.body, each.headers.get("siding-tombstone")) for each in target.wait_for_count(4)]
    assert sent == [(b"", "true"), (b"", None)] * 2


@on_each_source
def test_key_or_header_never_becomes_a_header_line(siding, broker, target):
    text = "A\r\nX-Smuggled: yes"
    siding.start(route(broker, target))

    broker.publish(orders("A1", key=text, headers={"tenant": text}, content_type=f"text/plain{text}"))

    request = target.wait_for_request("A1")
    assert "x-smuggled" not in request.headers
    assert b"\n" not in request.head.replace(b"\r\n", b"")
    assert unquote_to_bytes(request.headers["siding-group"]) == text.encode()


def test_key_never_becomes_sql_or_another_key(siding, broker, target, db):
    keys = ["'); drop schema siding cascade; --", '{"a",NULL}', "$1 %s %n \\", "(no key)", "\\x41", "A", " A"]
    target.script = lambda request: Reply(400, keys[0].encode())
    siding.start(route(broker, target))
    broker.publish([Message(b"x", key=key) for key in keys])

    wait_for(lambda: len(db.groups()) == len(keys), "each key to have a group of its own")
    assert set(keys[:3]) < set(db.groups())
    target.script = lambda request: 200
    for spelling in db.groups():
        db.release(spelling)

    sent = [
        unquote_to_bytes(each.headers["siding-group"]).decode() for each in target.wait_for_count(len(keys))
    ]
    assert sorted(sent) == sorted(keys)
