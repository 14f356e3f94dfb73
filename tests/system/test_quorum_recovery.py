"""A quorum queue's "no consumer" is not always true, and a subscription made on it overtakes."""

import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from harness import HOLD, OK, many_orders, order, orders, route, wait_for, wait_for_value
from harness.incidents import wait_for_incident
from harness.marks import on_classic, on_quorum, on_rabbitmq
from harness.takeover import brisk_route, wait_for_processes, wait_for_reports, wait_for_state

on_one_quorum = pytest.mark.brokers("quorum")
PREFETCH = 10
WAITING = "waiting for steady answers"


def small_route(broker, target, timeout="2s", **options):
    """The broker does not notice a silent process, and nothing is parked for waiting."""
    source = broker.source(prefetch=PREFETCH, heartbeat="5m", ack_within="1h", **options)
    return brisk_route(broker, target, timeout, source)


def freeze_with_a_whole_prefetch(siding, broker, target):
    target.on("c0-1", HOLD, 200)
    broker.publish(many_orders(groups=1, each=3 * PREFETCH))
    holder = siding.run()
    target.wait_for_request("c0-1")
    holder.freeze()
    return holder


def hide_consumer(link, broker):
    """Makes the queue's answers those of a state from before its consumer came."""
    counts = broker.stream.encode() + struct.pack(">I", broker.backlog())
    link.rewrite = (counts + struct.pack(">I", 1), counts + struct.pack(">I", 0))


@pytest.mark.parametrize("kind", ["quorum", pytest.param("quorum4", marks=pytest.mark.soak)])
def test_queue_that_is_too_busy_to_answer_is_not_taken_for_vacant(siding, own_broker, target, db, kind):
    broker = own_broker(kind)
    queue_process = f"'%2F_{broker.stream}'"
    siding.install(small_route(broker, target, recovery_wait="0s"))
    holder = freeze_with_a_whole_prefetch(siding, broker, target)
    broker.server.control("eval", f"sys:suspend({queue_process}).")
    assert broker.consumer_count() == 0

    siding.run().wait_for_log(WAITING)
    wait_for_reports(db)
    broker.server.control("eval", f"sys:resume({queue_process}).")
    wait_for_value(broker.consumer_count, 1)
    holder.kill()

    target.wait_and_judge(broker.published)


@on_one_quorum
def test_successor_of_a_dead_holder_does_not_trust_an_old_state(siding, broker, target, db, intercept):
    link = intercept(broker)
    siding.install(small_route(broker, target))
    holder = freeze_with_a_whole_prefetch(siding, broker, target)
    hide_consumer(link, broker)

    successor = siding.start(small_route(broker, target, recovery_wait="1h")).wait_for_log(WAITING)
    wait_for_reports(db)
    assert broker.consumer_count() == 1
    # Neither a stop during the wait nor a reset may pass for an orderly end of that subscription.
    successor.stop()
    db.execute("select siding.reset('orders')")
    siding.run().wait_for_log(WAITING).stop()
    holder.kill()
    wait_for_value(broker.consumer_count, 0)
    siding.start(small_route(broker, target, recovery_wait="1s"))

    target.wait_and_judge(broker.published)


@on_classic
def test_process_that_lost_the_broker_waits_and_so_does_the_next(siding, broker, target, intercept):
    link = intercept(broker)
    broker.publish(orders("A1"))
    process = siding.start(small_route(broker, target, recovery_wait="1h"))
    target.wait_for("A1")

    link.cut()

    process.wait_for_log(WAITING).stop()
    siding.run().wait_for_log(WAITING)
    wait_for_value(broker.consumer_count, 0)


@on_classic
def test_first_start_and_clean_stops_do_not_wait(siding, broker, target):
    siding.install(route(broker.source(recovery_wait="1h"), target))

    for label in ("A1", "A2", "A3"):
        broker.publish(orders(label))
        process = siding.run()
        target.wait_for(label)
        process.stop()

    assert target.seen() == "A1 A2 A3"


@on_one_quorum
def test_single_active_consumer_keeps_the_order_with_no_wait(siding, broker, target, db, intercept):
    broker.stream = broker.add_stream(arguments={"x-single-active-consumer": True})
    link = intercept(broker)
    siding.install(small_route(broker, target, recovery_wait="0s"))
    holder = freeze_with_a_whole_prefetch(siding, broker, target)
    hide_consumer(link, broker)

    siding.run().wait_for_log("reading")
    wait_for_reports(db, 1)
    holder.kill()

    target.wait_and_judge(broker.published)


