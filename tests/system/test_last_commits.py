"""A process keeps its last commit in the state directory, so that the next one misses it after a restore."""

import os
import shutil
from contextlib import closing

import pytest

from harness import INBOX, on_classic, on_kafka, order, orders, route, wait_for
from harness.database import Database
from harness.incidents import incidents
from harness.pushing import Door
from harness.replication import Snapshot, span_of
from harness.siding import Siding
from harness.takeover import brisk_route, run_several, wait_for_reports


def soak(*values):
    return pytest.param(*values, marks=pytest.mark.soak)


def state_files(siding):
    return sorted(siding.state.rglob("*.state"))


def wait_until_kept(siding, db):
    """Waits until the state directory has a commit that comes after all that the database has now."""
    wait_for_reports(db, 1)
    for _ in range(2):  # the first write may have begun before the report
        before = [each.read_bytes() for each in siding.state.rglob("commit-*")]
        wait_for(
            lambda before=before: [each.read_bytes() for each in siding.state.rglob("commit-*")] != before,
            "the state directory to be written",
        )


def end(siding, db, process, ending):
    if ending == "kill":
        wait_until_kept(siding, db)
    getattr(process, ending)()


def halt_reason(db):
    query = "select last_error from siding.routes where state = 'halted'"
    (reason,) = wait_for(lambda: db.column(query), "the route to be halted")
    return reason


@on_classic
@pytest.mark.parametrize("ending", ["kill", soak("stop")])
def test_queue_is_halted_once_by_a_snapshot_that_is_put_back(siding, broker, target, own_db, ending):
    db = own_db()
    target.on("A1", 422)
    siding.install(brisk_route(broker, target))
    snapshot = Snapshot(db.server)
    process = siding.run()
    broker.publish(orders("A1 A2"))
    db.wait_for_group("A", state="blocked", message_count=2)
    parked_at = db.value("select date_trunc('second', now())")
    broker.wait_until_settled()
    end(siding, db, process, ending)
    elsewhere = shutil.copytree(siding.state, siding.folder / "elsewhere")

    snapshot.put_back()
    broker.publish(orders("A3"))
    process = siding.run()

    since, until = span_of(halt_reason(db))
    assert since <= parked_at <= until
    wait_for_reports(db, 2)
    assert target.seen() == "A1"
    process.wait_for_log("database_rewound").stop()

    db.execute("select siding.resume('orders')")
    late = siding.spawn("run", env={**siding.environment, "STATE_DIRECTORY": str(elsewhere)})
    target.wait_for("A3")
    assert incidents(db) == ["database_rewound"]
    assert "database_rewound" not in late.log


@pytest.mark.soak
@pytest.mark.parametrize("moved", ["nothing", "database", "name"])
def test_pushes_are_halted_by_a_snapshot_that_is_put_back(siding, target, own_db, intercept, moved):
    db, door = own_db(), Door()
    siding.install(door.route(target, lease="1s"))
    db.hold("A")
    snapshot = Snapshot(db.server)
    process = siding.run().wait_for_log("listening")
    assert door.status(order("A", 1)) == 202
    process.stop()

    snapshot.put_back()
    if moved == "database":
        intercept(db)
    renaming = {"name": "sales", "renamed_from": "orders"} if moved == "name" else {}
    siding.start(door.route(target, lease="1s", **renaming))

    assert "lacks commits" in halt_reason(db)


@pytest.mark.soak
@pytest.mark.parametrize("is_registered", [True, False])
def test_files_are_halted_by_a_snapshot_from_before_a_pull(siding, inbound, target, own_db, is_registered):
    db = own_db()
    files = {"directory": str(inbound), "archive": str(siding.folder / "done"), "settle": "0s"}
    settings = route({"files": files}, target, group_by="json:/customer", lease="1s")
    siding.install(settings if is_registered else route(INBOX, target, name="other"))
    snapshot = Snapshot(db.server)
    (inbound / "1.json").write_bytes(order("A", 1).body)
    assert siding.install(settings).command("pull", "--json").json()[0]["messages"] == 1

    snapshot.put_back()
    (inbound / "2.json").write_bytes(order("A", 2).body)
    siding.run()

    assert "lacks commits" in halt_reason(db)
    assert (inbound / "2.json").exists()
    assert target.seen() == ""


@pytest.mark.soak
@on_kafka
@pytest.mark.parametrize(("action", "ending"), [("hold", "stop"), ("skip_group", "kill"), (None, "stop")])
def test_kafka_is_halted_only_if_the_snapshot_lacks_what_a_person_did(
    siding, broker, target, own_db, action, ending
):
    db = own_db()
    target.on("A1", 422, 200)
    siding.install(brisk_route(broker, target))
    db.hold("Y")
    snapshot = Snapshot(db.server)
    process = siding.run()
    broker.publish(orders("A1"))
    db.wait_for_group("A", state="blocked")
    if action:
        db.execute(f"select siding.{action}('orders', 'A')")
    end(siding, db, process, ending)

    snapshot.put_back()
    db.hold("Z")  # it must not pass for the one that is lost
    siding.run()

    if action:
        assert "a person's hold" in halt_reason(db)
        wait_for_reports(db, 5)
        assert target.seen() == "A1"
    else:
        target.wait_for("A1")
    assert incidents(db) == ["database_rewound"]


