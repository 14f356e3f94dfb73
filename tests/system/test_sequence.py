"""`order.sequence`."""

import random

from harness import Message, judge, many_orders, order, orders, route
from harness.marks import on_classic, on_each_broker, on_each_source, on_kafka
from harness.takeover import brisk_route, wait_for_processes

pytestmark = on_classic


def resequenced(broker, target, **options):
    return route(broker, target, order={"sequence": {"by": "json:/n", **options}})


@on_each_source
def test_gap_leaves_only_its_group_waiting_through_a_kill(siding, broker, target, db):
    process = siding.start(brisk_route(broker, target, order={"sequence": {"by": "json:/n"}}))
    broker.publish(orders("A4 A1 B2 A3 B1"))

    target.wait_for("A1 B1 B2")
    db.wait_for_group("A", state="waiting", waiting_for="number 2", message_count=2)
    assert sorted((each.position, each.order_value) for each in db.messages("A")) == [(None, 3), (None, 4)]
    db.wait_for_groups({"A": ("waiting", 2)})
    process.kill()

    siding.run()
    broker.publish(orders("B3 A2"))
    target.wait_for("A4 B3")
    assert (target.seen("A"), target.seen("B")) == ("A1 A2 A3 A4", "B1 B2 B3")
    db.wait_until_empty()
    assert db.column("select action from siding.history") == []


@on_kafka
def test_groups_spread_over_partitions_and_processes_arrive_in_order(siding, broker, target, db):
    chance = random.Random(1)
    target.script = lambda request: chance.choice([200] * 30 + [500])
    siding.start(resequenced(broker, target))
    siding.run()
    wait_for_processes(db, 2)
    in_order = many_orders(groups=50, each=40)
    shuffled = chance.sample(in_order, len(in_order)) + chance.sample(in_order, 300)
    for message in shuffled:
        message.partition = chance.randrange(3)
    broker.publish(shuffled)

    target.wait_for_all(in_order)
    db.wait_for("select dropped_count from siding.routes", 300)
    judge(in_order, target.requests).check(allow_repeats=False)


def test_start_and_step_are_kept_and_a_number_that_fits_neither_is_not_sent(siding, broker, target, db):
    siding.start(resequenced(broker, target, start=0, step=10))
    broker.publish(orders("A20 A0 A15 A10 A10 A100"))

    db.wait_for_group("A", state="waiting", waiting_for="number 30", message_count=2)
    assert target.seen() == "A0 A10 A20"
    assert "does not fit" in db.value("select last_error from siding.parked_messages where order_value = 15")
    assert db.dropped_count() == 1


def test_gap_blocks_with_a_notice_until_its_number_comes_or_a_person_passes_it(
    siding, broker, target, chat, db
):
    siding.start(resequenced(broker, target, gap_timeout="300ms") | {"notify": chat.notify()})
    broker.publish(orders("A2 B4"))

    for key in "AB":
        db.wait_for_group(key, state="blocked", last_error="number 1 has not come within gap_timeout")
    assert b"has not come" in chat.server.wait_for_count(1)[0].body

    broker.publish(orders("A1"))
    siding.command("pass-gap", "orders", "B", "--note", "cancelled")
    target.wait_for("A2 B4")
    assert (target.seen("A"), target.seen("B")) == ("A1 A2", "B4")
    passed = db.rows("select note, detail from siding.history where action = 'pass_gap'")
    assert passed == [("cancelled", "numbers 1 to 3")]
    assert "not waiting for a number" in siding.command("pass-gap", "orders", "B", expect=1).log


def test_number_that_comes_after_its_gap_was_skipped_is_kept_and_never_sent(siding, broker, target, db):
    siding.start(resequenced(broker, target, gap_timeout="300ms", on_gap="skip"))
    broker.publish(orders("A1 A3 A6"))
    target.wait_for("A6")
    assert db.column("select detail from siding.history order by id") == ["number 2", "numbers 4 to 5"]

    broker.publish(orders("A3 A4 A7"))
    target.wait_for("A7")
    late = db.wait_for_group("A", state="blocked", message_count=1)
    assert late.last_error == "number 4 came after its gap was passed"
    db.release("A")
    db.wait_for_group("A", state="blocked")

    db.execute("select siding.fix_text(%s, '4', '8')", late.head_message_id)
    db.release("A")
    db.wait_until_empty()
    assert target.seen() == "A1 A3 A6 A7 A8"
    assert db.dropped_count() == 1


