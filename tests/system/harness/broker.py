"""What a test can ask of any broker. kafka.py and rabbitmq.py add what only they can do."""

import secrets

from .messages import orders
from .waiting import DEADLINE_S, wait_for, wait_for_value


class Broker:
    """One test's topics or queues (`streams`) on a server. The first is made at once, and is the default."""

    kind = None  # "kafka", "classic" or "quorum"

    def __init__(self, address):
        self.address = address
        self.port = address.port
        self.port_for_siding = address.port  # a proxy's, once one stands in front
        self.name = f"test-{secrets.token_hex(6)}"
        self.streams = []
        self.published = []  # every message, for the judge
        self.stream = self.add_stream()

    def add_stream(self, **options):
        """Creates another topic or queue, and returns its name."""
        name = f"{self.name}-{len(self.streams)}"
        self.create(name, **options)
        self.streams.append(name)
        return name

    def publish(self, messages, stream=None):
        """Returns once the broker has confirmed them all."""
        self._publish(messages, stream or self.stream)
        self.published += messages

    def deliver(self, labels, to, **options):
        """Publishes the orders ("A1 B2"), and waits until that target has accepted them."""
        __tracebackhide__ = True
        self.publish(orders(labels, **options))
        to.wait_for(labels)

    def wait_until_settled(self, stream=None, within_s=DEADLINE_S):
        __tracebackhide__ = True
        wait_for_value(lambda: self.backlog(stream), 0, within_s)

    def wait_for_received(self, count):
        """Waits until the default stream, as a target, has had that many, and returns all that it has had."""
        wait_for(lambda: len(self.received()) >= count, f"{count} messages")
        return self.received()

    def drop(self):
        for stream in self.streams:
            self.delete(stream)

    def source(self, streams=None, **options):
        """A route's `source`, reading the default stream unless others are named."""
        raise NotImplementedError

    def backlog(self, stream=None):
        """How many messages a new consumer would get."""
        raise NotImplementedError

    def create(self, stream, **options):
        raise NotImplementedError

    def delete(self, stream):
        raise NotImplementedError

    def _publish(self, messages, stream):
        raise NotImplementedError
