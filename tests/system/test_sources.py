"""Kafka and RabbitMQ as sources: several of everything, acknowledgement, and reconnection."""

from harness import HOLD, Reply, judge, many_orders, orders, route, wait_for
from harness.marks import on_classic, on_kafka, on_rabbitmq
from harness.proxy import REQUESTS


def test_messages_from_before_and_after_the_start_arrive_once_and_in_order(siding, broker, target):
    broker.publish(many_orders(groups=20, each=10))
    process = siding.start(route(broker, target))
    broker.publish(many_orders(groups=20, each=10, first=11))

    target.wait_for_all(broker.published)
    process.stop()

    judge(broker.published, target.requests).check(allow_repeats=False)
    broker.wait_until_settled()


def test_route_reads_several_topics_or_queues(siding, broker, target):
    streams = [broker.stream, broker.add_stream(), broker.add_stream()]
    siding.start(route(broker.source(streams), target))

    for stream, labels in zip(streams, ["A1 A2", "B1 B2", "C1 C2"], strict=True):
        broker.publish(orders(labels, partition=0), stream)

    target.wait_and_judge(broker.published, allow_repeats=False)


@on_kafka
def test_two_routes_on_one_topic_each_get_everything(siding, broker, new_target, db):
    erp, crm = new_target(), new_target()
    erp.on("A1", 400)
    second_source = broker.source(consumer_group=f"{broker.name}-crm")
    siding.start(route(broker, erp, name="erp"), route(second_source, crm, name="crm"))
    broker.publish(orders("A1 A2"))

    crm.wait_for("A1 A2")
    db.wait_for_group("A", route="erp", state="blocked", message_count=2)
    assert (erp.seen(), db.groups("crm")) == ("A1", {})
    assert erp.requests[0].headers["idempotency-key"] != crm.requests[0].headers["idempotency-key"]


def test_routes_of_one_process_are_independent(siding, new_broker, new_target, db):
    kafka, rabbitmq, erp, crm = new_broker("kafka"), new_broker("classic"), new_target(), new_target()
    erp.on("A1", 400)
    siding.start(route(kafka, erp, name="erp"), route(rabbitmq, crm, name="crm"))

    kafka.publish(orders("A1 A2"))
    db.wait_for_group("A", route="erp", state="blocked", message_count=2)
    rabbitmq.publish(orders("A1 A2"))

    crm.wait_for("A1 A2")
    assert {each.headers["siding-route"] for each in crm.requests} == {"crm"}
    assert (erp.seen(), db.groups("crm")) == ("A1", {})


@on_classic
def test_run_route_starts_only_the_routes_named(siding, broker, target):
    other = broker.add_stream()
    broker.publish(orders("A1"))
    broker.publish(orders("B1"), other)
    siding.install(route(broker, target), route(broker.source([other]), target, name="other"))

    process = siding.run("--route", "other")
    target.wait_for("B1")
    process.stop()

    assert (target.seen(), broker.backlog()) == ("B1", 1)


@on_kafka
def test_consumer_group_is_named_after_the_route_and_shows_the_lag(siding, broker, target):
    source = broker.source()
    del source["kafka"]["consumer_group"]
    broker.consumer_group = f"siding-{broker.name}"
    siding.start(route(source, target, name=broker.name))

    broker.publish(many_orders(groups=10, each=3))

    broker.wait_until_settled()
    assert len(target.accepted) == 30


@on_kafka
def test_committed_offset_never_passes_an_open_request(siding, broker, target):
    target.on("B1", HOLD)
    siding.start(route(broker, target))
    broker.publish(orders("A1 B1 C1 D1", partition=0))

    held = target.wait_for_request("B1")
    target.wait_for("A1 C1 D1")
    wait_for(lambda: broker.committed_offsets()[0], "a commit")
    assert broker.committed_offsets()[0] == 1

    target.answer(held)
    broker.wait_until_settled()


def test_broker_keeps_a_failed_message_until_its_parking_is_committed(siding, broker, target, db, intercept):
    link = intercept(db)
    target.on("A1", HOLD)
    process = siding.start(route(broker, target))
    broker.publish(orders("A1"))
    held = target.wait_for_request("A1")

    link.stall_at(b"the reason for refusing", REQUESTS)
    target.answer(held, Reply(400, b"the reason for refusing"))
    wait_for(lambda: link.stalled_bytes[REQUESTS], "the attempt to park")
    process.kill()

    wait_for(lambda: broker.backlog() == 1, "the message to be back")
    assert db.groups() == {}


def test_source_reconnects_by_itself(siding, broker, target, intercept):
    link = intercept(broker)
    siding.start(route(broker, target))

    for first in (1, 11, 21):
        broker.publish(many_orders(groups=5, each=10, first=first))
        target.wait_for_all(broker.published)
        link.cut()

    judge(broker.published, target.requests).check()
    assert link.connection_count >= 3


def test_run_waits_for_a_broker_that_is_not_there_yet(siding, broker, target, intercept):
    link = intercept(broker)
    link.stop()
    broker.publish(orders("A1"))
    process = siding.start(route(broker, target))

    process.wait_for_log(str(link.port))
    link.start()

    target.wait_for("A1")


@on_rabbitmq
def test_run_waits_for_a_queue_and_never_declares_it(siding, broker, target):
    broker.delete(broker.stream)
    process = siding.start(route(broker, target))

    process.wait_for_log("NOT_FOUND")
    broker.create(broker.stream, arguments={"x-max-length": 12345})  # fails if it was declared otherwise
    broker.deliver("A1", to=target)


@on_classic
def test_run_waits_for_a_database_that_is_not_there_yet(siding, broker, target, db, intercept):
    link = intercept(db)
    siding.install(route(broker, target))
    link.stop()
    broker.publish(orders("A1"))

    siding.run().wait_for_log(str(link.port))
    assert (target.requests, broker.consumer_count()) == ([], 0)
    link.start()

    target.wait_for("A1")
