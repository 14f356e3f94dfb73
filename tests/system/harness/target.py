"""An HTTP or HTTPS target that answers as a test tells it to, and records every request."""

import asyncio
import itertools
import json
import time
from dataclasses import dataclass, field

from .judge import judge
from .loop import background_loop, on_loop
from .messages import identify
from .ports import HOST, free_port
from .waiting import DEADLINE_S, is_failed_check, wait_for

__tracebackhide__ = is_failed_check


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    delay_s: float = 0

    def encode(self):
        headers = {"Content-Length": len(self.body), **self.headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"HTTP/1.1 {self.status} Status\r\n{lines}\r\n".encode() + self.body


OK = Reply()
HOLD = object()  # keep the request open until `Target.answer`
HANG_UP = object()  # close the connection without a reply


def limited_to(rate, headers=None):
    """A target's script: a token bucket that holds a second's worth of requests."""
    tokens, as_of = rate, time.monotonic()

    def script(_request):
        nonlocal tokens, as_of
        now = time.monotonic()
        tokens, as_of = min(tokens + (now - as_of) * rate, rate), now
        if tokens < 1:
            return Reply(429, headers=headers or {})
        tokens -= 1
        return OK

    return script


def forgetful(script):
    """The same script for a target that keeps no request's bytes, where those are too many."""

    def decide(request):
        request.head = request.body = b""
        return script(request)

    return decide


@dataclass(slots=True)
class Request:
    group: str | None  # group and number are read from an order's body, never from Siding's headers
    number: int | None
    started: float  # time.monotonic() at the first byte
    ended: float | None = None  # at the reply, or when the connection closed
    status: int | None = None  # None if no reply was sent
    connection: int = 0
    head: bytes = b""  # the request line and the header lines, as received
    body: bytes = b""
    applied: float | None = None  # for the judge: when the target applied a request that it never answered

    @property
    def label(self):
        return f"{self.group}{self.number}"

    @property
    def accepted(self):
        return self.status is not None and 200 <= self.status < 300

    @property
    def method(self):
        return self.head.split(b" ", 2)[0].decode()

    @property
    def path(self):
        return self.head.split(b" ", 2)[1].decode()

    @property
    def headers(self):
        """By lower-case name."""
        lines = (line.partition(":") for line in self.head.decode("latin-1").split("\r\n")[1:])
        return {name.lower(): value.strip() for name, _, value in lines}


class _Connection(asyncio.Protocol):
    def __init__(self, target, number):
        self.target = target
        self.number = number
        self.transport = None
        self.received = bytearray()
        self.first_byte_at = None
        self.request = None  # the one that awaits its reply

    def connection_made(self, transport):
        self.transport = transport
        self.target._connections[self.number] = self

    def eof_received(self):
        self._end_request()

    def connection_lost(self, _error):
        self._end_request()
        del self.target._connections[self.number]

    def data_received(self, data):
        if not self.received:
            self.first_byte_at = time.monotonic()
        self.received += data
        head_end = self.received.find(b"\r\n\r\n")
        if head_end < 0:
            return
        head = bytes(self.received[:head_end])
        _, found, rest = head.lower().partition(b"\r\ncontent-length:")
        end = head_end + 4 + (int(rest.partition(b"\r")[0]) if found else 0)
        if len(self.received) < end:
            return
        body = bytes(self.received[head_end + 4 : end])
        del self.received[:end]
        self.request = Request(*identify(body), self.first_byte_at, None, None, self.number, head, body)
        self.target.requests.append(self.request)
        self.reply(self.request, self.target._decide(self.request))

    def reply(self, request, reply):
        if reply is HANG_UP:
            self._end_request()
            self.transport.close()
        elif reply is not HOLD and reply.delay_s:
            background_loop().call_later(reply.delay_s, self._send, request, reply)
        elif reply is not HOLD:
            self._send(request, reply)

    def _send(self, request, reply):
        if request is not self.request:
            return
        request.status = reply.status
        self._end_request()
        if request.accepted:
            self.target.accepted.append(request)
        self.transport.write(reply.encode())

    def _end_request(self):
        if self.request:
            self.request.ended = time.monotonic()
            self.request = None


class Target:
    """Accepts everything, until `on` or `script` says otherwise. `tls` is a server's ssl.SSLContext."""

    def __init__(self, tls=None):
        self.port = free_port()
        self.port_for_siding = self.port  # a proxy's, once one stands in front
        self.requests = []  # in order of arrival
        self.accepted = []  # in order of reply
        self.script = lambda request: OK  # decides what `on` does not; runs on the background loop
        self._tls = tls
        self._replies = {}
        self._connections = {}
        self._connection_numbers = itertools.count(1)
        self._listener = None

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://{HOST}:{self.port_for_siding}/orders"

    def http(self, **options):
        """A route's `target`."""
        return {"http": {"url": self.url, **options}}

    def on(self, labels, *replies):
        """Gives each of the orders ("A1 B2") these replies in turn, then the last for ever.

        A reply is a Reply, a bare status, HOLD or HANG_UP.
        """
        for label in labels.split():
            self._replies[label] = itertools.chain(replies, itertools.repeat(replies[-1]))

    def _decide(self, request):
        replies = self._replies.get(request.label)
        return _as_reply(next(replies) if replies else self.script(request))

    @on_loop
    async def answer(self, request, reply=OK):
        """Ends a held request, unless its sender has gone."""
        connection = self._connections.get(request.connection)
        if connection and connection.request is request:
            connection.reply(request, _as_reply(reply))

    def let_go(self):
        """Accepts the requests that are being held, and makes the script accept all later ones."""
        self.script = lambda request: OK
        for request in self.open_requests():
            self.answer(request)

    def seen(self, group=None):
        """Every request so far, or one group's, as "A1 A1 A2"."""
        return " ".join(each.label for each in self.requests if group in (None, each.group))

    def tries(self, label):
        return [each for each in self.requests if each.label == label]

    def open_requests(self):
        return [each for each in self.requests if each.ended is None]

    def wait_for_request(self, label, count=1, within_s=DEADLINE_S):
        """Waits until an order has arrived `count` times, answered or not, and returns that request."""
        wait_for(lambda: len(self.tries(label)) >= count, self._report(f"try {count} of {label}"), within_s)
        return self.tries(label)[count - 1]

    def place_of(self, label, within_s=DEADLINE_S):
        """Waits for an order, and returns how many requests came before it."""
        request = self.wait_for_request(label, within_s=within_s)
        return next(place for place, each in enumerate(self.requests) if each is request)

    def wait_for(self, labels, within_s=DEADLINE_S):
        """Waits until each of the orders ("A1 B2") was accepted."""
        wanted = set(labels.split())
        wait_for(lambda: wanted <= {each.label for each in self.accepted}, self._report(labels), within_s)

    def wait_for_count(self, count, within_s=DEADLINE_S):
        """Waits until `count` requests were accepted, repeats included, and returns them."""
        wait_for(lambda: len(self.accepted) >= count, self._report(f"{count} deliveries"), within_s)
        return list(self.accepted)

    def wait_for_json(self, count):
        """As `wait_for_count`, but returns what their bodies hold."""
        return [json.loads(each.body) for each in self.wait_for_count(count)]

    def wait_for_all(self, messages, within_s=DEADLINE_S):
        """Waits until every one of these orders was accepted. Cheap enough for a million."""
        missing = {(each.group, each.number) for each in messages}
        checked = 0

        def none_missing():
            nonlocal checked
            fresh = self.accepted[checked:]
            checked += len(fresh)
            missing.difference_update((each.group, each.number) for each in fresh)
            return not missing

        wait_for(none_missing, lambda: f"{len(missing)} more orders, such as {sorted(missing)[:5]}", within_s)

    def wait_and_judge(self, messages, within_s=DEADLINE_S, allow_repeats=True):
        """Waits until all of these orders were accepted, and checks the promises on every request."""
        self.wait_for_all(messages, within_s)
        judge(messages, self.requests).check(allow_repeats)

    def wait_and_expect(self, labels, group=None):
        """Waits until the last of the orders was accepted, and checks that `seen` gives exactly these."""
        self.wait_for(labels.split()[-1])
        assert self.seen(group) == labels

    def _report(self, wanted):
        def describe():
            last = " ".join(f"{each.label}:{each.status}" for each in self.requests[-30:])
            return f"{wanted}; the target has had {len(self.requests)} requests, lately: {last}"

        return describe

    @on_loop
    async def start(self):
        self._listener = await background_loop().create_server(
            lambda: _Connection(self, next(self._connection_numbers)),
            HOST,
            self.port,
            ssl=self._tls,
            backlog=1024,
        )
        return self

    @on_loop
    async def stop(self):
        """Closes every connection and refuses new ones, until `start`."""
        self._listener.close()
        for connection in list(self._connections.values()):
            connection.transport.abort()


def _as_reply(reply):
    return Reply(reply) if isinstance(reply, int) else reply
