"""SIGTERM and SIGINT finish what is in flight, checkpoint, and exit 0."""

import signal

import pytest

from harness import HOLD, Reply, judge, many_orders, on_classic, orders, route


def test_sigterm_finishes_the_open_request_and_starts_no_other(siding, broker, target):
    target.on("A1", HOLD)
    process = siding.start(route(broker, target))
    broker.publish(orders("A1 A2"))
    held = target.wait_for_request("A1")

    process.begin_to_stop()
    target.answer(held)
    process.finish(0)
    assert (target.seen(), held.status) == ("A1", 200)

    broker.publish(orders("A3"))
    siding.run()
    target.wait_and_expect("A1 A2 A3")


@on_classic
def test_failure_during_the_stop_is_parked(siding, broker, target, db):
    target.on("A1", HOLD)
    process = siding.start(route(broker, target))
    broker.publish(orders("A1"))
    held = target.wait_for_request("A1")

    process.begin_to_stop()
    target.answer(held, 400)

    process.finish(0)
    assert db.groups() == {"A": ("blocked", 1)}
    broker.wait_until_settled()


def test_clean_restarts_under_load_repeat_nothing(siding, broker, target):
    target.script = lambda request: Reply(delay_s=0.02)
    broker.publish(many_orders(groups=30, each=100))
    siding.install(route(broker, target))

    for count, number in [(300, signal.SIGTERM), (1000, signal.SIGINT), (3000, signal.SIGTERM)]:
        process = siding.run()
        target.wait_for_count(count)
        process.signal(number)
        process.finish(0)

    judge(broker.published, target.requests).check(allow_repeats=False)
    broker.wait_until_settled()


@on_classic
def test_sigterm_records_what_the_drain_had_in_flight(siding, broker, target, db):
    target.on("A1", 500, HOLD)
    subscriber = siding.start(route(broker, target, drain="scheduled"))
    broker.publish(orders("A1 A2"))
    db.wait_for_group("A", message_count=2)
    subscriber.stop()
    drain = siding.spawn("drain")
    held = target.wait_for_request("A1", count=2)

    drain.begin_to_stop()
    target.answer(held)

    drain.finish(3)
    assert (target.seen(), db.groups()) == ("A1 A1", {"A": ("ready", 1)})


@pytest.mark.parametrize(
    ("broker", "away"), [("kafka", "broker"), ("classic", "broker"), ("classic", "db")], indirect=["broker"]
)
def test_sigterm_ends_the_wait_for_an_absent_server(siding, broker, target, db, intercept, away):
    link = intercept(db if away == "db" else broker)
    siding.install(route(broker, target))
    link.stop()

    siding.run().wait_for_log(str(link.port)).stop()
