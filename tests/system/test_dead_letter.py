"""`dead_letter` gets a copy of whatever is skipped or expires, and loses none."""

import struct

import psycopg
import pytest

from harness import Message, on_classic, on_kafka, order, orders, route, wait_for, wait_for_value

pytestmark = on_classic
COPIES = "orders/dead-letter"


def wait_for_copies(dead, count):
    wait_for_value(lambda: len(dead.received()), count)
    return dead.received()


@on_kafka
def test_copy_has_the_record_and_the_headers_that_spring_reads(siding, broker, target, db, new_broker):
    dead = new_broker("kafka")
    target.script = lambda request: 422
    broker.publish([order("A", 1, headers={"trace": "t"}, partition=1), Message(None, key="A", partition=1)])
    siding.start(route(broker, target, dead_letter=dead.target()))
    db.wait_for_group("A", state="blocked", message_count=2)

    db.execute("select siding.skip_group('orders', 'A', 'a test order')")

    first, tombstone = wait_for_copies(dead, 2)
    original = broker.received()[0]
    assert (first.key(), first.value(), tombstone.value()) == (b"A", original.value(), None)
    headers = dict(first.headers())
    expected = {
        "trace": b"t",
        "kafka_dlt-original-topic": broker.stream.encode(),
        "kafka_dlt-original-partition": struct.pack(">i", 1),
        "kafka_dlt-original-offset": struct.pack(">q", 0),
        "kafka_dlt-original-timestamp": struct.pack(">q", original.timestamp()[1]),
        "kafka_dlt-original-timestamp-type": b"CreateTime",
        "kafka_dlt-exception-fqcn": b"siding.Skipped",
        "kafka_dlt-exception-message": b"HTTP 422",
        "siding-skip-note": b"a test order",
        "siding-skipped-by": db.value("select session_user::text").encode(),
    }
    assert {name: headers.get(name) for name in expected} == expected
    assert dict(tombstone.headers())["kafka_dlt-original-offset"] == struct.pack(">q", 1)
    db.wait_until_empty(COPIES)


def test_exhausted_and_expired_messages_are_copied_in_order(siding, broker, target, db, new_broker):
    dead = new_broker("classic")
    target.on("A1 A2", 400)
    broker.publish(
        [*orders("A1 A2 A3", properties={"expiration": "600000", "type": "t"}), order("B", 1, key="")]
    )
    options = {"retry": {"on_exhausted": "skip"}, "limits": {"parked_age": "3s"}}
    siding.start(route(broker, target, dead_letter=dead.target(routing_key="dead"), **options))

    copies = wait_for_copies(dead, 3)

    assert [each.body for each in copies] == [broker.published[i].body for i in (0, 1, 3)]
    causes = [each.headers["kafka_dlt-exception-fqcn"] for each in copies]
    assert causes == ["siding.Skipped", "siding.Skipped", "siding.Expired"]
    assert (copies[0].properties.get("expiration"), copies[0].properties["type"]) == (None, "t")
    target.wait_and_expect("A1 A2 A3")


def test_copies_wait_out_an_outage_and_a_crash(siding, broker, target, db, new_broker, intercept):
    dead = new_broker("classic")
    proxy = intercept(dead)
    proxy.stop()
    target.on("A1 A2", 400)
    broker.publish(orders("A1 A2 A3"))
    settings = {"dead_letter": dead.target(routing_key="dead", timeout="2s"), "lease": "500ms"}
    process = siding.start(
        route(broker, target, retry={"on_exhausted": "skip", "backoff": "50ms"}, **settings)
    )

    target.wait_for("A3")
    db.wait_for_group("A", COPIES, state="retrying", message_count=2)
    process.kill()
    proxy.start()
    siding.run()

    assert [each.body for each in wait_for_copies(dead, 2)] == [each.body for each in broker.published[:2]]


def test_skip_that_is_rolled_back_makes_no_copy_and_drain_sends_the_rest(
    siding, broker, target, db, new_broker
):
    dead = new_broker("classic")
    target.on("A1 B1", 400)
    broker.publish(orders("A1 B1"))
    process = siding.start(route(broker, target, dead_letter=dead.target(routing_key="dead")))
    wait_for(lambda: len(db.groups()) == 2, "both to be parked")
    process.stop()
    with db.connect() as session:
        session.execute("select siding.skip_group('orders', 'A')")
        session.rollback()
    db.skip_head("B")

    siding.command("drain", "--route", "orders", expect=3)

    assert [each.body for each in dead.received()] == [broker.published[1].body]


def test_grants_erase_and_drop_cover_the_copies(siding, broker, target, db, new_broker):
    target.on("A1 B1", 400)
    broker.publish(orders("A1 B1"))
    process = siding.start(
        route(broker, target, dead_letter=new_broker("classic").target(routing_key="dead"))
    )
    wait_for(lambda: len(db.groups()) == 2, "both to be parked")
    process.stop()
    db.skip_head("A")
    db.skip_head("B")
    clerk = f"clerk_{db.name}"

    with db.connect() as session:
        session.execute(f"create role {clerk}")
        session.execute("select siding.grant_route('orders', %s, 'viewer')", [clerk])
        session.execute(f"set role {clerk}")
        assert session.execute("select count(*) from siding.parked_messages").fetchone() == (2,)
        session.rollback()

    db.execute("select siding.erase('orders', 'A')")
    assert db.groups(COPIES) == {"B": ("ready", 1)}
    with pytest.raises(psycopg.Error, match='dead-letter" still has parked messages'):
        db.execute("select siding.drop_route('orders')")
    db.execute("select siding.erase('orders', 'B')")
    db.execute("select siding.drop_route('orders')")
    assert db.rows("select * from siding.routes") == []
