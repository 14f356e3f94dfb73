"""A database that goes back in time is noticed, and nothing is lost or overtaken without a word."""

import contextlib
from dataclasses import replace

import pytest

from harness import HOLD, many_orders, on_classic, on_each_source, on_kafka, order, orders, route, wait_for
from harness.postgres import PgBouncer
from harness.pushing import Door
from harness.replication import Failover, Snapshot, span_of
from harness.takeover import brisk_source, run_several, wait_for_reports, wait_for_state

pytestmark = on_classic
# How long a process waits for the others is database.timeout and five seconds.
BRISK_DATABASE = {"timeout": "3s"}


@pytest.fixture
def failover(own_db, cleanup):
    return Failover(own_db(), cleanup)


def brisk(source, target, **options):
    source = source if isinstance(source, dict) else brisk_source(source)
    return route(source, target.http(timeout="2s"), lease="1s", **options)


def rewinds(db):
    return db.column("select note from siding.history where action = 'database_rewound' order by occurred_at")


def deliver_one(broker, target, label="Z1"):
    broker.deliver(label, to=target)
    broker.wait_until_settled()


def block_ten_groups(broker, target, db):
    """Returns the 30 messages, once the broker has been told that they are safe."""
    messages = many_orders(10, 3)
    target.script = lambda request: 422 if request.number == 1 and request.group != "Z" else 200
    broker.publish(messages)
    wait_for(lambda: list(db.groups().values()) == [("blocked", 3)] * 10, "ten blocked groups")
    broker.wait_until_settled()
    return messages


def sent_followers(target):
    return [each.label for each in target.requests if each.group != "Z" and each.number > 1]


@on_kafka
@pytest.mark.parametrize("process_count", [1, 2])
def test_kafka_is_read_again_from_what_survived_a_failover(
    siding, broker, target, failover, chat, process_count
):
    db = failover.db
    siding.install(brisk(broker, target, notify=chat.notify()), database=BRISK_DATABASE)
    processes = run_several(siding, process_count)
    deliver_one(broker, target)
    failover.cut_replication()
    cut_at = db.value("select now()")
    block_ten_groups(broker, target, db)
    blocked_at = db.value("select date_trunc('second', now())")

    failover.fail_over()
    broker.publish(many_orders(10, 2, first=4))
    wait_for(lambda: list(db.groups().values()) == [("blocked", 5)] * 10, "the groups to be blocked again")

    assert sent_followers(target) == []
    (description,) = rewinds(db)
    since, until = span_of(description)
    assert since <= cut_at
    assert blocked_at <= until
    assert description in chat.wait_for("database_rewound")
    wait_for(lambda: any("database_rewound" in p.log and description in p.log for p in processes), "its log")
    wait_for_state(db, "running")

    target.script = lambda request: 200
    db.execute("select siding.release_all('orders')")
    target.wait_and_judge(broker.published)


@on_kafka
def test_tries_in_doubt_are_waited_for_although_the_failover_has_lost_their_record(
    siding, broker, target, failover
):
    """A1 is sent as it comes from Kafka, and B1 from the table. Neither gets an answer in time."""
    db, wait_s = failover.db, 12
    target.on("A1", HOLD, 200)
    target.on("B1", 422, HOLD, 200)
    retry = {"backoff": "1h", "max_backoff": "1h", "doubt_wait": f"{wait_s}s"}
    siding.start(brisk(broker, target, retry=retry), database=BRISK_DATABASE)
    broker.publish(orders("B1 B2"))
    db.wait_for_group("B", state="blocked", message_count=2)
    failover.cut_replication()
    db.release("B")
    broker.publish(orders("A1 A2"))
    in_doubt = [target.wait_for_request("A1"), target.wait_for_request("B1", 2)]
    db.wait_for_groups({"A": ("retrying", 2), "B": ("retrying", 2)})

    failover.fail_over()
    db.release("B")

    wait_for_state(db, "slow")
    assert "nothing is sent until" in db.value("select cause from siding.routes")
    for request, follower in zip(in_doubt, ("A2", "B2"), strict=True):
        assert target.wait_for_request(follower).started - request.started >= 2 + wait_s - 0.5


