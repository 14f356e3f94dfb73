"""A Kafka log that loses its end, as after an unclean leader election."""

import os

import pytest

from harness import needs_current_librdkafka, orders, route
from harness.server import provided


@pytest.mark.soak
@needs_current_librdkafka
def test_log_that_is_cut_short_and_grows_past_the_route_halts_it(siding, own_broker, target, intercept):
    """The route stays in its group, so only the leader's epoch shows it, which librdkafka checks from 2.1."""
    siding.binary = provided("SIDING_CURRENT_BINARY")
    broker = own_broker("kafka")
    link = intercept(broker)
    process = siding.start(route(broker.source(properties={"session.timeout.ms": 120_000}), target))
    broker.publish(orders("A1 A2", partition=0))
    (segment,) = (broker.server.folder / "data" / f"{broker.stream}-0").glob("*.log")
    size = segment.stat().st_size
    broker.publish(orders("A3 A4", partition=0))
    broker.wait_until_settled()

    link.stop()
    broker.server.kill()
    os.truncate(segment, size)
    broker.server.start()
    broker.publish(orders("B1 B2 B3 B4", partition=0))
    link.start()

    process.wait_for_log("is halted")
    assert target.seen() == "A1 A2 A3 A4"
