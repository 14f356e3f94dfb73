"""A database that has gone back in time while Siding was stopped, so that only Kafka remembers."""

import re
import subprocess

import pytest

from harness import HOLD, on_kafka, wait_for
from harness.incidents import incidents, wait_for_incident
from harness.one_partition import publish
from harness.server import provided
from harness.takeover import brisk_route, brisk_source

pytestmark = on_kafka


@pytest.fixture
def installed(siding, broker, target):
    siding.install(brisk_route(broker, target))


def back_up(db):
    """Returns a function that takes the streams and parked messages back to what they are now.

    A whole dump would show by itself that it has been restored. This leaves Kafka as the only witness.
    """
    streams = db.rows("select id, checkpoint, resets, stepped_at from siding._streams")
    resets = db.value("select resets from siding._routes")

    def restore():
        for group in db.groups():
            db.execute("select siding.skip_group('orders', %s)", group)
        db.execute("update siding._routes set resets = %s", resets)
        db.execute("update siding._streams set checkpoint = null, resets = %s, stepped_at = null", resets)
        for row in streams:
            query = "update siding._streams set checkpoint = %s, resets = %s, stepped_at = %s where id = %s"
            db.execute(query, *row[1:], row.id)

    return restore


def settle(siding, broker, labels=""):
    """Runs the route until these are delivered or parked."""
    process = siding.run().wait_for_log("stream_started", count=3)
    publish(broker, labels)
    broker.wait_until_settled()
    process.stop()


def block_and_lose(siding, broker, target):
    """Parks B1 and B2, which the backup will lack. The target would take them the next time."""
    target.on("B1", 400, 200)
    settle(siding, broker, "B1 B2")
    publish(broker, "B3")


def expect_recovery(process, db, target):
    target.wait_and_expect("B1 B1 B2 B3", group="B")
    assert len({each.headers["idempotency-key"] for each in target.tries("B1")}) == 1
    assert re.search(r"from .* to .* is in doubt", wait_for_incident(db, "database_rewound"))
    assert incidents(db) == ["database_rewound"]
    process.wait_for_log("database_rewound")


@pytest.mark.parametrize("restored", ["as_it_was", "and_reset", "as_0_1_0_stored_it"])
def test_older_checkpoint_is_read_on_from(installed, siding, broker, target, db, restored):
    settle(siding, broker, "A1 A2")
    restore = back_up(db)
    block_and_lose(siding, broker, target)
    restore()
    if restored == "and_reset":
        db.execute("select siding.reset('orders')")
    elif restored == "as_0_1_0_stored_it":
        as_release_0_1_0(db, broker)
    process = siding.run()

    expect_recovery(process, db, target)
    assert target.seen("A") == "A1 A2"
    process.stop()
    settle(siding, broker, "A3")
    assert incidents(db) == ["database_rewound"]


def test_dump_from_before_the_first_start_is_restored(installed, siding, broker, target, db, new_db):
    tools = provided("SIDING_POSTGRES_BIN")
    dump = subprocess.run([tools / "pg_dump", db.url], check=True, stdout=subprocess.PIPE).stdout
    block_and_lose(siding, broker, target)
    siding.database = restored = new_db()
    psql = [tools / "psql", "-X", "--set=ON_ERROR_STOP=1", restored.url]
    subprocess.run(psql, input=dump, check=True, stdout=subprocess.DEVNULL)

    expect_recovery(siding.start(brisk_route(broker, target)), restored, target)


@pytest.mark.parametrize("start", ["removed_records", "persons_offset"])
def test_without_a_checkpoint_reading_begins_where_it_first_did(installed, siding, broker, target, db, start):
    restore = back_up(db)
    publish(broker, "X1 X2")
    if start == "removed_records":
        broker.remove_records_before(2)
    else:
        broker.move_group_to(2)
    block_and_lose(siding, broker, target)
    restore()

    expect_recovery(siding.run(), db, target)
    assert target.seen("X") == ""


@pytest.mark.parametrize("reset", ["offsets", "route"])
def test_backup_from_before_a_reset_loses_nothing(installed, siding, broker, target, db, reset):
    settle(siding, broker, "A1 A2")
    restore = back_up(db)
    block_and_lose(siding, broker, target)
    if reset == "offsets":
        broker.move_group_to(4)
    else:
        db.execute("select siding.reset('orders')")
    settle(siding, broker)
    assert incidents(db) == []

    restore()

    expect_recovery(siding.run(), db, target)
    assert target.seen("A") == "A1 A2"


