"""A group with messages pending in two partitions of one topic at once is blocked."""

import pytest

from harness import HOLD, Message, Reply, judge, many_orders, on_kafka, order, orders, route, wait_for
from harness.fleet import sender_of
from harness.takeover import brisk_route, spawn_as

pytestmark = on_kafka
BY_CUSTOMER = {"group_by": "json:/customer"}


def wait_for_spread(db, key, **columns):
    def blocked():
        group = db.group(key)
        is_spread = group and group.state == "blocked" and "two partitions" in group.last_error
        return is_spread and all(getattr(group, name) == value for name, value in columns.items()) and group

    return wait_for(blocked, lambda: f"{key} to be blocked as spread, but found {db.group(key)}")


def scattered(messages):
    for message in messages:
        message.partition = message.number % 3
    return messages


def test_groups_that_lie_on_several_partitions_are_blocked_with_the_choices(siding, broker, target, db):
    target.script = lambda request: Reply(delay_s=0.05)
    broker.publish(scattered(many_orders(groups=20, each=200)))
    broker.publish(orders("B1 B2 B3", partition=1))
    siding.start(route(broker, target, **BY_CUSTOMER))

    target.wait_for("B3")
    broker.wait_until_settled()

    (reason,) = db.rows("select reason, group_count from siding.failure_reasons")
    assert reason.group_count == 20
    for words in ("two partitions", "key the producer", "set order", "spread: unordered"):
        assert words in reason.reason
    assert db.value("select count(*) from siding.history where action = 'block'") == 20


def test_open_request_does_not_delay_the_block_and_a_release_sends_what_is_parked(siding, broker, target, db):
    target.on("A1", HOLD)
    siding.start(route(broker, target.http(timeout="1m"), **BY_CUSTOMER))
    broker.publish(orders("A1 A2", partition=0))
    held = target.wait_for_request("A1")
    broker.publish(orders("A3", partition=1))

    wait_for_spread(db, "A", message_count=3)
    target.answer(held)
    wait_for_spread(db, "A", message_count=2)
    assert target.seen() == "A1"

    db.release("A")
    target.wait_and_expect("A1 A2 A3")


def test_parked_group_shows_the_spread_and_blocks_again_for_later_messages(siding, broker, target, db):
    target.on("A1", 422, HOLD)
    siding.start(route(broker, target.http(timeout="1m"), **BY_CUSTOMER))
    broker.publish(orders("A1", partition=0))
    db.wait_for_group("A", state="blocked")
    broker.publish(orders("A2", partition=1))
    wait_for_spread(db, "A", message_count=2)
    assert "422" in db.messages("A")[0].last_error

    db.release("A")
    held = target.wait_for_request("A1", 2)
    broker.publish(orders("A3", partition=2))
    db.wait_for_group("A", message_count=3)
    target.answer(held)

    wait_for_spread(db, "A", message_count=1)
    assert target.seen() == "A1 A1 A2"


def test_release_does_not_accept_a_spread_that_nobody_could_see(siding, broker, target, db):
    target.on("A1", 422, 200)
    siding.start(route(broker, target, **BY_CUSTOMER))
    broker.publish(orders("A1", partition=0))
    head = db.wait_for_group("A", state="blocked").head_message_id

    with db.connect() as person:
        person.execute("select siding.fix_text(%s, '}', ' }')", [head])
        broker.publish(orders("A2", partition=1))
        db.wait_for_group("A", message_count=2)
        person.execute("select siding.release('orders', 'A')")

    wait_for_spread(db, "A", message_count=2)
    assert target.seen() == "A1"


def test_group_may_change_partition_once_nothing_is_pending_and_may_span_topics(siding, broker, target, db):
    other = broker.add_stream()
    target.on("A2", HOLD)
    siding.start(route(broker.source(broker.streams), target.http(timeout="1m"), **BY_CUSTOMER))
    broker.deliver("A1", to=target, partition=0)
    broker.wait_until_settled()
    broker.publish(orders("A2", partition=1))
    held = target.wait_for_request("A2")
    broker.publish(orders("A3 B1", partition=2), other)
    target.wait_for("B1")

    target.answer(held)

    target.wait_for("A3")
    assert db.column("select action from siding.history") == []


@pytest.mark.parametrize(
    "choice",
    [{"spread": "unordered"}, {"order": {"sequence": {"by": "json:/n"}}}],
    ids=["unordered", "order"],
)
def test_each_choice_lets_spread_groups_through(siding, broker, target, choice):
    broker.publish(scattered(many_orders(groups=5, each=30)))
    siding.start(route(broker, target, **BY_CUSTOMER, **choice))

    target.wait_for_all(broker.published)

    verdict = judge(broker.published, target.requests)
    assert not verdict.overlapping
    assert "spread" in choice or not verdict.faults


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"group_by": "none"}, "(all)"),
        (BY_CUSTOMER | {"split": "lines"}, "A"),
        (BY_CUSTOMER | {"dedupe": {"by": "json:/n"}}, "A"),
    ],
    ids=["one_group", "split", "dedupe"],
)
def test_routes_without_an_order_all_block(siding, broker, target, db, options, key):
    target.on("A1", HOLD)
    siding.start(route(broker, target.http(timeout="1m"), **options))
    broker.publish(orders("A1", partition=0))
    held = target.wait_for_request("A1")

    broker.publish(orders("A2", partition=1))

    wait_for_spread(db, key, message_count=2)
    target.answer(held)
    wait_for_spread(db, key, message_count=1)
    assert target.seen() == "A1"


def test_duplicates_and_keyless_messages_are_no_spread(siding, broker, target, db):
    target.on("A1", 422)
    siding.start(route(broker, target, **BY_CUSTOMER, dedupe={"by": "json:/n"}))
    broker.publish([order("A", 1, partition=0), Message(b"{}", partition=0)])
    db.wait_for_group("A", state="blocked")

    broker.publish([order("A", 1, partition=1), Message(b"{}", partition=1)])

    broker.wait_until_settled()
    assert "422" in db.group("A").last_error
    assert "/customer" in db.wait_for_group("(no key)", message_count=2).last_error


def test_two_processes_that_each_have_a_partition_notice_it(siding, broker, target, db):
    siding.install(brisk_route(broker, target, "1m", **BY_CUSTOMER))
    spawn_as(siding, 1)
    spawn_as(siding, 2)
    holders = (
        "select count(distinct token) as processes, count(*) from siding._streams where free_at is not null"
    )
    wait_for(lambda: db.rows(holders) == [(2, 3)], "both processes to hold a partition")
    broker.publish([order(name, partition, partition=partition) for partition, name in enumerate("PQR")])
    senders = {each.number: sender_of(each) for each in target.wait_for_count(3)}
    elsewhere = next(partition for partition in (1, 2) if senders[partition] != senders[0])

    target.on("A1", HOLD)
    broker.publish(orders("A1", partition=0))
    target.wait_for_request("A1")
    broker.publish(orders("A2", partition=elsewhere))

    wait_for_spread(db, "A", message_count=1)
    assert target.seen("A") == "A1"
