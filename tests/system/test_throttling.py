"""A 429 uses no attempt, and Siding slows to what the target takes. The rates are in test_pace.c."""

import json

import pytest

from harness import OK, Reply, judge, many_orders, on_classic, on_each_source, orders, route, wait_for
from harness.takeover import park, wait_for_state
from harness.target import limited_to

pytestmark = on_classic
ONE_ATTEMPT = {"attempts": 1}


def throttled_count(target):
    return sum(each.status == 429 for each in target.requests)


@on_each_source
@pytest.mark.parametrize("on_exhausted", ["block", "skip"])
def test_throttled_route_slows_down_and_delivers_everything(siding, broker, target, db, on_exhausted):
    target.script = limited_to(20)
    broker.publish(many_orders(groups=60, each=3))

    process = siding.start(route(broker, target, retry={**ONE_ATTEMPT, "on_exhausted": on_exhausted}))

    target.wait_for_all(broker.published)
    assert 0 < throttled_count(target) < len(broker.published)
    assert db.value("select count(*) from siding.history where action in ('block', 'skip')") == 0
    assert "route_throttled" in process.log
    assert "route_outage" not in process.log
    judge(broker.published, target.requests).check(allow_repeats=False)


def test_route_that_gets_nothing_but_429_says_so_and_recovers(siding, broker, target, db):
    target.script = lambda request: 429
    broker.publish(many_orders(groups=100, each=2))
    siding.start(route(broker, target, retry=ONE_ATTEMPT))

    wait_for_state(db, "throttled")
    target.script = lambda request: OK

    target.wait_for_all(broker.published)
    wait_for_state(db, "running")


def test_rule_can_call_another_answer_throttling(siding, broker, target):
    target.on("A1", 403, 403, 403, 200)
    siding.start(
        route(broker, target.http(responses=[{"status": 403, "is": "throttled"}]), retry=ONE_ATTEMPT)
    )

    broker.deliver("A1 A2", to=target)


def test_drain_sees_its_plan_through_a_limit(siding, broker, target, db):
    park(siding.install(route(broker, target, retry=ONE_ATTEMPT)), db, broker, many_orders(groups=40, each=3))
    target.script = limited_to(20, {"Retry-After": 1})

    siding.command("drain")

    assert throttled_count(target) > 0
    assert db.groups() == {}
    judge(broker.published, target.requests).check(allow_repeats=False)


def test_drain_leaves_a_group_that_is_asked_to_wait_for_long(siding, broker, target, db):
    park(siding.install(route(broker, target)), db, broker, orders("A1 B1"))
    target.on("A1", Reply(429, headers={"Retry-After": 600}))

    siding.command("drain", expect=3)

    assert db.groups() == {"A": ("retrying", 1)}


def test_throttled_batches_stay_batches(siding, broker, target, db):
    target.script = limited_to(2)
    broker.publish(many_orders(groups=200, each=2))
    siding.start(route(broker, target.http(batch={"size": 20, "wait": "200ms"}), retry=ONE_ATTEMPT))

    wait_for(lambda: sum(len(json.loads(each.body)) for each in target.accepted) == 400, "all", within_s=90)

    assert throttled_count(target) > 0
    assert len(target.accepted) < 100


def test_service_of_enrich_may_throttle_too(siding, broker, target, new_target):
    service = new_target()
    service.script = limited_to(20)
    broker.publish(many_orders(groups=60, each=2))

    siding.start(route(broker, target, enrich={"url": service.url}, retry=ONE_ATTEMPT))

    target.wait_and_judge(broker.published, allow_repeats=False)
    assert throttled_count(service) > 0


@on_each_source
def test_groups_with_limits_of_their_own_hold_up_no_other(siding, broker, target, db):
    """More shapes, and how long the others wait, are in test_scope.c."""
    limited = Reply(429, headers={"Retry-After": 1})
    target.script = lambda request: limited if request.group.startswith("c") else OK
    siding.start(route(broker, target, retry=ONE_ATTEMPT))
    broker.publish(many_orders(groups=300, each=3))
    wait_for_state(db, "throttled")

    for number in range(1, 11):
        broker.publish(orders(f"A{number} B{number}"))
        wait_for(lambda count=2 * number: len(target.accepted) == count, "the healthy groups' orders")

    target.script = lambda request: OK
    target.wait_and_judge(broker.published, allow_repeats=False)