@on_kafka
@pytest.mark.parametrize("process_count", [1, 2])
def test_kafka_route_halts_if_the_failover_has_lost_a_persons_hold(
    siding, broker, target, failover, process_count
):
    db = failover.db
    siding.install(brisk(broker, target), database=BRISK_DATABASE)
    for _ in range(process_count):
        siding.run()
    deliver_one(broker, target)
    failover.cut_replication()
    db.execute("select siding.hold('orders', 'A')")
    broker.publish(orders("A1"))
    db.wait_for_group("A", state="held", message_count=1)
    wait_for_reports(db, 3)

    failover.fail_over()

    wait_for_state(db, "halted")
    assert "a person's hold" in db.value("select last_error from siding.routes")
    db.execute("select siding.hold('orders', 'A')")
    db.execute("select siding.resume('orders')")
    broker.deliver("B1", to=target)
    db.wait_for_group("A", state="held", message_count=1)
    assert target.seen("A") == ""


def check_halted_until_resumed(db, target, send, chat=None):
    """`send` gives the source a message of a group whose earlier ones were lost."""
    wait_for_state(db, "halted")
    send(order("c0-", 4))
    wait_for_reports(db, 3)
    assert sent_followers(target) == []
    (description,) = rewinds(db)
    assert "is in doubt; the route is halted until siding.resume()" in description
    assert db.value("select last_error from siding.routes") == description
    if chat:
        assert description in chat.wait_for("database_rewound")

    db.execute("select siding.resume('orders', 'the missing orders were entered by hand')")
    wait_for(lambda: sent_followers(target) == ["c0-4"], "the message after the loss")
    wait_for_state(db, "running")
    assert len(rewinds(db)) == 1


@pytest.mark.parametrize("meanwhile", ["running", "reloaded", "stopped", "killed", "pooled"])
def test_queue_is_halted_after_a_failover_that_lost_commits(
    siding, broker, target, failover, chat, cleanup, meanwhile
):
    db = failover.db
    if meanwhile == "pooled":
        pooler = PgBouncer(replace(db.address, port=failover.proxy.port))
        db.port_for_siding = cleanup.enter_context(contextlib.closing(pooler)).start().port
    process = siding.start(brisk(broker, target, notify=chat.notify()), database=BRISK_DATABASE)
    deliver_one(broker, target)
    failover.cut_replication()
    block_ten_groups(broker, target, db)
    if meanwhile == "reloaded":
        process.reload("reloaded")
    elif meanwhile == "stopped":
        process.stop()
    elif meanwhile == "killed":
        process.kill()

    failover.fail_over()
    if process.status is not None:
        process = siding.run()

    check_halted_until_resumed(db, target, lambda message: broker.publish([message]), chat)
    assert "database_rewound" in process.log


def test_follower_that_waits_at_the_failover_is_not_sent(siding, broker, target, failover):
    db = failover.db
    process = siding.start(brisk(broker, target), database=BRISK_DATABASE)
    deliver_one(broker, target)
    failover.cut_replication()
    block_ten_groups(broker, target, db)
    process.freeze()
    broker.publish(many_orders(10, 2, first=4))

    failover.fail_over()
    process.thaw()

    wait_for_state(db, "halted")
    wait_for_reports(db, 4)
    assert sent_followers(target) == []


def test_copy_of_the_files_that_is_put_back_is_noticed_by_a_running_process(siding, broker, target, own_db):
    """It has the same timeline, so only the process's own count of commits can tell."""
    db = own_db()
    siding.start(brisk(broker, target), database=BRISK_DATABASE)
    deliver_one(broker, target)
    snapshot = Snapshot(db.server)
    block_ten_groups(broker, target, db)
    assert rewinds(db) == []

    snapshot.put_back()

    check_halted_until_resumed(db, target, lambda message: broker.publish([message]))


