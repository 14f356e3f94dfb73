"""Several messages a request."""

import base64
import json
from dataclasses import replace

from harness import Message, Reply, judge, many_orders, on_classic, on_kafka, order, orders, route, wait_for

pytestmark = on_classic


def unpacked(requests):
    """A request for each message of each batch, for the judge."""
    return [
        replace(request, group=each["customer"], number=each["n"])
        for request in list(requests)
        for each in json.loads(request.body)
    ]


def wait_for_delivered(target, count):
    wait_for(lambda: len(unpacked(target.accepted)) >= count, f"{count} messages")


def test_batches_keep_each_group_in_order(siding, broker, target):
    broker.publish(many_orders(groups=100, each=10))
    siding.start(route(broker, target.http(batch={"size": 20, "wait": "200ms"})))

    wait_for_delivered(target, 1000)
    judge(broker.published, unpacked(target.requests)).check(allow_repeats=False)
    assert max(len(json.loads(each.body)) for each in target.requests) == 20
    for request in target.requests:
        customers = [each["customer"] for each in json.loads(request.body)]
        assert request.headers["siding-groups"].split(",") == customers
        assert len(set(request.headers["siding-idempotency-keys"].split(","))) == len(customers)


def test_refused_batch_is_narrowed_to_the_messages_at_fault(siding, broker, target, db):
    def answer(request):
        if b'"c7-", "n": 2' in request.body:
            return Reply(422, b"no stock")
        return 500 if b'"c21-", "n": 1' in request.body else 200

    target.script = answer
    broker.publish(many_orders(groups=32, each=3))
    http = target.http(batch={"size": 32, "wait": "500ms"}, timeout="40s")
    siding.start(route(broker, http, retry={"backoff": "5m"}))

    wait_for_delivered(target, 96 - 2 - 3)
    assert db.wait_for_group("c7-", state="blocked", message_count=2).last_error == "HTTP 422: no stock"
    db.wait_for_group("c21-", state="retrying", message_count=3, attempts=1)
    wait_for(lambda: len(db.groups()) == 2, "no other group to be parked")

    target.script = lambda request: 200
    db.execute("select siding.release_all('orders')")
    wait_for_delivered(target, 96)
    judge(broker.published, unpacked(target.requests)).check(allow_repeats=False)


def test_acceptance_that_cannot_be_read_blocks_the_whole_batch_and_is_not_narrowed(
    siding, broker, target, db
):
    target.script = lambda request: Reply(200, b"<p>Saved")
    broker.publish(many_orders(groups=4, each=1))
    rules = [{"when": {"by": "json:/errors/0"}, "is": "transient"}]
    siding.start(route(broker, target.http(batch={"size": 4, "wait": "20s"}, timeout="40s", responses=rules)))

    wait_for(lambda: list(db.groups().values()) == [("blocked", 1)] * 4, "four blocked groups")
    assert len(target.requests) == 1
    (error,) = db.column("select distinct last_error from siding.parked_groups where last_response is null")
    assert error.startswith("HTTP 200 that a rule cannot read, for a batch")


def test_outage_is_not_narrowed(siding, broker, target, db):
    target.script = lambda request: 503
    broker.publish(many_orders(groups=4, each=1))
    http = target.http(batch={"size": 4, "wait": "20s"}, timeout="40s")
    siding.start(route(broker, http, retry={"backoff": "5m"}, outage={"probe_every": "1h"}))

    wait_for(lambda: len(db.groups()) == 4, "four parked groups")
    assert len(target.requests) == 1


def test_body_that_is_no_json_cannot_spoil_a_batch(siding, broker, target, db):
    siding.start(route(broker, target.http(batch={"size": 10})))
    broker.publish([Message(b'{"customer": "X", "n": 1}, {"customer": "Y", "n": 1}', "X"), *orders("A1")])

    db.wait_for_group("X", state="blocked")
    wait_for_delivered(target, 1)
    assert [each.label for each in unpacked(target.requests)] == ["A1"]


def test_messages_for_different_urls_share_no_batch(siding, broker, target):
    broker.publish([order(name, 1, extra={"to": to}) for name, to in zip("ABCD", "xyxy", strict=True)])
    http = target.http(url=target.url + "/{json:/to}", batch={"size": 2, "wait": "20s"}, timeout="40s")
    siding.start(route(broker, http))

    batches = {each.path: each.headers["siding-groups"] for each in target.wait_for_count(2)}
    assert batches == {"/orders/x": "A,C", "/orders/y": "B,D"}


@on_kafka
def test_envelope_carries_any_body(siding, broker, target):
    bodies = {"A": b'{"n": "\x7f"}', "B": 'say "ü"'.encode(), "C": b"\0\xff", "D": None}
    broker.publish([Message(body, key) for key, body in bodies.items()])
    siding.start(
        route(broker, target.http(batch={"size": 4, "wait": "20s", "format": "envelope"}, timeout="40s"))
    )

    (request,) = target.wait_for_count(1)
    got = {each["group"]: each for each in json.loads(request.body)}
    assert (got["A"]["json"], got["B"]["text"], got["D"]["tombstone"]) == ({"n": "\x7f"}, 'say "ü"', True)
    assert bodies["A"] in request.body
    assert base64.b64decode(got["C"]["base64"]) == b"\0\xff"


def test_batch_has_a_default_size(siding, target, db):
    siding.install(route({"inbox": {}}, target.http(batch={"wait": "2s"})))
    db.execute("select siding.enqueue('orders', n::text, '{}') from generate_series(1, 101) n")
    siding.command("drain")
    assert sorted(int(each.headers["siding-batch"]) for each in target.requests) == [1, 100]
