"""Processes that join and leave in good health share the work and repeat nothing."""

from harness import HOLD, Reply, judge, many_orders, order, orders, route, wait_for
from harness.fleet import sender_of
from harness.marks import on_classic, on_each_broker, on_kafka, on_rabbitmq
from harness.proxy import REQUESTS
from harness.takeover import brisk_route, spawn_as, wait_for_processes, wait_for_reports, wait_for_state

pytestmark = on_kafka
DEBUG = {"level": "debug"}
OFFERED = "asking for the lease"


def patient_route(broker, target, **options):
    """Nothing here expires within a test."""
    is_kafka = broker.kind == "kafka"
    properties = {"session.timeout.ms": 300_000, "heartbeat.interval.ms": 200}
    source = broker.source(properties=properties) if is_kafka else broker.source(heartbeat="5m")
    return brisk_route(broker, target, "5m", source, lease="10m", **options)


def one_on_each_partition(number):
    return [order(name, number, partition=partition) for partition, name in enumerate("ABC")]


@on_each_broker
def test_clean_stop_hands_over_without_waiting_for_anything_to_expire(siding, broker, target, db):
    target.script = lambda request: Reply(delay_s=0.01)
    first = spawn_as(siding.install(patient_route(broker, target)), 1)
    broker.publish(many_orders(groups=10, each=50))
    target.wait_for_count(1)
    spawn_as(siding, 2)
    wait_for_processes(db, 2)

    broker.publish(many_orders(groups=10, each=50, first=51))
    first.stop()
    broker.publish(many_orders(groups=10, each=1, first=101))

    target.wait_and_judge(broker.published, allow_repeats=False)


@on_rabbitmq
def test_one_process_reads_a_queue_and_the_others_stand_by(siding, broker, target, db):
    siding.install(patient_route(broker, target))
    for number in (1, 2, 3):
        spawn_as(siding, number)
    wait_for_processes(db, 3)

    broker.publish(many_orders(groups=20, each=10))

    target.wait_for_all(broker.published)
    assert (broker.consumer_count(), len(set(map(sender_of, target.requests)))) == (1, 1)


@on_rabbitmq
def test_queues_behind_a_consistent_hash_exchange_spread_the_work(siding, broker, target):
    queues = [broker.stream, broker.add_stream()]
    exchange = broker.spread_by_key(queues)
    target.on("c1-5 c2-5 c3-5", 500, 200)
    for number, queue in enumerate(queues):
        spawn_as(siding.install(brisk_route(broker, target, "30s", broker.source([queue]))), number)

    broker.publish(many_orders(groups=40, each=10), exchange)

    target.wait_and_judge(broker.published, allow_repeats=False)
    assert {sender_of(each) for each in target.requests if each.number == 1} == {0, 1}


def test_new_owner_waits_for_the_open_request_and_the_old_one_starts_nothing(siding, broker, target, db):
    target.on("A1 B1 C1", HOLD)
    spawn_as(siding.install(patient_route(broker, target), log=DEBUG), 1)
    broker.publish(one_on_each_partition(1) + one_on_each_partition(2))
    held = [target.wait_for_request(label) for label in ("A1", "B1", "C1")]

    spawn_as(siding, 2).wait_for_log(OFFERED)
    wait_for_reports(db)
    assert len(target.requests) == 3
    for request in held:
        target.answer(request)

    target.wait_and_judge(broker.published, allow_repeats=False)
    assert {sender_of(each) for each in target.requests if each.number == 2} == {1, 2}


def test_partition_whose_lease_comes_late_stops_none_that_is_being_read(siding, broker, target, db):
    siding.start(route(broker, target)).wait_for_log("reading", count=3).stop()

    with db.connect() as other:
        other.execute("select from siding._streams where name like '%/0 (%' for update")
        siding.run()
        broker.publish(one_on_each_partition(1))
        target.wait_for("B1 C1")
    target.wait_for("A1")
    broker.publish(one_on_each_partition(2))

    target.wait_and_judge(broker.published, allow_repeats=False)


def test_partitions_that_start_in_turn_behind_a_long_fetch_never_go_back(siding, broker, target, db):
    """If librdkafka is left to look up a first offset, it applies the late answer to a later assignment."""
    broker.stream = broker.add_stream(partitions=4)
    target.script = lambda request: Reply(delay_s=0.7)
    source = broker.source(properties={"fetch.wait.max.ms": 10_000})
    siding.start(route(source, target)).wait_for_log("reading", count=4).stop()

    def let_start(holder):
        started = process.log.count("reading")
        wait_for_reports(db, 1)
        holder.commit()
        process.wait_for_log("reading", count=started + 1)

    def deliver(number):
        broker.publish(one_on_each_partition(number))
        target.wait_for_all(broker.published)

    with db.connect() as second, db.connect() as third, db.connect() as last:
        for partition, holder in enumerate((second, third, last), 1):
            holder.execute("select from siding._streams where name like %s for update", [f"%/{partition} (%"])
        process = siding.run().wait_for_log("reading")
        let_start(second)
        let_start(third)
        deliver(1)
        let_start(last)
    for number in range(2, 6):
        deliver(number)

    judge(broker.published, target.requests).check(allow_repeats=False)
    assert process.log.count("reading") == 4