@pytest.mark.soak
@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["quorum", "quorum4"])
@pytest.mark.parametrize("is_single", [True, False])
def test_cluster_loses_the_node_with_the_leader_and_the_consumer(
    siding, own_broker, target, db, cleanup, kind, is_single
):
    broker = own_broker(kind)
    first, others = broker.server, [broker.server.add_node() for _ in range(2)]
    for node in others:
        cleanup.enter_context(closing(node)).start()
    broker.stream = broker.add_stream(arguments={"x-single-active-consumer": is_single})
    target.on("c0-50", HOLD)
    broker.publish(many_orders(groups=1, each=100))
    siding.start(small_route(broker, target, timeout="5m"))
    held = target.wait_for_request("c0-50")
    broker.port_for_siding = others[0].port
    standby = siding.start(small_route(broker, target))
    wait_for_processes(db, 2)

    first.kill()
    target.on("c0-50", OK)
    target.answer(held)
    if not is_single:
        standby.wait_for_log("it has another consumer")
        first.start()

    target.wait_and_judge(broker.published)


def hand_back_late(siding, broker, target, late, **settings):
    """Another client has the late messages until Siding has sent A2."""
    broker.publish(late)
    wait_for_value(broker.backlog, len(late))
    with broker.address.channel() as other:
        for _ in late:
            other.basic_get(broker.stream)
        process = siding.start(route(broker, target, **settings))
        broker.deliver("A2", to=target)
    return process


@on_classic
def test_message_that_comes_back_behind_newer_ones_blocks_only_its_group(siding, broker, target, db):
    hand_back_late(siding, broker, target, orders("A1"), retry={"on_exhausted": "skip"})

    wait_for(lambda: db.groups(), "the parking")
    broker.publish(orders("A3 B1"))

    target.wait_for("B1")
    assert "came back" in db.wait_for_group("A", state="blocked", message_count=2).last_error
    assert target.seen() == "A2 B1"
    db.release("A")
    target.wait_for("A1 A3")


def look_at(broker, *counts):
    """Another client takes each number of messages in turn, and gives them back in their order."""
    for count in counts:
        wait_for_value(broker.backlog, len(broker.published))
        with broker.address.channel() as other:
            taken = []
            other.basic_qos(0, count, False)
            other.basic_consume(broker.stream, callback=taken.append)
            while len(taken) < count:
                other.connection.drain_events()
    wait_for_value(broker.backlog, len(broker.published))


@on_quorum
@pytest.mark.parametrize(("prefetch", "priority"), [(5, 0), (1000, 5)])
def test_messages_that_looks_have_moved_back_get_their_place_again(
    siding, broker, target, db, prefetch, priority
):
    """The queue has A2 B2 A3 A1 B1 by then. It is empty after those, or the prefetch is used up."""
    broker.publish([*orders("A1 B1", properties={"priority": priority}), *orders("A2 B2 A3")])
    look_at(broker, 5, 2)

    siding.start(route(broker, target, source=broker.source(prefetch=prefetch)))

    for group, count in (("A", 3), ("B", 2)):
        assert "put it back" in db.wait_for_group(group, state="blocked", message_count=count).last_error
    assert target.seen() == ""
    db.release("A")
    db.release("B")
    target.wait_and_judge(broker.published)


def small_room(broker, target, room):
    """A route that can sort only a few of the 60 returned messages at once."""
    if room == "prefetch":
        return route(broker, target, source=broker.source(prefetch=2))
    return route(broker, target, buffer="1MiB")


def large_orders():
    return [order("A", number, size_bytes=20_000) for number in range(1, 61)]


@on_quorum
@pytest.mark.parametrize("room", ["prefetch", "buffer"])
def test_nothing_overtakes_a_moved_message_that_comes_too_late_to_be_sorted(siding, broker, target, db, room):
    broker.publish(large_orders())
    look_at(broker, 60, 1)

    process = siding.start(small_room(broker, target, room))

    process.wait_for_log("broker_reordered")
    wait_for_state(db, "halted")
    db.wait_for_group("A", message_count=60)
    assert target.seen() == ""
    late = "select position from siding.parked_messages where last_error like 'it came back%%'"
    assert db.value(late) == 60


@on_one_quorum
def test_wait_for_returned_messages_outlasts_a_crash(siding, broker, target, db, intercept):
    broker.publish(large_orders())
    look_at(broker, 60, 1)
    link = intercept(broker)
    link.stall_at(struct.pack(">HH", 60, 80))  # basic.ack
    first = siding.start(brisk_route(broker, target, "1s", broker.source(prefetch=2, recovery_wait="1s")))
    db.wait_for_group("A", message_count=2)

    first.kill()
    link.cut()
    siding.run().wait_for_log("broker_reordered")

    wait_for_state(db, "halted")
    db.execute("select siding.resume('orders')")
    assert "behind newer ones" in db.wait_for_group("A", state="blocked").last_error
    assert target.seen() == ""


