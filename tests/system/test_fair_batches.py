"""Backlogs in the error table get fair turns. Waits are measured in messages, never in time."""

from collections import Counter

import pytest

from harness import HOLD, many_orders, on_each_source, on_kafka, order, route, wait_for
from harness.batches import BY_CUSTOMER, batch
from harness.pushing import Door

WAIT_MAX = 5000
WITHIN_S = 300
SIZES = [
    pytest.param(15_000, 1, id="many-groups"),
    pytest.param(300, 50, id="long-groups", marks=pytest.mark.soak),
    pytest.param(100_000, 1, id="largest", marks=pytest.mark.soak),
    pytest.param(1000, 100, id="largest-with-long-groups", marks=pytest.mark.soak),
]

pytestmark = pytest.mark.heavy


def wait_of_quiet_message(target, db, publish):
    """The target stands still until the message is parked, so only its turn is measured."""
    wait_for(lambda: len(target.requests) >= 64, "every slot to be taken", WITHIN_S)
    publish()
    db.wait_for_group("quiet")
    target.let_go()
    return target.place_of("quiet1", WITHIN_S)


@pytest.mark.parametrize(("groups", "each"), SIZES)
def test_message_does_not_wait_for_a_pushed_batch(plain_siding, target, db, groups, each):
    door = Door()
    target.script = lambda request: HOLD
    plain_siding.start(door.route(target.http(timeout="10m"), **BY_CUSTOMER)).wait_for_log("listening")
    assert door.status(batch(many_orders(groups, each))) == 202

    assert wait_of_quiet_message(target, db, lambda: door.post(batch([order("quiet", 1)]))) < WAIT_MAX


@pytest.mark.soak
@on_each_source
def test_message_does_not_wait_for_a_batch_before_it_in_its_stream(plain_siding, broker, target, db):
    target.script = lambda request: HOLD
    plain_siding.start(route(broker, target.http(timeout="10m"), **BY_CUSTOMER))
    broker.publish([batch(many_orders(15_000, 1))])

    assert wait_of_quiet_message(target, db, lambda: broker.publish([batch([order("quiet", 1)])])) < WAIT_MAX


@pytest.mark.soak
def test_message_does_not_wait_for_a_batch_before_it_in_the_inbox(plain_siding, target, db):
    plain_siding.install(route({"inbox": {}}, target, **BY_CUSTOMER))
    for records in (many_orders(15_000, 1), [order("quiet", 1)]):
        db.execute("select siding.enqueue('orders', 'import', %s::json)", batch(records).body.decode())
    target.script = lambda request: HOLD
    plain_siding.run()

    assert wait_of_quiet_message(target, db, lambda: None) < WAIT_MAX


@pytest.mark.soak
@on_kafka
def test_quiet_partition_does_not_wait_for_what_a_policy_has_parked(plain_siding, broker, target, db):
    target.script = lambda request: HOLD
    broker.publish(many_orders(15_000, 1, partition=0))
    plain_siding.start(route(broker, target.http(timeout="10m"), dedupe={"by": "body"}))
    db.wait_for_group("c14999-")

    wait = wait_of_quiet_message(target, db, lambda: broker.publish([order("quiet", 1, partition=1)]))

    assert wait < WAIT_MAX


def test_large_batches_share_the_drain_and_each_group_keeps_its_order(siding, target):
    door = Door()
    batches = [[order(f"{name}-{n % 700}-", n // 700 + 1) for n in range(2100)] for name in "abc"]
    target.script = lambda request: HOLD
    siding.start(door.route(target.http(timeout="10m"), **BY_CUSTOMER)).wait_for_log("listening")
    for records in batches:
        assert door.status(batch(records)) == 202
    target.let_go()

    messages = [record for records in batches for record in records]
    target.wait_and_judge(messages, WITHIN_S, allow_repeats=False)
    first_half = Counter(request.group[0] for request in target.requests[: len(messages) // 2])
    assert min(first_half[name] for name in "abc") >= 500, first_half
