"""A slow or huge group goes to the table, so that it holds up no other."""

import psycopg
import pytest

from harness import HOLD, OK, Reply, judge, many_orders, order, orders, route, wait_for
from harness.marks import on_each_broker, on_each_source

pytestmark = on_each_source


def crowded_route(broker, target, **options):
    """Has room for a few hundred messages."""
    source = broker.source() if broker.kind == "kafka" else broker.source(prefetch=100)
    return route(source, target.http(timeout="5m"), buffer="1MiB", **options)


def huge_group_then_another(count):
    huge = [order("A", number, size_bytes=2000, partition=0) for number in range(1, count + 1)]
    return huge + orders("B1", partition=0)


@on_each_broker
def test_slow_huge_group_does_not_hold_up_another(siding, broker, target):
    target.script = lambda request: Reply(delay_s=0.3)
    broker.publish(huge_group_then_another(1000))  # five minutes of A
    siding.start(crowded_route(broker, target))

    target.wait_for("B1")

    target.script = lambda request: OK
    target.wait_and_judge(broker.published, within_s=120, allow_repeats=False)


@pytest.mark.parametrize(("status", "start"), [(200, "A1 A2 "), (500, "A1 A1 A2 ")])
def test_group_parked_with_its_request_open_waits_for_the_outcome(siding, broker, target, db, status, start):
    target.on("A1", HOLD, 200)
    broker.publish(huge_group_then_another(400))
    siding.start(crowded_route(broker, target))

    target.wait_for("B1")
    head = db.wait_for_group("A", message_count=400).head_message_id
    siding.command("drain", "--max-time", "500ms", expect=3)
    with pytest.raises(psycopg.DatabaseError, match="being sent"):
        db.execute("select siding.skip_message(%s)", head)
    assert target.seen("A") == "A1"
    target.answer(target.tries("A1")[0], status)

    target.wait_for_all(broker.published)
    assert target.seen("A").startswith(start)
    judge(broker.published, target.requests).check(allow_repeats=False)


def test_group_parked_with_its_request_open_survives_a_crash(siding, broker, target, db):
    target.on("A1", HOLD, 200)
    broker.publish(huge_group_then_another(400))
    settings = {**crowded_route(broker, target, lease="1s"), "target": target.http(timeout="10s")}
    process = siding.start(settings)
    db.wait_for_group("A", message_count=400)

    process.kill()
    siding.command("drain")

    held, again = target.tries("A1")
    assert again.started - held.started >= 10
    judge(broker.published[:400], [each for each in target.requests if each.group == "A"]).check()


def test_spilled_group_resumes_unaided_on_a_scheduled_route(siding, broker, target, db):
    target.on("A1", HOLD)
    broker.publish(huge_group_then_another(400))
    siding.start(crowded_route(broker, target, drain="scheduled"))
    target.wait_for("B1")

    target.answer(target.tries("A1")[0])

    target.wait_for_all(broker.published)
    db.wait_until_empty()


def test_many_slow_groups_in_the_table_leave_slots_for_new_ones(siding, broker, target, db):
    target.script = lambda request: (
        OK if request.group == "B" else 500 if request.headers["siding-attempt"] == "1" else HOLD
    )
    siding.start(crowded_route(broker, target, concurrency=8))
    broker.publish(many_orders(groups=30, each=1))
    wait_for(lambda: len(target.open_requests()) >= 6, "the drain to take its slots")

    broker.publish(orders("B1 B2"))

    target.wait_for("B2")
    target.stop()
