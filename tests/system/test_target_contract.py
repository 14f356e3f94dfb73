"""What every kind of target promises. The kinds are the modules of harness/sinks."""

import pytest

from harness import Message, judge, many_orders, on_classic, order, orders, route, wait_for
from harness.proxy import REPLIES, REQUESTS
from harness.sinks import KINDS, sink_of

pytestmark = on_classic

A2 = b'"customer": "A", "n": 2'
ONE_TRY = {"backoff": "1h", "max_backoff": "1h"}


@pytest.fixture(params=KINDS)
def sink(request):
    return sink_of(request.param, request.getfixturevalue)


def test_order_holds_under_load(siding, broker, sink):
    broker.publish(many_orders(groups=80, each=20))
    process = siding.start(route(broker, sink.target(timeout="40s")))

    sink.wait_for_all(broker.published)
    process.stop()
    judge(broker.published, sink.requests()).check(allow_repeats=False)
    assert broker.backlog() == 0


def test_permanent_failure_parks_only_its_group_until_it_is_fixed(siding, broker, sink, db):
    bad = order("A", 2)
    good_body, bad.body = bad.body, sink.spoil(bad.body)
    others = many_orders(groups=20, each=3)
    broker.publish([*orders("A1"), bad, *orders("A3"), *others])
    siding.start(route(broker, sink.picky_target()))

    group = db.wait_for_group("A", state="blocked", message_count=2, attempts=1)
    sink.wait_for_all(others)
    assert sink.seen("A") == "A1"
    assert [key for key, (state, _) in db.groups().items() if state == "blocked"] == ["A"]

    db.execute("select siding.fix(%s, %s)", group.head_message_id, good_body)
    db.release("A")
    sink.wait_for("A3")
    assert sink.seen("A") == "A1 A2 A3"
    judge(broker.published, sink.requests()).check()


def test_outage_blocks_nothing_and_ends_unaided(siding, broker, sink, db, intercept):
    proxy = intercept(sink.peer)
    retry = {"attempts": 3, "backoff": "50ms", "max_backoff": "200ms"}
    siding.start(route(broker, sink.target(timeout="3s"), retry=retry, outage={"probe_every": "200ms"}))
    broker.publish(many_orders(groups=15, each=2))
    sink.wait_for_all(broker.published)

    proxy.stop()
    broker.publish(many_orders(groups=15, each=4, first=3))
    db.wait_for("select state::text from siding.routes", "outage")
    proxy.start()

    sink.wait_for_all(broker.published)
    db.wait_until_empty()
    judge(broker.published, sink.requests()).check()


def test_any_bytes_arrive_unchanged_through_parking(siding, broker, sink, db):
    bodies = [bytes(range(256)), b"", b"\0", b"\xff\xfe\r\n\\x00'", "żółć".encode(), bytes(range(251)) * 2000]
    siding.install(route(broker, sink.target()))
    db.hold("A")
    siding.run()
    broker.publish([Message(body, "A", headers={"odd name": b"\0\xff\r\n"}) for body in bodies])
    db.wait_for_group("A", message_count=len(bodies))

    db.release("A")
    assert [each.body for each in sink.wait_for_count(len(bodies))] == bodies


def test_kill_repeats_at_most_the_last_message(siding, broker, sink, intercept):
    proxy = intercept(sink.peer)
    proxy.stall_at(b'"customer": "c0-", "n": 10', REPLIES)
    broker.publish(many_orders(groups=10, each=30))
    process = siding.start(route(broker, sink.target(timeout="2s"), lease="1s"))
    wait_for(lambda: proxy.stalled_bytes[REPLIES], "an answer that Siding never gets")

    process.kill()
    proxy.cut()
    siding.configure(route(broker, sink.target())).run()

    sink.wait_for_all(broker.published)
    judge(broker.published, sink.requests()).check()


def test_stalled_target_times_out_and_does_not_hold_up_sigterm(siding, broker, sink, db, intercept):
    proxy = intercept(sink.peer)
    process = siding.start(route(broker, sink.target(timeout="2s")))
    broker.publish(orders("A1"))
    # The target has A1 before its answer has passed the proxy.
    wait_for(lambda: db.value("select sum(delivered) from siding.activity"), "Siding to hear of A1")

    proxy.stall()
    broker.publish(orders("A2 A3"))
    assert "timeout" in db.wait_for_group("A", state="retrying").last_error
    held_back = proxy.stalled_bytes[REQUESTS]
    wait_for(lambda: proxy.stalled_bytes[REQUESTS] > held_back, "another try")

    process.stop()
    assert db.groups() == {"A": ("retrying", 2)}


def test_message_that_failed_is_not_sent_behind_its_successor(siding, broker, sink, db, intercept):
    proxy = intercept(sink.peer)
    proxy.stop()
    process = siding.start(route(broker, sink.target(timeout="2s"), retry=ONE_TRY))
    broker.publish(orders("A1"))
    db.skip_head("A", "retrying")

    proxy.start()
    broker.publish(orders("A2"))
    wait_for(lambda: sink.seen("A") or release_if_retrying(db), "A2 at the target")
    process.stop()
    assert set(sink.seen("A").split()) == {"A2"}


def release_if_retrying(db):
    """On a busy machine, even a healthy target can miss a short timeout."""
    db.execute("select siding.release_all('orders')")


def test_idempotency_key_is_the_same_on_every_try(siding, broker, sink, intercept):
    if not sink.has_headers:
        pytest.skip("this kind of target gets no headers")
    proxy = intercept(sink.peer)
    proxy.stall_at(A2, REPLIES)
    siding.start(route(broker, sink.target(timeout="2s")))
    broker.publish(orders("A1 A2 A3"))
    sink.wait_for("A3")

    arrivals = sink.arrivals()
    attempts = [each.attempt for each in arrivals if each.label == "A2"]
    assert len(attempts) > 1
    assert attempts == sorted(set(attempts))
    assert len({(each.label, each.idempotency_key) for each in arrivals}) == 3
    assert len({each.idempotency_key for each in arrivals}) == 3
