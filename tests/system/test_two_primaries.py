"""Two of the listed hosts take writes. Siding works on the successor, or on neither."""

import time
from contextlib import closing
from dataclasses import replace

import pytest

from harness import INBOX, orders, route, wait_for
from harness.database import Database
from harness.incidents import incidents, wait_for_incident
from harness.ports import HOST, free_port
from harness.postgres import PgBouncer, Postgres
from harness.proxy import Proxy
from harness.replication import Standby
from harness.takeover import wait_for_reports


def view_of(db, server, cleanup):
    """The same database on a copy of its server."""
    other = object.__new__(Database)
    other.__dict__.update(vars(db), address=server.address, port=server.port, _connection=None)
    return cleanup.enter_context(closing(other))


@pytest.fixture
def pair(siding, target, own_db, cleanup):
    """The database on the primary, which is listed first, that on its standby, and a process at work."""
    old = own_db()
    standby = cleanup.enter_context(closing(Standby(old.server))).start()
    new = view_of(old, standby, cleanup)
    new.server = standby
    siding.install(route(INBOX, target, lease="1s"), database={"url": old.url_on(old.port, new.port)})
    standby.catch_up()
    process = siding.run()
    wait_for_reports(old, 1)
    return old, new, process


def test_old_primary_that_is_started_again_is_never_used(siding, target, pair):
    old, new, process = pair
    process.freeze()
    old.server.stop()
    new.server.promote()
    old.server.start()
    old.enqueue(orders("Stale1"))
    new.enqueue(orders("A1"))

    process.thaw()
    target.wait_for("A1")
    assert incidents(new) == []
    siding.command("hold", "orders", "B")
    assert new.groups().get("B") == ("held", 0)
    assert "B" not in old.groups()
    assert siding.command("check", "--connect").log == ""

    new.server.stop()
    reason = f"{HOST}:{new.port} has taken over"
    for command in ("check", "--connect"), ("pause", "orders"), ("drain",):
        assert reason in siding.command(*command, expect=1).log
    siding.run().wait_for_log(reason).stop()
    process.kill()
    assert target.seen() == "A1"
    assert incidents(old) == []


def test_process_that_slept_through_a_promotion_learns_of_it_from_the_state_directory(siding, target, pair):
    old, new, process = pair
    process.freeze()
    old.server.stop()
    new.server.promote()
    siding.command("check", "--connect")
    new.server.stop()
    old.server.start()
    old.enqueue(orders("Stale1"))

    process.thaw()

    wait_for(lambda: target.seen() or f"{HOST}:{new.port} has taken over" in process.log, "its choice")
    assert target.seen() == ""
    process.kill()


@pytest.mark.soak
def test_running_process_leaves_a_primary_that_was_never_stopped(siding, target, pair):
    old, new, _ = pair
    new.server.cut_off()
    wait_for_reports(old, 2)

    new.server.promote()

    assert "lacks commits" in wait_for_incident(new, "database_rewound")
    wait_for_reports(new, 2)
    old.enqueue(orders("Stale1"))
    new.enqueue(orders("A1"))
    wait_for(lambda: target.seen(), "a delivery", within_s=120)
    assert target.seen() == "A1"


@pytest.mark.soak
def test_process_that_wakes_asks_the_other_hosts_before_it_sends(siding, target, pair):
    old, new, process = pair
    process.freeze()
    new.server.promote()
    old.enqueue(orders("Stale1"))
    time.sleep(11)  # for which no connection is used

    process.thaw()

    wait_for_reports(new, 2)
    assert target.seen() == ""


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["unrelated", "copy"])
def test_neither_is_used_if_neither_is_the_successor(siding, target, own_db, cleanup, kind):
    db = own_db()
    siding.install(route(INBOX, target))
    if kind == "copy":
        rival = cleanup.enter_context(closing(Standby(db.server)))
        (rival.data / "standby.signal").unlink()
        rival.start()
    else:
        rival = cleanup.enter_context(closing(Postgres())).start()
        Database(rival.address, name=db.name).execute(f"alter role siding password '{db.address.password}'")
        rival.address = replace(rival.address, password=db.address.password)
    db.enqueue(orders("A1"))
    siding.configure(route(INBOX, target), database={"url": db.url_on(db.port, rival.port)})

    reason = f"{HOST}:{db.port} and {HOST}:{rival.port} both take writes"
    for command in ("check", "--connect"), ("pause", "orders"), ("status",), ("migrate",), ("drain",):
        assert reason in siding.command(*command, expect=1).log
    process = siding.run().wait_for_log(reason)
    assert target.seen() == ""

    rival.stop()
    target.wait_for("A1")
    count = process.log.count(reason)
    rival.start()
    process.wait_for_log(reason, count + 1)


def test_addresses_of_one_server_work_and_a_silent_host_is_not_waited_for(siding, db, target, cleanup):
    """A connection that waited for the silent host would take an hour."""
    pooler = cleanup.enter_context(closing(PgBouncer(db.address))).start()
    silent, near = Proxy(db.port).start(), Proxy(db.port).start()
    cleanup.callback(silent.stop)
    cleanup.callback(near.stop)
    silent.stall()
    database = {"url": db.url_on(silent.port, near.port, pooler.port), "timeout": "1h"}
    siding.configure(route(INBOX, target), database=database).run()
    wait_for(lambda: db.value("select count(*) from siding._processes"), "the process")
    db.enqueue(orders("A1"))
    target.wait_for("A1")

    near.stop()
    db.enqueue(orders("A2"))

    target.wait_for("A2")
    assert incidents(db) == []


def test_hosts_may_come_from_the_environment_and_be_addresses(siding, db, target):
    """The first refuses connections."""
    login = f"dbname={db.name} user={db.address.user} password={db.address.password}"
    siding.environment.update(PGHOSTADDR=f"{HOST},{HOST}", PGPORT=f"{free_port()},{db.port}")
    siding.install(route(INBOX, target), database={"url": f"{login} target_session_attrs=read-write"})

    assert siding.command("check", "--connect").log == ""
    assert len(list(siding.state.rglob("host-*"))) == 1
