"""The target of a chaos run: how it misbehaves, and what of its record can be judged."""

import bisect
import contextlib
import random
import time
from collections import defaultdict

from .chaos_twins import NUMBER_HEADER
from .fleet import sender_of
from .target import HANG_UP, HOLD, OK, Reply

TIMEOUT_S = 1
DOUBT_WAIT_S = 2
# The target notes the time of a request when its loop comes to it, which can be this much too late.
_LAG_S = 0.5

# Of 100,000 requests. HOLD ends in a timeout, and 422 waits for the operator.
_REPLY_WEIGHTS = [
    (500, 200),
    (503, 50),
    (422, 20),
    (HANG_UP, 50),
    (HOLD, 10),
    (Reply(delay_s=0.02), 500),
    (Reply(delay_s=0.7), 10),
]


class _RateLimit:
    """A token bucket that holds a tenth of a second's requests."""

    def __init__(self, rate, reply):
        self.reply = reply
        self._rate = rate
        self._tokens, self._as_of = 0, time.monotonic()

    def admits(self):
        now = time.monotonic()
        self._tokens = min(self._tokens + (now - self._as_of) * self._rate, self._rate / 10)
        self._as_of = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True


class FickleTarget:
    """Scripts `server`, a Target. It applies every request that it has not answered, as late as it may."""

    def __init__(self, server, fleet):
        self.server = server
        self.senders = []  # one for each of the server's requests
        self.delivered = set()  # (group, number)
        self.failing = set()  # the groups that get 503
        self.mistaken_twins = []  # had another's Idempotency-Key, so a real target would have ignored them
        self._twin_of_key = {}
        self._fleet = fleet
        self._refused = set()
        self._limits = []
        self._hangs_left = 0
        self._held = []
        self._accepted_seen = 0
        replies = [reply for reply, weight in _REPLY_WEIGHTS for _ in range(weight)]
        self._replies = replies + [OK] * (100_000 - len(replies))
        server.script = self._reply

    def _reply(self, request):
        sender = sender_of(request)
        self.senders.append(sender)
        if NUMBER_HEADER.encode() in request.head:
            self._note_twin(request)
        request.head = request.body = b""  # a million of them would fill the memory
        for limit in list(self._limits):
            if not limit.admits():
                return limit.reply
        if request.group in self.failing:
            return 503
        if request.group in self._refused:
            return 422
        reply = HOLD if self._hangs_left else random.choice(self._replies)
        if reply is HOLD:
            self._hangs_left = max(self._hangs_left - 1, 0)
            self._held.append((request, sender))
        return reply

    def _note_twin(self, request):
        headers = request.headers
        request.number = int(headers[NUMBER_HEADER])
        if self._twin_of_key.setdefault(headers["idempotency-key"], request.label) != request.label:
            self.mistaken_twins.append(request.label)

    def tend(self):
        fresh = self.server.accepted[self._accepted_seen :]
        self._accepted_seen += len(fresh)
        self.delivered.update((each.group, each.number) for each in fresh)

    def accepts(self, group):
        return group not in self.failing and group not in self._refused

    def hang(self, count):
        """The next requests time out."""
        self._hangs_left = count

    def hang_up_on(self, sender):
        for request, its_sender in list(self._held):
            if its_sender == sender and request.ended is None:
                self.server.answer(request, HANG_UP)

    def throttle(self, rate, asks_to_wait):
        """Answers 429 above `rate` requests a second. Returns the function that lifts the limit."""
        limit = _RateLimit(rate, Reply(429, headers={"Retry-After": 1} if asks_to_wait else {}))
        self._limits.append(limit)
        return lambda: self._limits.remove(limit)

    @contextlib.contextmanager
    def refusing(self, groups):
        """These groups get 422, and so stay parked."""
        self._refused = set(groups)
        yield
        self._refused = set()

    def sent(self):
        """Each request so far, with the number of the process that made it."""
        return list(zip(self.server.requests, self.senders, strict=False))

    def sent_between(self, since, until):
        """Without the one request that a process may have been about to write when it froze."""
        woken = {id(request) for request, _, _ in self._first_after_thaws()}
        return [
            each for each in self.server.requests if since < each.started < until and id(each) not in woken
        ]

    def _first_after_thaws(self):
        """(request, sender, the seconds from the freeze to the request).

        A process looks at its clock before it writes each request, so a freeze can delay one alone.
        """
        by_sender = defaultdict(list)
        for request, sender in self.sent():
            by_sender[sender].append(request)
        for sender, frozen_at, thawed_at in self._fleet.freezes:
            own = by_sender[sender]
            place = bisect.bisect_left(own, thawed_at, key=lambda each: each.started)
            if place < len(own) and own[place].started < thawed_at + 1:
                yield own[place], sender, own[place].started - frozen_at

    def split_record(self):
        """The requests to judge, and those that a freeze made too late for any promise.

        A request that was written on waking is a stray if another process has had its message accepted
        meanwhile. Within the timeout and `doubt_wait`, a stray must still arrive before its group's next
        message. One that does is a harmless copy and is left out, and one that does not is judged.
        """
        by_group = defaultdict(list)
        for request, sender in self.sent():
            by_group[request.group].append((request, sender))
            if request.status is None and request.ended is not None:
                given_up_at = min(request.ended, request.started + TIMEOUT_S)
                request.applied = given_up_at + DOUBT_WAIT_S - _LAG_S
        late, copies = [], []
        for woken, frozen, delay_s in self._first_after_thaws():
            earlier = [each for each in by_group[woken.group] if each[0].started < woken.started]
            if not any(
                each.number == woken.number and each.accepted and sender != frozen for each, sender in earlier
            ):
                continue
            if delay_s > TIMEOUT_S + DOUBT_WAIT_S - _LAG_S:
                late.append(woken)
            elif earlier[-1][0].number == woken.number:
                copies.append(woken)
        left_out = {id(each) for each in late + copies}
        return [each for each in self.server.requests if id(each) not in left_out], late
