"""A Kafka log that loses its end, as after an unclean leader election."""

import os

import pytest

from harness import HOLD, orders, route
from harness.marks import needs_current_librdkafka
from harness.one_partition import publish
from harness.server import provided
from harness.takeover import brisk_route


def cut_logs(broker, sizes):
    broker.server.kill()
    for stream, size in sizes.items():
        os.truncate(broker.segment(stream), size)
    broker.server.start()


@pytest.mark.parametrize(
    "library", ["system", pytest.param("current", marks=[pytest.mark.soak, needs_current_librdkafka])]
)
def test_log_that_is_cut_short_and_grows_past_the_route_halts_it(
    siding, own_broker, target, intercept, library
):
    """The route stays in its group, and its next offset is in range again."""
    if library == "current":
        siding.binary = provided("SIDING_CURRENT_BINARY")
    broker = own_broker("kafka")
    link = intercept(broker)
    process = siding.start(route(broker.source(properties={"session.timeout.ms": 120_000}), target))
    publish(broker, "A1 A2")
    size = broker.segment().stat().st_size
    publish(broker, "A3 A4")
    broker.wait_until_settled()

    link.stop()
    cut_logs(broker, {broker.stream: size})
    publish(broker, "B1 B2 B3 B4")
    link.start()

    process.wait_for_log("is halted")
    assert target.seen() == "A1 A2 A3 A4"


@pytest.mark.soak
def test_log_that_is_cut_short_behind_an_unsettled_record_halts_the_next_start(
    siding, own_broker, target, db
):
    """Each topic keeps the record at which reading resumes, and loses two that were settled."""
    broker = own_broker("kafka")
    topics = {name: broker.add_stream(partitions=1) for name in ("regrown", "short", "marker")}
    target.script = lambda request: HOLD if request.group.startswith("held") else 200
    source = broker.source(list(topics.values()), properties={"session.timeout.ms": 3000})
    process = siding.start(brisk_route(broker, target, "3s", source, retry={"backoff": "5m"}))
    process.wait_for_log("stream_started", count=3)
    sizes = {}
    for name, broker.stream in topics.items():
        publish(broker, f"held-{name}1")
        sizes[broker.stream] = broker.segment().stat().st_size
        publish(broker, f"{name}1 {name}2")
    target.wait_for("regrown2 short2 marker2")
    process.kill()

    cut_logs(broker, sizes)
    broker.publish(orders("B1 B2 B3"), topics["regrown"])
    broker.stream = topics["marker"]
    broker.transact(orders("C1"))
    publish(broker, "C2")

    siding.run().wait_for_log("is halted", count=3)
    assert target.seen("B") == target.seen("C") == ""
    db.execute("select siding.reset('orders')")
    target.wait_for("B1 B2 B3 C1 C2")
