"""The figures of docs/failures.md, on default settings. `-rP` prints them."""

import statistics
import time

import pytest

from harness import HOLD, OK, many_orders, on_each_source, order, route
from harness.takeover import wait_for_state
from harness.target import limited_to

pytestmark = [pytest.mark.soak, on_each_source]

HEALTHY_PER_SECOND = 20
HEALTHY_GROUPS = 100


def healthy_order(index):
    return order(f"ok{index % HEALTHY_GROUPS}-", 1 + index // HEALTHY_GROUPS)


def publish_steadily(broker, seconds, after_5_s=()):
    """Publishes healthy orders, and the others as one unbroken run. Returns when each healthy one went."""
    published_at = {}
    started = time.monotonic()
    for index in range(seconds * HEALTHY_PER_SECOND):
        if index == 5 * HEALTHY_PER_SECOND and after_5_s:
            broker.publish(after_5_s)
        time.sleep(max(started + index / HEALTHY_PER_SECOND - time.monotonic(), 0))
        message = healthy_order(index)
        published_at[message.group, message.number] = time.monotonic()
        broker.publish([message])
    return published_at


@pytest.mark.parametrize(
    ("groups", "each", "reply", "come_first", "within_s"),
    [
        pytest.param(10, 2000, 503, False, 5, id="10x2000"),
        pytest.param(10, 2000, 503, True, 5, id="10x2000_first"),
        pytest.param(5000, 1, 503, False, 5, id="5000x1"),
        pytest.param(5000, 1, 503, True, 5, id="5000x1_first"),
        pytest.param(2000, 10, 503, False, 5, id="2000x10"),
        pytest.param(20000, 1, 503, False, 5, id="20000x1"),
        pytest.param(10, 2000, HOLD, False, 5, id="10x2000_hang"),
        pytest.param(1000, 1, HOLD, False, 15, id="1000x1_hang"),
    ],
)
def test_healthy_groups_wait_only_seconds(
    plain_siding, broker, target, groups, each, reply, come_first, within_s
):
    target.script = lambda request: OK if request.group.startswith("ok") else reply
    failing = many_orders(groups=groups, each=each)
    if come_first:
        broker.publish(failing)
    plain_siding.start(route(broker, target)).wait_for_log("stream_started")

    published_at = publish_steadily(broker, 60, () if come_first else failing)

    try:
        target.wait_for_count(len(published_at), within_s=15)
    finally:
        waits = [each.ended - published_at[each.group, each.number] for each in target.accepted] or [0]
        print(
            f"{len(target.accepted)} delivered, {len(target.requests) - len(target.accepted)} failed;",
            end=" ",
        )
        print(f"waits: median {statistics.median(waits):.2f} s, longest {max(waits):.1f} s")
    assert max(waits) < within_s


@pytest.mark.parametrize("refuses", [False, True], ids=["503", "refused"])
def test_outage_leaves_most_of_the_backlog_at_the_broker(plain_siding, broker, target, db, refuses):
    target.script = lambda request: 503
    if refuses:
        target.stop()
    broker.publish(many_orders(groups=10000, each=3))
    plain_siding.start(route(broker, target))
    wait_for_state(db, "outage")

    time.sleep(60)

    parked = db.value("select message_count from siding.routes")
    tries = db.value("select sum(attempts) from siding.parked_messages")
    target.script = lambda request: OK
    if refuses:
        target.start()
    ended = time.monotonic()
    target.wait_for_all(broker.published, within_s=180)
    print(f"{parked} parked, {tries} tries; resumed after {target.accepted[0].ended - ended:.1f} s")
    assert parked < 8500
    assert tries < 500


@pytest.mark.parametrize("headers", [{}, {"Retry-After": 1}], ids=["bare", "retry_after"])
@pytest.mark.parametrize("on_exhausted", ["block", "skip"])
def test_target_that_takes_two_a_second_is_kept_busy(plain_siding, broker, target, headers, on_exhausted):
    target.script = limited_to(2, headers)
    broker.publish(many_orders(groups=60, each=2))

    plain_siding.start(route(broker, target, retry={"on_exhausted": on_exhausted}))

    target.wait_for_all(broker.published, within_s=180)
    rate = len(target.accepted) / (target.accepted[-1].ended - target.requests[0].started)
    throttled = len(target.requests) - len(target.accepted)
    print(f"{rate:.2f} accepted a second, {throttled} throttled")
    assert rate >= 1.6
    assert throttled < 64 + len(broker.published) / 2
