"""A route that a process cannot run is `stopped`, with a cause, a metric and a notice."""

import json
import signal
import time

import pytest

from harness import INBOX, orders, route, wait_for, wait_for_value
from harness.route_states import states, told


def stopped_by_metrics(console):
    metrics = console.metrics()
    return metrics["siding_database_up"] == 1 and {
        name.split('"')[1] for name, value in metrics.items() if 'state="stopped"' in name and value == 1
    }


def stopped(db):
    return {name for name, state in states(db).items() if state == "stopped"}


def wait_until_all_agree(db, console, chat, at_least):
    """Returns the routes that the view, the metrics and the notices all say are stopped."""

    def agreed():
        names = stopped(db)
        last_told = {name for name, kinds in told(chat).items() if kinds[-1] == "stopped"}
        return len(names) >= at_least and names == last_told == stopped_by_metrics(console) and names

    wait_for(agreed, lambda: f"{stopped(db)} in {told(chat)} and in {stopped_by_metrics(console)}")
    return stopped(db)


def test_routes_that_get_no_connection_are_stopped_and_say_why(siding, db, target, chat, new_broker, console):
    login, url = db.new_login("in role siding_engine connection limit 4")
    names = [f"inbox{number}" for number in range(4)]
    routes = [route(INBOX, target, name) for name in names] + [route(new_broker("classic"), target, "queue")]
    routes = [each | {"notify": chat.notify()} for each in routes]
    siding.install(*routes).configure(*routes, database={"url": url}, admin=console.settings()).run()
    console.wait()

    # Three connections are left for the six that the routes need, and none for their notices or the metrics.
    lacking = wait_until_all_agree(db, console, chat, at_least=2)
    causes = db.column("select cause from siding.routes where state = 'stopped'")
    assert all("too many connections" in each for each in causes)
    assert all("too many connections" in json.loads(each.body)["text"] for each in chat.server.accepted)

    db.execute(f"alter role {login} connection limit -1")
    wait_for_value(lambda: told(chat), {name: ["stopped", "stopped_ended"] for name in lacking})
    assert stopped(db) == set()


@pytest.mark.soak
@pytest.mark.heavy
def test_sixty_routes_on_a_stock_postgresql(plain_siding, own_db, target, chat, new_broker, console):
    db = plain_siding.database = own_db({"max_connections": 100})
    queues = {f"route{number}": new_broker("classic") for number in range(60)}
    routes = [route(queue, target, name, notify=chat.notify()) for name, queue in queues.items()]
    plain_siding.install(*routes)
    _, url = db.new_login("in role siding_engine")
    plain_siding.configure(*routes, database={"url": url}, admin=console.settings())
    plain_siding.run().wait_for_log("is running 60 routes")
    started = time.monotonic()

    # They need 120 connections, and 97 are open to their login.
    lacking = wait_until_all_agree(db, console, chat, at_least=12)
    took_s = time.monotonic() - started
    print(f"{len(lacking)} routes were stopped, measured and told of after {took_s:.1f} s")
    causes = db.column("select cause from siding.routes where state = 'stopped'")
    assert all("connection slots" in each or "too many clients" in each for each in causes), causes
    for name, queue in queues.items():
        queue.publish(orders("A1" if name in lacking else "B1"))
    wait_for_value(lambda: len(target.tries("B1")), 60 - len(lacking))
    assert len(lacking) < 60

    db.server.settings["max_connections"] = 300
    db.server.restart()
    wait_for_value(lambda: len(target.tries("A1")), len(lacking))
    wait_for_value(lambda: {told(chat)[name][-1] for name in lacking}, {"stopped_ended"})
    wait_for_value(lambda: stopped_by_metrics(console), set())
    assert took_s < 15


def test_route_with_wrong_settings_tells_the_channels_that_are_sound(siding, db, target, chat, console):
    """The database knows the first, has never heard of the next, and knows the last by another name."""
    notify = chat.notify()
    sound = route(INBOX, target, "sound")
    siding.install(sound, route(INBOX, target, "known"), route(INBOX, target, "former"))
    right = [
        route(INBOX, target, "known", notify=notify),
        route(INBOX, target, "new", notify=notify),
        route(INBOX, target, "renamed", notify=notify, renamed_from="former"),
    ]
    broken_mail = {"email": {"smtp": "${NO_SUCH_VARIABLE}"}, **notify}
    wrong = [right[0] | {"notify": broken_mail}, *(each | {"concurrency": "many"} for each in right[1:])]
    path = siding.configure(sound, *wrong, admin=console.settings()).config
    process = siding.run()
    console.wait()

    names = {"known", "new", "renamed"}
    wait_for_value(lambda: told(chat), {name: ["stopped"] for name in names})
    wait_for_value(lambda: stopped_by_metrics(console), names)
    causes = dict(db.rows("select route, cause from siding.routes"))
    assert "NO_SUCH_VARIABLE" in causes["known"]
    assert "concurrency" in causes["new"]
    assert all(
        causes[each.headers["siding-route"]][-30:] in json.loads(each.body)["text"]
        for each in chat.server.accepted
    )

    path.write_text(siding.configure(sound, *right, admin=console.settings()).config.read_text())
    process.signal(signal.SIGHUP)
    wait_for_value(lambda: told(chat), {name: ["stopped", "stopped_ended"] for name in names})
    wait_for_value(lambda: states(db), dict.fromkeys([*names, "sound"], "running"))
    db.enqueue(orders("A1"), "new")
    target.wait_for("A1")
