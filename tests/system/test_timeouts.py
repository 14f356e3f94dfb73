"""No timeout or window of `order` runs while one of the route's streams is not being read."""

import time

import pytest

from harness import judge, many_orders, on_each_source, on_kafka, order, orders, route, wait_for_value
from harness.takeover import brisk_source, run_several, wait_for_reports

SKIPS_GAPS = {"sequence": {"by": "json:/n", "gap_timeout": "4s", "on_gap": "skip"}}


def actions(db):
    return db.column("select action from siding.history")


def wait_for_clock(db, seconds):
    """Until the oldest waiting message has been in the table for that long."""
    db.wait_for(f"select clock_timestamp() - oldest_at > interval '{seconds} s' from siding.routes", True)


@on_each_source
@pytest.mark.parametrize("absence", ["stop", "stall"])
def test_no_gap_is_passed_while_the_broker_is_away(siding, broker, target, db, intercept, absence):
    proxy = intercept(broker)
    siding.start(route(brisk_source(broker), target, order=SKIPS_GAPS, lease="1s"))
    broker.publish(many_orders(20, 1, first=2))
    db.wait_for("select count(*) from siding.parked_groups", 20)

    getattr(proxy, absence)()
    broker.publish(many_orders(20, 1))
    wait_for_clock(db, 8)
    assert target.seen() == ""
    (proxy.start if absence == "stop" else proxy.resume)()

    target.wait_for_all(broker.published)
    judge(many_orders(20, 2), target.requests).check()
    assert actions(db) == []

    broker.deliver("A2", to=target)
    assert actions(db) == ["pass_gap"]


@on_each_source
def test_no_gap_is_passed_while_one_stream_cannot_be_read(siding, broker, target, db):
    missing = f"{broker.name}-{len(broker.streams)}"
    source = broker.source([broker.stream, missing])
    if broker.kind == "kafka":
        source["kafka"]["properties"] = {"topic.metadata.refresh.interval.ms": 1000}
    siding.start(route(source, target, order=SKIPS_GAPS))
    broker.publish(orders("A2 B2"))
    db.wait_for("select count(*) from siding.parked_groups", 2)
    wait_for_clock(db, 6)
    assert target.seen() == ""

    assert broker.add_stream() == missing
    broker.publish(orders("A1"), missing)

    target.wait_for("A2 B2")
    assert target.seen("A") == "A1 A2"


@on_kafka
def test_window_outlasts_the_takeover_of_a_killed_process(siding, broker, target, db):
    policy = {"event_time": {"by": "json:/at", "window": "1s"}}
    siding.install(route(brisk_source(broker), target.http(timeout="3s"), order=policy, lease="2s"))
    victim, _ = run_several(siding, 2)
    holders = "select count(distinct token) as holders, count(*) from siding._streams where free_at > now()"
    wait_for_value(lambda: tuple(db.rows(holders)[0]), (2, 3))

    victim.kill()
    start = int(time.time())
    messages = many_orders(50, 3)
    for place, message in enumerate(messages):
        timed = order(message.group, message.number, extra={"at": start + message.number})
        message.body, message.partition = timed.body, (place + message.number) % 3
    broker.publish(messages)

    target.wait_and_judge(messages)
    assert actions(db) == []


def test_no_gap_is_passed_while_a_pull_fails(siding, target, db):
    db.execute("create table outbox (id serial, body text)")
    db.execute("insert into outbox (body) values ('')")
    query = "select id, 'A' as customer, id + 1 as n from outbox where id > $1 order by id"
    pull = {"every": "100ms", "sql": {"url": db.url, "query": query, "watermark": "id", "start": "0"}}
    siding.start(route({"pull": pull}, target, group_by="json:/customer", order=SKIPS_GAPS))
    db.wait_for_group("A", state="waiting")

    db.execute("alter table outbox rename to away")
    wait_for_clock(db, 6)
    assert target.requests == []

    db.execute("alter table away rename to outbox")
    wait_for_reports(db, 1)
    target.wait_for_count(1)
    assert actions(db) == ["pass_gap"]
