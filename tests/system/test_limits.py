"""A route's `limits` pause intake, or put messages on record. They drop nothing silently."""

import pytest

from harness import OK, judge, many_orders, on_classic, on_each_source, order, orders, route, wait_for
from harness.takeover import park, wait_for_reports, wait_for_state


@on_each_source
@pytest.mark.parametrize(
    "limits", [{"parked_messages": 100}, {"parked_bytes": "100kB"}], ids=["count", "bytes"]
)
def test_full_table_pauses_intake_until_there_is_room(siding, broker, target, db, limits):
    target.script = lambda request: 400
    broker.publish(many_orders(groups=5, each=100, size_bytes=1000))
    source = broker.source() if broker.kind == "kafka" else broker.source(prefetch=20)
    process = siding.start(route(source, target, limits=limits))

    wait_for_state(db, "full")
    wait_for_reports(db, 1)
    parked = db.value("select message_count from siding.routes")
    assert 80 <= parked <= 100 + 2 * 20
    wait_for(lambda: broker.backlog() == 500 - parked, "the rest to wait at the broker")
    assert "at its limit" in process.log

    target.script = lambda request: OK
    for key, (state, _) in db.groups().items():
        if state == "blocked":
            db.release(key)
    target.wait_for_all(broker.published)
    wait_for_state(db, "running")
    judge(broker.published, target.requests).check(allow_repeats=False)


@on_classic
def test_message_parked_for_too_long_moves_to_the_history(siding, broker, target, db):
    target.on("A1", 400)
    process = siding.start(route(broker, target, limits={"parked_age": "1s"}))
    broker.publish(orders("A1"))

    process.wait_for_log("moved to the history")
    broker.deliver("A2", to=target)
    expired = db.column("select payload_before from siding.history where action = 'expire'")
    assert (target.seen(), expired) == ("A1 A2", [order("A", 1).body.decode()])


@on_each_source
def test_message_over_the_size_limit_blocks_its_group_until_the_limit_is_raised(siding, broker, target, db):
    process = siding.start(route(broker, target, limits={"message_bytes": "1kB"}))
    broker.publish([order("A", 1), order("A", 2, size_bytes=5000), *orders("A3 B1")])

    target.wait_for("A1 B1")
    assert "limits.message_bytes" in db.wait_for_group("A", state="blocked", message_count=2).last_error
    process.stop()
    db.release("A")
    siding.start(route(broker, target))

    target.wait_and_expect("A1 A2 A3", group="A")


@on_classic
def test_drain_leaves_an_oversized_message_and_delivers_the_other_groups(siding, broker, target, db):
    park(siding.install(route(broker, target)), db, broker, [order("A", 1, size_bytes=5000), order("B", 1)])

    siding.configure(route(broker, target, limits={"message_bytes": "1kB"})).command("drain", expect=3)

    assert (target.seen(), db.groups()) == ("B1", {"A": ("blocked", 1)})
    assert "limits.message_bytes" in db.group("A").last_error
