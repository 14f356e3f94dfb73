"""`siding apply-group-by` moves what is parked to the groups of a new group_by, in the order of arrival."""

import json

import pytest

from harness import HOLD, INBOX, Message, Reply, judge, on_classic, on_kafka, order, route, wait_for

pytestmark = on_classic
BY_SHOP = {"group_by": "json:/shop"}
BY_CUSTOMER = {"group_by": "json:/customer"}


def sale(label, shop, **options):
    """Its old group is its shop, and its new one its customer, which is the judge's too."""
    return order(label[0], int(label[1:]), extra={"shop": shop}, **{"key": "k", **options})


def lines(db):
    """{group_key: its orders' numbers}"""
    return {key: [json.loads(each.payload)["n"] for each in db.messages(key)] for key in db.groups()}


def apply(siding, *options, expect=0):
    done = siding.command("apply-group-by", "orders", "--json", *options, expect=expect)
    return done.log if expect else [tuple(row.values()) for row in done.json()]


@pytest.fixture
def batches(siding, inbound, target):
    """batches(messages, **settings) parks them by shop, and returns a maker of such routes."""

    def park(messages, **settings):
        def with_group_by(group_by):
            source = {"files": {"directory": str(inbound), "settle": "0ms"}}
            return route(source, target, split="json:", **group_by, **settings)

        (inbound / "orders.json").write_bytes(b"[" + b",".join(each.body for each in messages) + b"]")
        siding.install(with_group_by(BY_SHOP)).command("pull")
        return with_group_by

    return park


@on_kafka
def test_offsets_decide_between_groups_that_were_parked_out_of_turn(siding, broker, target, db):
    target.on("A1", HOLD, 200)
    siding.install(route(broker, target, **BY_SHOP))
    db.hold("south")
    process = siding.run()
    shops = ["north", "south", "south", "north"]
    broker.publish([sale(f"{name}{n + 1}", shops[n]) for n in range(4) for name in "AB"])
    db.wait_for_group("south", message_count=4)
    target.answer(target.wait_for_request("A1"), Reply(422))
    db.wait_for("select count(*) from siding.parked_messages", 8)
    db.wait_for_group("north", state="blocked")
    identities = set(db.column("select idempotency_key from siding.parked_messages"))
    siding.configure(route(broker, target, **BY_CUSTOMER))
    assert "while the route is running" in apply(siding, expect=2)
    process.stop()

    assert apply(siding, "--dry-run") == [(8, 2, 0)]
    assert db.groups() == {"north": ("blocked", 4), "south": ("held", 4)}
    assert apply(siding) == [(8, 2, 0)]
    assert apply(siding) == []

    assert lines(db) == {"A": [1, 2, 3, 4], "B": [1, 2, 3, 4]}
    assert db.groups() == {"A": ("held", 4), "B": ("held", 4)}
    assert set(db.column("select idempotency_key from siding.parked_messages")) == identities
    siding.run()
    broker.publish([sale("A5", "east"), sale("B5", "east")])
    db.wait_for("select count(*) from siding.parked_messages", 10)
    db.release("A")
    db.release("B")
    target.wait_and_judge(broker.published, allow_repeats=False)


@on_kafka
def test_records_that_are_left_before_parked_ones_are_refused(siding, broker, target, db):
    siding.install(route(broker, target, **BY_SHOP))
    target.on("A1", HOLD)
    db.hold("south")
    process = siding.run()
    broker.publish([sale("A1", "north"), sale("A2", "north"), sale("A3", "south")])
    db.wait_for_group("south", message_count=1)
    request = target.wait_for_request("A1")
    process.begin_to_stop()
    target.answer(request, Reply(delay_s=0.5))
    process.finish()
    assert (target.seen(), db.group("north")) == ("A1", None)

    siding.configure(route(broker, target, **BY_CUSTOMER))
    assert "has a record left that came before message" in apply(siding, expect=2)
    assert apply(siding, "--force") == [(1, 1, 0)]


def test_queue_groups_are_split_in_order_and_held_where_they_merge(siding, broker, target, db):
    target.script = lambda request: 422
    process = siding.start(route(broker, target, **BY_SHOP))
    north = [sale(label, "north") for label in ("A1", "B1", "A2", "B2", "C1")]
    broker.publish([*north, sale("C2", "south"), order("D", 1), Message(b'{"customer": "E", "n": 1,')])
    db.wait_for("select count(*) from siding.parked_messages", 8)
    db.wait_for("select bool_and(state = 'blocked') from siding.parked_groups", True)
    process.stop()

    siding.configure(route(broker, target, **BY_CUSTOMER))
    assert apply(siding) == [(7, 5, 1)]

    assert db.groups() == {
        "A": ("blocked", 2),
        "B": ("ready", 2),
        "C": ("held", 2),
        "D": ("blocked", 1),
        "(no key)": ("blocked", 1),
    }
    assert "order of this group's messages is not known" in db.group("C").note
    target.script = lambda request: 200
    siding.run()
    broker.publish([order("E", 2)])
    target.wait_for("B1 B2")
    db.wait_for_group("E", state="waiting")
    db.release("A")
    db.release("D")
    target.wait_for("A1 A2 D1")


