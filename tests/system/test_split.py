"""`split` on a broker, `enrich`, and the inbox."""

import json

import psycopg
import pytest

from harness import HOLD, INBOX, Message, Reply, many_orders, order, orders, route, wait_for_value
from harness.batches import BY_CUSTOMER, batch
from harness.marks import on_classic, on_each_broker, on_each_source
from harness.takeover import brisk_route, crash_at

pytestmark = on_classic


@on_each_broker
def test_each_record_has_its_own_group_and_a_bad_one_parks_only_that(siding, broker, target, db):
    target.on("A2", 422)
    parking = BY_CUSTOMER | {"split": {"by": "json:/records", "on_bad_record": "park"}}
    siding.start(route(broker, target, **parking, filter={"by": "json:/n", "in": [1, 2, 3]}))
    broker.publish(
        [batch([*orders("A1 B1 A2 B9"), Message(b'{"n": 1}')], "first"), batch([]), batch(orders("A3 B2"))]
    )

    target.wait_for("A1 B2")
    db.wait_for_groups({"A": ("blocked", 2), "(no key)": ("blocked", 1)})
    assert target.seen("B") == "B1 B2"
    assert target.tries("A1")[0].body == order("A", 1).body
    assert len({each.headers["idempotency-key"] for each in target.requests}) == 4
    assert db.value("select dropped_count from siding.routes") == 1
    broker.wait_until_settled()


@on_each_source
def test_crash_in_mid_batch_neither_loses_nor_rewinds(siding, broker, target):
    records = many_orders(groups=20, each=150)
    target.script = lambda request: Reply(delay_s=0.002)
    siding.install(brisk_route(broker, target, **BY_CUSTOMER))
    broker.publish([batch(records[first : first + 500]) for first in range(0, len(records), 500)])
    crash_at(siding, target, 1, 700, 1800)
    target.wait_and_judge(records)


@pytest.mark.parametrize(
    ("grouping", "at_once"),
    [({"group_by": "none"}, 1), ({"group_by": "json:/x", "missing_key": "unordered"}, 3)],
)
def test_batch_goes_in_sequence_or_in_parallel(siding, broker, target, db, grouping, at_once):
    target.script = lambda request: HOLD
    siding.start(route(broker, target, split="lines", **grouping))
    broker.publish([Message(b"\r\n".join([b"{}", b"", b"{}", b"{}"]))])

    wait_for_value(lambda: len(target.open_requests()), at_once)
    assert db.value("select count(*) from siding.parked_messages") == 3
    target.let_go()
    assert len({each.headers["idempotency-key"] for each in target.wait_for_count(3)}) == 3


def test_body_that_cannot_be_split_waits_for_a_fix_and_is_never_sent_whole(siding, broker, target, db):
    siding.start(route(broker, target, **BY_CUSTOMER, order={"sequence": {"by": "json:/n"}}))
    broken = batch(orders("A2 B1"))
    broken.body = broken.body.removesuffix(b"]}")
    broker.publish([broken, batch(orders("A1 A3"))])

    db.wait_for_group("A", state="waiting")
    group = db.wait_for_group("(unsplit)", state="blocked")
    assert "is not JSON" in group.last_error
    db.release("(unsplit)")
    db.wait_for_group("(unsplit)", state="blocked")

    db.execute("select siding.fix(%s, %s)", group.head_message_id, broken.body + b"]}")
    db.release("(unsplit)")
    target.wait_for("A3 B1")
    db.wait_until_empty()
    assert (target.seen("A"), len(target.requests)) == ("A1 A2 A3", 4)


def test_batch_with_a_record_of_no_known_group_waits_whole_for_a_fix(siding, broker, target, db):
    options = {"split": "lines", "group_by": "json:/customer"}
    siding.start(route(broker, target, **options), route(INBOX, target, "outbox", **options))
    text = '{"customer": "A", "n": 1}\n\n{"client": "A", "n": 2}\n{"customer": "A", "n": 3}'
    broker.publish([Message(text.encode())])
    db.execute("select siding.enqueue('outbox', 'x', %s::text)", text.replace("A", "B"))

    blocked = """select route, group_key, head_message_id, last_error
                 from siding.parked_groups where state = 'blocked'"""
    wait_for_value(lambda: len(db.rows(blocked)), 2)
    assert target.requests == []
    for name, key, head, error in db.rows(blocked):
        assert key.startswith("(unsplit)")
        assert "line 3 (record 2): the message has no value for json:/customer" in error
        db.execute("select siding.fix_text(%s, 'client', 'customer')", head)
        db.execute("select siding.release(%s, %s)", name, key)

    target.wait_for("A3 B3")
    assert (target.seen("A"), target.seen("B")) == ("A1 A2 A3", "B1 B2 B3")


def test_target_gets_what_the_enricher_answers_and_its_failures_are_classed(
    siding, broker, target, new_target, db
):
    service = new_target()
    service.script = lambda request: Reply(200, request.body + b" enriched", {"Content-Type": "text/x-order"})
    service.on("B1", Reply(422, b"unknown customer"))
    service.on("C1", 500, 204)
    service.on("D1", Reply(200, b"x" * 9000))
    service.on("E1", Reply(200, b"\r\n"))
    siding.start(route(broker, target, enrich={"url": service.url, "response_bytes": "8KiB"}))
    broker.publish(orders("A1 A2 B1 C1 D1 E1"))

    target.wait_for("A2 C1 E1")
    request = target.tries("A1")[0]
    assert request.body == broker.published[0].body + b" enriched"
    assert request.headers["content-type"] == "text/x-order"
    assert target.tries("C1")[0].body == order("C", 1).body
    assert db.wait_for_group("B", state="blocked").last_error == "enrich: HTTP 422: unknown customer"
    assert "response_bytes" in db.wait_for_group("D", state="blocked").last_error
    assert len(target.requests) == 4