def test_rewind_is_noticed_while_the_offset_stands_still(siding, broker, target, db):
    """A1 is unsettled all along, so only the stamp shows that more has been parked."""
    target.on("A1", HOLD)
    target.on("B1", 400)
    process = siding.start(brisk_route(broker, target, "60s"))
    publish(broker, "A1")
    target.wait_for_request("A1")
    restore = back_up(db)
    before = wait_for(lambda: broker.stamps()[0], "a stamp")
    publish(broker, "B1")
    db.wait_for_group("B", state="blocked")
    wait_for(lambda: broker.stamps()[0] != before, "a new stamp")
    process.kill()
    restore()
    db.execute("update siding._streams set free_at = null")  # the 60 s of its lease have passed

    process = siding.run()

    assert "read again from offset 0" in wait_for_incident(db, "database_rewound")
    db.wait_for_group("B", state="blocked")
    process.kill()


def test_crash_before_the_rewind_is_recorded_leaves_the_evidence(
    installed, siding, broker, target, db, intercept
):
    restore = back_up(db)
    block_and_lose(siding, broker, target)
    stamp = broker.stamps()[0]
    restore()
    link = intercept(db)
    siding.configure(brisk_route(broker, target))
    link.stall_at(b"from a checkpoint that the database has lost")
    process = siding.run().wait_for_log("stream_started")
    process.kill()
    link.cut()
    assert incidents(db) == []
    assert broker.stamps()[0] == stamp

    expect_recovery(siding.run(), db, target)


def test_lost_messages_that_kafka_has_removed_too_halt_the_route(installed, siding, broker, target, db):
    settle(siding, broker, "A1")
    restore = back_up(db)
    block_and_lose(siding, broker, target)
    broker.remove_records_before(3)
    restore()

    siding.run()

    assert "offsets 1 to 2" in wait_for_incident(db, "records_removed")
    assert incidents(db) == ["database_rewound", "records_removed"]
    assert target.seen("B") == "B1"


def test_crashes_and_takeovers_are_no_rewind(installed, siding, broker, target, db):
    holder = siding.run()
    for number, fault in enumerate(["kill", "freeze", "stop"], 1):
        publish(broker, f"A{number}")
        target.wait_for(f"A{number}")
        getattr(holder, fault)()
        former, holder = holder, siding.run().wait_for_log("stream_started", count=3)
        if fault == "freeze":
            former.thaw()
            former.stop()

    publish(broker, "A4")
    target.wait_for("A4")
    assert incidents(db) == []


@pytest.mark.parametrize("action", ["reset", "drop_route"])
def test_forgetting_the_checkpoints_is_no_rewind(installed, siding, broker, target, db, action):
    settle(siding, broker, "A1 A2")

    db.execute(f"select siding.{action}('orders')")
    siding.command("migrate")
    settle(siding, broker, "A3")
    settle(siding, broker, "A4")

    assert target.seen() == "A1 A2 A3 A4"
    assert incidents(db) == []


def test_another_routes_offset_starts_a_new_route_and_does_not_move_an_old_one(
    installed, siding, broker, target, db, new_target, new_db
):
    settle(siding, broker, "A1")
    first_config = siding.config
    other_db, other_target = new_db(), new_target()
    siding.database = other_db
    siding.install(brisk_route(broker, other_target, source=brisk_source(broker), name="other"))
    settle(siding, broker, "A2")

    siding.write_config(first_config.read_text())
    settle(siding, broker, "A3")

    assert other_target.seen() == "A2"
    assert target.seen() == "A1 A2 A3"
    assert incidents(db) == incidents(other_db) == []


def as_release_0_1_0(db, broker):
    """Rewrites the checkpoints and stamps as that release stored them."""
    number = rb"[\x80-\xff]*[\x00-\x7f]"
    layout = re.compile(rb"\x02(.{16}).{13}((?:%b){2}).{8}(?:%b){5}.(.*)" % (number, number), re.DOTALL)
    for stream, checkpoint in db.rows("select id, checkpoint from siding._streams"):
        old = b"\x01" + b"".join(layout.fullmatch(checkpoint).groups())
        db.execute("update siding._streams set checkpoint = %s where id = %s", old, stream)
    stamps = broker.stamps()
    for partition, offset in broker.committed_offsets().items():
        broker.move_group_to(offset, stamps[partition][: len("siding:") + 16], partition)


@pytest.mark.parametrize("is_reset", [False, True])
def test_upgrade_is_no_rewind(installed, siding, broker, target, db, is_reset):
    settle(siding, broker, "A1 A2")
    as_release_0_1_0(db, broker)
    if is_reset:
        db.execute("select siding.reset('orders')")

    settle(siding, broker, "A3")

    assert target.seen() == "A1 A2 A3"
    assert incidents(db) == []
    assert all(stamp.count(":") > 1 for stamp in broker.stamps().values())