def test_queue_keeps_its_group_by_after_a_crash_even_with_nothing_parked(siding, broker, target, db):
    process = siding.start(route(broker, target, **BY_SHOP))
    broker.publish([sale("A1", "north")])
    target.wait_for("A1")
    process.kill()
    siding.configure(route(broker, target, **BY_CUSTOMER))

    def refusal():
        db.execute("update siding._processes set expires_at = now()")
        db.execute("update siding._drains set free_at = now()")
        db.execute("update siding._streams set free_at = now()")
        return siding.command("migrate", expect=2).log

    wait_for(lambda: "apply-group-by --force" in refusal(), "the crash to be given as the cause")
    assert "apply-group-by --force" in siding.command("check", "--connect", expect=2).log
    assert "has crashed" in apply(siding, expect=2)
    assert apply(siding, "--force") == [(0, 0, 0)]
    siding.command("migrate")


def test_stop_that_the_broker_does_not_answer_counts_as_a_crash(siding, broker, target, intercept):
    link = intercept(broker)
    process = siding.start(
        route(broker.source(heartbeat="5m"), target, **BY_SHOP), database={"timeout": "5s"}
    )
    broker.publish([sale("A1", "north")])
    target.wait_for("A1")
    link.stall()

    process.stop()

    link.cut()
    siding.configure(route(broker, target, **BY_CUSTOMER))
    assert "apply-group-by --force" in siding.command("migrate", expect=2).log


def test_inbox_takes_no_key_that_enqueue_would_ignore(siding, target):
    siding.configure(route(INBOX, target, group_by=["key", "json:/shop"]))
    assert "need a split" in siding.command("check", expect=2).log


def test_change_is_all_or_nothing_and_keeps_the_order_of_a_large_backlog(siding, target, db, batches):
    messages = [sale(f"{'AB'[n % 7 == 0]}{n}", f"shop{n * n % 11}") for n in range(1, 1301)]
    with_group_by = batches(messages)
    before = db.groups()
    siding.configure(with_group_by({"group_by": "json:/custmer"}))
    assert "would have no key" in apply(siding, expect=2)

    siding.configure(with_group_by(BY_CUSTOMER))
    with db.connect() as obstacle:
        obstacle.execute("lock siding._wake_ups")
        process = siding.spawn("apply-group-by", "orders")
        waiting = "select from pg_locks where not granted and relation = 'siding._wake_ups'::regclass"
        wait_for(lambda: db.rows(waiting), "the command to have moved the messages")
        process.kill()
    assert db.groups() == before

    assert apply(siding) == [(1300, 2, 0)]
    assert lines(db) == {name: [each.number for each in messages if each.group == name] for name in "AB"}
    assert db.value("select sum(bytes) from siding._group_totals") == db.value(
        "select sum(size) from siding._messages"
    )
    siding.command("drain")
    judge(messages, target.requests).check(allow_repeats=False)
    assert db.groups() == {}


def test_request_that_a_crash_left_open_holds_every_new_group_back(siding, target, db, batches):
    messages = [sale("B1", "north"), sale("A1", "north"), sale("B2", "south")]
    with_group_by = batches(messages, lease="500ms", retry={"doubt_wait": "1h"})
    db.hold("south")
    target.on("B1", HOLD)
    drain = siding.spawn("drain")
    target.wait_for_request("B1")
    drain.kill()
    siding.configure(with_group_by(BY_CUSTOMER))
    assert "while the route is running" in apply(siding, expect=2)
    db.execute("update siding._drains set free_at = now()")

    apply(siding)

    db.release("B")
    siding.run()
    for key in "AB":
        assert "got no answer" in db.wait_for_group(key, state="waiting").waiting_for
    assert len(target.requests) == 1


def test_sequence_takes_only_a_group_by_that_moves_nothing(siding, db, batches):
    with_group_by = batches([sale("A2", "A"), sale("A3", "A")], order={"sequence": {"by": "json:/n"}})
    siding.configure(with_group_by({"group_by": "none"}))
    assert "order or dedupe has placed" in apply(siding, expect=2)

    siding.configure(with_group_by(BY_CUSTOMER))
    db.hold("B")
    assert 'group "B" is held with nothing parked' in apply(siding, expect=2)
    db.release("B")
    assert apply(siding) == [(0, 0, 0)]
    siding.command("migrate")
    assert db.groups() == {"A": ("waiting", 2)}


def test_process_that_slept_through_the_change_sends_nothing(siding, target, db):
    process = siding.start(route(INBOX, target))
    db.wait_for("select array_agg(state::text) from siding.routes", ["running"])
    process.freeze()
    db.enqueue([sale(label, "north") for label in ("A1", "B1", "A2")])
    siding.configure(route(INBOX, target, group_by="none"))

    def outlast_the_process():
        db.execute("update siding._processes set expires_at = now()")
        db.execute("update siding._drains set free_at = now()")
        return siding.command("apply-group-by", "orders", expect=None).status == 0

    wait_for(outlast_the_process, "the change")
    process.thaw()

    process.wait_for_log("must be restarted with the new file")
    assert (lines(db), target.requests) == ({"(all)": [1, 1, 2]}, [])
    process.kill()
