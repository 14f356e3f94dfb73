"""A quorum queue drops a message that was handed back 20 times. Nothing that Siding does may get it there."""

import signal

import pytest

from harness import HOLD, OK, Reply, judge, many_orders, order, orders, route, wait_for, wait_for_value
from harness.marks import on_quorum
from harness.proxy import REPLIES
from harness.takeover import brisk_route, brisk_source

soak = pytest.mark.soak
DEFAULT_LIMIT = 20
BASIC_CONSUME = b"\0\x3c\0\x14"
TARGETS = {"slow": Reply(delay_s=0.3), "failing": 503, "hanging": HOLD}


def limit_deliveries(broker, limit=DEFAULT_LIMIT):
    """A limit of None leaves it to the broker."""
    broker.stream = broker.add_stream(arguments={"x-delivery-limit": limit})


def wait_for_everything(broker, target, **rules):
    __tracebackhide__ = True
    target.script = lambda request: OK
    target.wait_for_all(broker.published, within_s=180)
    judge(broker.published, target.requests).check(**rules)


def sized(short, long):
    """(kind of broker, delivery limit, count): a few rounds always, and many on RabbitMQ 4."""
    cases = [("quorum", 3, short), pytest.param("quorum4", DEFAULT_LIMIT, long, marks=soak)]
    return pytest.mark.parametrize(("broker", "limit", "count"), cases, indirect=["broker"])


@sized(8, 100)
@pytest.mark.parametrize("behaviour", ["slow", "failing"])
def test_reloads_lose_nothing(siding, broker, target, limit, count, behaviour):
    limit_deliveries(broker, limit)
    target.script = lambda request: TARGETS[behaviour]
    broker.publish(many_orders(groups=20, each=4 * count))
    process = siding.start(route(broker.source(prefetch=50), target))

    for reload in range(1, count + 1):
        process.wait_for_log("reading", reload)
        wait_for(broker.consumer_count, "a subscription")
        process.signal(signal.SIGHUP)

    wait_for_everything(broker, target, allow_repeats=False)


@sized(6, 30)
@pytest.mark.parametrize("behaviour", TARGETS)
def test_kills_lose_nothing(siding, broker, target, db, limit, count, behaviour):
    limit_deliveries(broker, limit)
    target.script = lambda request: TARGETS[behaviour]
    source = brisk_source(broker, prefetch=50, recovery_wait="0s")
    siding.install(brisk_route(broker, target, "1s", source, lease="500ms", retry={"attempts": 1000}))

    for turn in range(count):
        broker.publish(many_orders(groups=5, each=20, first=20 * turn + 1))
        backlog = broker.backlog()
        process = siding.run()
        wait_for(
            lambda backlog=backlog: broker.backlog() < backlog - 50, "more than one prefetch to be taken"
        )
        process.kill()
        wait_for_value(broker.consumer_count, 0)
    siding.run()

    wait_for_everything(broker, target)


@soak
@pytest.mark.brokers("quorum4")
@pytest.mark.parametrize(("ending", "count"), [("reload", 100), ("kill", 30)])
def test_nothing_is_lost_with_every_default(siding, broker, target, ending, count):
    limit_deliveries(broker, None)
    target.script = lambda request: Reply(delay_s=1)
    broker.publish(many_orders(groups=5, each=121))
    process = siding.start(route(broker, target, retry=None))

    for turn in range(1, count + 1):
        process.wait_for_log("reading", turn if ending == "reload" else 1)
        wait_for(broker.consumer_count, "a subscription")
        if ending == "reload":
            process.signal(signal.SIGHUP)
        else:
            process.kill()
            wait_for_value(broker.consumer_count, 0)
            process = siding.run()

    wait_for_everything(broker, target, allow_repeats=ending == "kill")


@pytest.mark.brokers("quorum", "classic", soak=["quorum4"])
def test_header_that_dead_lettering_takes_past_the_frame_size_is_read(siding, broker, target, db):
    if broker.kind == "quorum":
        limit_deliveries(broker)
    arguments = {"x-message-ttl": 1, "x-dead-letter-exchange": broker.stream}
    first_stop = broker.add_stream(arguments=arguments)
    broker.publish([order("A", 1, headers={"big": "x" * 130_900})], first_stop)
    wait_for_value(broker.backlog, 1)
    broker.publish(many_orders(groups=5, each=10))

    process = siding.start(route(broker, target))

    target.wait_for_all(broker.published)
    assert process.log.count("reading") == 1


@on_quorum
def test_frame_that_cannot_be_decoded_halts_the_route(siding, broker, target, db, intercept):
    link = intercept(broker)
    link.rewrite = (b"\x04oddsS", b"\x04odds?")  # a header of a type that AMQP does not have
    limit_deliveries(broker, 5)
    broker.publish([order("A", 1, headers={"odds": "x"}), *orders("A2 B1")])

    siding.start(route(broker.source(recovery_wait="0s"), target)).wait_for_log("the route is halted")

    db.wait_for("select state from siding.routes", "halted")
    wait_for_value(broker.backlog, 3)
    link.rewrite = None
    db.execute("select siding.resume('orders')")
    wait_for_everything(broker, target)


@on_quorum
def test_connection_that_breaks_at_every_delivery_halts_the_route(siding, broker, target, db, intercept):
    link = intercept(broker)
    limit_deliveries(broker)
    broker.publish(orders("A1 A2 B1"))
    link.stall_at(BASIC_CONSUME, REPLIES)
    process = siding.start(route(broker.source(recovery_wait="0s"), target))

    def cut_each_subscription():
        if broker.consumer_count() == 1 and broker.backlog() == 0:
            link.stall_at(BASIC_CONSUME, REPLIES)
            link.cut()
            wait_for(lambda: link.connection_count > len(cuts) + 1, "a new connection")
            cuts.append(1)
        return "the route is halted" in process.log

    cuts = []
    wait_for(cut_each_subscription, "the halt")

    wait_for_value(broker.backlog, 3)
    assert not target.requests
    link.stall_at(b"never sent")
    db.execute("select siding.resume('orders')")
    wait_for_everything(broker, target)
