"""What only the RabbitMQ target does."""

import time

import pytest

from harness import Message, on_classic, on_kafka, order, orders, route, wait_for

pytestmark = on_classic


@pytest.fixture
def out(new_broker):
    return new_broker("classic")


def test_properties_and_typed_headers_are_kept_through_parking(siding, broker, out, db):
    siding.install(route(broker, out.target(keep=["priority"])))
    db.hold("A")
    siding.run()
    headers = {"text": "ü", "number": -5, "large": 1 << 40, "flag": True, "table": {"list": [1, "x"]}}
    sent = order(
        "A", 1, headers={**headers, "CC": ["other"]}, properties={"correlation_id": "c", "priority": 3}
    )
    broker.publish([sent])
    db.wait_for_group("A", message_count=1)
    db.release("A")

    (got,) = out.wait_for_received(1)
    assert {name: got.headers[name] for name in headers} == headers
    assert "CC" not in got.headers
    assert (got.message_id, got.correlation_id, got.priority, got.delivery_mode) == (sent.id, "c", 3, 2)
    assert got.delivery_info["routing_key"] == "A"


@pytest.mark.parametrize("kind", ["classic", pytest.param("quorum4", marks=pytest.mark.soak)])
def test_priority_and_expiration_neither_reorder_nor_drop_what_is_forwarded(siding, broker, new_broker, kind):
    out = new_broker(kind)
    if kind == "classic":
        out.stream = out.add_stream(arguments={"x-max-priority": 10})
    broker.publish([*orders("A1 A2 A3"), order("A", 4, properties={"priority": 5, "expiration": "600000"})])

    siding.start(route(broker, out.target()))

    wait_for(lambda: out.backlog() == 4, "all four in the queue")
    got = out.received()
    assert [each.body for each in got] == [each.body for each in broker.published]
    assert (got[3].properties.get("priority", 0), got[3].properties.get("expiration")) == (0, None)
    assert (got[3].headers["Siding-Priority"], got[3].headers["Siding-Expiration"]) == ("5", "600000")


def test_dead_letter_has_no_priority(siding, broker, out, target):
    target.script = lambda request: 500
    broker.publish(orders("A1", properties={"priority": 5}))

    siding.start(
        route(broker, target, retry={"attempts": 1, "on_exhausted": "skip"}, dead_letter=out.target())
    )

    (got,) = out.wait_for_received(1)
    assert (got.properties.get("priority"), got.headers["Siding-Priority"]) == (None, "5")


def test_unroutable_message_is_a_failure_until_it_has_a_queue(siding, broker, out, db):
    late = f"{out.name}-1"
    siding.start(route(broker, out.target(exchange="", routing_key="{json:/to}"), retry={"attempts": 1}))
    broker.publish([order("A", 1, extra={"to": late}), order("B", 1, extra={"to": out.stream})])

    assert "no queue" in db.wait_for_group("A", state="blocked").last_error.lower()
    out.wait_for_received(1)
    assert out.add_stream() == late
    db.release("A")
    wait_for(lambda: out.received(late), "the message in its queue")


@on_kafka
def test_headers_too_large_for_a_frame_park_only_their_group(siding, broker, out, db):
    siding.start(route(broker, out.target()))
    broker.publish([order("A", 1, headers={"big": "x" * 200_000}), *orders("B1"), Message(None, "C")])

    db.wait_for_group("A", state="blocked", attempts=1)
    got = {each.delivery_info["routing_key"]: each for each in out.wait_for_received(2)}
    assert got["C"].headers["Siding-Tombstone"] in (True, "true")


def test_message_that_a_full_queue_rejects_is_not_lost(siding, broker, out, db):
    out.stream = out.add_stream(arguments={"x-max-length": 1, "x-overflow": "reject-publish"})
    siding.start(route(broker, out.target()))
    broker.publish(orders("A1 A2 A3"))

    db.wait_for_group("A", state="retrying", message_count=2)
    assert [each.body for each in out.wait_for_received(3)] == [each.body for each in broker.published]


def test_idle_connection_outlasts_many_heartbeats(siding, broker, out, intercept):
    link = intercept(out)
    siding.start(route(broker, out.target(heartbeat="2s")))
    broker.publish(orders("A1"))
    out.wait_for_received(1)

    time.sleep(10)
    broker.publish(orders("A2"))

    assert [each.headers["Siding-Attempt"] for each in out.wait_for_received(2)] == ["1", "1"]
    assert link.connection_count == 1


def test_blocked_broker_stalls_neither_another_route_nor_sigterm(siding, broker, own_broker, target, db):
    out = own_broker("classic", {"vm_memory_high_watermark.absolute": "1MB"})
    other = broker.add_stream()
    process = siding.start(
        route(broker, out.target(timeout="2s")), route(broker.source([other]), target, name="other")
    )
    broker.publish([order("A", 1, size_bytes=8 << 20), *orders("A2 B1")])

    wait_for(
        lambda: any(
            "memory" in (row or "") for row in db.column("select last_error from siding.parked_groups")
        ),
        "the broker's reason",
    )
    broker.publish(orders("C1"), other)
    target.wait_for("C1")
    process.stop()
    assert {key: count for key, (_, count) in db.groups().items()} == {"A": 2, "B": 1}
