"""A command needs only the variables that it uses, and gets the same ones under cron and systemd."""

import re
import shlex

from harness import INBOX, route
from harness.scratch import REPOSITORY


def with_token(target):
    return route(INBOX, target.http(headers={"Authorization": "${ERP_TOKEN}"}))


def test_commands_that_only_need_the_database_ask_for_no_other_secret(siding, target, db, console):
    siding.install(route(INBOX, target))
    siding.configure(with_token(target), admin={"listen": "${ADMIN_ADDRESS}"})

    for command in ("status", "hold orders A", "groups", "show orders A", "export", "release orders A"):
        siding.command(*command.split())

    siding.environment["ADMIN_ADDRESS"] = console.settings()["listen"]
    assert "ERP_TOKEN is not set" in siding.command("check", expect=2).log
    siding.spawn("console")
    assert console.wait().request("GET", "/metrics").status == 200


def test_starter_file_and_commands_share_the_variable_for_the_database(siding, db):
    path = siding.folder / "siding.yaml"
    assert "SIDING_DATABASE" in siding.command("status", "-c", path, expect=2).log
    siding.environment["SIDING_DATABASE"] = db.url

    siding.command("init", "-c", path)
    siding.command("migrate", "-c", path)

    assert [row["route"] for row in siding.command("status", "--json").json()] == ["orders"]


def test_cron_line_loads_the_environment_of_the_unit(siding, target, db):
    line = (REPOSITORY / "config/siding-drain.cron").read_text().splitlines()[-1]
    unit = (REPOSITORY / "config/siding-drain.service").read_text()
    assert re.findall(r"--env-file=(\S+)", line) == re.findall(r"^EnvironmentFile=(.*)", unit, re.M)
    arguments = shlex.split(line.replace("/etc/siding", str(siding.folder)))[7:]
    siding.install(route(INBOX, target)).configure(with_token(target))
    siding.config.rename(siding.folder / "siding.yaml")
    db.execute("select siding.enqueue('orders', 'A', 'order'::text)")
    assert "ERP_TOKEN is not set" in siding.command(*arguments, expect=2).log

    (siding.folder / "environment").write_text("# For the ERP\nERP_TOKEN=Bearer a$b&c\n")
    siding.command(*arguments)

    assert [each.headers["authorization"] for each in target.requests] == ["Bearer a$b&c"]
    assert "cannot read the variables" in siding.command("status", "--env-file", "/missing", expect=2).log
