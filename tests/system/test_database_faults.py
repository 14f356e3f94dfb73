"""While PostgreSQL is away nothing new is sent or acknowledged, and afterwards everything goes on unaided."""

import contextlib
import random
import signal

import pytest

from harness import HOLD, Reply, judge, many_orders, orders, route, wait_for
from harness.disk import SmallDisk
from harness.marks import on_classic, on_each_broker, on_each_source
from harness.proxy import BOTH, REPLIES, REQUESTS
from harness.takeover import brisk_route, park, wait_for_reports

pytestmark = on_each_source
IMPATIENT = {"timeout": "1s"}
REFUSAL = Reply(400, b"the reason for refusing")
BUSY = Reply(500, b"the reason for failing")


def fail_now_and_then(target):
    chance = random.Random(1)
    target.script = lambda request: 500 if chance.random() < 0.05 else 200


def test_restart_and_crash_of_the_database_lose_and_repeat_nothing(siding, broker, target, own_db):
    db = own_db({"synchronous_commit": "off"})  # Siding must not go by that
    fail_now_and_then(target)
    target.on("A1", 400, 200)
    process = siding.start(route(broker, target, lease="1m"))
    broker.publish(orders("A1 A2") + many_orders(groups=20, each=100))

    for count, end in [(200, db.server.stop), (800, db.server.crash)]:
        target.wait_for_count(count)
        end()
        db.server.start()
    db.wait_for_group("A", state="blocked")
    db.release("A")

    target.wait_and_judge(broker.published, allow_repeats=False)
    assert process.status is None


@on_each_broker
def test_failure_while_the_database_is_away_survives_a_crash(siding, broker, target, db, intercept):
    link = intercept(db)
    target.on("A1", HOLD, 400)
    process = siding.start(brisk_route(broker, target, "3s"))
    broker.publish(orders("A1 A2"))
    held = target.wait_for_request("A1")

    link.stop()
    target.answer(held, 400)
    process.wait_for_log("its group waits for a person").kill()
    link.start()
    siding.run()

    db.wait_for_group("A", state="blocked", message_count=2)
    assert target.seen() == "A1 A1"


def test_half_open_connections_are_replaced(siding, broker, target, db, intercept):
    link = intercept(db)
    target.on("A2", 500, 200)
    siding.start(route(broker, target), database=IMPATIENT)
    broker.deliver("A1", to=target)

    link.stall(new_connections=False)
    broker.publish(orders("A2 A3"))

    target.wait_and_expect("A1 A2 A2 A3")


@pytest.mark.parametrize("lost", [REPLIES, REQUESTS])
def test_step_with_an_unknown_outcome_parks_once(siding, broker, target, db, intercept, lost):
    """Either it committed and the answer was lost, or it arrives long after the step that replaced it."""
    link = intercept(db)
    link.stall_at(REFUSAL.body, lost)
    target.on("A1", REFUSAL, 200)
    process = siding.start(route(broker, target), database=IMPATIENT)
    broker.publish(orders("A1 A2"))

    process.wait_for_log("no answer for")
    broker.deliver("B1", to=target)
    db.wait_for_groups({"A": ("blocked", 2)})
    db.release("A")
    target.wait_for("A2")
    link.resume()

    wait_for_reports(db)
    assert (target.seen("A"), db.groups()) == ("A1 A1 A2", {})


@on_classic
@pytest.mark.parametrize("lost", [REPLIES, REQUESTS])
def test_round_with_an_unknown_outcome_counts_once(siding, broker, target, db, intercept, lost):
    link = intercept(db)
    park(siding.install(route(broker, target), database=IMPATIENT), db, broker, orders("A1 A2 A3"))
    link.stall_at(BUSY.body, lost)
    target.on("A2", BUSY, 200)

    process = siding.run().wait_for_log("no answer for")
    target.wait_for("A3")
    link.resume()

    wait_for_reports(db)
    process.stop()
    assert (target.seen(), db.groups()) == ("A1 A2 A2 A3", {})


