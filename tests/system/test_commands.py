"""`siding check`, `migrate` and `status`, and what all commands share."""

import pytest

from harness import on_classic, on_each_source, orders, route
from harness.ports import HOST, free_port

pytestmark = [on_classic, pytest.mark.bare]

COMMANDS = ["check", "migrate", "run", "drain", "status"]


@pytest.fixture
def idle_route(target):
    """A route whose broker does not exist."""
    return route({"kafka": {"brokers": f"{HOST}:{free_port()}", "topics": ["orders"]}}, target)


def test_help_needs_no_configuration_and_names_every_command(siding):
    overview = siding.command("--help").output

    for command in COMMANDS:
        assert command in overview
        assert f"siding {command}" in siding.command(command, "--help").output


@pytest.mark.parametrize(
    ("arguments", "culprit"),
    [
        ("", "--help"),
        ("launch", "launch"),
        ("check --frobnicate", "--frobnicate"),
        ("status surplus", "surplus"),
        ("run --route nowhere", "nowhere"),
        ("drain --route nowhere", "nowhere"),
        ("drain --concurrency 0", "--concurrency"),
        ("drain --concurrency many", "many"),
        ("drain --max-time 30", "unit"),
        ("drain --group", "--group"),
    ],
)
def test_wrong_usage_exits_2_and_names_the_mistake(siding, idle_route, arguments, culprit):
    siding.configure(idle_route)

    assert culprit in siding.command(*arguments.split(), expect=2).log.lower()


def test_file_is_found_by_option_then_by_variable_then_in_the_working_folder(siding, idle_route):
    good = siding.configure(idle_route).config
    siding.write_config("nonsense: 1\n")

    siding.command("check", expect=2)
    siding.command("check", "-c", good)
    del siding.environment["SIDING_CONFIG"]
    assert "siding.yaml" in siding.command("check", expect=2).log
    good.rename(siding.folder / "siding.yaml")
    siding.command("check")


def test_check_contacts_nothing_unless_asked(siding, db, idle_route, intercept):
    proxy = intercept(db)

    siding.configure(idle_route).command("check")

    assert proxy.connection_count == 0


@on_each_source
def test_check_connect_consumes_nothing_and_names_a_missing_topic_or_queue(siding, broker, target):
    broker.publish(orders("A1"))

    siding.install(route(broker, target)).command("check", "--connect")

    assert (broker.backlog(), target.requests) == (1, [])

    siding.install(route(broker.source(["no-such-stream"]), target))
    assert "no-such-stream" in siding.command("check", "--connect", expect=1).printed


def test_migrate_registers_the_routes_and_is_safe_to_repeat(siding, db, idle_route):
    siding.install(idle_route)
    db.hold("A")

    siding.install(idle_route, {**idle_route, "name": "invoices"})

    assert db.column("select route from siding.routes order by 1") == ["invoices", "orders"]
    assert db.groups() == {"A": ("held", 0)}


def test_migrate_is_safe_to_run_several_times_at_once(siding, db, idle_route):
    siding.configure(idle_route)

    for process in [siding.spawn("migrate") for _ in range(4)]:
        process.finish(0)

    assert db.column("select route from siding.routes") == ["orders"]


def test_migrate_takes_the_roles_that_another_database_creates_meanwhile(siding, own_db, idle_route):
    db = own_db()
    with db.connect() as other:
        other.execute("create role siding_viewer")
        process = siding.configure(idle_route).spawn("migrate")
        db.wait_for("select count(*) from pg_locks where not granted", 1)

    process.finish(0)
    assert db.value("select has_table_privilege('siding_viewer', 'siding.routes', 'select')")


def test_dry_run_leaves_the_database_bare_and_commands_ask_for_migrate(siding, db, idle_route):
    assert siding.configure(idle_route).command("migrate", "--dry-run").printed
    assert db.value("select to_regnamespace('siding') is null")
    for command in ("run", "drain", "status"):
        assert "siding migrate" in siding.command(command, expect=1).log


def test_run_migrate_needs_no_separate_step(siding, broker, target):
    broker.publish(orders("A1"))

    siding.configure(route(broker, target)).run("--migrate")

    target.wait_for("A1")


def test_group_by_cannot_change_while_messages_are_parked(start_blocked, siding, broker, target, db):
    process = start_blocked("A1", 400)
    head = db.group("A").head_message_id
    process.stop()

    siding.configure(route(broker, target, group_by="json:/n"))
    for command in ("migrate", "run"):
        refused = siding.command(command, expect=None)
        assert refused.status in (1, 2)
        assert "group_by" in refused.log

    db.execute("select siding.skip_message(%s)", head)
    siding.command("migrate")


def test_status_shows_what_the_routes_view_does(siding, broker, target, db):
    target.on("A1", 400)
    process = siding.start(route(broker, target))
    broker.publish(orders("A1 A2"))
    db.wait_for_group("A", message_count=2)
    db.wait_for("select state from siding.routes", "running")

    (row,) = siding.command("status", "--json").json()
    assert (row["route"], row["state"]) == ("orders", "running")
    assert (row["group_count"], row["message_count"]) == (1, 2)
    process.stop()
    assert {"orders", "stopped", "1", "2"} <= set(siding.command("status").output.split())
