"""One route is never taken for another, and the everyday changes of a file stay easy.

Registering connects to no source and no target, so most of these tests name servers that do not exist.
"""

import subprocess

import pytest

from harness import INBOX, many_orders, on_classic, route
from harness.server import provided

ERP = {"http": {"url": "http://127.0.0.1:1/orders"}}
CRM = {"http": {"url": "http://127.0.0.1:2/orders"}}


def kafka(*topics, brokers="127.0.0.1:3", **options):
    return {"kafka": {"brokers": brokers, "topics": topics or ["orders"], **options}}


def rabbitmq(*queues, url="amqp://127.0.0.1:4"):
    return {"rabbitmq": {"url": url, "queues": queues or ["orders"]}}


def pull_sql(table, url="postgresql://127.0.0.1:5/shop"):
    query = f"select * from {table} where id > $1"
    return {"pull": {"sql": {"url": url, "query": query, "watermark": "id", "start": "0"}}}


# Each gives a source or a target that differs with the word.
SOURCES = {
    "kafka": kafka,
    "rabbitmq": rabbitmq,
    "http": lambda word: {"http": {"listen": "127.0.0.1:6", "path": f"/{word}"}},
    "pull": lambda word: {"pull": {"url": f"http://127.0.0.1:7/list?kind={word}&page={{page}}"}},
    "pull_sql": pull_sql,
    "files": lambda word: {"files": {"directory": f"/srv/{word}"}},
}
TARGETS = {
    "http": lambda word: {"http": {"url": f"http://127.0.0.1:1/in?tenant={word}"}},
    "kafka": lambda word: {"kafka": {"brokers": "127.0.0.1:8", "topic": word}},
    "rabbitmq": lambda word: {"rabbitmq": {"url": "amqp://127.0.0.1:9", "exchange": word}},
    "sql": lambda word: {
        "sql": {"url": f"host=127.0.0.1,127.0.0.1 port=10,11 dbname={word}", "statement": "select"}
    },
    "files": lambda word: {"files": {"directory": f"/srv/out/{word}"}},
}


def one(source, target=ERP, name="orders", **options):
    return route(source, target, name, group_by="none", **options)


@pytest.fixture
def refusal(siding):
    """refusal(*routes) gives what `siding migrate` says against a file."""
    return lambda *routes: siding.configure(*routes).command("migrate", expect=2).log


@on_classic
def test_parked_messages_never_go_to_the_target_of_another_file(siding, broker, target, new_target, db):
    other_target = new_target()
    first = route(broker, target)
    target.script = lambda request: 422
    process = siding.start(first)
    broker.publish(many_orders(10, 10))
    db.wait_for("select count(*) from siding.parked_messages", 100)
    process.stop()
    db.execute("select siding.release_all('orders')")

    siding.configure(route(broker.source([broker.add_stream()]), other_target))
    for command in ("check --connect", "migrate --dry-run", "migrate", "run", "run --migrate", "drain"):
        log = siding.command(*command.split(), expect=2).log
        assert "another source and another target" in log
        assert "give it a name of its own" in log
    findings = siding.command("check", "--connect", "--json", expect=2).json()
    assert [(each["subject"], each["route"]) for each in findings if each["outcome"] == "error"] == [
        ("route", "orders")
    ]

    target.script = lambda request: 200
    siding.configure(first).command("drain")
    assert (len(target.accepted), other_target.requests) == (100, [])


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_each_kind_of_source_is_recognised(siding, refusal, source):
    siding.install(one(source("a")))

    assert "another source and another target" in refusal(one(source("b"), CRM))
    assert "add renamed_from: orders" in refusal(one(source("a"), name="sales"))

    siding.install(one(source("b"), name="unrelated"))
    siding.install(one(source("a"), CRM))
    siding.install(one(source("a"), CRM, "sales", renamed_from="orders"))


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_each_kind_of_target_is_recognised(siding, refusal, target):
    siding.install(one(rabbitmq("a"), target("x")))
    assert "another source and another target" in refusal(one(rabbitmq("b"), target("y")))
    siding.install(one(rabbitmq("b"), target("x")))


def test_pull_and_import_are_refused_too(siding):
    siding.install(one(kafka("a")))
    assert "another target" in siding.configure(one(pull_sql("b"), CRM)).command("pull", expect=1).log
    siding.configure(one(kafka("b"), CRM))
    for options in ([], ["--dry-run"]):
        assert "another target" in siding.command("import", "orders", "b-dlt", *options, expect=2).log


def test_files_that_list_some_queues_change_their_target_one_by_one(siding):
    files = [("a", ERP), ("b", ERP), ("a", CRM), ("b", ERP), ("c", CRM), ("b", CRM), ("abc", CRM)]
    for queues, target in files:
        siding.install(one(rabbitmq(*queues), target))


def test_addresses_and_passwords_change_freely(siding):
    siding.install(one(kafka(brokers="127.0.0.1:3,127.0.0.1:13")))
    siding.install(one(kafka(brokers="localhost:13,127.0.0.1:23"), CRM))
    siding.install(one(kafka(brokers="127.0.0.1:33"), CRM))

    def with_password(queue, password):
        target = {"http": {"url": f"http://erp:{password}@127.0.0.1:1/in?api_key={password}"}}
        return one(rabbitmq(queue, url=f"amqp://siding:{password}@127.0.0.1:4"), target, "queued")

    siding.install(with_password("a", "old"))
    siding.install(with_password("b", "new"))


