"""After a try whose fate is unknown, the group's next message waits. Other groups flow."""

import pytest

from harness import HANG_UP, HOLD, Reply, on_classic, on_each_source, on_kafka, order, orders, route, wait_for
from harness.takeover import brisk_route, park

pytestmark = on_classic
WAIT_S = 4
RETRY = {"backoff": "50ms", "doubt_wait": f"{WAIT_S}s"}


def waited_s(target, doubtful, follower):
    """From the start of the try in doubt, which is before Siding can have given it up, to the follower's."""
    return target.wait_for_request(follower).started - target.tries(doubtful)[0].started


@on_each_source
def test_next_message_waits_three_further_timeouts_by_default(siding, broker, target, db):
    target.on("A1", HOLD, 200)
    siding.start(route(broker, target.http(timeout="2s"), retry={"backoff": "50ms", "doubt_wait": None}))
    broker.publish(orders("A1 A2"))

    group = db.wait_for_group("A", state="waiting", message_count=1)
    broker.publish(orders("B1"))

    assert "got no answer" in group.waiting_for
    assert group.next_attempt_at is not None
    assert waited_s(target, "A1", "A2") >= 2 + 3 * 2 - 0.5
    assert target.seen() == "A1 A1 B1 A2"


def test_answered_failure_leaves_no_doubt(siding, broker, target):
    target.on("A1", 500, 503, 200)
    siding.start(route(broker, target, retry={"backoff": "50ms", "doubt_wait": "1h"}))
    broker.publish(orders("A1 A2"))

    target.wait_for("A2")


@on_each_source
def test_wait_outlasts_the_group_and_a_restart(siding, broker, target, db):
    target.on("A1", HANG_UP, HANG_UP, 200)
    first = siding.start(route(broker, target, retry=RETRY | {"doubt_wait": "1h"}))
    broker.deliver("A1", to=target)
    db.wait_until_empty()
    first.stop()

    siding.run()
    broker.publish(orders("A2 B1", partition=0))

    target.wait_for("B1")
    db.wait_for_group("A", state="waiting", message_count=1)
    assert not target.tries("A2")


@pytest.mark.parametrize("action", ["release", "skip", "fix", "erase"])
def test_person_cannot_cut_the_wait_short(siding, broker, target, db, action):
    target.on("A1", HOLD, 200)
    siding.start(
        route(broker, target.http(timeout="4s"), retry=RETRY | {"backoff": "1h", "max_backoff": "1h"})
    )
    broker.publish(orders("A1"))
    head = db.wait_for_group("A", state="retrying").head_message_id

    if action == "skip":
        db.execute("select siding.skip_message(%s)", head)
    elif action == "erase":
        db.execute("select siding.erase('orders', 'A')")
    else:
        if action == "fix":
            db.execute("select siding.fix(%s, %s)", head, order("A", 9).body)
        db.release("A")
    broker.publish(orders("A2"))

    assert waited_s(target, "A1", "A2") >= WAIT_S
    if action == "fix":
        assert waited_s(target, "A1", "A9") >= WAIT_S
    assert target.seen() == {"release": "A1 A1 A2", "fix": "A1 A9 A2"}.get(action, "A1 A2")


def test_drain_sits_out_the_wait(siding, broker, target, db):
    settings = route(broker, target.http(timeout="4s"), retry=RETRY)
    park(siding.install(settings), db, broker, orders("A1 A2"))
    target.on("A1", HOLD, 200)
    siding.command("drain", expect=3)

    siding.command("drain")

    assert waited_s(target, "A1", "A2") >= WAIT_S
    assert (target.seen(), db.groups()) == ("A1 A1 A2", {})