@on_classic
def test_connection_that_dies_halfway_through_a_step_holds_no_lock(siding, broker, target, db, intercept):
    link = intercept(db)
    target.on("A1", Reply(400, b"x" * 500), 200)
    siding.start(route(broker, target), database=IMPATIENT)
    broker.publish(orders("A1"))
    db.wait_for_group("A")

    link.stall_at(b'"n": 77,', *BOTH)
    broker.publish(orders(" ".join(f"A{n}" for n in range(2, 101)), size_bytes=20_000))

    db.wait_for_group("A", message_count=100)
    assert link.stalled_bytes[REQUESTS]


@on_classic
def test_stop_while_the_database_is_away_exits_1_and_loses_nothing(siding, broker, target, db, intercept):
    link = intercept(db)
    process = siding.start(brisk_route(broker, target), database=IMPATIENT)
    broker.deliver("A1", to=target)

    link.stop()
    broker.publish(orders("A2"))
    process.wait_for_log("trying again").signal(signal.SIGTERM)
    process.finish(1)
    link.start()
    siding.run()

    target.wait_and_judge(broker.published)


@on_classic
@pytest.mark.parametrize("is_connecting", [False, True])
def test_no_library_is_torn_down_under_a_connection_attempt(
    siding, broker, target, db, intercept, is_connecting
):
    """OpenSSL's exit handler frees locks that libpq takes while it connects."""
    link = intercept(db)
    url = f"{db.url}?connect_timeout=300"
    siding.install(brisk_route(broker, target), database={**IMPATIENT, "url": url})
    process = siding.spawn("run", env={**siding.environment, "LD_DEBUG": "files"})
    broker.deliver("A1", to=target)
    if is_connecting:
        link.stop()
        link.stall()
        link.start()
        wait_for(lambda: link.stalled_bytes[REQUESTS], "an attempt to connect")

    process.signal(signal.SIGTERM)
    process.finish(1 if is_connecting else 0)

    # iconv unloads its own modules at any time.
    torn_down = [
        line for line in process.log.splitlines() if "calling fini" in line and "/gconv/" not in line
    ]
    assert bool(torn_down) != is_connecting


def test_full_disk_stops_the_acknowledgements_until_there_is_room(siding, broker, target, own_db, cleanup):
    db = own_db()
    disk = cleanup.enter_context(contextlib.closing(SmallDisk(db)))
    target.on("A1", 400, 200)
    process = siding.start(route(broker, target))
    broker.deliver("B1", to=target)

    disk.fill()
    broker.publish(orders(" ".join(f"A{n}" for n in range(1, 201)), size_bytes=1000))
    process.wait_for_log("No space left on device")
    disk.make_room()

    process.wait_for_log("the database answers again")
    db.wait_for_group("A", state="blocked", message_count=200)
    db.release("A")
    target.wait_and_judge(broker.published)


def test_everything_works_through_pgbouncer_in_transaction_mode(siding, broker, target, db, pgbouncer):
    fail_now_and_then(target)
    target.on("A1", 400, 200)
    first = siding.start(route(broker, target, lease="1m"))
    siding.run()
    broker.publish(orders("A1 A2") + many_orders(groups=20, each=100))

    target.wait_for_count(300)
    siding.command("drain", expect=None)
    pgbouncer.kill()
    pgbouncer.start()
    target.wait_for_count(1000)
    first.stop()
    db.wait_for_group("A", state="blocked")
    db.release("A")

    target.wait_and_judge(broker.published, allow_repeats=False)


@on_classic
@pytest.mark.parametrize(
    "edit",
    [
        "select siding.hold('orders', 'A')",
        "select siding.fix(id, '{}'::text) from siding.parked_messages where group_key = 'A'",
        "select siding.skip_message(id) from siding.parked_messages where group_key = 'A'",
        "select siding.pause('orders')",
        "select siding.reset('orders')",
    ],
    ids=["hold", "fix", "skip", "pause", "reset"],
)
def test_edit_left_uncommitted_pauses_no_other_group(siding, broker, target, db, edit):
    park(siding.install(route(broker, target)), db, broker, orders("A1 B1"))
    target.on("C1", 500, 200)

    with db.connect() as editor:
        editor.execute(edit)
        process = siding.run()
        broker.publish(orders("A2 B2 C1 C2"))
        target.wait_for("B2 C2")
        editor.rollback()

    target.wait_for_all(broker.published)
    db.wait_until_empty()
    judge(broker.published, target.requests).check(allow_repeats=False)
    assert "trying again" not in process.log