def test_restarted_counter_stops_its_group_until_a_person_accepts_it(siding, target, db):
    siding.start(resequenced({"inbox": {}}, target, start="first"))

    db.enqueue(orders("A1 A2 A3 B41 B42"))
    target.wait_for("A3 B42")
    db.enqueue(orders("A1 A2 A3 A4", extra={"run": 2}))
    db.enqueue(orders("B42 B43"))
    target.wait_for("B43")
    assert "number 1 has come before" in db.wait_for_group("A", state="blocked", message_count=4).last_error
    assert (target.seen("A"), db.dropped_count()) == ("A1 A2 A3", 1)

    siding.command("restart-order", "orders", "A")

    db.wait_until_empty()
    assert target.seen("A") == "A1 A2 A3 A1 A2 A3 A4"


def test_no_gap_times_out_while_its_number_cannot_come(siding, broker, target, db):
    process = siding.start(resequenced(broker, target, gap_timeout="1h"))
    broker.publish(orders("A2"))
    db.wait_for_group("A", state="waiting")
    process.stop()
    db.execute("update siding._messages set received_at = received_at - interval '2 hours'")
    db.execute("update siding._group_states set due_at = now()")

    siding.start(resequenced(broker, target, gap_timeout="1h", on_gap="skip"))
    db.wait_for("select due_at > now() from siding._group_states", True)
    broker.publish(orders("A1"))
    target.wait_and_expect("A1 A2")


def test_unreadable_number_blocks_its_group_and_takes_its_place_once_fixed(siding, broker, target, db):
    siding.start(resequenced(broker, target))
    broker.publish([*orders("A1"), Message(b'{"customer": "A", "n": "three"}', "A"), *orders("A2 A4 B1")])

    target.wait_for("A1 B1")
    group = db.wait_for_group("A", state="blocked", message_count=3, last_error="json:/n is not a number")
    db.release("A")
    db.wait_for_group("A", state="blocked")
    assert target.seen("A") == "A1"

    db.execute("""select siding.fix_text(%s, '"three"', '3')""", group.head_message_id)
    db.release("A")
    target.wait_and_expect("A1 A2 A3 A4", group="A")


def test_failures_holds_and_open_edits_work_as_on_any_route(siding, broker, target, db):
    target.on("A2", 422)
    siding.install(resequenced(broker, target, gap_timeout="200ms", on_gap="skip"))
    db.hold("H")
    broker.publish(orders("H2 A2 A1 A3"))  # first, or a pause after A2 would pass for a gap
    siding.run()
    group = db.wait_for_group("A", state="blocked", message_count=2)

    with db.connect() as session:
        session.execute("select siding.skip_message(%s)", [group.head_message_id])
        broker.publish(orders("A4 B2"))
        target.wait_for("B2")
    broker.publish(orders("H1"))
    db.wait_for_group("H", state="held", message_count=2)
    assert db.group("A").state == "blocked"
    db.release("A")
    db.release("H")

    db.wait_until_empty()
    assert (target.seen("A"), target.seen("H")) == ("A1 A2 A3 A4", "H1 H2")
    actions = db.column("select action from siding.history where group_key = 'A' order by id")
    assert actions == ["block", "skip", "release", "resolve"]


def test_message_without_a_key_is_never_taken_for_a_repeat(siding, broker, target, db):
    siding.start(resequenced(broker, target))
    broker.publish([order("A", 2, key=""), order("B", 2, key=""), *orders("A1")])
    first = db.wait_for_group("(no key)", state="blocked", message_count=2).head_message_id

    db.execute("select siding.regroup(%s, 'A')", first)
    db.release("A")
    target.wait_and_expect("A1 A2")


def test_erase_reset_and_retention_forget_where_a_group_was(siding, broker, target, db):
    process = siding.start(resequenced(broker, target))
    marks = "select count(*) from siding._marks"

    def starts_again():
        count = len(target.accepted)
        broker.publish(orders("A1"))
        target.wait_for_count(count + 1)
        db.wait_until_empty()

    starts_again()
    db.execute("select siding.erase('orders', 'A')")
    assert db.value(marks) == 0
    starts_again()
    process.stop()
    db.execute("select siding.reset('orders')")
    siding.start(resequenced(broker, target, remember="1s"))
    starts_again()
    db.wait_for(marks, 0)
    starts_again()


@on_each_broker
def test_gap_forbids_a_change_of_order_and_is_no_longer_shown_once_passed(siding, broker, target, db):
    process = siding.start(resequenced(broker, target))
    broker.publish(orders("A2 A5"))
    db.wait_for_group("A", waiting_for="number 1", message_count=2)
    process.stop()

    assert "cannot change" in siding.configure(route(broker, target)).command("migrate", expect=2).log
    siding.configure(resequenced(broker, target)).command("pass-gap", "orders", "A")

    assert db.value("select waiting_for from siding.parked_groups") is None
