"""After a crash or a lost acknowledgement a group may see its last message again, never an older one."""

from harness import HOLD, Reply, judge, many_orders, on_classic, on_rabbitmq, orders, wait_for, wait_for_value
from harness.proxy import REQUESTS
from harness.takeover import brisk_route, brisk_source, crash_at, park, wait_for_reports


def start_with_acks_withheld(siding, broker, target, intercept, messages):
    """Gives a process that has the messages, and the link that keeps back whatever it tells the broker."""
    link = intercept(broker)
    process = siding.start(brisk_route(broker, target))
    link.stall_at(b"siding:" if broker.kind == "kafka" else b"\0\x3c\0\x50", REQUESTS)  # a commit, basic.ack
    broker.publish(messages)
    return process, link


def test_crash_repeats_only_the_open_request_however_far_others_have_come(siding, broker, target, db):
    target.on("A1", HOLD, 200)
    process = siding.start(brisk_route(broker, target, "4s"))
    broker.publish(orders("A1 B1 B2 B3 C1 B4 C2", partition=0))
    target.wait_for("B4 C2")
    wait_for_reports(db, 1)

    process.kill()
    siding.run()
    broker.publish(orders("B5 C3", partition=0))

    target.wait_for_all(broker.published)
    assert set(judge(broker.published, target.requests).check().repeats) <= {("B", 4), ("C", 2)}


def test_crashes_under_load_never_rewind_a_group(siding, broker, target):
    target.script = lambda request: Reply(delay_s=0.01 if request.group == "c0-" else 0)
    broker.publish(many_orders(groups=20, each=150))
    siding.install(brisk_route(broker, target, "1s"))

    crash_at(siding, target, 300, 1200)

    target.wait_for_all(broker.published)
    assert len(judge(broker.published, target.requests).check().repeats) <= 2 * 20


@on_rabbitmq
def test_crashes_with_a_small_prefetch_keep_the_order(siding, broker, target):
    target.script = lambda request: Reply(delay_s=0.005)
    broker.publish(many_orders(groups=2, each=100))
    siding.install(brisk_route(broker, target, "1s", brisk_source(broker, prefetch=5), lease="500ms"))

    crash_at(siding, target, 1, 33, 77)

    target.wait_and_judge(broker.published)


@on_classic
def test_crashes_of_the_drain_never_rewind_a_group(siding, broker, target, db):
    park(siding.install(brisk_route(broker, target, "1s")), db, broker, many_orders(groups=20, each=100))
    target.script = lambda request: Reply(delay_s=0.005)

    for count in (200, 900):
        drain = siding.spawn("drain")
        target.wait_for_count(count)
        drain.kill()
    siding.command("drain")

    assert len(judge(broker.published, target.requests).check().repeats) <= 2 * 20


def test_lost_ack_brings_back_nothing_that_was_delivered_parked_or_skipped(
    siding, broker, target, db, intercept
):
    target.on("A1 B1", 400)
    messages = orders("C1 A1 B1 C2 C3", partition=0)
    process, link = start_with_acks_withheld(siding, broker, target, intercept, messages)
    db.wait_for_groups({"A": ("blocked", 1), "B": ("blocked", 1)})
    target.wait_for("C3")

    process.kill()
    link.cut()
    wait_for_value(broker.backlog, 5)
    db.execute("select siding.skip_message(%s)", db.group("B").head_message_id)
    siding.run()
    broker.deliver("B2 C4", to=target, partition=0)
    db.wait_for_groups({"A": ("blocked", 1)})
    assert (target.seen("A"), target.seen("B")) == ("A1", "B1 B2")
    assert target.seen("C") in ("C1 C2 C3 C4", "C1 C2 C3 C3 C4")


@on_classic
def test_message_without_an_id_is_parked_again_after_a_lost_ack(siding, broker, target, db, intercept):
    """The stated limit of No rewind: nothing tells it from a new message with the same body."""
    target.on("A1", 400)
    process, link = start_with_acks_withheld(siding, broker, target, intercept, orders("A1", id=None))
    db.wait_for_group("A", message_count=1)

    process.kill()
    link.cut()
    successor = siding.run()

    db.wait_for_group("A", message_count=2)
    successor.wait_for_log("repeats_possible")


@on_rabbitmq
def test_requests_that_outlive_their_connection_are_acknowledged_on_the_next(
    siding, broker, target, db, intercept
):
    link = intercept(broker)
    target.script = lambda request: HOLD if request.number == 1 else 200
    process = siding.start(brisk_route(broker, target, "1m"))
    broker.publish(many_orders(groups=10, each=2))
    wait_for(lambda: len(target.requests) == 10, "ten open requests")

    link.cut()
    wait_for(lambda: link.connection_count == 2, "a new connection")
    target.let_go()

    target.wait_for_all(broker.published)
    process.stop()
    judge(broker.published, target.requests).check(allow_repeats=False)
    assert broker.backlog() == 0
    assert "PRECONDITION_FAILED" not in process.log