def test_group_in_doubt_does_not_keep_a_drain_from_later_groups(siding, target, db):
    target.on("A1", HOLD, 200)
    siding.install(route({"inbox": {}}, target.http(timeout="4s"), retry={"doubt_wait": "1h"}, concurrency=1))
    db.enqueue(orders("A1 A2"))
    siding.command("drain", expect=3)
    db.enqueue(orders("B1"))

    drain = siding.spawn("drain")

    target.wait_for("B1")
    drain.ask_to_stop()
    drain.finish(3)
    assert (target.seen(), db.groups()) == ("A1 A1 B1", {"A": ("waiting", 1)})


def lend_first_message(siding, broker, target, db, timeout, retry):
    """A1 is parked with its request open, because A's messages fill the prefetch."""
    target.on("A1", HOLD, 200)
    source = broker.source(prefetch=4, heartbeat="2s")
    process = siding.start(brisk_route(broker, target, timeout, source, retry=retry))
    broker.publish(orders("A1 A2 A3 A4"))
    db.wait_for_group("A", message_count=4)
    return process


@pytest.mark.parametrize("ending", ["timeout", "kill"])
def test_loan_whose_fate_is_unknown_holds_the_group(siding, broker, target, db, ending):
    process = lend_first_message(siding, broker, target, db, "3s", RETRY)
    if ending == "kill":
        process.kill()
        siding.run()

    assert waited_s(target, "A1", "A2") >= 3 + WAIT_S - 0.5


def test_loan_that_is_answered_leaves_no_doubt(siding, broker, target, db):
    lend_first_message(siding, broker, target, db, "1m", {"doubt_wait": "1h"})

    target.answer(target.tries("A1")[0])

    target.wait_for("A4")


@on_each_source
@pytest.mark.parametrize("ending", ["kill", "freeze"])
def test_successor_holds_back_only_the_groups_that_had_a_request_open(siding, broker, target, db, ending):
    target.on("A1", HOLD, 200)
    first = siding.start(brisk_route(broker, target, "3s", retry={"doubt_wait": "1h"}))
    broker.deliver("B1", to=target, partition=0)
    broker.wait_until_settled()
    broker.publish(orders("A1 A2", partition=0))
    target.wait_for_request("A1")

    getattr(first, ending)()
    siding.run()
    broker.publish(orders("B2", partition=0))

    target.wait_for("A1 B2")
    db.wait_for_group("A", state="waiting", message_count=1)
    assert target.seen("A") == "A1 A1"


@on_kafka
def test_clean_stop_leaves_no_doubt(siding, broker, target):
    target.on("A1", Reply(delay_s=1))
    first = siding.start(brisk_route(broker, target, "30s", retry={"doubt_wait": "1h"}))
    broker.publish(orders("A1 A2"))
    target.wait_for_request("A1")

    first.stop()
    siding.run()

    target.wait_for("A2")


@pytest.mark.parametrize("skips", [False, True])
def test_request_of_a_killed_drain_is_in_doubt(siding, broker, target, db, skips):
    park(siding.install(brisk_route(broker, target, "2s", retry=RETRY)), db, broker, orders("A1 A2 A3"))
    target.on("A2", HOLD, 200)
    killed = siding.spawn("drain")
    target.wait_for_request("A2")

    killed.kill()
    if skips:
        wait_for(lambda: db.value("select free_at < now() from siding._drains"), "the claim to lapse")
        db.execute("select siding.skip_message(%s)", db.group("A").head_message_id)
    siding.command("drain")

    assert waited_s(target, "A2", "A3") >= 2 + WAIT_S
    assert target.seen() == ("A1 A2 A3" if skips else "A1 A2 A2 A3")


def test_hang_up_on_a_kept_connection_is_a_failure_and_not_repeated_silently(siding, broker, target, db):
    target.on("A2", HANG_UP, 200)
    siding.start(route(broker, target, retry={"backoff": "1h", "max_backoff": "1h"}))

    broker.publish(orders("A1 A2"))

    assert db.wait_for_group("A", state="retrying").last_error == "no answer: the connection was closed"
    assert target.seen() == "A1 A2"
    assert len({each.connection for each in target.requests}) == 1
