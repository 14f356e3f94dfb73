"""For tests of offsets, whose messages must all lie in Kafka's partition 0."""

from .messages import orders
from .takeover import brisk_route


def publish(broker, labels):
    broker.publish(orders(labels, partition=0))


def deliver_and_stop(siding, broker, target, labels):
    process = siding.start(brisk_route(broker, target))
    publish(broker, labels)
    broker.wait_until_settled()
    process.stop()
