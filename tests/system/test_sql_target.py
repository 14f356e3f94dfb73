"""What only the SQL target does. The promises that every target keeps are in the contract suite."""

import json
import secrets
from dataclasses import replace

import pytest
from confluent_kafka import Consumer, TopicPartition

from harness import Message, many_orders, on_classic, on_kafka, order, orders, route, wait_for, wait_for_value
from harness.proxy import REQUESTS
from harness.scratch import REPOSITORY

pytestmark = on_classic
ORDER = ["json:/customer", "json:/n"]
RECORD = "insert into log (customer, n) values ($1, $2)"
NO_RETRY = {"attempts": 1}


@pytest.fixture
def shop(new_db):
    """The target's database."""
    database = new_db()
    database.execute("create table log (id bigint generated always as identity, customer text, n integer)")
    return database


def sql(shop, statement=RECORD, parameters=ORDER, **options):
    return {"sql": {"url": shop.url, "statement": statement, "parameters": parameters, **options}}


def logged(shop):
    return sorted(shop.column("select customer || n from log"))


def wait_for_log(shop, labels):
    __tracebackhide__ = True
    wait_for_value(lambda: logged(shop), sorted(labels.split()))


def assert_each_once_in_order(shop, messages):
    shop.wait_for("select count(*) from log", len(messages))
    rows = shop.rows('select customer, n from log order by customer collate "C", id')
    assert rows == sorted((message.group, message.number) for message in messages)


@on_kafka
def test_values_arrive_whole_or_not_at_all(siding, broker, db, shop):
    shop.execute("""
        create domain blob as bytea;
        create table got (key text, name text, amount numeric, part jsonb, raw blob, tag text, once uuid)""")
    statement = "insert into got values ($1, $2, $3, $4, $5, $6, $7)"
    fields = ["json:/name", "json:/amount", "json:/part"]
    parameters = ["key", *fields, "header:raw", "header:tag", "idempotency_key"]
    text = "'); drop table got; -- \\ $1 é"
    full = f'{{"name": {json.dumps(text)}, "amount": 12345678901234567890.10, "part": {{"a": [1]}}}}'
    siding.start(route(broker, sql(shop, statement, parameters)))

    broker.publish(
        [
            Message(full.encode(), key="full", headers={"raw": b"\\x41\x00\xff" * 300_000, "tag": b""}),
            Message(b'{"name": null}', key="null", headers={"raw": b"", "tag": None}),
            Message(None, key="tombstone"),
            Message(b'{"name": "a\\u0000b"}', key="nul"),
            Message(b"{}", key="latin", headers={"tag": b"caf\xe9"}),
            Message(b'{"name": ', key="cut"),
            Message(b'{"amount": "secret"}', key="word"),
        ]
    )

    failed = db.wait_for_failed(4)
    assert {group.state for group in failed.values()} == {"blocked"}
    words = "parameter $2 (json:/name) holds a NUL byte, which only a bytea can take"
    assert failed["nul"].last_error == words
    assert failed["latin"].last_error.startswith("parameter $6 (header:tag) is not valid UTF-8")
    assert failed["cut"].last_error.startswith("parameter $2 (json:/name): the body ")
    words = 'SQL 22P02 data exception: invalid input syntax for type numeric: "secret"'
    assert failed["word"].last_error == words
    shop.wait_for("select count(*) from got", 3)
    assert shop.rows("select key, name, amount::text, part, raw::bytea, tag from got order by key") == [
        ("full", text, "12345678901234567890.10", {"a": [1]}, b"\\x41\x00\xff" * 300_000, ""),
        ("null", None, None, None, b"", None),
        ("tombstone", None, None, None, None, None),
    ]
    assert "secret" not in siding.processes[-1].log

    (word,) = db.messages("word")
    shop.execute("alter table got alter amount type text")
    db.release("word")
    wait_for_value(lambda: shop.column("select once from got where key = 'word'"), [word.idempotency_key])


