"""Reads the text that was committed with a group's offsets, by an OffsetFetch request of version 1.

confluent-kafka cannot be used for this: it reads past the end of the text, and appends what it finds there.
"""

import io
import socket
import struct

from confluent_kafka import KafkaError, KafkaException

from .ports import HOST
from .waiting import DEADLINE_S

_OFFSET_FETCH = 9


def _string(text):
    return struct.pack(">h", len(text.encode())) + text.encode()


def _take(stream, layout):
    return struct.unpack(layout, stream.read(struct.calcsize(layout)))


def _take_string(stream):
    (size,) = _take(stream, ">h")
    return stream.read(max(size, 0)).decode()


def fetch_stamps(port, group, topic, count):
    """{partition: text} for the first `count` partitions. The broker must be the group's coordinator."""
    request = struct.pack(">hhi", _OFFSET_FETCH, 1, 0) + _string("tests") + _string(group)
    request += struct.pack(">i", 1) + _string(topic) + struct.pack(f">i{count}i", count, *range(count))
    with socket.create_connection((HOST, port), DEADLINE_S) as link, link.makefile("rb") as incoming:
        link.sendall(struct.pack(">i", len(request)) + request)
        answer = io.BytesIO(incoming.read(*_take(incoming, ">i")))
    _take(answer, ">ii")  # the request's number, and one topic
    _take_string(answer)
    stamps = {}
    for _ in range(*_take(answer, ">i")):
        partition, _offset = _take(answer, ">iq")
        stamps[partition] = _take_string(answer)
        (code,) = _take(answer, ">h")
        if code:
            raise KafkaException(KafkaError(code))
    return stamps
