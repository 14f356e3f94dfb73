"""What `run` would refuse fails the checks too, and stops no other route."""

from harness import INBOX, NOWHERE, orders, route, wait_for_value
from harness.console import Console
from harness.route_states import states, wait_for_cause

CHECKS = ("check --connect", "migrate --dry-run", "run")


def reload(siding, process, path, *routes, outcome="have been read again"):
    path.write_text(siding.configure(*routes).config.read_text())
    process.reload(outcome)


def test_checks_fail_on_whatever_run_refuses(siding, db, console):
    siding.install(route(INBOX, NOWHERE), route(INBOX, NOWHERE, "held"))
    db.enqueue(orders("A1"))
    db.hold("A", "held")
    (siding.folder / "empty.pem").write_text("")
    bad_tls = console.settings(tls={"cert": "empty.pem", "key": "empty.pem"})
    viewer = db.new_login("in role siding_viewer")[1]

    for changes, sections, complaint in [
        ({"group_by": "none"}, {}, "run siding apply-group-by orders"),
        ({"name": "held", "group_by": "none"}, {}, "while groups are parked or held"),
        ({"order": {"sequence": {"by": "json:/n"}}}, {}, "the kind of order"),
        ({"split": "json:"}, {}, "whether there is a split"),
        ({}, {"database": {"url": viewer}}, "may not run routes"),
        ({}, {"admin": bad_tls}, "cannot load the certificate"),
    ]:
        siding.configure(route(INBOX, NOWHERE, **changes), **sections)
        for process in [siding.spawn(*command.split()) for command in CHECKS]:
            assert process.finish(expect=None).status in (1, 2)
            assert complaint in process.log


def test_refused_routes_stop_alone_and_start_once_they_are_put_right(siding, target, db):
    sound = route(INBOX, target, "sound")
    siding.install(route(INBOX, target), route(INBOX, target, "secret"), sound)
    db.enqueue(orders("A1"))
    regrouped = route(INBOX, target, group_by="none")
    with_token = route(INBOX, target.http(headers={"Token": "${file:token}"}), "secret")
    path = siding.configure(regrouped, with_token, sound).config

    process = siding.run("--migrate")
    db.enqueue(orders("B1"), "sound")
    db.enqueue(orders("C1"), "secret")
    target.wait_for("B1")
    wait_for_cause(db, "orders", "run siding apply-group-by orders")
    wait_for_cause(db, "secret", "token: No such file")
    wait_for_value(lambda: states(db), {"orders": "stopped", "secret": "stopped", "sound": "running"})
    reload(siding, process, path, regrouped, with_token, sound)
    assert target.seen() == "B1"

    (siding.folder / "token").write_text("t")
    siding.command("apply-group-by", "orders")
    target.wait_for("A1")
    reload(siding, process, path, regrouped, with_token, sound)
    target.wait_for("C1")
    wait_for_value(lambda: states(db), {"orders": "running", "secret": "running", "sound": "running"})

    (siding.folder / "token").unlink()
    reload(siding, process, path, regrouped, with_token, sound, outcome="going on as before")
    process.stop()


def test_reload_stops_only_the_changed_route_whose_senders_get_503(siding, target, db):
    door = Console()

    def pushed(name, group_by="json:/customer"):
        return route({"http": {**door.settings(), "path": f"/{name}"}}, target, name, group_by=group_by)

    def push(name, key):
        try:
            return door.request("POST", f"/{name}", f'{{"customer": "{key}", "n": 1, "shop": "x"}}').status
        except OSError:
            return None

    process = siding.start(pushed("orders"), pushed("sound"))
    path = siding.config
    db.hold("A")
    wait_for_value(lambda: push("orders", "A"), 202)

    reload(siding, process, path, pushed("orders", "json:/shop"), pushed("sound"))

    wait_for_cause(db, "orders", "run siding apply-group-by orders")
    wait_for_value(lambda: push("sound", "B"), 202)
    assert push("orders", "C") == 503
    target.wait_for("B1")
    siding.command("apply-group-by", "orders")
    wait_for_value(lambda: push("orders", "C"), 202)
    assert (push("sound", "D"), db.groups()) == (202, {"x": ("held", 2)})
    process.stop()
