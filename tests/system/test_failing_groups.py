"""However many groups fail, those that the target accepts get through. The times are in test_isolation.c."""

import pytest

from harness import HANG_UP, HOLD, OK, Reply, many_orders, on_classic, on_each_source, order, route, wait_for
from harness.takeover import wait_for_state

pytestmark = on_each_source
# With retries an hour apart, a healthy message that waited for the failing groups' turn would never arrive.
NO_RETRY_SOON = {"backoff": "1h", "max_backoff": "1h"}
THROUGH_THE_TABLE = {"dedupe": {"by": "body"}}


def healthy_orders(count):
    return [order(f"ok{number}-", 1) for number in range(count)]


def fail_all_but_the_healthy(target, reply):
    target.script = lambda request: OK if request.group.startswith("ok") else reply


@pytest.mark.heavy
@pytest.mark.brokers("kafka", "classic", soak=["quorum"])
def test_long_backlogs_of_failing_groups_are_read_past(siding, broker, target, db):
    fail_all_but_the_healthy(target, 503)
    healthy = healthy_orders(100)
    siding.start(route(broker, target))
    broker.publish(many_orders(groups=10, each=2000))
    wait_for_state(db, "outage")

    broker.publish(healthy)

    target.wait_for_all(healthy)
    assert {each.number for each in target.requests} == {1}


@pytest.mark.heavy
@pytest.mark.parametrize(
    "options", [{}, pytest.param(THROUGH_THE_TABLE, marks=pytest.mark.soak)], ids=["live", "table"]
)
def test_one_healthy_group_is_found_behind_thousands_that_fail(siding, broker, target, options):
    fail_all_but_the_healthy(target, 503)
    healthy = healthy_orders(1)
    broker.publish(many_orders(groups=4000, each=1))
    broker.publish(healthy)

    siding.start(route(broker, target, retry=NO_RETRY_SOON, **options))

    target.wait_for_all(healthy)
    assert target.requests.index(target.accepted[0]) < 1000


@on_classic
@pytest.mark.parametrize("reply", [401, 500, HANG_UP], ids=["401", "500", "hang_up"])
def test_healthy_groups_that_are_mixed_in_all_get_through(siding, broker, target, reply):
    fail_all_but_the_healthy(target, reply)
    healthy = healthy_orders(20)
    messages = many_orders(groups=1000, each=1)
    for number, message in enumerate(healthy):
        messages.insert(25 + 50 * number, message)
    broker.publish(messages)

    siding.start(route(broker, target, retry=NO_RETRY_SOON))

    target.wait_for_all(healthy)


@pytest.mark.parametrize("options", [{}, THROUGH_THE_TABLE], ids=["live", "table"])
def test_groups_that_hang_leave_slots_to_the_others(siding, broker, target, options):
    fail_all_but_the_healthy(target, HOLD)
    broker.publish(many_orders(groups=1500, each=1))
    siding.start(route(broker, target.http(timeout="3s"), concurrency=32, **options))
    wait_for(lambda: len(target.requests) > 32, "the first timeouts")

    for message in healthy_orders(5):
        broker.publish([message])
        target.wait_for_all([message])

    assert len(target.requests) < 500


@pytest.mark.heavy
def test_target_that_refuses_connections_leaves_the_backlog_at_the_broker(siding, broker, target, db):
    target.stop()
    broker.publish(many_orders(groups=20, each=500))
    # A group that fails is parked with all that was read of it, so the backlog must not fit into the buffer.
    siding.start(route(broker, target, outage={"probe_every": "100ms"}, buffer="1MiB"))
    wait_for_state(db, "outage")

    wait_for(lambda: db.value("select sum(attempts) > 50 from siding.parked_messages"), "probes")

    assert db.value("select count(*) from siding.parked_messages") < 5000
    target.start()
    target.wait_and_judge(broker.published, within_s=120, allow_repeats=False)


@on_classic
def test_probes_wait_as_long_as_the_target_asks(siding, broker, target, db):
    target.script = lambda request: Reply(503, headers={"Retry-After": 3})
    broker.publish(many_orders(groups=100, each=1))
    siding.start(route(broker, target, concurrency=1, outage={"probe_every": "100ms"}))

    wait_for(lambda: len(target.requests) > 11, "two probes")

    opening, first, second = target.requests[9:12]
    assert first.started - opening.ended >= 3
    assert second.started - first.ended >= 3