def enqueue(session, label, key=None):
    (message,) = orders(label)
    session.execute("select siding.enqueue('orders', %s, %s)", [key or message.group, message.body.decode()])


def test_outbox_sends_what_commits_however_late_and_nothing_else(siding, target, db):
    siding.start(route(INBOX, target, group_by=None))
    with db.connect() as late, db.connect() as undone, db.connect(autocommit=True) as prompt:
        late.isolation_level = psycopg.IsolationLevel.SERIALIZABLE
        enqueue(late, "A1")
        enqueue(undone, "C1")
        undone.rollback()
        for label in ("B1", "B2"):
            enqueue(prompt, label)
        target.wait_for("B2")
        enqueue(late, "A2")

    target.wait_and_expect("B1 B2 A1 A2")


def test_outbox_keeps_order_through_two_processes_and_needs_only_a_drain(siding, target, db):
    messages = many_orders(groups=30, each=100)
    fill = "select count(siding.enqueue('orders', b::jsonb ->> 'customer', b)) from unnest(%s::text[]) b"
    siding.install(route(INBOX, target, group_by=None))
    db.execute(fill, [each.body.decode() for each in messages[:1500]])
    siding.command("drain")
    assert len(target.accepted) == 1500

    siding.run()
    siding.run()
    db.execute(fill, [each.body.decode() for each in messages[1500:]])
    target.wait_and_judge(messages, allow_repeats=False)


def test_sender_enqueues_and_reads_nothing(siding, target, db):
    siding.install(route(INBOX, target, group_by=None))
    sender, url = db.new_login()
    siding.command("grant-route", "orders", sender, "sender")

    siding.command("enqueue", "orders", "A", order("A", 1).body.decode(), "--database", url)
    assert "permission denied" in siding.command("groups", "--database", url, expect=1).log
    siding.command("drain")
    assert target.seen() == "A1"


def test_pulled_page_with_a_bad_record_fails_and_none_of_it_is_taken(siding, target, new_target, db):
    api = new_target()
    api.script = lambda request: Reply(200, batch([order("A", 1), Message(b"{}")]).body)
    siding.install(route({"pull": {"url": api.url}}, target, **BY_CUSTOMER))

    assert "line 1 (record 2)" in siding.command("pull", expect=1).log
    assert db.groups() == {}


def test_outbox_takes_a_batch_and_a_policy(siding, target, db):
    siding.start(route(INBOX, target, **BY_CUSTOMER, dedupe={"by": "body"}))
    for labels in ("A1 B1 A2", "A2 A3"):
        db.execute("select siding.enqueue('orders', 'import', %s::json)", batch(orders(labels)).body.decode())

    target.wait_for("A3 B1")
    assert target.seen("A") == "A1 A2 A3"
    assert json.loads(target.tries("B1")[0].body) == {"customer": "B", "n": 1}


def test_outbox_keeps_batches_with_different_keys_in_sequence_if_nothing_groups_them(siding, target, db):
    siding.install(route(INBOX, target, split="json:/records", group_by="none"))
    for key, labels in (("x", "A1 A2"), ("x", "A3"), ("y", "A4 A5"), ("x", "A6")):
        db.execute("select siding.enqueue('orders', %s, %s::json)", key, batch(orders(labels)).body.decode())

    siding.run()
    target.wait_for_count(6)
    assert target.seen() == "A1 A2 A3 A4 A5 A6"


def enqueue_batch(db, key, records):
    body = records if isinstance(records, str) else batch(records).body.decode()
    return db.value("select siding.enqueue('orders', %s, %s::text)", key, body)


@pytest.mark.parametrize("command", ["run", "drain"])
def test_outbox_keeps_a_groups_order_across_batches_with_different_keys(siding, target, db, command):
    """Most batches share one key, so those with the other keys are split long before their turn."""
    messages = many_orders(groups=3, each=150)
    siding.install(route(INBOX, target, **BY_CUSTOMER))
    for n in range(150):
        enqueue_batch(db, "usual" if n % 4 else f"rare-{n}", messages[3 * n : 3 * n + 3])

    if command == "drain":
        siding.command("drain")
        assert len(target.accepted) == len(messages)
    else:
        siding.run()
        siding.run()

    target.wait_and_judge(messages, allow_repeats=False)


def test_independent_outbox_batch_that_cannot_be_split_holds_back_only_its_key(siding, target, db):
    siding.install(route(INBOX, target, **BY_CUSTOMER, on_refused_batch="continue"))
    broken = enqueue_batch(db, "x", '{"records": [')
    enqueue_batch(db, "x", orders("A2"))
    enqueue_batch(db, "y", orders("B1"))
    siding.run()
    target.wait_for("B1")
    db.wait_for_group("(unsplit) x", state="blocked", message_count=2)

    db.execute("select siding.fix_text(%s, '[', %s)", broken, f"[{order('A', 1).body.decode()}]}}")
    db.release("(unsplit) x")

    target.wait_and_expect("B1 A1 A2")


def test_route_with_another_source_refuses_enqueue(siding, broker, target):
    siding.install(route(broker, target))

    assert (
        "does not take its messages from SQL" in siding.command("enqueue", "orders", "A", "x", expect=1).log
    )