def test_same_names_on_other_servers_are_another_route(siding, refusal):
    siding.install(one(kafka()), one(rabbitmq(), name="queued"))

    assert "another target" in refusal(one(kafka(brokers="127.0.0.1:13"), CRM))
    assert "another target" in refusal(one(kafka(consumer_group="crm"), CRM))
    assert "another target" in refusal(one(rabbitmq(url="amqp://127.0.0.1:4/test"), CRM, "queued"))

    siding.install(one(kafka(brokers="127.0.0.1:13"), name="us"))
    siding.install(one(rabbitmq(url="amqp://127.0.0.1:14"), name="queued-us"))


def test_route_moves_one_end_at_a_time_or_starts_afresh(siding, refusal, db):
    siding.install(one(rabbitmq()))
    db.hold("A")
    assert "change its source, run siding migrate" in refusal(one(kafka(), CRM))

    siding.install(one(kafka()))
    siding.install(one(kafka(), CRM))
    assert db.groups() == {"A": ("held", 0)}

    assert "another target" in refusal(one(rabbitmq()))
    db.execute("select siding.drop_route('orders')")
    siding.install(one(rabbitmq()))


def test_kind_of_source_does_not_change_under_a_running_process(siding, refusal, db):
    process = siding.start(one(INBOX))
    db.wait_for("select array_agg(state::text) from siding.routes", ["running"])
    assert "stop its processes" in refusal(one(kafka()))
    process.stop()
    siding.install(one(kafka()))


def test_second_route_on_a_topic_needs_no_ceremony(siding, db):
    siding.install(one(kafka()))
    siding.install(one(kafka(), CRM, "crm"))
    siding.install(one(kafka(consumer_group="audit"), name="audit"))

    db.hold("A")
    siding.install(one(kafka(consumer_group="files"), TARGETS["files"]("x"), "archive"))


def test_rename_is_noticed_when_more_changes_with_it_and_groups_are_at_stake(siding, refusal, db):
    siding.install(one(kafka()), one(INBOX, name="outbox"))
    db.hold("A")
    db.hold("A", "outbox")

    for source, target in [
        (kafka(), CRM),
        (kafka(consumer_group="g"), ERP),
        (kafka(brokers="127.0.0.1:13"), ERP),
    ]:
        assert "could overtake its parked groups" in refusal(one(source, target, "sales"))
    assert "add renamed_from: outbox" in refusal(one(INBOX, name="box"))

    siding.install(one(kafka(), CRM, "crm", separate_from=["orders"]))
    siding.install(one(kafka(), CRM, "crm"))


def test_renamed_from_does_not_take_a_route_that_has_nothing_in_common(siding, refusal):
    siding.install(one(rabbitmq("a")))
    assert "another target" in refusal(one(rabbitmq("b"), CRM, "sales", renamed_from="orders"))


def test_consumer_group_that_a_rename_has_kept_is_not_shared(siding, refusal):
    siding.install(one(kafka()))
    siding.install(one(kafka(), name="sales", renamed_from="orders"))
    second = one(kafka(consumer_group="siding-orders"), CRM, "crm")
    assert "only a part" in refusal(one(kafka(), name="sales"), second)


def test_queue_changes_hands_only_with_nothing_parked(siding, refusal, db):
    siding.install(one(rabbitmq("a", "b")))
    divided = [one(rabbitmq("a")), one(rabbitmq("b"), CRM, "crm")]
    db.hold("A")
    assert 'drain "orders"' in refusal(*divided)
    assert db.column("select route from siding.routes") == ["orders"]

    db.release("A")
    siding.install(*divided)

    assert 'a route "crm" that also reads queue "b"' in refusal(one(rabbitmq("a", "b")))
    siding.install(one(rabbitmq("a", "b"), separate_from=["crm"]))


def test_only_the_chosen_routes_are_judged(siding):
    siding.install(one(rabbitmq("a")), one(INBOX, name="outbox"))
    siding.configure(one(rabbitmq("b"), CRM), one(INBOX, name="outbox"))
    siding.run("--route", "outbox").wait_for_log("is running 1 route").stop()


def test_of_files_that_race_for_one_name_only_one_wins(siding):
    racers = [
        siding.configure(one(rabbitmq(word), TARGETS["http"](word))).spawn("drain") for word in "abcdef"
    ]
    assert sorted(each.finish(expect=None).status for each in racers) == [0, 2, 2, 2, 2, 2]


def test_no_secret_is_stored(siding, db):
    secret = "hunter2"
    database_url = f"postgresql://{secret}:{secret}@127.0.0.1:5/shop"
    http_url = f"http://{secret}:{secret}@127.0.0.1:1/{secret}?token={secret}"
    siding.install(
        one(rabbitmq(url=f"amqp://{secret}:{secret}@127.0.0.1:4"), {"http": {"url": http_url}}),
        one(pull_sql("a", database_url), {"sql": {"url": database_url, "statement": "select"}}, "rows"),
        one({"pull": {"url": http_url}}, name="pages"),
        one({"http": {"listen": "127.0.0.1:6", "path": f"/{secret}", "token": secret}}, name="pushed"),
    )
    command = [provided("SIDING_POSTGRES_BIN") / "pg_dump", "--data-only", db.url]
    dump = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "127.0.0.1:4" in dump
    assert secret not in dump
