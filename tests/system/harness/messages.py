"""Messages to publish. Most tests use orders: "A2" is customer A's second."""

import json
import re
import uuid
from dataclasses import dataclass, field, replace


@dataclass(slots=True)
class Message:
    body: bytes | None  # None is a Kafka tombstone
    key: bytes | str | None = None  # the Kafka key or the routing key
    headers: dict = field(default_factory=dict)
    properties: dict = field(default_factory=dict)  # AMQP only, such as correlation_id
    content_type: str | None = None
    id: str | None = field(default_factory=lambda: uuid.uuid4().hex)  # AMQP's message_id
    partition: int | None = None  # Kafka only; by default the key decides
    group: str | None = None  # these two are for the judge
    number: int | None = None


def cut(message):
    """Takes the closing brace off its body. `db.mend` puts it back."""
    return replace(message, body=message.body.removesuffix(b"}"))


def order(customer, number, size_bytes=0, extra=None, **options):
    """An order with the customer as its key. `extra` adds JSON fields; `options` are Message's."""
    fields = {"customer": customer, "n": number, **(extra or {})}
    body = json.dumps(fields)
    if size_bytes:
        body = json.dumps({**fields, "pad": "x" * (size_bytes - len(body) - len(', "pad": ""'))})
    options = {"key": customer, "content_type": "application/json", **options}
    return Message(body.encode(), group=customer, number=number, **options)


def orders(labels, **options):
    """orders("A1 A2 B1")"""
    return [order(name, int(number), **options) for name, number in re.findall(r"([^\s\d]+)(\d+)", labels)]


def many_orders(groups, each, first=1, **options):
    """`each` orders for every one of `groups` customers (c0-, c1-, ...), interleaved."""
    numbers = range(first, first + each)
    return [order(f"c{group}-", number, **options) for number in numbers for group in range(groups)]


_ORDER = re.compile(rb'"customer": "([^"]*)", "n": (\d+)')


def identify(body):
    """The customer and number in an order's body, or (None, None)."""
    found = _ORDER.search(body)
    return (found[1].decode(), int(found[2])) if found else (None, None)
