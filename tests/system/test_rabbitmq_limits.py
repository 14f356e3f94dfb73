"""RabbitMQ's own limits never fire on Siding: the acknowledgement timeout and the delivery limit. Those
that drop unread messages are noticed."""

import signal

import pytest

from harness import HOLD, OK, Message, Reply, judge, many_orders, orders, route, wait_for, wait_for_value
from harness.incidents import incidents, wait_for_incident
from harness.marks import on_classic, on_quorum, on_rabbitmq
from harness.takeover import brisk_route, wait_for_reports, wait_for_state

pytestmark = on_quorum


def allow_three_deliveries(broker):
    broker.stream = broker.add_stream(arguments={"x-delivery-limit": 2})


def impatient_broker(own_broker):
    broker = own_broker("classic", {"consumer_timeout": 4000})
    broker.server.control("eval", "application:set_env(rabbit, channel_tick_interval, 200).")
    return broker


def test_waiting_messages_are_parked_before_the_consumer_timeout(siding, own_broker, target, db):
    broker = impatient_broker(own_broker)
    control = broker.add_stream()
    target.on("A1 B1", HOLD)
    http = target.http(timeout="5m")
    siding.install(
        route(broker.source(ack_within="500ms"), http),
        route(broker.source([control], ack_within="1h"), http, name="control"),
    )
    careful = siding.run("--route", "orders")
    broker.publish(orders("A1 A2 A3"))
    target.wait_for_request("A1")

    # The second route shows that the timeout has passed, and that a channel closed by it is opened again.
    careless = siding.run("--route", "control")
    broker.publish(orders("B1 B2"), control)
    careless.wait_for_log("PRECONDITION_FAILED")
    target.let_go()

    target.wait_for_all(broker.published)
    assert "PRECONDITION_FAILED" not in careful.log
    judge(broker.published, target.requests).check(allow_repeats=False)


@pytest.mark.soak
def test_delivery_resumes_after_two_processes_have_both_timed_out(siding, own_broker, target):
    broker = impatient_broker(own_broker)
    source = broker.source(ack_within="1h", recovery_wait="0s")
    # A group in doubt would be parked, and so acknowledged in time.
    siding.install(brisk_route(broker, target, "7s", source, retry={"doubt_wait": "0s"}))
    target.on("A1 A2", HOLD)
    broker.publish(orders("A1 A2 A3"))

    first = siding.run().wait_for_log("PRECONDITION_FAILED")
    first.freeze()
    target.on("A1", OK)
    target.answer(target.wait_for_request("A1"))
    second = siding.run().wait_for_log("PRECONDITION_FAILED")
    first.thaw()
    target.on("A2", OK)

    target.wait_for_all(broker.published)
    second.stop()
    broker.publish(orders("A4"))
    target.wait_and_judge(broker.published)


def test_many_pauses_use_up_no_delivery_limit(siding, broker, target, db):
    allow_three_deliveries(broker)
    target.script = lambda request: Reply(delay_s=0.05)
    broker.publish(many_orders(groups=10, each=300))
    process = siding.start(route(broker.source(prefetch=50), target))

    for count in range(1, 7):
        target.wait_for_count(len(target.accepted) + 1)
        db.execute("select siding.pause('orders')")
        process.wait_for_log("paused until", count)
        wait_for(lambda: broker.consumer_count() == 0, "the channel to close")
        db.execute("select siding.resume('orders')")
        wait_for(broker.consumer_count, "a new channel")
    target.script = lambda request: OK

    target.wait_and_judge(broker.published, allow_repeats=False)


def test_many_probes_use_up_no_delivery_limit(siding, broker, target, db):
    allow_three_deliveries(broker)
    target.script = lambda request: 503
    broker.publish(many_orders(groups=100, each=20))
    siding.start(route(broker.source(prefetch=20), target, outage={"probe_every": "50ms"}))

    wait_for_state(db, "outage")
    backlog = broker.backlog()
    wait_for(lambda: broker.backlog() <= backlog - 10 * 20, "ten probes, each with a prefetch")
    target.script = lambda request: OK

    target.wait_and_judge(broker.published, allow_repeats=False)