def test_json_keeps_its_type_and_a_statement_that_touches_no_row_is_counted(siding, broker, db, shop):
    shop.execute("""
        create domain document as jsonb;
        create table got (key text primary key, plain json, own document, words text, body text)
    """)
    statement = "insert into got values ($1, $2, $3, $4, $5) on conflict do nothing"
    values = ["1234", 1234, "true", True, 'a "b" \\', "", "null", {"a": "1"}, "Łódź"]
    texts = [json.dumps([each] * 3, ensure_ascii=False) for each in values]
    messages = [
        Message(text.encode("iso-8859-2"), str(n), content_type="application/json; charset=ISO-8859-2")
        for n, text in enumerate(texts)
    ]
    process = siding.start(
        route(broker, sql(shop, statement, ["key", "json:/0", "json:/1", "json:/2", "body"]))
    )

    broker.publish([*messages, Message(b"{}", "0"), Message(b"{}", "1")])

    db.wait_for("select no_rows_count from siding.routes", 2)
    shop.wait_for("select count(*) from got", len(values))
    got = shop.rows("select plain, own, body from got order by key")
    assert got == list(zip(values, values, texts, strict=True))
    assert shop.column("select words from got where key in ('0', '4') order by key") == ["1234", 'a "b" \\']
    process.wait_for_log("no_rows")
    assert "no_rows" in siding.command("status").output


def test_errors_are_classed_by_sqlstate_and_roll_back_no_other_group(siding, broker, db, shop):
    shop.execute("""
        alter table log add unique (n) deferrable initially deferred;
        insert into log (customer, n) values ('taken', 0);
        create function book(customer text, n integer) returns setof integer language plpgsql as $$
        begin
            insert into log (customer, n) values (customer, n);
            if customer ~ '^[0-9A-Z]{5}$' then
                raise using errcode = customer, message = 'no luck', detail = 'in detail';
            end if;
            return query select generate_series(1, case customer when 'none' then 0 else 3 end);
        end $$""")
    permanent, transient = ["23505", "22003", "P0001", "54000"], ["40001", "23503", "XX000", "U1234"]
    outage = ["42501", "42P01", "53100", "25006"]
    codes = permanent + transient + outage
    target = sql(shop, "select book($1, $2)", connections=1, on_no_rows="permanent")
    broker.publish(
        [order(key, n) for n, code in enumerate(codes, 1) for key, n in [(code, n), (f"ok{n}", 50 + n)]]
    )
    broker.publish([order("deferred", 0), order("none", 99)])

    process = siding.start(route(broker, target, retry={"attempts": 2, "backoff": "1h", "max_backoff": "1h"}))

    failed = db.wait_for_failed(len(codes) + 2)
    verdicts = "select convert_from(key, 'UTF8'), verdict from siding._messages"
    assert dict(db.rows(verdicts)) == {
        **dict.fromkeys([*permanent, "deferred", "none"], "blocked"),
        **dict.fromkeys(transient, "transient"),
        **dict.fromkeys(outage, "outage"),
    }
    assert failed["23505"].last_error == "SQL 23505 unique violation: no luck"
    assert failed["23505"].last_response.startswith("no luck\nDETAIL: in detail\nCONTEXT: ")
    assert failed["deferred"].last_error.startswith("SQL 23505")
    assert failed["none"].last_error == "the statement found no row"
    wait_for_log(shop, "taken0 none99 " + " ".join(f"ok{n}{50 + n}" for n in range(1, len(codes) + 1)))
    assert "no luck" not in process.log