@on_one_quorum
@pytest.mark.parametrize("room", ["prefetch", "buffer"])
def test_more_returned_messages_than_can_be_sorted_are_sent_if_none_has_moved(siding, broker, target, room):
    broker.publish(large_orders())
    look_at(broker, 60)

    siding.start(small_room(broker, target, room))

    target.wait_and_judge(broker.published)


@on_classic
def test_many_messages_that_come_back_behind_newer_ones_halt_the_route(siding, broker, target, db):
    late = many_orders(groups=40, each=1)
    process = hand_back_late(siding, broker, target, late, source=broker.source(prefetch=5))

    process.wait_for_log("broker_reordered")
    wait_for_state(db, "halted")
    wait_for_value(broker.consumer_count, 0)
    db.execute("select siding.resume('orders')")

    broker.deliver("B1", to=target)
    assert list(db.groups().values()) == [("blocked", 1)] * 40
    assert target.seen() == "A2 B1"


@on_quorum
def test_short_look_at_a_running_queue_does_not_end_the_subscription(siding, broker, target, db):
    """The look counts as a second consumer for as long as it lasts."""
    process = siding.start(route(broker.source(prefetch=1), target))
    broker.deliver("B1", to=target)
    broker.wait_until_settled()
    process.freeze()
    broker.publish(orders("B2 A1"))

    with broker.address.channel() as other:
        wait_for(lambda: other.basic_get(broker.stream), "A1")
        time.sleep(1)  # so that a question is due
        process.thaw()
        target.wait_for("B2")

    assert "came back" in db.wait_for_group("A", state="blocked").last_error
    assert process.log.count("stream_started") == 1


@on_rabbitmq
def test_consumer_that_joins_halts_the_route_and_what_it_gives_back_is_stopped(siding, broker, target, db):
    siding.start(route(broker, target))
    broker.deliver("A1", to=target)

    with broker.address.channel() as other:
        other.basic_consume(broker.stream, callback=lambda message: None)
        assert "another consumer has joined" in wait_for_incident(db, "broker_reordered")
        broker.publish(orders("A2 A3"))
        db.wait_for_group("A", message_count=1)
    db.wait_for_group("A", state="blocked", message_count=2)
    db.execute("select siding.resume('orders')")

    broker.deliver("B1", to=target)
    assert target.seen() == "A1 B1"


@pytest.mark.soak
def test_harness_publishes_exactly_once_to_a_queue_whose_process_dies(own_broker):
    broker = own_broker("quorum")
    queue_process = f"'%2F_{broker.stream}'"
    mailbox = f"process_info(whereis({queue_process}), messages)."
    broker.server.control("eval", f"sys:suspend({queue_process}).")

    with ThreadPoolExecutor() as pool:
        publishing = pool.submit(broker.publish, orders("A1 A2 A3"))
        wait_for(
            lambda: "register_enqueuer" in broker.server.control("eval", mailbox), "the publisher's call"
        )
        broker.server.control("eval", f"exit(whereis({queue_process}), kill).")
        publishing.result()

    assert "rabbit_channel" in broker.server.log  # the report of the channel's crash
    assert [each.body for each in broker.received()] == [each.body for each in broker.published]


@pytest.mark.parametrize("kind", ["quorum", pytest.param("quorum4", marks=pytest.mark.soak)])
def test_pause_keeps_the_channel_until_its_acks_have_reached_the_log(siding, own_broker, target, db, kind):
    """A channel holds acks back while 32 are on their way to the queue's log, and a close discards those."""
    broker = own_broker(kind)
    target.script = lambda request: HOLD if request.label == "c0-1" else OK
    broker.publish(many_orders(groups=1, each=200))
    process = siding.start(route(broker.source(ack_within="5m"), target.http(timeout="5m")))
    held = target.wait_for_request("c0-1")
    wait_for_value(broker.backlog, 0)

    with broker.server.prepare_log_stall():
        target.answer(held)
        target.wait_for_count(100)
        db.execute("select siding.pause('orders')")
        process.wait_for_log("paused until")
        wait_for_reports(db, 1)
    wait_for_value(broker.consumer_count, 0)

    assert broker.backlog() == 0
    db.execute("select siding.resume('orders')")
    target.wait_and_judge(broker.published, allow_repeats=False)
