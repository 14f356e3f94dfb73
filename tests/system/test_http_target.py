"""What a delivery looks like, and how connections are used."""

import pytest

from harness import HOLD, Message, Reply, many_orders, most_at_once, order, orders, route, wait_for
from harness.certificates import Authority
from harness.marks import on_classic, on_each_broker, on_each_source

pytestmark = on_classic


@on_each_source
def test_delivery_carries_the_body_its_type_and_sidings_headers(siding, broker, target):
    siding.start(route(broker, target))

    broker.publish(orders("A1", key="Müller & Co", content_type="application/vnd.shop+json"))

    request = target.wait_for_request("A1")
    assert (request.method, request.path, request.body) == ("POST", "/orders", broker.published[0].body)
    assert request.headers["content-type"] == "application/vnd.shop+json"
    assert request.headers["siding-route"] == "orders"
    assert request.headers["siding-group"] == "M%C3%BCller%20%26%20Co"
    assert request.headers["siding-attempt"] == "1"
    assert request.headers["idempotency-key"]


def test_message_without_a_type_is_not_sent_as_a_form(siding, broker, target):
    siding.start(route(broker, target))

    broker.publish([order("A", 1, size_bytes=2 << 20, content_type=None)])

    headers = target.wait_for_request("A1").headers
    assert "form" not in headers.get("content-type", "")
    assert "expect" not in headers


def test_missing_type_is_guessed_in_any_encoding(siding, broker, target):
    texts = {' {"a": 1}': "application/json", "[1]": "application/json", "\r\n<a/>": "application/xml"}
    expected = {
        text.encode(encoding): kind
        for text, kind in (texts | {"plain": "application/octet-stream"}).items()
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")
    }
    siding.start(route(broker, target))

    broker.publish([Message(body, key="A") for body in expected])

    target.wait_for_count(len(expected))
    assert {each.body: each.headers["content-type"] for each in target.requests} == expected


def test_request_is_as_configured_and_the_proxy_variable_is_ignored(siding, broker, target, new_target):
    bystander = new_target()
    siding.environment.update(http_proxy=bystander.url, no_proxy="", NO_PROXY="")
    http = target.http(url=target.url + "/a%2Fb?v=2", method="PUT", headers={"Authorization": "Bearer x"})
    siding.start(route(broker, http))

    broker.publish(orders("A1"))

    request = target.wait_for_request("A1")
    assert (request.method, request.path) == ("PUT", "/orders/a%2Fb?v=2")
    assert request.headers["authorization"] == "Bearer x"
    assert bystander.requests == []


@on_each_source
def test_idempotency_key_is_one_per_message_through_retries_and_parking(siding, broker, target):
    target.on("A1", 500, 500, 200)
    siding.start(route(broker, target))

    broker.publish(orders("A1 B1 B1"))
    target.wait_for_count(3)

    assert [each.headers["siding-attempt"] for each in target.tries("A1")] == ["1", "2", "3"]
    assert len({each.headers["idempotency-key"] for each in target.tries("A1")}) == 1
    assert len({each.headers["idempotency-key"] for each in target.requests}) == 3


def test_connections_are_kept_alive(siding, broker, target):
    siding.start(route(broker, target, concurrency=4))

    broker.publish(many_orders(groups=20, each=25))
    target.wait_for_all(broker.published)

    assert len({each.connection for each in target.requests}) <= 4


def test_target_may_close_the_connection_after_each_reply(siding, broker, target):
    target.script = lambda request: Reply(headers={"Connection": "close"})
    siding.start(route(broker, target))

    broker.publish(many_orders(groups=3, each=10))
    target.wait_and_judge(broker.published, allow_repeats=False)


@on_each_broker
def test_groups_are_in_flight_together_up_to_the_concurrency(siding, broker, target):
    target.script = lambda request: HOLD
    siding.start(route(broker, target, concurrency=8))
    broker.publish(many_orders(groups=20, each=3))

    wait_for(lambda: len(target.open_requests()) >= 8, "eight open requests")
    target.script = lambda request: Reply(delay_s=0.02)
    for request in target.requests[:8]:
        target.answer(request)
    target.wait_and_judge(broker.published, allow_repeats=False)
    assert most_at_once(target.requests) == 8


def test_https_delivers_over_kept_connections_with_a_client_certificate(
    siding, broker, new_target, authority
):
    target = new_target(authority.server_context(require_client_certificate=True))
    certificate, key = authority.issue("siding")
    siding.start(
        route(broker, target.http(tls={"ca": authority.certificate, "cert": certificate, "key": key}))
    )

    broker.deliver("A1 A2 A3", to=target)
    assert len({each.connection for each in target.requests}) == 1


@pytest.mark.parametrize("fault", ["unknown_authority", "other_address"])
def test_https_sends_nothing_to_a_server_that_it_cannot_trust(
    siding, broker, new_target, authority, db, fault
):
    if fault == "unknown_authority":
        target = new_target(Authority().server_context())
    else:
        target = new_target(authority.server_context(valid_for="DNS:erp.invalid"))
    siding.start(route(broker, target.http(tls={"ca": authority.certificate})))

    broker.publish(orders("A1"))

    assert "certificate" in db.wait_for_group("A").last_error
    assert target.requests == []