def test_wrong_statement_is_found_by_check_and_blames_no_message(siding, broker, db, shop):
    login = f"shop_{secrets.token_hex(6)}"
    shop.execute(f"create role {login} login password 'pw'")
    stranger = replace(shop.address, user=login, password="pw").url(shop.name)
    for target, words in [
        (sql(shop, parameters=["key"]), "the statement takes 2 parameters, and `parameters` lists 1"),
        (sql(shop, RECORD + "; " + RECORD), "cannot insert multiple commands"),
        (sql(shop, RECORD + " on conflict (n) do nothing"), "no unique or exclusion constraint"),
        (sql(shop, url=stranger), "permission denied for table log"),
        (sql(shop, url=shop.address.url("nowhere")), "check target.sql.url"),
    ]:
        assert words in siding.configure(route(broker, target)).command("check", "--connect", expect=1).log
    shop.execute(f"drop role {login}")
    read_only = sql(shop, url=shop.url + "?options=-cdefault_transaction_read_only%3Don")
    assert "read-only" in siding.configure(route(broker, read_only)).command("check", "--connect").log
    siding.configure(
        route(broker, sql(shop), retry=NO_RETRY | {"backoff": "50ms"}, outage={"probe_every": "200ms"})
    )
    assert "target connected" in siding.command("check", "--connect").output
    assert logged(shop) == []

    shop.execute("alter table log rename to elsewhere")
    siding.run("--migrate").wait_for_log("running")
    broker.publish(messages := many_orders(12, 2))
    db.wait_for("select array_agg(state::text) from siding.routes", ["outage"])
    errors = "select distinct last_error from siding.parked_groups where last_error is not null"
    wait_for_value(lambda: db.column(errors), ['SQL 42P01 undefined table: relation "log" does not exist'])

    shop.execute("alter table elsewhere rename to log")
    assert_each_once_in_order(shop, messages)


def test_locked_row_holds_up_no_other_group_even_on_one_connection(siding, broker, db, shop):
    shop.execute("create table accounts as select unnest('{A,B,C}'::text[]) as customer, 0 as n")
    statement = f"with a as (update accounts set n = $2 where customer = $1) {RECORD}"
    siding.start(route(broker, sql(shop, statement, connections=1, timeout="5m"), retry=NO_RETRY))

    with shop.connect() as person:
        person.execute("select from accounts where customer = 'A' for update")
        broker.publish(orders("A1 B1 C1 A2 B2 C2"))
        wait_for_log(shop, "B1 B2 C1 C2")

    wait_for_log(shop, "A1 A2 B1 B2 C1 C2")
    assert db.rows("select from siding.history") == []


def test_slow_statement_runs_alone_and_those_behind_it_are_not_blamed(siding, broker, db, shop):
    # The time goes by in a deferred trigger, which a statement timeout alone would not stop.
    shop.execute("""
        create table gate as select false as is_open;
        create function dawdle() returns trigger language plpgsql as $$
        begin
            while new.customer like 'S%' and not (select is_open from gate) loop
                perform pg_sleep(0.02);
            end loop;
            return null;
        end $$;
        create constraint trigger dawdle after insert on log deferrable initially deferred
        for each row execute function dawdle()""")
    broker.publish(orders("SA1 SB1 SC1 A1 B1 A2 B2"))

    siding.start(route(broker, sql(shop, connections=2, timeout="5m"), retry=NO_RETRY))

    wait_for_log(shop, "A1 A2 B1 B2")
    shop.execute("update gate set is_open = true")
    wait_for_log(shop, "A1 A2 B1 B2 SA1 SB1 SC1")
    assert db.rows("select from siding.history") == []


def test_statement_that_timed_out_never_commits_later(siding, broker, db, shop, intercept):
    proxy = intercept(shop)
    shop.execute("create sequence runs")  # which no rollback undoes
    statement = """insert into log (customer, n)
                   select $1, $2 from pg_sleep(case $1 when 'S' then 600 else 0 end), nextval('runs')"""
    target = sql(shop, statement, connections=1, timeout="4s")
    siding.start(route(broker, target, retry={"backoff": "1h", "max_backoff": "1h"}))
    broker.publish(orders("A1"))
    wait_for_log(shop, "A1")
    backends = (
        "select pid from pg_stat_activity where datname = current_database() and application_name = 'siding'"
    )

    # Held up in the network, it reaches the server after its group has gone on.
    (backend,) = shop.column(backends)
    proxy.stall_at(b"latecomer", REQUESTS)
    broker.publish([order("latecomer", 1)])
    assert db.wait_for_group("latecomer", state="retrying").last_error == "timeout: no answer within 4000 ms"
    db.execute("select siding.skip_group('orders', 'latecomer')")
    proxy.resume()
    wait_for(lambda: backend not in shop.column(backends), "the old connection to be read to its end")
    assert logged(shop) == ["A1"]

    # The server ends one that runs too long.
    broker.publish(orders("S1"))
    assert "timeout" in db.wait_for_group("S", state="retrying").last_error
    wait_for_value(lambda: shop.column(backends + " and wait_event = 'PgSleep'"), [])
    assert logged(shop) == ["A1"]


