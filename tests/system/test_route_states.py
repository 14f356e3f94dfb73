"""A route's state comes from evidence. A trouble takes seconds to count, so each test has many routes."""

import contextlib
import re
import socket

import pytest
from playwright.sync_api import expect

from harness import HOLD, INBOX, Reply, many_orders, order, orders, route, wait_for, wait_for_value
from harness.console import log_in, new_clerk
from harness.ports import HOST
from harness.pushing import Door
from harness.route_states import states, told, wait_for_cause


def check_troubles(db, console, chat, troubles, well):
    """`troubles` has each route's state, and a part of its cause."""
    wait_for_value(
        lambda: states(db),
        {name: state for name, (state, _) in troubles.items()} | dict.fromkeys(well, "running"),
    )
    wait_for_value(lambda: set(told(chat)), set(troubles))
    for name, (state, words) in troubles.items():
        wait_for_cause(db, name, words)
        sample = f'siding_route_state{{route="{name}",state="{state}"}}'
        wait_for(lambda sample=sample: console.metrics().get(sample) == 1, sample)
    dated = db.column("select route from siding.routes where state_since < now()")
    assert set(troubles) <= set(dated)


def start(siding, chat, console, *routes):
    siding.start(*(each | {"notify": chat.notify()} for each in routes), admin=console.settings())
    console.wait()


def test_source_that_cannot_be_read_is_shown_and_told_and_so_is_its_return(
    siding, db, target, chat, console, new_broker, new_target, intercept, cleanup
):
    kafka, misspelt, idle_kafka = (new_broker("kafka") for _ in range(3))
    queue, refusing, idle_queue = (new_broker("classic") for _ in range(3))
    proxies = [intercept(kafka), intercept(queue)]
    wrong_password = refusing.source()
    wrong_password["rabbitmq"]["url"] = wrong_password["rabbitmq"]["url"].replace("@", "wrong@")
    api = new_target()
    api.script = lambda request: 500
    query = {"url": db.url, "query": "select n from changes where n > $1", "watermark": "n", "start": "0"}
    door, squatter = Door(), cleanup.enter_context(contextlib.closing(socket.socket()))
    squatter.bind((HOST, door.port))
    squatter.listen()
    folder = siding.folder / "in"
    tireless = {"attempts": 1000, "backoff": "500ms", "max_backoff": "500ms"}  # so its turn does not end
    start(
        siding,
        chat,
        console,
        route(kafka, target, "kafka"),
        route(misspelt.source([misspelt.stream, f"{misspelt.name}-1"]), target, "misspelt"),
        route(queue, target, "queue"),
        route(wrong_password, target, "password"),
        route({"pull": {"url": api.url, "every": "1s"}}, target, "pages", group_by="none", retry=tireless),
        route({"pull": {"sql": query, "every": "1s"}}, target, "rows", group_by="none"),
        route({"files": {"directory": str(folder)}}, target, "files", group_by="none"),
        door.route(target, "push"),
        route(idle_kafka, target, "idle_kafka"),
        route(idle_queue, target, "idle_queue"),
    )

    def lags():
        return dict(db.rows("select route, lag from siding.routes where lag is not null"))

    wait_for_value(lags, {"kafka": 0, "queue": 0, "idle_kafka": 0, "idle_queue": 0})
    for proxy in proxies:
        proxy.stall()
    causes = {
        "kafka": "Kafka at",
        "misspelt": f'topic "{misspelt.name}-1": Broker: Unknown topic',
        "queue": "RabbitMQ at",
        "password": "ACCESS_REFUSED",
        "pages": "HTTP 500",
        "rows": '"changes" does not exist',
        "files": "cannot read the directory",
        "push": "in use",
    }
    troubles = {name: ("source_away", words) for name, words in causes.items()}
    check_troubles(db, console, chat, troubles, well=["idle_kafka", "idle_queue"])
    wait_for_value(lags, {"idle_kafka": 0, "idle_queue": 0})
    metrics = console.metrics()
    assert {metrics[f'siding_source_up{{route="{name}"}}'] for name in causes} == {0}
    assert metrics['siding_source_up{route="idle_kafka"}'] == 1
    assert metrics['siding_route_ready{route="idle_kafka"}'] == 1
    assert metrics['siding_route_ready{route="password"}'] == 0
    assert 'siding_source_lag{route="misspelt"}' not in metrics

    for proxy in proxies:
        proxy.resume()
    misspelt.add_stream()
    api.script = lambda request: Reply(200, b"[]")
    db.execute("create table changes (n integer)")
    folder.mkdir()
    squatter.close()
    wait_for_value(
        lambda: told(chat),
        {name: ["source_away", "source_away_ended"] for name in causes} | {"password": ["source_away"]},
    )
    wait_for_value(lambda: [name for name, state in states(db).items() if state != "running"], ["password"])


def check_that_inbox_is_counted(siding, db, console):
    """The route `healthy` has had 120 messages, and half of them were the whale's."""
    wait_for_value(lambda: console.metrics().get('siding_received_total{route="healthy"}'), 120)
    wait_for_value(lambda: db.rows("select name, percent from siding.hot_spots"), [("whale", 50)])
    db.execute("select siding._count_drops(id, 'duplicate', 3) from siding._routes where name = 'healthy'")
    output = siding.command("status", "--route", "healthy").output
    assert "hot group" in output
    assert "3 duplicate" in output


