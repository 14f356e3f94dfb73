"""The checks try the ports that `run` would open, and the rights that `migrate` would need."""

import socket

import pytest

from harness import NOWHERE, route
from harness.ports import HOST, free_port

CHECKS = ("check --connect", "migrate --dry-run")


def configure(siding, admin, *pushes):
    routes = [
        route({"http": {"listen": listen, "path": f"/{n}"}}, NOWHERE, f"push{n}", group_by="json:/customer")
        for n, listen in enumerate(pushes)
    ]
    return siding.configure(*routes, admin={"listen": admin})


def check(siding, complaint=None):
    for process in [siding.spawn(*command.split()) for command in CHECKS]:
        process.finish(expect=1 if complaint else 0)
        assert (complaint or "") in process.log


def test_port_in_use_passes_only_if_siding_has_it(siding, console, cleanup):
    admin, push, free, foreign = (
        f"{HOST}:{port}" for port in (console.port, *(free_port() for _ in range(3)))
    )
    cleanup.enter_context(socket.create_server((HOST, int(foreign.split(":")[1]))))
    configure(siding, admin, push).run("--migrate").wait_for_log("listening")
    check(siding)

    for listens, complaint in [
        ((foreign, push), f"admin: cannot listen on {foreign}: Address already in use"),
        ((admin, foreign), f'route "push0": cannot listen on {foreign}: Address already in use'),
        ((free, free), "admin has that port"),
        ((admin, free, free.replace(HOST, "127.0.0.01")), 'route "push0" has that port'),
    ]:
        check(configure(siding, *listens), complaint)


@pytest.mark.bare
def test_dry_run_fails_for_a_login_that_may_not_migrate(siding, db):
    siding.configure(route({"inbox": {}}, NOWHERE), database={"url": db.new_login()[1]})
    assert "may not create or change schema siding" in siding.command("migrate", "--dry-run", expect=1).log
    assert "permission denied" in siding.command("migrate", expect=1).log
