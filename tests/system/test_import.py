"""`siding import`: a Spring Kafka dead-letter topic becomes blocked groups, in their original order."""

import json
import secrets
from dataclasses import replace

import pytest

from harness import Message, judge, many_orders, on_kafka, order, orders, route, wait_for
from harness.spring import add_topic, dead, failing_orders

pytestmark = on_kafka


@pytest.fixture
def dlt(broker):
    return add_topic(broker, f"{broker.stream}-dlt", partitions=2)


def imported(siding, topic, *options):
    """The summary, without its zeros."""
    summary = siding.command("import", "orders", topic, "--json", *options).json()
    return {name: count for name, count in summary.items() if count}


def numbers(db, key):
    return [json.loads(message.payload)["n"] for message in db.messages(key)]


def test_what_spring_wrote_is_parked_as_it_first_was(siding, broker, target, db):
    retried, recovered = (add_topic(broker, f"{broker.name}-{name}") for name in ("retried", "recovered"))
    busy = {"extra": {"busy": True}}
    for topic, (one, other) in {retried: ("anna", "bert"), recovered: ("cleo", "dirk")}.items():
        first = order(one, 1, headers={"trace": "t1"}, **busy)
        broker.publish(
            [first, order(other, 1), order(one, 2), order(other, 2, **busy), order(other, 3)], topic
        )
        broker.publish([Message(b"end", key="end")], topic)
    with failing_orders(broker, retried, recovered) as spring:
        wait_for(
            lambda: all(broker.end_offsets(f"{topic}-dlt") == {0: 5} for topic in (retried, recovered)),
            lambda: f"Spring's dead letters:\n{spring.log[-3000:]}",
            within_s=240,
        )
    siding.install(route(broker.source([retried, recovered]), target))

    for topic in (retried, recovered):
        assert imported(siding, f"{topic}-dlt") == {"read": 5, "imported": 5, "groups": 2}

    assert db.groups() == {
        "anna": ("blocked", 2),
        "bert": ("blocked", 3),
        "cleo": ("blocked", 2),
        "dirk": ("blocked", 3),
    }
    for topic, key in ((retried, "anna"), (recovered, "cleo")):
        first, second = db.messages(key)
        assert (first.origin, second.origin) == (f"{topic}/0@0", f"{topic}/0@2")
        assert first.headers == {"trace": "t1", "content-type": "application/json"}
        assert first.last_error.startswith("IllegalStateException: the ledger is busy with booking 47")
        assert "\tat " in db.group(key).last_response
    assert numbers(db, "bert") == numbers(db, "dirk") == [1, 2, 3]
    assert sorted(db.rows("select reason, group_count from siding.failure_reasons")) == [
        ("IllegalArgumentException: customer # is unknown", 2),
        ("IllegalStateException: the ledger is busy with booking #", 2),
    ]

    # Read from the original topics, the same records get the same idempotency keys.
    siding.run()
    db.wait_for("select count(*) from siding.parked_messages", 20)
    twins = "select count(*) from siding.parked_messages group by origin, idempotency_key"
    assert db.column(twins) == [2] * 10


def test_nothing_is_sent_before_a_release_and_nothing_is_imported_twice(siding, broker, target, db, dlt):
    a1, a2, a3, b1 = orders("A1 A2 A3 B1")
    dead(a1, broker.stream, 9, timestamp_ms=5000)
    dead(a2, broker.stream, 256, timestamp_ms=1000)  # its producer's clock had gone back
    dead(a3, broker.stream, 0, partition=1, timestamp_ms=6000)  # partitions were added
    dead(b1, broker.stream, 10)
    broker.publish([replace(a3, partition=1), replace(a2, partition=0), b1, a1, a1], dlt)
    siding.install(route(broker, target))
    login = f"engine_{secrets.token_hex(6)}"
    db.execute(f"create role {login} login password 'pw' in role siding_engine")
    url = replace(db.address, user=login, password="pw").url(db.name)
    siding.configure(route(broker, target), database={"url": url})

    assert imported(siding, dlt, "--dry-run") == {"read": 5, "to_import": 4, "repeated": 1, "groups": 2}
    assert db.groups() == {}
    assert "released" in siding.command("import", "orders", dlt, "--note", "leaving Spring").output
    history = "select actor, note, detail from siding.history where action = 'import'"
    assert db.rows(history) == [(login, "leaving Spring", f"4 messages from topic {dlt}")]
    assert broker.committed_offsets(dlt) == {0: 0, 1: 0}

    siding.command("drain", "--include-blocked", expect=3)
    assert target.requests == []
    db.release("A")
    db.execute("select siding.erase('orders', 'B')")
    siding.command("drain")
    assert [request.number for request in target.requests] == [1, 2, 3]

    assert imported(siding, dlt) == {"read": 5, "repeated": 5}
    assert db.groups() == {}
    assert len(db.rows(history)) == 1
    db.execute(f"drop role {login}")