def test_parked_message_that_was_delivered_in_the_lost_time_is_not_sent_after_later_ones(
    siding, broker, target, failover
):
    db = failover.db
    siding.start(brisk(broker, target), database=BRISK_DATABASE)
    target.script = lambda request: 500
    broker.publish(orders("A1 B1"))
    db.wait_for_groups({"A": ("retrying", 1), "B": ("retrying", 1)})
    db.execute("select siding.pause('orders')")
    failover.cut_replication()
    target.script = lambda request: 200 if request.group == "A" else 500
    db.execute("select siding.resume('orders')")
    broker.deliver("A2", to=target)
    wait_for(lambda: "A" not in db.groups(), "A to be through")

    failover.fail_over()
    wait_for_state(db, "halted")
    target.script = lambda request: 200
    db.execute("select siding.resume('orders')")

    first = db.wait_for_group("A", state="blocked")
    assert "the target may already have this message" in first.last_error
    db.wait_for_group("B", state="blocked")
    db.execute("select siding.skip_message(%s)", first.head_message_id)
    db.execute("select siding.release_all('orders')")
    broker.publish(orders("A3"))
    target.wait_for("A3 B1")
    assert [each.label for each in target.accepted if each.group == "A"] == ["A1", "A2", "A3"]


def test_release_for_another_reason_does_not_accept_a_rewind(siding, target, db):
    """The restored database shows only the group's old error, or its hold."""
    target.on("A1", 422, 200)
    siding.install(route({"inbox": {}}, target))
    db.hold("B")
    db.enqueue(orders("A1 B1"))
    siding.run()
    db.wait_for_group("A", state="blocked")
    db.wait_for_group("B", state="held")
    db.execute("update siding._routes set rewound_at = clock_timestamp()")

    for key in "AB":
        db.release(key)
        assert "the target may already have" in db.wait_for_group(key, state="blocked").last_error
    assert not target.accepted

    db.execute("select siding.release_all('orders')")
    target.wait_for("A1 B1")


def test_pushes_that_were_accepted_and_lost_halt_their_route(siding, target, failover):
    db, door = failover.db, Door()
    target.script = lambda request: 422 if request.number == 1 else 200
    siding.start(door.route(target, lease="1s"), database=BRISK_DATABASE).wait_for_log("listening")
    failover.cut_replication()
    assert [door.status(each) for each in many_orders(1, 3)] == [202] * 3

    failover.fail_over()

    def push(message):
        wait_for(lambda: door.status(message) == 202, "the push to be accepted")

    check_halted_until_resumed(db, target, push)


def test_files_that_are_put_back_during_the_halt_go_before_newer_ones(siding, inbound, target, failover):
    db, done = failover.db, siding.folder / "done"
    files = {"directory": str(inbound), "archive": str(done), "every": "50ms", "settle": "200ms"}
    siding.start(brisk({"files": files}, target, group_by="json:/customer"), database=BRISK_DATABASE)
    wait_for_reports(db, 1)
    db.hold("A")
    failover.cut_replication()
    (inbound / "1.json").write_bytes(order("A", 1).body)
    wait_for((done / "1.json").exists, "the file to be archived")

    failover.fail_over()
    wait_for_state(db, "halted")
    (inbound / "2.json").write_bytes(order("A", 2).body)
    wait_for_reports(db, 3)
    (done / "1.json").rename(inbound / "1.json")
    db.release("A")
    db.execute("select siding.resume('orders')")

    target.wait_for("A1 A2")
    assert target.seen() == "A1 A2"


@on_each_source
def test_failover_that_loses_nothing_is_no_incident(siding, broker, target, failover):
    db = failover.db
    siding.install(brisk(broker, target), database=BRISK_DATABASE)
    run_several(siding, 2)
    block_ten_groups(broker, target, db)

    failover.fail_over()
    broker.publish(many_orders(10, 2, first=4))
    wait_for(lambda: list(db.groups().values()) == [("blocked", 5)] * 10, "the followers to be parked")
    db.server.restart()
    target.script = lambda request: 200
    db.execute("select siding.release_all('orders')")

    target.wait_and_judge(broker.published)
    assert rewinds(db) == []


def test_route_that_the_database_has_forgotten_stops_and_says_so(siding, broker, target, failover):
    siding.install(brisk({"inbox": {}}, target, name="other"))
    failover.cut_replication()
    process = siding.start(brisk(broker, target), database=BRISK_DATABASE)
    block_ten_groups(broker, target, failover.db)

    failover.fail_over()
    broker.publish([order("c0-", 4)])

    process.wait_for_log("gone back to before the route was registered")
    assert sent_followers(target) == []
