"""A message whose group cannot be read holds back the later ones with its Kafka key."""

import pytest

from harness import HOLD, Message, on_classic, on_each_source, on_kafka, order, orders, route
from harness.batches import batch
from harness.messages import cut

pytestmark = on_kafka
BY_CUSTOMER = {"group_by": "json:/customer"}
NO_KEY = "(no key)"


def broken(customer, number, **options):
    return cut(order(customer, number, **options))


def batch_of(labels, key="a"):
    return batch(orders(labels), key)


def keyed(labels, key="a"):
    return orders(labels, key=key, partition=0)


@pytest.mark.parametrize("action", ["fix", "regroup", "skip"])
def test_later_messages_wait_through_a_restart_and_then_go_in_order(siding, broker, target, db, action):
    first = siding.start(route(broker, target, **BY_CUSTOMER))
    broker.publish([*keyed("A1"), broken("A", 2, key="a", partition=0), *keyed("A3"), *keyed("B1", "b")])
    target.wait_for("A1 B1")
    keyless = db.wait_for_group(NO_KEY, state="blocked").head_message_id
    assert f"message {keyless} in (no key)" in db.wait_for_group("A", state="waiting").waiting_for
    first.stop()
    siding.run()
    broker.publish([*keyed("A4", "other"), *keyed("C1"), *keyed("B2", "b")])
    target.wait_for("B2")
    db.wait_for_group("C", state="waiting")
    db.release("A")
    db.wait_for_group("A", state="waiting", message_count=2)
    assert (target.seen("A"), target.seen("C")) == ("A1", "")

    if action == "fix":
        db.mend(NO_KEY)
    elif action == "skip":
        db.execute("select siding.skip_message(%s)", keyless)
    else:
        db.execute("select siding.regroup(%s, 'A')", keyless)
        target.wait_for("C1")
        assert [each.id for each in db.messages("A")].index(keyless) == 0
        db.release("A")

    target.wait_for("A4 C1")
    db.wait_until_empty()
    assert target.seen("A") == ("A1 A3 A4" if action == "skip" else "A1 A2 A3 A4")


def test_earlier_messages_stay_ahead_although_they_fail_later(siding, broker, target, db):
    target.on("A1", HOLD, 200)
    siding.start(route(broker, target.http(timeout="1m"), **BY_CUSTOMER))
    broker.publish(keyed("A1 A2"))
    held = target.wait_for_request("A1")
    broker.publish([broken("A", 3, key="a", partition=0), *keyed("A4")])
    db.wait_for_group(NO_KEY, state="blocked")

    db.mend(NO_KEY)
    db.wait_for_group("A", message_count=4)
    target.answer(held, 500)

    target.wait_and_expect("A1 A1 A2 A3 A4")


@pytest.mark.parametrize("together", [False, True])
def test_several_are_put_back_in_order_whichever_is_fixed_first(siding, broker, target, db, together):
    siding.start(route(broker, target, **BY_CUSTOMER))
    broker.publish([(order if number in (2, 5) else broken)("A", number) for number in range(1, 6)])
    db.wait_for_group(NO_KEY, message_count=3)
    db.wait_for_group("A", message_count=2)

    if together:
        db.execute(
            "select siding.regroup(id, 'A')"
            " from (select id from siding.parked_messages where group_key = '(no key)' order by id desc) m"
        )
        db.release("A")
    for left in () if together else (3, 2, 1):
        db.wait_for_group(NO_KEY, state="blocked", message_count=left)
        assert target.seen() == ""
        db.mend(NO_KEY, place=-1)

    target.wait_and_expect("A1 A2 A3 A4 A5")


def test_more_keyless_messages_than_a_step_takes_are_not_overtaken(siding, broker, target, db):
    flood = [Message(b"{", f"k{number}", partition=0) for number in range(3000)]
    broker.publish([*flood, *keyed("A1", "k2999"), *keyed("B1", "b")])
    siding.start(route(broker, target, **BY_CUSTOMER))

    target.wait_for("B1")
    db.wait_for_group("A", state="waiting")
    assert target.seen() == "B1"

    db.execute("select siding.skip_group('orders', %s)", NO_KEY)
    target.wait_for("A1")