def test_restarts_without_a_database_use_up_no_delivery_limit(siding, broker, target, db, intercept):
    allow_three_deliveries(broker)
    link = intercept(db)
    siding.install(route(broker, target))
    broker.publish(orders("A1 A2"))

    link.stop()
    for _ in range(5):
        siding.run().wait_for_log(str(link.port)).kill()
    link.start()
    siding.run()

    target.wait_for("A1 A2")


def test_database_that_comes_and_goes_uses_up_no_delivery_limit(siding, broker, target, db, intercept):
    allow_three_deliveries(broker)
    link = intercept(db)
    target.on("A1", HOLD)
    process = siding.start(brisk_route(broker, target, "5m", broker.source(), lease="500ms"))
    broker.publish(orders("A1 A2"))
    held = target.wait_for_request("A1")

    for _ in range(4):
        link.stop()
        db.wait_for("select free_at < now() + interval '5 minutes' from siding._streams", True)
        link.start()
        db.wait_for("select free_at > now() + interval '5 minutes' from siding._streams", True)
    target.answer(held)

    target.wait_for("A2")
    assert (target.seen(), process.log.count("reading")) == ("A1 A2", 1)


def test_unreadable_message_is_parked_without_a_redelivery(siding, broker, target, db):
    allow_three_deliveries(broker)
    good = many_orders(groups=7, each=7)
    broker.publish([*good[:20], Message(b"{not JSON"), *good[20:]])

    process = siding.start(route(broker.source(prefetch=50), target, group_by="json:/customer"))

    target.wait_for_all(good)
    db.wait_for_group("(no key)", state="blocked", message_count=1)
    assert process.log.count("reading") == 1


def test_lower_prefetch_after_a_restart_keeps_the_order(siding, broker, target):
    """A quorum queue puts what a channel returns behind what an earlier one did."""
    messages = many_orders(groups=1, each=40)
    broker.publish(messages)

    for count, prefetch in enumerate((30, 5, 12), 1):
        target.on("c0-1", HOLD)
        source = broker.source(prefetch=prefetch)
        process = siding.start(brisk_route(broker, target, "1s", source, lease="500ms"))
        wait_for(lambda count=count: len(target.requests) >= count, "a request")
        process.kill()
    target.on("c0-1", OK)
    siding.run()

    target.wait_and_judge(messages)


def test_lower_prefetch_takes_effect_once_a_start_finds_the_queue_short(siding, broker, target):
    siding.start(route(broker.source(prefetch=30), target)).wait_for_log("reading").stop()
    siding.start(route(broker.source(prefetch=5), target)).wait_for_log("reading").stop()
    target.script = lambda request: HOLD
    broker.publish(many_orders(groups=40, each=1))

    process = siding.start(route(broker.source(prefetch=5), target.http(timeout="5m")))

    wait_for(lambda: len(target.requests) >= 5, "a whole prefetch")
    wait_for_value(broker.backlog, 35)
    assert "prefetch stays" not in process.log
    target.stop()


@pytest.mark.soak
@pytest.mark.brokers("quorum4")
def test_check_has_no_warning_for_the_default_delivery_limit(siding, broker, target):
    printed = siding.install(route(broker, target)).command("check", "--connect").printed

    assert "warning" not in printed


def purge(broker):
    with broker.address.channel() as channel:
        channel.queue_purge(broker.stream)


@on_rabbitmq
def test_messages_that_expire_unread_halt_the_route(siding, broker, target, db):
    target.on("A1", HOLD)
    source = broker.source(prefetch=1, ack_within="5m")
    process = siding.start(route(source, target.http(timeout="5m"), concurrency=1))
    broker.publish(orders("A1"))
    held = target.wait_for_request("A1")

    broker.publish([*orders("A2 A3", properties={"expiration": "8000"}), *orders("A4")])

    process.wait_for_log("at least 2 messages had left the queue unread")
    target.answer(held)
    wait_for_state(db, "halted")
    assert target.seen() == "A1"
    db.execute("select siding.resume('orders')")
    target.wait_for("A4")
    wait_for_reports(db, 7)
    assert len(incidents(db)) == 1


