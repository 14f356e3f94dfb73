"""The main job at size, checked by the judge."""

import json
import random

import pytest

from harness import OK, judge, many_orders, order, route, wait_for

BROKEN = {("c7-", 1), ("c250-", 40), ("c250-", 41), ("c613-", 77), ("c999-", 100)}


def fix_blocked_groups(db):
    for row in db.rows("select * from siding.parked_groups where state = 'blocked'"):
        payload = db.value("select payload from siding.parked_messages where id = %s", row.head_message_id)
        fixed = json.dumps({**json.loads(payload), "broken": False})
        db.execute("select siding.fix(%s, %s::text)", row.head_message_id, fixed)
        db.release(row.group_key)


@pytest.mark.heavy
@pytest.mark.brokers("kafka", "classic", soak=["quorum"])
def test_every_message_arrives_in_order_though_some_fail(siding, broker, target, db):
    chance = random.Random(1)
    target.script = lambda r: 422 if b'"broken": true' in r.body else 500 if chance.random() < 0.01 else OK
    messages = [
        order(each.group, each.number, extra={"broken": True})
        if (each.group, each.number) in BROKEN
        else each
        for each in many_orders(groups=1000, each=100)
    ]
    behind_a_broken_one = {(group, n) for group, first in BROKEN for n in range(first, 101)}
    process = siding.start(route(broker, target))

    broker.publish(messages)
    target.wait_for_all([m for m in messages if (m.group, m.number) not in behind_a_broken_one], within_s=240)
    for group, count in {"c7-": 100, "c250-": 61, "c613-": 24, "c999-": 1}.items():
        db.wait_for_group(group, state="blocked", message_count=count)
    wait_for(lambda: fix_blocked_groups(db) or not db.groups(), "the repaired groups to drain")
    process.stop()

    judge(messages, target.requests).check(allow_repeats=False)
    assert sum(each.status == 500 for each in target.requests) > 900
    assert db.value("select count(*) from siding.history where action = 'fix'") == len(BROKEN)
    broker.wait_until_settled()