@pytest.mark.soak
def test_running_process_misses_the_commits_of_one_that_has_died(siding, target, own_db):
    db, door = own_db(), Door()
    sleeper = siding.start(door.route(target, lease="1s")).wait_for_log("listening")
    db.hold("A")
    wait_for_reports(db, 1)
    sleeper.freeze()
    snapshot = Snapshot(db.server)
    siding.command("drain", expect=None)

    snapshot.put_back()
    sleeper.thaw()

    assert "lacks commits" in halt_reason(db)


def deliver(siding, db, target, label, name="orders"):
    """By a process of its own, which leaves its last commit behind."""
    db.enqueue(orders(label), name)
    assert siding.command("drain").log == ""
    target.wait_for(label)
    assert incidents(db) == []


def test_other_databases_and_routes_are_no_rewind(siding, db, target, new_target, cleanup, new_db):
    siding.install(route(INBOX, target))
    deliver(siding, db, target, "A1")
    (kept,) = state_files(siding)

    db.close()
    copy, copys_target = new_db(template=db.name), new_target()
    trial = cleanup.enter_context(closing(Siding(copy)))
    trial.environment["STATE_DIRECTORY"] = str(siding.state)
    trial.install(route(INBOX, copys_target, lease="1s")).command("drain")
    assert len(state_files(siding)) == 2
    deliver(siding, db, target, "A2")

    siding.install(route(INBOX, target, name="sales", renamed_from="orders"))
    deliver(siding, db, target, "A3", "sales")
    db.execute("select siding.drop_route('sales')")
    siding.install(route(INBOX, target))
    deliver(siding, db, target, "A4")

    db.execute("drop schema siding cascade")
    siding.command("migrate")
    deliver(siding, db, target, "A5")

    db.drop()
    Database(db.address, name=db.name)
    siding.command("migrate")
    deliver(siding, db, target, "A6")
    assert kept in state_files(siding)
    assert len(state_files(siding)) == 2


def test_processes_that_share_the_directory_make_no_incident(siding, db, target):
    siding.install(route(INBOX, target, lease="1s"))
    first, second = run_several(siding, 2)
    wait_for(lambda: len(list(siding.state.rglob("commit-*"))) == 2, "a file for each process")
    first.kill()
    second.stop()

    deliver(siding, db, target, "A1")
    assert len(list(siding.state.rglob("commit-*"))) == 2


def test_new_route_with_the_first_name_of_a_renamed_one_is_no_rewind(siding, db, target, new_target):
    renamed = route(INBOX, target, name="sales", renamed_from="orders")
    siding.install(route(INBOX, target)).install(renamed)
    del renamed["renamed_from"]
    siding.install(renamed, route(INBOX, new_target(), separate_from="sales"))

    deliver(siding, db, target, "A1", "sales")
    deliver(siding, db, target, "A2", "sales")


def test_damaged_file_is_told_of_and_the_directory_is_bounded(siding, db, target):
    siding.install(route(INBOX, target))
    deliver(siding, db, target, "A1")
    (kept,) = state_files(siding)
    kept.write_bytes(kept.read_bytes().replace(b'"commit_count":', b'"commit_count":9'))
    foreign = kept.with_name("notes.txt")
    for path in [foreign, *(kept.with_name(f"{number}.state") for number in range(4200))]:
        path.touch()
        os.utime(path, (0, 0))

    assert f"{kept} is damaged" in siding.command("drain").log

    assert len(state_files(siding)) <= 4096
    assert kept.exists()
    assert foreign.exists()
    deliver(siding, db, target, "A2")


def test_directory_that_cannot_be_written_is_told_of_and_stops_nothing(siding, db, target):
    (siding.folder / "file").touch()
    directory = siding.folder / "file/state"
    process = siding.start(route(INBOX, target), state_directory=str(directory))
    db.execute("select siding.enqueue('orders', 'A', %s::bytea)", order("A", 1).body)

    target.wait_for("A1")
    process.wait_for_log("state_failed").stop()
    assert process.log.count("state_failed") == 1
    warning = siding.command("check").log
    assert str(directory) in warning
    assert "set state_directory" in warning
    assert not siding.state.exists()


@pytest.mark.parametrize(
    ("variable", "below"), [soak("XDG_STATE_HOME", "siding"), ("HOME", ".local/state/siding")]
)
def test_without_systemd_the_users_state_directory_is_used(siding, db, target, variable, below):
    del siding.environment["STATE_DIRECTORY"]
    siding.environment.pop("XDG_STATE_HOME", None)
    siding.environment[variable] = str(siding.folder / "home")
    siding.state = siding.folder / "home" / below
    assert siding.install(route(INBOX, target)).command("check").log == ""
    assert not (siding.folder / "home").exists()

    deliver(siding, db, target, "A1")

    assert len(state_files(siding)) == 1