@on_each_source
@pytest.mark.parametrize("group_by", ["json:/customer", ["topic", "json:/customer"]], ids=["one", "list"])
def test_broken_body_without_a_telling_key_holds_back_the_group_that_it_appears_to_name(
    siding, broker, target, db, group_by
):
    key = None if broker.kind == "kafka" else "shared"
    target.on("A1", 500, 200)
    broker.publish([*keyed("A1", key), broken("A", 2, key=key, partition=0), *keyed("A3 B1 A4", key)])
    siding.start(route(broker, target, group_by=group_by))
    target.wait_for("A1 B1")
    db.wait_for_group(
        "A" if isinstance(group_by, str) else f"{broker.stream}|A", state="waiting", message_count=2
    )

    db.mend(NO_KEY)

    target.wait_and_expect("A1 A1 A2 A3 A4", group="A")


@on_classic
def test_fix_that_names_another_group_than_it_appeared_to_frees_that_one(siding, broker, target, db):
    siding.start(route(broker, target, **BY_CUSTOMER))
    broker.publish([broken("A", 1, key="shared"), *keyed("A2", "shared")])
    db.wait_for_group("A", state="waiting")

    db.execute("select siding.fix(%s, %s)", db.messages(NO_KEY)[0].id, order("B", 1).body)
    db.release(NO_KEY)

    target.wait_for("A2 B1")


def test_message_that_tells_nothing_of_its_group_holds_nothing_back(siding, broker, target, db):
    siding.start(route(broker, target, **BY_CUSTOMER))

    broker.publish([Message(b'{"n": 1, "cust', partition=0), *keyed("A2", None)])

    target.wait_for("A2")
    db.wait_for_group(NO_KEY, state="blocked", message_count=1)


@on_classic
@pytest.mark.parametrize("key", ["A", "orders.A.created"])
def test_routing_key_holds_back_only_the_group_that_it_names(siding, broker, target, db, key):
    siding.start(route(broker, target, **BY_CUSTOMER))
    broker.publish([*keyed("A1", key), Message(b"{", key), *keyed("A3 B1", key)])
    target.wait_for("A1 B1")
    db.wait_for_group("A", state="waiting", message_count=1)

    db.execute("select siding.fix(%s, %s)", db.messages(NO_KEY)[0].id, order("A", 2).body)
    db.release(NO_KEY)

    target.wait_and_expect("A1 A2 A3", group="A")


@pytest.mark.parametrize("options", [{}, {"dedupe": {"by": "json:/n"}}], ids=["plain", "dedupe"])
def test_body_that_cannot_be_split_holds_back_later_batches(siding, broker, target, db, options):
    independent = {"split": "json:/records", "on_refused_batch": "continue"}
    siding.start(route(broker, target, **BY_CUSTOMER, **independent, **options))
    broker.publish([batch_of("A1 B2"), cut(batch_of("A3 B4 A5")), batch_of("A6 B7"), batch_of("C8", "c")])
    target.wait_for("A1 B2 C8")
    db.wait_for_group("A", state="waiting")
    db.wait_for_group("B", state="waiting")

    db.mend("(unsplit)")

    target.wait_for("A6 B7")
    assert (target.seen("A"), target.seen("B")) == ("A1 A3 A5 A6", "B2 B4 B7")


@on_classic
def test_with_one_group_a_body_that_cannot_be_split_holds_back_all(siding, broker, target, db):
    siding.start(route(broker, target, group_by="none", split="json:/records"))
    broker.publish([batch_of("A1", None), cut(batch_of("A2 A3", None)), batch_of("A4", None)])
    db.wait_for_group("(all)", state="waiting", message_count=1)

    db.mend("(unsplit)")

    target.wait_and_expect("A1 A2 A3 A4")


def test_order_by_time_does_not_pass_a_keyless_message(siding, broker, target, db):
    by_time = {"event_time": {"by": "json:/n", "window": "200ms"}}
    siding.start(route(broker, target, **BY_CUSTOMER, order=by_time))
    broker.publish([*keyed("A1"), broken("A", 2, key="a", partition=0), *keyed("A3"), *keyed("B4", "b")])
    target.wait_for("B4")
    db.wait_for_group("A", state="waiting")

    db.mend(NO_KEY)

    target.wait_and_judge(broker.published)


def test_one_drain_reads_the_fix_and_sends_all(siding, broker, target, db):
    process = siding.start(route(broker, target, **BY_CUSTOMER, drain="scheduled"))
    broker.publish([broken("A", 1, key="a", partition=0), *keyed("A2 B1")])
    db.wait_for_group("A", state="waiting")
    db.wait_for_group("B", state="waiting")
    process.stop()
    siding.command("drain", "--include-blocked", expect=3)
    assert target.seen() == ""

    db.mend(NO_KEY)
    siding.command("drain")

    assert (target.seen("A"), target.seen("B"), db.groups()) == ("A1 A2", "B1", {})
