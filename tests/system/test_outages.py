"""A target that is away, or asks for patience, blocks no group and needs no person."""

import itertools
import time

from harness import OK, Reply, judge, many_orders, on_classic, on_each_source, order, orders, route, wait_for
from harness.takeover import park, wait_for_state

PROBING = {"probe_every": "100ms"}
TWO_ATTEMPTS = {"attempts": 2, "backoff": "20ms", "max_backoff": "100ms"}


def test_outage_pauses_intake_and_ends_by_itself_with_no_group_blocked(siding, broker, target, db):
    target.script = lambda request: 503
    broker.publish(many_orders(groups=2000, each=5))
    source = broker.source() if broker.kind == "kafka" else broker.source(prefetch=100)
    siding.start(route(source, target, outage=PROBING, retry=TWO_ATTEMPTS, buffer="1MiB"))

    wait_for_state(db, "outage")
    tried = len(target.requests)
    wait_for(lambda: len(target.requests) > tried + 20, "probes")
    assert db.value("select message_count from siding.routes") < 5000
    target.script = lambda request: OK

    target.wait_for_all(broker.published, within_s=120)
    wait_for_state(db, "running")
    assert db.value("select count(*) from siding.history where action = 'block'") == 0
    judge(broker.published, target.requests).check(allow_repeats=False)


@on_each_source
def test_target_that_refuses_connections_for_many_tries_blocks_no_group(siding, broker, target, db):
    target.stop()
    siding.start(route(broker, target, outage=PROBING, retry=TWO_ATTEMPTS))
    broker.publish(many_orders(groups=12, each=3))

    db.wait_for("select max(attempts) > 3 from siding.parked_messages", True)
    target.start()

    target.wait_and_judge(broker.published, allow_repeats=False)


@on_each_source
def test_poison_messages_cannot_keep_the_breaker_open(siding, broker, target, db):
    target.script = lambda request: OK if request.group == "A" else 503
    siding.start(route(broker, target, outage=PROBING))
    broker.publish(many_orders(groups=30, each=1))
    wait_for_state(db, "outage")

    broker.publish([order("A", number) for number in range(1, 50)])

    target.wait_for("A49")
    wait_for_state(db, "running")


@on_classic
def test_retry_waits_as_long_as_the_target_asks(siding, broker, target):
    target.on("A1", Reply(429, headers={"Retry-After": 2}), Reply(503, headers={"Retry-After": 1}), 200)
    siding.start(route(broker, target, retry={"backoff": "1ms", "immediate": 3}))

    broker.deliver("A1", to=target)
    first, second, third = target.requests
    assert second.started - first.ended >= 2
    assert third.started - second.ended >= 1


@on_classic
def test_absurd_retry_after_is_capped(siding, broker, target, db):
    target.on("A1", Reply(429, headers={"Retry-After": 10**12}))
    siding.start(route(broker, target))

    broker.publish(orders("A1"))

    due_at = db.wait_for_group("A", state="retrying").next_attempt_at
    assert db.value("select %s between now() + interval '30 minutes' and now() + interval '1 day'", due_at)


@on_classic
def test_rate_limit_covers_live_and_parked_messages_together(siding, broker, target, db):
    park(siding.install(route(broker, target, rate_limit="40/s")), db, broker, many_orders(groups=10, each=4))
    broker.publish([order(name, number) for number, name in itertools.product(range(1, 5), "ABCDEFGHIJ")])
    started = time.monotonic()

    siding.run()

    target.wait_for_all(broker.published)
    assert all(each.started - started >= (count - 2) / 40 for count, each in enumerate(target.requests, 1))
    judge(broker.published, target.requests).check(allow_repeats=False)
