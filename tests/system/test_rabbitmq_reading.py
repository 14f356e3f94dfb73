"""Queues are read in turn and no faster than there is room, whatever the broker has been allowed to send."""

import pytest

from harness import HOLD, Message, Reply, order, orders, route, wait_for, wait_for_value
from harness.marks import on_classic, on_rabbitmq
from harness.takeover import wait_for_reports, wait_for_state
from harness.target import forgetful

pytestmark = on_classic
MIB = 1 << 20
soak = pytest.mark.soak


def publish_large(broker, count, size_bytes, stream=None):
    name = (stream or broker.stream).rpartition("-")[2]
    for number in range(count):
        broker.publish([order(f"q{name}c{number % 20}-", number // 20 + 1, size_bytes)], stream)
        broker.published[-1].body = b""


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("broker", "buffer_mib", "queues", "size_bytes"),
    [
        ("classic", 8, 2, 2_000_000),
        *(
            pytest.param(kind, 64, queues, 10_000_000, marks=soak)
            for kind, queues in [("classic", 1), ("classic", 6), ("quorum4", 1)]
        ),
    ],
    indirect=["broker"],
)
@pytest.mark.parametrize("reply", [Reply(delay_s=0.2), 400], ids=["delivered", "parked"])
def test_large_messages_stay_within_the_buffer(
    plain_siding, broker, target, db, request, buffer_mib, queues, size_bytes, reply
):
    for _ in range(queues - 1):
        broker.add_stream()
    for stream in broker.streams:
        publish_large(broker, 60 // queues, size_bytes, stream)
    target.script = forgetful(lambda _: reply)

    process = plain_siding.start(route(broker.source(broker.streams), target, buffer=f"{buffer_mib}MiB"))

    if reply == 400:
        db.wait_for("select message_count from siding.routes", 60, 180)
    else:
        target.wait_for_all(broker.published, 180)
    peak_mib = process.peak_memory_bytes() / MIB
    request.node.user_properties.append(("measured", f"{request.node.name}: peaked at {peak_mib:.0f} MiB"))
    assert peak_mib < buffer_mib + 48


@on_rabbitmq
def test_connection_outlasts_many_heartbeats_while_it_is_not_read(siding, broker, target, db, intercept):
    link = intercept(broker)
    target.script = forgetful(lambda _: HOLD)
    publish_large(broker, 20, 1_000_000)
    process = siding.start(route(broker.source(heartbeat="2s"), target.http(timeout="5m"), buffer="4MiB"))
    wait_for(target.open_requests, "a request")

    wait_for_reports(db, 12)
    assert len(target.requests) < 20
    target.let_go()

    target.wait_and_judge(broker.published, allow_repeats=False)
    assert (link.connection_count, process.log.count("reading")) == (1, 1)


def test_time_in_the_socket_counts_towards_ack_within(siding, broker, target, db):
    """Each message is in hand for far less than `ack_within`, but the broker sent them all at once."""
    target.script = forgetful(lambda _: Reply(delay_s=0.25))
    publish_large(broker, 60, 500_000)

    siding.start(route(broker.source(ack_within="3s"), target, buffer="2MiB", concurrency=1))

    db.wait_for("select message_count > 20 from siding.routes", True)


@pytest.mark.heavy
@pytest.mark.parametrize(("busy_queues", "prefetch"), [(1, 20_000), pytest.param(8, 1000, marks=soak)])
def test_quiet_queue_does_not_wait_for_the_backlog_of_others(siding, broker, target, busy_queues, prefetch):
    quiet = broker.stream
    for number in range(busy_queues):
        backlog = [order(f"q{number}c{each}-", 1) for each in range(12_000 // busy_queues)]
        broker.publish(backlog, broker.add_stream())
    target.script = lambda request: HOLD
    siding.start(route(broker.source(broker.streams, prefetch=prefetch), target.http(timeout="5m")))
    for stream in broker.streams:
        wait_for(lambda stream=stream: broker.consumer_count(stream), "a subscription")
    wait_for(lambda: len(target.requests) >= 64, "every slot to be taken")

    broker.publish(orders("A1"), quiet)
    broker.wait_until_settled(quiet)
    target.let_go()

    assert target.place_of("A1") < 5000


def wait_for_error(db, label, words):
    query = "select count(*) from siding.parked_messages where payload = %s and last_error ~ %s"
    wait_for_value(lambda: db.value(query, orders(label)[0].body.decode(), words), 1)


@pytest.mark.brokers("classic", soak=["quorum4"])
def test_message_that_a_priority_has_overtaken_blocks_its_group(siding, broker, target, db):
    if broker.kind == "classic":
        broker.stream = broker.add_stream(arguments={"x-max-priority": 10})
    broker.publish([order("A", n, properties={"timestamp": n, "priority": 5 * (n == 3)}) for n in (1, 2, 3)])

    siding.start(route(broker, target))

    wait_for_error(db, "A1", "has overtaken")
    db.wait_for_group("A", state="blocked")
    broker.deliver("B1", to=target)
    assert target.seen() in ("B1", "A3 B1")  # A3 may have gone before A1 was read


def test_priority_of_a_batch_blocks_only_the_groups_that_it_may_have_overtaken(siding, broker, target, db):
    for labels, priority in [("A1 B1", 5), ("A2 C1", 0)]:
        body = b"[" + b",".join(each.body for each in orders(labels)) + b"]"
        broker.publish([Message(b'{"records":' + body + b"}", properties={"priority": priority})])

    siding.start(route(broker, target, split="json:/records", group_by="json:/customer"))

    target.wait_for("B1 C1")
    db.wait_for_group("A", state="blocked")
    assert "A2" not in target.seen()


def test_urgent_group_may_pass_what_was_handed_back(siding, broker, target, db):
    broker.stream = broker.add_stream(arguments={"x-max-priority": 10})
    broker.publish(orders("A1 A2"))
    with broker.address.channel() as earlier_reader:
        earlier_reader.basic_get(broker.stream)
    wait_for(lambda: broker.backlog() == 2, "A1 to be back")
    broker.publish(orders("B1", properties={"priority": 5}))

    siding.start(route(broker, target))

    target.wait_for("A1 A2 B1")
    assert db.groups() == {}


def test_message_that_a_priority_may_have_overtaken_blocks_its_group(siding, broker, target, db):
    timed = [order("A", n, properties={"timestamp": n, "priority": 9 - n}) for n in (1, 2)]
    broker.publish([order("B", 1, properties={"priority": 5}), *orders("B2 B3"), *timed])

    siding.start(route(broker, target))

    target.wait_for("A1 A2")
    wait_for_error(db, "B2", "may have overtaken")
    db.wait_for_group("B", state="blocked")
    assert "B2" not in target.seen()
    db.release("B")
    target.wait_for("B1 B2 B3")


def test_overtaken_message_becomes_the_error_of_a_group_that_was_blocked_before(siding, broker, target, db):
    target.on("A1", 422)
    broker.publish(orders("A1"))
    process = siding.start(route(broker, target, retry={"attempts": 1000}))
    db.wait_for_group("A", state="blocked")

    def overtake(number):
        process.freeze()
        broker.publish([order("A", number + 1, properties={"priority": 5}), order("A", number)])
        process.thaw()

    overtake(2)

    assert "behind newer ones" in db.wait_for_group("A", message_count=3).last_error
    target.on("A1", 503)
    db.release("A")
    db.wait_for_group("A", state="retrying")

    overtake(4)

    db.wait_for_group("A", state="blocked", message_count=5)


@pytest.mark.parametrize("buffer", ["64MiB", "1MiB"])
def test_priority_is_not_forgotten_among_many_groups(siding, broker, target, db, buffer):
    """The smaller buffer has room for the priorities of 1,024 groups."""
    urgent = [order(f"c{n}-", 1, properties={"priority": 5}) for n in range(1500)]
    broker.publish([*urgent, *(order(f"c{n}-", 2) for n in range(100))])

    process = siding.start(route(broker, target, buffer=buffer))

    if buffer == "64MiB":
        wait_for_value(
            lambda: db.value("select count(*) from siding.parked_groups where state = 'blocked'"), 100
        )
    else:
        process.wait_for_log("too many groups")
        wait_for_state(db, "halted")
    assert "-2" not in target.seen()


def test_lower_priority_that_comes_after_the_queue_was_empty_blocks_nothing(siding, broker, target, db):
    broker.publish([order("A", 1, properties={"priority": 5})])
    siding.start(route(broker, target))
    target.wait_for("A1")
    wait_for_reports(db, 3)

    broker.deliver("A2", to=target)


def test_mixed_priorities_can_be_accepted(siding, broker, target):
    broker.stream = broker.add_stream(arguments={"x-max-priority": 10})
    broker.publish([order("A", n, properties={"timestamp": n, "priority": n}) for n in (1, 2)])

    siding.start(route(broker.source(mixed_priorities="accept"), target))

    target.wait_and_expect("A2 A1")