def test_odd_records_are_parked_or_counted(siding, broker, target, db, dlt):
    topic = broker.stream
    malformed = dead(order("M", 1), topic, 3)
    malformed.headers["kafka_dlt-original-offset"] = b"3"
    binary = dead(Message(b"\x00\xff", key=b"\x00\xfe"), topic, 4, error=b"bad \x00\xff\nbyte " + b"x" * 9000)
    records = [
        order("N", 1, partition=0),
        malformed,
        binary,
        dead(Message(None, key="T"), topic, 5),
        dead(Message(b"{}"), topic, 6),
        dead(order("O", 1), "invoices", 1),
        dead(order("G", 1), topic, 7, group="shipping"),
    ]
    broker.publish(records, dlt)
    siding.install(route(broker, target))

    assert imported(siding, dlt, "--consumer-group", "billing") == {
        "read": 7,
        "imported": 5,
        "left_out": 2,
        "groups": 5,
        "without_origin": 2,
        "without_key": 1,
    }
    assert db.messages("N")[0].origin == f"{dlt}/0@0"
    assert db.group("N").last_error == "a dead letter that names no exception"
    assert db.messages("M")[0].origin.startswith(dlt)
    assert db.messages("\\x00fe")[0].payload_bytes == b"\x00\xff"
    assert db.group("\\x00fe").last_error.startswith("IllegalStateException: bad \ufffd\ufffd byte xxx")
    assert len(db.group("\\x00fe").last_error) <= 1000
    assert db.messages("T")[0].payload_bytes is None
    assert db.group("(no key)").last_error.startswith("the message has no value for key; IllegalState")

    assert imported(siding, dlt, "--any-topic")["imported"] == 2
    assert db.messages("O")[0].origin == "invoices/0@1"


def test_import_beside_a_running_route_goes_behind_what_is_parked(siding, broker, target, db, dlt):
    target.on("A5", 422, 200)
    siding.start(route(broker, target))
    broker.publish(orders("A5", partition=0))
    db.wait_for_group("A", state="blocked")
    timestamp_ms = db.value("select timestamp_ms from siding._messages")
    parked_already = dead(order("A", 5), broker.stream, 0, timestamp_ms=timestamp_ms)
    broker.publish([parked_already, dead(order("A", 1), broker.stream, 7, partition=1)], dlt)
    broker.publish([dead(order("B", 1), broker.stream, 8, partition=1)], dlt)

    with db.connect() as person:  # whose open transaction holds up nothing
        person.execute("select siding.release('orders', 'A')")
        summary = imported(siding, dlt)

    assert summary == {"read": 3, "imported": 2, "repeated": 1, "groups": 2, "groups_already_parked": 1}
    broker.publish(orders("B2 C1"))
    target.wait_for("A5 C1")
    db.wait_for_group(
        "A", state="blocked", message_count=1, last_error="IllegalStateException: no such customer"
    )
    db.wait_for_group("B", state="blocked", message_count=2)
    assert numbers(db, "B") == [1, 2]
    assert imported(siding, dlt) == {"read": 3, "repeated": 3}


def test_many_groups_each_keep_their_order(siding, broker, target, db, dlt):
    originals = many_orders(groups=20, each=20)
    broker.publish([dead(each, broker.stream, offset) for offset, each in enumerate(originals)], dlt)
    siding.install(route(broker, target))

    assert imported(siding, dlt)["imported"] == 400
    assert [numbers(db, key) for key in db.groups()] == [list(range(1, 21))] * 20


def test_killed_import_goes_on_where_it_was(siding, broker, target, db, dlt):
    originals = [order(key, n) for key in "AB" for n in range(1, 701)]
    broker.publish([dead(each, broker.stream, offset) for offset, each in enumerate(originals)][::-1], dlt)
    siding.install(route(broker, target))
    db.execute("""
        create function stop() returns trigger language plpgsql as $$
        begin
            if new.position = 600 then perform pg_advisory_xact_lock(1); end if;
            return new;
        end $$;
        create trigger stop before insert on siding._messages for each row execute function stop();
        select pg_advisory_lock(1)""")
    first = siding.spawn("import", "orders", dlt)
    db.wait_for("select count(*) from siding.parked_messages", 512)

    second = siding.command("import", "orders", dlt, expect=1)
    assert 'another import of route "orders" is running' in second.log
    first.kill()
    db.execute("select pg_advisory_unlock(1)")

    summary = imported(siding, dlt)
    assert summary["imported"] + summary["repeated"] == 1400
    assert summary["repeated"] >= 512
    assert numbers(db, "A") == numbers(db, "B") == list(range(1, 701))
    details = db.column("select detail from siding.history where action = 'import'")
    assert sum(int(detail.split()[0].replace(",", "")) for detail in details) == 1400


def test_only_committed_records_are_read_and_an_open_transaction_is_no_obstacle(
    siding, broker, target, db, dlt
):
    producer = broker.producer(**{"transactional.id": broker.name})
    producer.init_transactions()
    for number, end in enumerate(
        [producer.commit_transaction, producer.abort_transaction, producer.flush], 1
    ):
        message = dead(order("A", number), broker.stream, number)
        producer.begin_transaction()
        producer.produce(dlt, message.body, message.key, headers=message.headers)
        producer.flush()
        end()
    siding.install(route(broker, target))

    wait_for(lambda: imported(siding, dlt), "the commit to show")
    producer.abort_transaction()

    db.release("A")
    siding.command("drain")
    judge(orders("A1"), target.requests).check()


def test_import_that_cannot_work_says_why_and_parks_nothing(siding, broker, target, db, dlt, request):
    broker.publish([dead(each, broker.stream, n) for n, each in enumerate(orders("A1 A2"))], dlt)
    siding.install(route(broker, target, limits={"parked_messages": 2}))

    for operands, status, words in [
        (["orders"], 2, "needs ROUTE TOPIC"),
        (["other", dlt], 2, 'no route "other"'),
        (["orders", "a b"], 2, "is not a topic's name"),
        (["orders", broker.stream], 2, "itself reads"),
        (["orders", "missing"], 1, "there is no such topic"),
        (["orders", dlt], 1, "would reach limits.parked_messages (2)"),
    ]:
        assert words in siding.command("import", *operands, expect=status).log

    request.getfixturevalue("pgbouncer")
    siding.configure(route(broker, target))
    assert "leads to a pooler" in siding.command("import", "orders", dlt, expect=2).log
    assert db.groups() == {}