@on_classic
@pytest.mark.parametrize(("choice", "count"), [("stop", 1), ("accept", 0)])
def test_purge_during_a_pause_is_noticed_after_it(siding, broker, target, db, choice, count):
    process = siding.install(route(broker.source(dropped_messages=choice), target)).run()
    process.wait_for_log("reading")
    db.execute("select siding.pause('orders')")
    process.wait_for_log("paused until")
    wait_for_value(broker.consumer_count, 0)
    broker.publish(orders("A1 A2"))
    wait_for_reports(db, 5)

    purge(broker)
    db.execute("select siding.resume('orders')")

    wait_for(broker.consumer_count, "a subscription")
    wait_for_reports(db, 8)
    wait_for_value(lambda: len(incidents(db)), count)


@pytest.mark.brokers("classic", "quorum", soak=["quorum4"])
@pytest.mark.parametrize("is_paused", [False, True])
def test_queue_that_is_deleted_with_a_backlog_halts_the_route(siding, broker, target, db, is_paused):
    target.on("A1", HOLD)
    broker.publish(orders("A1 A2 A3"))
    siding.install(route(broker, target))
    if is_paused:
        db.execute("select siding.pause('orders')")
    siding.run().wait_for_log("reading")
    wait_for_reports(db, 4)

    broker.delete(broker.stream)

    assert "the queue was deleted" in wait_for_incident(db, "records_removed")


@on_rabbitmq
def test_followers_of_what_expired_during_a_pause_are_not_sent(siding, broker, target, db):
    siding.install(route(broker, target))
    db.execute("select siding.pause('orders')")
    siding.run().wait_for_log("reading")
    broker.publish([*orders("A1", properties={"expiration": "8000"}), *orders("A2")])
    wait_for_value(broker.backlog, 2)
    wait_for_value(broker.backlog, 1)
    wait_for_reports(db)

    db.execute("select siding.resume('orders')")

    wait_for_incident(db, "records_removed")
    assert not target.requests


@on_rabbitmq
def test_followers_of_what_left_the_queue_while_siding_was_stopped_are_not_sent(siding, broker, target, db):
    broker.publish(orders("A1 A2 A3"))
    siding.install(route(broker, target))
    db.execute("select siding.pause('orders')")
    process = siding.run().wait_for_log("reading")
    wait_for_reports(db, 4)
    process.stop()
    with broker.address.channel() as other:
        other.basic_get(broker.stream, no_ack=True)
    wait_for_value(broker.backlog, 2)
    db.execute("select siding.resume('orders')")

    siding.run().wait_for_log("at least 1 messages had left the queue unread")

    wait_for_state(db, "halted")
    assert not target.requests
    db.execute("select siding.resume('orders')")
    target.wait_for("A2 A3")


@pytest.mark.brokers("classic", "quorum", soak=["classic4", "quorum4"])
def test_ordinary_use_is_not_taken_for_a_drop(siding, broker, target, db, intercept):
    """A backlog waits in the queue through a pause, a look into it, a reload, a lost connection and a
    change of process. On a quorum queue, the look moves a message that the pause has handed back, if there
    is one, and a person must then release its group."""
    link = intercept(broker)
    target.script = lambda request: Reply(delay_s=0.1)
    broker.publish(many_orders(groups=2, each=400))
    source = broker.source(prefetch=10, recovery_wait="1s")
    first = siding.start(brisk_route(broker, target, "1s", source))
    target.wait_for_count(40)
    siding.run()

    db.execute("select siding.pause('orders')")
    wait_for_value(broker.consumer_count, 0)
    wait_for_reports(db, 3)
    with broker.address.channel() as other:
        other.basic_get(broker.stream)
    db.execute("select siding.resume('orders')")
    for disturb in (link.cut, lambda: first.signal(signal.SIGHUP), first.kill):
        target.wait_for_count(len(target.requests) + 40)
        disturb()
    target.script = lambda request: OK
    if broker.kind == "quorum":
        blocked = "select group_key, last_error from siding.parked_groups where state = 'blocked'"
        wait_for(lambda: db.rows(blocked) or len(set(target.seen().split())) == 800, "a block or the end")
        for group in db.rows(blocked):
            assert "put it back" in group.last_error
            db.release(group.group_key)
    target.wait_for_all(broker.published)
    purge(broker)

    wait_for_reports(db, 8)
    assert (incidents(db), db.groups()) == ([], {})
    judge(broker.published, target.requests).check()