def test_group_parked_by_one_owner_is_parked_for_the_next(siding, broker, target, db):
    target.on("A2 B2 C2", 400)
    first = siding.start(patient_route(broker, target), log=DEBUG)
    siding.run().wait_for_log(OFFERED)
    broker.publish(one_on_each_partition(1) + one_on_each_partition(2))
    db.wait_for_groups(dict.fromkeys("ABC", ("blocked", 1)))

    first.stop()
    broker.publish(one_on_each_partition(3))

    db.wait_for_groups(dict.fromkeys("ABC", ("blocked", 2)))
    assert len(target.requests) == 6


def test_rolling_restarts_under_load_repeat_nothing_and_leave_no_lag(siding, broker, target):
    target.script = lambda request: Reply(delay_s=request.number % 7 * 0.005)
    processes = [siding.start(patient_route(broker, target)), siding.run()]

    for turn in range(8):
        broker.publish(many_orders(groups=50, each=10, first=turn * 10 + 1))
        target.wait_for_count(turn * 500 + 100)
        processes.pop(0).stop()
        processes.append(siding.run())

    target.wait_for_all(broker.published)
    broker.wait_until_settled()
    judge(broker.published, target.requests).check(allow_repeats=False)


def test_rebalances_without_traffic_never_commit_past_the_end(siding, broker, target):
    siding.start(patient_route(broker, target))
    broker.publish(one_on_each_partition(1))
    broker.wait_until_settled()

    for _ in range(4):
        siding.run().wait_for_log("reading").stop()
        assert broker.committed_offsets() == broker.end_offsets()

    broker.publish(one_on_each_partition(2))
    target.wait_and_judge(broker.published, allow_repeats=False)


def test_partitions_that_move_during_a_pause_flow_afterwards(siding, broker, target, db):
    siding.install(patient_route(broker, target, buffer="1MiB"))
    db.execute("select siding.pause('orders')")
    broker.publish(many_orders(groups=30, each=60, size_bytes=1000))
    siding.run().wait_for_log("reading")
    wait_for_state(db, "paused")

    siding.run().wait_for_log("reading").stop()
    db.execute("select siding.resume('orders')")

    target.wait_and_judge(broker.published, allow_repeats=False)


def test_commit_that_the_broker_rejects_is_made_again(siding, broker, target, intercept):
    def members():
        (answer,) = broker.admin.describe_consumer_groups([broker.consumer_group]).values()
        return len(answer.result().members)

    link = intercept(broker)
    siding.start(brisk_route(broker, target, "30s"))
    broker.publish(orders("A1"))
    broker.wait_until_settled()

    link.stall_at(b"siding:", REQUESTS)  # the stamp of a commit
    broker.publish(orders("A2"))
    wait_for(lambda: link.stalled_bytes[REQUESTS], "a commit")
    wait_for(lambda: members() == 0, "the session to expire")
    link.resume()

    broker.wait_until_settled()
    assert target.seen() == "A1 A2"


@on_rabbitmq
def test_queue_with_another_consumer_is_left_alone_until_that_one_goes(siding, broker, target, db):
    with broker.address.channel() as channel:
        channel.basic_qos(0, 1, False)
        channel.basic_consume(broker.stream, callback=lambda message: None)
        broker.publish(orders("A1 A2 A3"))
        siding.start(route(broker, target)).wait_for_log("another consumer")
        db.wait_for("select bool_or(cause ~ 'another consumer') from siding._source_faults", True)
        assert target.requests == []

    target.wait_and_expect("A1 A2 A3")


@on_rabbitmq
def test_queue_that_is_deleted_and_declared_again_is_read_again(siding, broker, target):
    process = siding.start(route(broker, target))
    broker.deliver("A1", to=target)
    broker.wait_until_settled()

    broker.delete(broker.stream)
    process.wait_for_log("source_failed")  # sooner, the broker itself can lose track: see docs/guarantees.md
    broker.create(broker.stream)
    broker.publish(orders("A2"))

    target.wait_and_expect("A1 A2")


@on_classic
def test_subscription_that_ends_without_a_word_is_made_again(siding, broker, target, intercept):
    """The proxy turns the broker's basic.cancel into a method that Siding ignores."""
    intercept(broker).rewrite = (b"\0\x3c\0\x1e\x1famq.ctag", b"\0\x3c\0\x1f\x1famq.ctag")
    process = siding.start(route(broker, target))
    broker.deliver("A1", to=target)
    broker.wait_until_settled()

    process.freeze()
    broker.delete(broker.stream)
    broker.create(broker.stream)
    process.thaw()
    broker.deliver("A2", to=target)
    assert "cancelled the subscription" not in process.log