def test_target_that_accepts_nothing_is_told_from_one_customer_who_is_refused(
    siding, db, target, chat, console, new_target, page
):
    targets = {name: new_target() for name in ("refusing", "broken", "login", "blocked", "retrying")}
    targets["refusing"].stop()
    for name, status in {"broken": 500, "login": 401, "blocked": 422, "retrying": 500}.items():
        targets[name].script = lambda request, status=status: status
    folder = siding.folder / "in"
    folder.mkdir()
    (folder / "large").write_bytes(b"x" * 2000)
    retry = {"backoff": "50ms", "max_backoff": "500ms", "attempts": 1000}
    files = {"files": {"directory": str(folder), "every": "50ms", "settle": "0ms"}}
    start(
        siding,
        chat,
        console,
        *(
            route(INBOX, targets[name], name, retry=retry)
            for name in ("broken", "login", "blocked", "retrying")
        ),
        # Its first ten tries, which would open the breaker, take minutes.
        route(INBOX, targets["refusing"], "refusing", retry={"backoff": "3s"}),
        route(INBOX, target, "healthy"),
        route(files, target, "files", group_by="none", limits={"message_bytes": "1KiB"}),
    )
    for name in ("blocked", "retrying"):
        db.enqueue(orders("A1 A2"), name)
        targets[name].wait_for_request("A1")
    db.enqueue(orders("A1"), "refusing")
    for name in ("broken", "login"):
        db.enqueue(orders("A1 B1 C1"), name)
    db.enqueue([order("whale", n) for n in range(60)] + many_orders(groups=60, each=1), "healthy")
    (folder / "later").write_bytes(b"a good file does not make up for it")
    troubles = {
        "refusing": ("outage", "onnect"),
        "broken": ("failing", "HTTP 500"),
        "retrying": ("failing", "HTTP 500"),
        "login": ("outage", "HTTP 401"),
        "files": ("failing", "the file large was set aside"),
    }
    check_troubles(db, console, chat, troubles, well=["blocked", "healthy"])
    check_that_inbox_is_counted(siding, db, console)
    assert console.metrics()['siding_set_aside_files{route="files"}'] == 1
    lines = [" ".join(each.split()) for each in siding.command("status").output.splitlines()]
    assert any(each.startswith("broken now failing 2") and each.endswith("HTTP 500") for each in lines)
    assert any(each.startswith("blocked earlier error 2") and each.endswith("HTTP 422") for each in lines)

    name, password = new_clerk(db, "viewer", "login")
    db.execute("select siding.grant_route('blocked', %s, 'viewer')", name)
    log_in(page, console.url, name, password)
    expect(page.get_by_role("region", name="login")).to_contain_text("login at the target is refused")
    expect(page.get_by_role("region", name="blocked")).to_contain_text("ago: HTTP 422")

    targets["refusing"].start()
    for name in ("broken", "login", "retrying"):
        targets[name].script = lambda request: 200
    (folder / "set-aside" / "large").write_bytes(b"x")
    wait_for_value(
        lambda: told(chat),
        {name: [state, f"{state}_ended"] for name, (state, _) in troubles.items()}
        | {"files": ["file_set_aside", "failing_ended"]},
    )
    unwell = "select from siding.routes where state <> 'running' or cause is not null or set_aside_count > 0"
    wait_for_value(lambda: db.rows(unwell), [])


@pytest.mark.soak
def test_what_hangs_shows_before_its_timeout(siding, db, target, chat, console, new_target, cleanup):
    """The `patient` routes have raised their timeouts, and the others have the default."""
    api, hanging = new_target(), new_target()
    api.script = hanging.script = lambda request: HOLD
    db.execute("create table changes (n integer)")
    locker = cleanup.enter_context(db.connect())
    locker.execute("begin; lock table changes")
    query = {"url": db.url, "query": "select n from changes where n > $1", "watermark": "n", "start": "0"}
    pulls = {
        "pages": {"url": api.url},
        "rows": {"sql": query},
        "patient_rows": {"sql": query, "timeout": "5m"},
    }
    start(
        siding,
        chat,
        console,
        *(
            route({"pull": pull | {"every": "1h"}}, target, name, group_by="none")
            for name, pull in pulls.items()
        ),
        route(INBOX, hanging.http(timeout="5m"), "patient"),
        route(INBOX, hanging, "hasty"),
    )
    for name in ("patient", "hasty"):
        db.enqueue(orders("A1"), name)

    expected = {"pages": "source_away", "rows": "source_away", "patient_rows": "slow", "patient": "slow"}
    wait_for_value(lambda: states(db), expected | {"hasty": "outage"})
    query = "select cause, extract(epoch from now() - state_since) from siding.routes where route = %s"
    for name in expected:
        ((cause, seconds),) = db.rows(query, name)
        said = re.fullmatch(
            rf"no answer for (\d+) s from the {'target' if name == 'patient' else 'source'}", cause
        )
        assert abs(int(said[1]) - seconds) < 2
    wait_for_value(lambda: console.metrics()['siding_route_state{route="patient",state="slow"}'], 1)
    wait_for_value(lambda: console.metrics()['siding_source_up{route="rows"}'], 0)
    assert console.metrics()['siding_source_up{route="patient_rows"}'] == 1
    wait_for_value(
        lambda: told(chat), {"hasty": ["outage"], "pages": ["source_away"], "rows": ["source_away"]}
    )

    locker.execute("rollback")
    api.answer(api.requests[0], Reply(200, b"[]"))
    hanging.let_go()
    wait_for_value(lambda: set(states(db).values()), {"running"})
    away = ["source_away", "source_away_ended"]
    wait_for_value(lambda: told(chat), {"hasty": ["outage", "outage_ended"], "pages": away, "rows": away})
