"""Commands and the console leave a record in the state directory, so that a lost action halts the route."""

import pytest

from harness import INBOX, on_kafka, order, orders, route, wait_for
from harness.console import new_clerk
from harness.incidents import incidents
from harness.replication import Snapshot, span_of
from harness.spring import add_topic, dead
from harness.takeover import brisk_route, wait_for_reports


def login_url(db, level):
    name, url = db.new_login()
    db.execute("select siding.grant_route('orders', %s, %s)", name, level)
    return url


def lose_records(db):
    """To the records of actions, this looks like a restore."""
    db.execute("delete from siding._witnesses where commit_count = 0")


def halt_reasons(db):
    return db.column("select last_error from siding.routes where state = 'halted'")


@on_kafka
@pytest.mark.parametrize(
    "way", ["command", *(pytest.param(each, marks=pytest.mark.soak) for each in ("console", "import"))]
)
def test_what_was_done_while_nothing_ran_halts_kafka_after_a_restore(
    siding, broker, target, own_db, console, way
):
    db = own_db()
    siding.install(brisk_route(broker, target), admin=console.settings())
    url, clerk = login_url(db, "operator"), new_clerk(db)
    snapshot = Snapshot(db.server)
    if way == "command":
        without_file = {name: value for name, value in siding.environment.items() if name != "SIDING_CONFIG"}
        siding.spawn("hold", "orders", "A", "--database", url, env=without_file).finish()
    elif way == "console":
        process = siding.spawn("console")
        console.wait().log_in(*clerk)
        assert console.post("hold", route="orders", key="A").status == 200
        process.kill()
    else:
        topic = add_topic(broker, f"{broker.stream}-dlt")
        broker.publish([dead(order("A", 1), broker.stream, 0)], topic)
        siding.command("import", "orders", topic)
    done_at = db.value("select date_trunc('second', max(occurred_at)) from siding.history")

    snapshot.put_back()
    broker.publish(orders("A2"))
    siding.run()

    wait_for(lambda: halt_reasons(db) or target.seen(), "a halt or a delivery")
    wait_for_reports(db, 2)
    assert target.seen() == ""
    (reason,) = halt_reasons(db)
    since, until = span_of(reason)
    assert "a person's hold" in reason
    assert since <= done_at <= until
    assert incidents(db) == ["database_rewound"]


def test_next_command_with_the_same_directory_notices_and_a_running_process_hears_of_it(siding, db, target):
    process = siding.start(route(INBOX, target, lease="1s"))
    own = {**siding.environment, "STATE_DIRECTORY": str(siding.folder / "own")}
    operator, sender = login_url(db, "operator"), login_url(db, "sender")

    def command(url, *arguments):
        return siding.spawn(*arguments, "--database", url, env=own).finish().log

    wait_for_reports(db, 1)
    assert command(sender, "enqueue", "orders", "A", "{}") == ""
    assert command(operator, "hold", "orders", "A") == ""
    lose_records(db)

    assert "tell an operator" in command(sender, "enqueue", "orders", "A", "{}")
    assert incidents(db) == []
    assert "the route is halted" in command(operator, "hold", "orders", "B")
    assert len(halt_reasons(db)) == 1
    process.wait_for_log("database_rewound")

    assert command(operator, "resume", "orders") == ""
    assert "may still apply requests" in db.value("select cause from siding.routes")
    assert incidents(db) == ["database_rewound"]


def test_record_follows_a_rename_and_an_address_and_that_of_a_copy_does_not(
    siding, db, target, intercept, new_db
):
    directory = str(siding.folder / "named")
    siding.install(route(INBOX, target), state_directory=directory)
    direct = db.url
    db.close()
    copy = new_db(template=db.name)
    assert siding.command("hold", "orders", "A", "--database", copy.url).log == ""
    for each in [siding.spawn("hold", "orders", key, "--database", direct) for key in "ABC"]:
        assert each.finish().log == ""

    intercept(db)
    siding.install(route(INBOX, target, "sales", renamed_from="orders"), state_directory=directory)
    assert siding.command("drain").log == ""
    assert incidents(db) == []

    lose_records(db)
    siding.command("drain", expect=None)
    assert len(halt_reasons(db)) == 1
    assert not siding.state.exists()


def test_action_stands_and_warns_if_the_directory_cannot_be_written(siding, db, target):
    siding.install(route(INBOX, target))
    siding.state.touch()

    done = siding.command("hold", "orders", "A")

    assert done.output == "held\n"
    assert "may go unnoticed" in done.log
    assert str(siding.state) in done.log
    assert db.group("A").state == "held"