def test_lost_connection_fails_a_message_only_once_it_can_no_longer_commit(
    siding, broker, db, shop, intercept
):
    proxy = intercept(shop)
    statement = "insert into log (customer, n) select $1, $2 from pg_advisory_xact_lock_shared(1)"
    target = sql(shop, statement, connections=1, pipeline=1, timeout="3s", lock_timeout="1m")
    shop.execute("select pg_advisory_lock(1)")
    siding.start(route(broker, target, retry={"backoff": "1h", "max_backoff": "1h"}))
    broker.publish(orders("A1"))
    waiting = "select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'"
    wait_for(lambda: shop.rows(waiting), "the statement to run")

    proxy.cut()  # which the server does not notice

    assert "the connection was lost" in db.wait_for_group("A", state="retrying").last_error
    shop.execute("select pg_advisory_unlock(1)")
    shop.execute("select pg_advisory_lock(1)")  # waits for whatever still runs
    assert logged(shop) == []


def test_large_messages_pass_through_pgbouncer(siding, broker, db, pgbouncer):
    db.execute(
        "create table log (id bigint generated always as identity, customer text, n integer, body bytea)"
    )
    statement = "insert into log (customer, n, body) values ($1, $2, $3)"
    broker.publish(messages := many_orders(40, 8, size_bytes=60_000))

    siding.start(route(broker, sql(db, statement, [*ORDER, "body"]), retry=NO_RETRY))

    assert_each_once_in_order(db, messages)
    assert sorted(db.column("select body from log")) == sorted(message.body for message in messages)


def records_in(broker, topic):
    consumer = Consumer(broker.address.client_settings(**{"group.id": "count", "enable.partition.eof": True}))
    consumer.assign([TopicPartition(topic, 0, 0)])
    count = 0
    while not consumer.poll().error():
        count += 1
    consumer.close()
    return count


@on_kafka
def test_replaying_a_compacted_topic_leaves_the_newest_values(siding, broker, db, shop):
    shop.execute("""
        create table customers (id bigint primary key, name text, version bigint not null default 0);
        insert into customers select generate_series(1, 5)""")
    compacted = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    topic = broker.add_stream(partitions=1)
    siding.config = siding.environment["SIDING_CONFIG"] = str(REPOSITORY / "config/conditional-update.yaml")
    siding.environment |= {
        "SIDING_DATABASE": db.url,
        "SHOP_DATABASE_URL": shop.url,
        "KAFKA_BROKERS": broker.source()["kafka"]["brokers"],
        "CUSTOMERS_TOPIC": topic,
    }

    def publish(*versions):
        records = [{"id": id, "name": f"{id}.{version}", "version": version} for id, version in versions]
        broker.publish([Message(json.dumps(each).encode(), key=str(each["id"])) for each in records], topic)

    def read_from_the_start(group):
        broker.consumer_group = siding.environment["CUSTOMERS_CONSUMER_GROUP"] = f"{broker.name}-{group}"
        process = siding.run("--migrate")
        broker.wait_until_settled(topic)
        db.wait_until_empty("customers")
        process.stop()
        return shop.column("select name from customers order by id")

    publish(*[(id, version) for version in range(1, 11) for id in range(1, 5)])
    publish((2, 3))  # a latecomer, and all that compaction keeps of this customer
    broker.publish([Message(None, key="3")], topic)
    assert read_from_the_start("first") == ["1.10", "2.10", "3.10", "4.10", None]

    def is_compacted():
        publish((5, 1))  # a segment is cleaned only once another has begun
        return records_in(broker, topic) < 20

    broker.reconfigure(topic, compacted)
    wait_for(is_compacted, "compaction")
    shop.execute("update customers set name = 'newer', version = 11 where id = 1")
    shop.execute("update customers set name = 'restored', version = 2 where id = 4")
    assert read_from_the_start("replay") == ["newer", "2.10", "3.10", "4.10", "5.1"]
