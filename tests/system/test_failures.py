"""A failure is classed, parked with its reason, and retried with growing back-off."""

from itertools import pairwise

import pytest

from harness import HANG_UP, HOLD, Reply, order, orders, route, wait_for
from harness.marks import on_classic, on_each_broker

pytestmark = on_classic
NO_RETRY_SOON = {"backoff": "1h", "max_backoff": "1h"}


@on_each_broker
def test_parked_group_does_not_block_others(siding, broker, target, db):
    target.on("A2", Reply(422, b"unknown country"))
    siding.start(route(broker, target))

    broker.publish(orders("A1 A2 B1 A3 B2", partition=0))
    db.wait_for_group("A", state="blocked", message_count=2)
    broker.publish(orders("A4 B3", partition=0))

    target.wait_for("B1 B2 B3")
    group = db.wait_for_group("A", message_count=3, attempts=1)
    assert "422" in group.last_error
    assert "unknown country" in group.last_response
    assert [each.payload_bytes for each in db.messages("A")] == [each.body for each in orders("A2 A3 A4")]
    assert target.seen("A") == "A1 A2"


@on_each_broker
def test_parked_messages_are_acknowledged_and_the_next_process_parks_behind_them(
    start_blocked, siding, broker, target, db
):
    process = start_blocked("A1 A2", 400, 200)
    process.stop()
    broker.wait_until_settled()

    broker.publish(orders("A3"))
    siding.run()
    db.wait_for_group("A", message_count=3)
    db.release("A")

    target.wait_and_expect("A1 A1 A2 A3")


def test_status_decides_the_class(siding, broker, target, db):
    blocked = [301, 302, 400, 403, 404, 410, 422]
    retrying = [408, 409, 425, 500, 501, 599, 401, 429, 502, 503, 504]
    accepted = [200, 201, 202, 204]
    target.script = lambda request: Reply(int(request.group), headers={"Location": target.url})
    siding.start(route(broker, target, retry=NO_RETRY_SOON))

    broker.publish([order(str(status), 1) for status in accepted + blocked + retrying])

    expected = {str(s): ("blocked", 1) for s in blocked} | {str(s): ("retrying", 1) for s in retrying}
    db.wait_for_groups(expected)
    assert sorted(int(each.group) for each in target.wait_for_count(4)) == accepted
    # A 429 is tried again at the route's pace, whatever the back-off is.
    tried = sorted(int(each.group) for each in target.requests if each.group != "429")
    assert tried == sorted({*accepted, *blocked, *retrying} - {429})


@pytest.mark.parametrize("failure", ["refused", "hang_up", "timeout"])
def test_request_without_a_reply_is_parked_with_a_reason_and_retried(siding, broker, target, db, failure):
    target.script = lambda request: HANG_UP if failure == "hang_up" else HOLD
    if failure == "refused":
        target.stop()
    siding.start(route(broker, target.http(timeout="1s")))

    broker.publish(orders("A1 A2"))
    assert db.wait_for_group("A", state="retrying", message_count=2).last_error
    target.script = lambda request: 200
    if failure == "refused":
        target.start()

    target.wait_and_judge(broker.published)


def test_backoff_grows_and_the_group_is_blocked_when_attempts_run_out(siding, broker, target, db):
    target.on("A1", 500)
    siding.start(route(broker, target, retry={"attempts": 4, "backoff": "200ms", "multiplier": 3}))

    broker.publish(orders("A1 A2"))

    db.wait_for_group("A", state="blocked", attempts=4, message_count=2, next_attempt_at=None)
    assert target.seen() == "A1 A1 A1 A1"
    pauses = [later.started - earlier.ended for earlier, later in pairwise(target.requests)]
    assert all(pause >= 0.75 * nominal for pause, nominal in zip(pauses, [0.2, 0.6, 1.8], strict=True)), (
        pauses
    )


def test_backoff_stops_growing_at_its_maximum(siding, broker, target, db):
    target.on("A1", 500)
    siding.start(route(broker, target, retry={"backoff": "1s", "multiplier": 100, "max_backoff": "50s"}))

    broker.publish(orders("A1"))

    db.wait_for_group("A", state="retrying", attempts=2)
    assert 10 < db.value("select extract(epoch from next_attempt_at - now()) from siding.parked_groups") <= 50


def test_outage_uses_up_no_attempts_while_nothing_succeeds(siding, broker, target):
    target.on("A1", *[503] * 6, 200)
    siding.start(route(broker, target, retry={"attempts": 2, "backoff": "20ms", "max_backoff": "100ms"}))

    broker.deliver("A1", to=target)


def test_outage_of_one_group_uses_up_attempts_while_others_succeed(siding, broker, target, db):
    target.on("A1", 503)
    siding.start(route(broker, target, retry={"attempts": 3, "backoff": "200ms"}))
    broker.publish(orders("A1"))

    def blocked_amid_traffic():
        broker.publish([order("B", len(broker.published))])
        return db.groups().get("A") == ("blocked", 1)

    wait_for(blocked_amid_traffic, "the attempts to run out")


def test_immediate_tries_come_before_parking(siding, broker, target, db):
    target.on("A1", 500, 500, 200)
    target.on("B1", 500)
    siding.start(route(broker, target, retry={**NO_RETRY_SOON, "immediate": 2}))

    broker.publish(orders("A1 B1"))

    target.wait_for("A1")
    db.wait_for_groups({"B": ("retrying", 1)})
    assert target.seen("B") == "B1 B1 B1"


@on_each_broker
def test_retried_group_drains_unaided_and_flows_again(siding, broker, target, db):
    target.on("A2", 500, 500, 200)
    siding.start(route(broker, target))

    broker.publish(orders("A1 A2 A3"))
    target.wait_for("A3")
    db.wait_until_empty()
    broker.publish(orders("A4"))

    target.wait_and_expect("A1 A2 A2 A2 A3 A4")
