"""`siding drain`, the batch job."""

import os
import pty
import re
import threading
from contextlib import suppress

import pytest

from harness import HOLD, Reply, judge, many_orders, most_at_once, on_classic, order, orders, route, wait_for

pytestmark = on_classic


@pytest.fixture
def park(siding, broker, target, db, intercept):
    """park(batch, ...) parks each batch in turn by refusing it, then takes the subscriber and broker away."""

    def park_batches(*batches, status=500):
        link = intercept(broker)
        target.script = lambda request: status
        process = siding.start(
            route(broker, target, drain="scheduled", retry={"attempts": 3, "backoff": "5m"})
        )
        for batch in batches:
            broker.publish(batch)
            wait_for(lambda: sum(n for _, n in db.groups().values()) == len(broker.published), "parking")
        process.stop()
        link.stop()
        target.requests.clear()
        target.script = lambda request: 200

    return park_batches


def test_drain_with_nothing_parked_exits_0(siding, broker, target):
    siding.install(route(broker, target)).command("drain")

    assert target.requests == []


def test_drain_empties_groups_due_or_not_without_the_broker(siding, park, broker, target, db):
    park(many_orders(groups=30, each=7))

    summary = siding.command("drain").output

    assert re.search(r"\b210\b", summary)
    assert db.groups() == {}
    judge(broker.published, target.requests).check(allow_repeats=False)


def test_concurrency_1_is_strictly_serial_and_takes_the_oldest_group_first(siding, park, target):
    park(orders("C1"), orders("A1"), orders("B1"), orders("B2 A2 C2 C3"))
    target.script = lambda request: Reply(delay_s=0.02)

    siding.command("drain", "--concurrency", 1)

    assert target.seen() == "C1 C2 C3 A1 A2 B1 B2"
    assert most_at_once(target.requests) == 1


def test_drain_has_many_groups_in_flight(siding, park, target):
    park(many_orders(groups=10, each=1))
    target.script = lambda request: HOLD

    process = siding.spawn("drain")
    wait_for(lambda: len(target.open_requests()) == 10, "a request for each group")
    target.let_go()

    process.finish(0)


def test_edits_and_vacuum_do_not_change_the_order(siding, park, broker, target, db):
    park(many_orders(groups=1, each=100))
    for row in db.messages("c0-")[::7]:
        db.execute("select siding.fix(%s, %s::text)", row.id, row.payload + " ")
    db.execute("vacuum")
    times = [each.received_at for each in db.messages("c0-")]

    siding.command("drain")

    assert times == sorted(times)
    judge(broker.published, target.requests).check(allow_repeats=False)


def test_failure_ends_only_its_group_and_the_exit_status_is_3(siding, park, target, db):
    park(orders("A1 B1 A2 B2 A3 B3"))
    target.on("A2", 500)

    (summary,) = siding.command("drain", "--json", expect=3).json()

    assert (target.seen("A"), target.seen("B")) == ("A1 A2", "B1 B2 B3")
    assert db.groups() == {"A": ("retrying", 2)}
    assert [summary[name] for name in ("route", "delivered", "failed", "remaining")] == ["orders", 4, 1, 2]


def test_each_drain_uses_one_attempt_until_the_group_is_blocked(siding, park, target, db):
    park(orders("A1"))
    target.on("A1", 500)

    for state, attempts in [("retrying", 2), ("blocked", 3), ("blocked", 3)]:
        siding.command("drain", expect=3)
        assert (db.group("A").state, db.group("A").attempts) == (state, attempts)

    assert [each.headers["siding-attempt"] for each in target.requests] == ["2", "3"]


def test_blocked_group_is_taken_only_when_asked_and_a_held_one_never(siding, park, target, db):
    park(orders("A1 A2 B1"), status=400)
    db.hold("B")

    siding.command("drain", expect=3)
    assert target.seen() == ""
    siding.command("drain", "--include-blocked", expect=3)

    assert (target.seen(), db.groups()) == ("A1 A2", {"B": ("held", 1)})


def test_dry_run_changes_nothing_and_the_group_option_drains_one_group(siding, park, target, db):
    park(orders("A1 B1 B2"))
    before = db.rows("select * from siding.parked_groups order by group_key")

    report = siding.command("drain", "--dry-run", expect=None)

    assert report.status in (0, 3)
    assert re.search(r"\b3\b", report.output)
    assert (target.requests, db.rows("select * from siding.parked_groups order by group_key")) == ([], before)

    siding.command("drain", "--route", "orders", "--group", "B")
    assert (target.seen(), list(db.groups())) == ("B1 B2", ["A"])


def test_max_time_ends_the_drain_and_the_next_one_goes_on(siding, park, broker, target):
    park(many_orders(groups=1, each=100))
    target.script = lambda request: Reply(delay_s=0.2)

    written = siding.command("drain", "--max-time", "1s", expect=3).log_path.read_bytes()
    assert not re.search(rb"[\r\x1b]", written), "a progress line went to a file"
    target.script = lambda request: 200
    siding.command("drain")

    judge(broker.published, target.requests).check(allow_repeats=False)


def test_scheduled_route_leaves_a_failed_group_to_the_drain(start_blocked, siding, broker, target, db):
    start_blocked("A1 A2", 400, 200, drain="scheduled")
    db.release("A")

    # The subscriber's own drain removes an emptied group, so after this it has looked since the release.
    db.hold("B")
    broker.publish(orders("B1"))
    db.execute("select siding.skip_message(%s)", db.wait_for_group("B", message_count=1).head_message_id)
    db.release("B")
    db.wait_for_groups({"A": ("ready", 2)})
    assert target.seen("A") == "A1"

    siding.command("drain")
    assert target.seen("A") == "A1 A1 A2"


def test_drain_ends_by_itself_under_live_traffic(siding, broker, target, db):
    target.on("A1", 500, HOLD)
    siding.start(route(broker, target.http(timeout="5m"), drain="scheduled"))
    broker.publish(orders("A1 A2"))
    db.wait_for_group("A", message_count=2)
    drain = siding.spawn("drain")
    held = target.wait_for_request("A1", count=2)
    broker.publish([order("A", number) for number in range(3, 1003)])
    db.wait_for_group("A", message_count=1002)
    target.script = lambda request: Reply(delay_s=1)

    target.answer(held)

    drain.finish(0)
    assert target.seen().startswith("A1 A1 A2")


def read_until_closed(descriptor, chunks):
    with suppress(OSError):
        while chunk := os.read(descriptor, 4096):
            chunks.append(chunk)


def test_progress_line_appears_on_a_terminal(siding, park, target):
    park(orders("A1 A2 A3"))
    target.on("A3", HOLD)
    ours, theirs = pty.openpty()
    screen = []
    threading.Thread(target=read_until_closed, args=(ours, screen), daemon=True).start()

    process = siding.spawn("drain", stdout=theirs, stderr=theirs)
    os.close(theirs)
    wait_for(lambda: re.search(rb"\r[^\n]*\b2\b[^\n]*\b3\b", b"".join(screen)), lambda: f"2 of 3 in {screen}")
    target.answer(target.wait_for_request("A3"))

    process.finish(0)
    os.close(ours)
