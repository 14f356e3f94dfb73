"""A chaos run: waves of orders, and in the middle of each a burst of faults that overlap."""

import bisect
import random
import signal
import time
from collections import Counter, defaultdict

import psycopg

from .fleet import SENDER_HEADER, Fleet, sender_of
from .judge import judge
from .messages import order
from .proxy import BOTH, REPLIES, REQUESTS
from .siding import route
from .target import HANG_UP, HOLD, OK, Reply
from .waiting import wait_for

BUFFER_BYTES = 8 << 20
_BURST_FAULTS = 4
_HOT_SHARE = 0.005  # of the orders, which all go to one group
_STUCK_AFTER_S = 60

# `_disorder` gives each of these what it can put right.
POLICIES = {
    "sequence": {"order": {"sequence": {"by": "json:/n"}}},
    "event_time": {"order": {"event_time": {"by": "json:/n", "window": "200ms"}}},
    "latest": {"order": {"latest": {"by": "json:/n"}}},
    "assemble": {"order": {"assemble": {"count": "json:/of", "part_id": "json:/part"}}},
    "dedupe": {"dedupe": {"by": "header:event-id"}},
}

# How often each fault comes, after every one has come once.
_FAULT_WEIGHTS = {
    "kill": 40,
    "freeze": 25,
    "restart": 30,
    "cut_database": 25,
    "stall_database": 20,
    "cut_broker": 20,
    "stall_broker": 12,
    "stop_target": 8,
    "pause": 8,
    "restart_database": 4,
    "kill_database": 4,
    "restart_broker": 1,
    "kill_broker": 2,
}
FAULT_KINDS = len(_FAULT_WEIGHTS)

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


class Chaos:
    """`db` and `broker` are on servers of their own. The seed fixes the orders and the kinds of fault."""

    def __init__(self, siding, db, broker, target, intercept, seed, policy=None):
        self._policy = policy
        self.orders = []  # in their right order
        self.db, self.broker, self.target = db, broker, target
        self.db_link, self.broker_link = intercept(db), intercept(broker)
        self.fleet = Fleet(siding)
        self.faults = Counter()
        self._seed = seed
        self._chance = random.Random(seed)
        self._numbers = Counter()
        self._repairs = []  # (when, function)
        self._next_release_at = 0
        self._senders = []  # one for each of the target's requests
        self._held = []
        self._delivered = set()
        self._accepted_seen = 0

        replies = [reply for reply, weight in _REPLY_WEIGHTS for _ in range(weight)]
        self._replies = replies + [OK] * (100_000 - len(replies))
        target.script = self._reply
        broker.add_stream()
        siding.install(self._route(), database={"timeout": "2s"})

    def _route(self):
        if self.broker.kind == "kafka":
            options = {"properties": {"session.timeout.ms": 2000, "heartbeat.interval.ms": 200}}
        else:
            options = {"heartbeat": "1s", "ack_within": "2s"}
        return route(
            self.broker.source(self.broker.streams, **options),
            self.target.http(timeout="1s", headers=SENDER_HEADER),
            lease="1s",
            buffer=f"{BUFFER_BYTES}B",
            outage={"probe_every": "250ms"},
            **POLICIES.get(self._policy, {}),
        )

    def _reply(self, request):
        sender = sender_of(request)
        self._senders.append(sender)
        request.head = request.body = b""  # a million of them would fill the memory
        reply = random.choice(self._replies)
        if reply is HOLD:
            self._held.append((request, sender))
        return reply

    def run(self, message_count, faults):
        """Returns once every order was accepted, nothing is parked and the processes have stopped.

        `faults` is how many to deal, or a list of their names.
        """
        deck = self._deal(faults) if isinstance(faults, int) else faults
        bursts = [deck[first : first + _BURST_FAULTS] for first in range(0, len(deck), _BURST_FAULTS)]
        wave = -(-message_count // len(bursts))
        groups = min(max(message_count // 100, 10), 2000)
        for burst in bursts:
            before = len(self.orders)
            self._publish(min(wave, message_count - before), groups)
            # At most a wave behind, and with requests flowing, so that the faults meet work.
            self._wait_for_deliveries(before - wave // 2)
            self._wait_for_deliveries(min(len(self._delivered) + wave // 20, len(self.orders)))
            for fault in burst:
                getattr(self, f"_{fault}")()
                self.faults[fault] += 1
                self._let_pass(random.uniform(0, 0.3))
        self._wait_for_deliveries(message_count)
        self._wait(lambda: not self._repairs and not self.db.groups(), "the table to empty")
        self.fleet.stop()

    def _deal(self, count):
        kinds = list(_FAULT_WEIGHTS)
        deck = kinds + self._chance.choices(kinds, _FAULT_WEIGHTS.values(), k=max(count - len(kinds), 0))
        self._chance.shuffle(deck)
        return deck

    def _publish(self, count, groups):
        by_stream = defaultdict(list)
        for _ in range(count):
            group = 0 if self._chance.random() < _HOT_SHARE else self._chance.randrange(groups)
            self._numbers[group] += 1
            self.orders.append(order(f"c{group}-", self._numbers[group]))
            by_stream[self.broker.streams[group % len(self.broker.streams)]].append(self.orders[-1])
        for stream, messages in by_stream.items():
            for target_stream, batch in self._disorder(stream, messages).items():
                self.broker.publish(batch, target_stream)
            self._tend()

    def _disorder(self, stream, messages):
        """{stream: messages} to publish in place of these."""
        chance = self._chance

        def variant(message, **fields):
            headers = {"event-id": f"{message.group}{message.number}"}
            return order(message.group, message.number, extra=fields, headers=headers)

        if self._policy == "assemble":
            return {
                stream: [variant(each, part=n, of=2) for each in messages for n in chance.sample([1, 2], 2)]
            }
        if self._policy in (None, "event_time"):  # a fault can outlast any window
            return {stream: messages}
        copies = [variant(each) for each in chance.sample(messages, len(messages) // 10)]
        messages = [variant(each) for each in messages] + copies
        if self._policy != "sequence":
            return {stream: messages}
        by_stream = defaultdict(list)
        for message in chance.sample(messages, len(messages)):
            message.partition = chance.randrange(3)
            by_stream[chance.choice(self.broker.streams)].append(message)
        return by_stream

    # Waiting, during which faults are repaired, processes replaced and blocked groups released.

    def _tend(self):
        now = time.monotonic()
        due = [repair for when, repair in self._repairs if when <= now]
        self._repairs = [each for each in self._repairs if each[0] > now]
        for repair in due:
            repair()
        self.fleet.tend()
        if now >= self._next_release_at:
            self._next_release_at = now + 0.5
            self._release_blocked()
        fresh = self.target.accepted[self._accepted_seen :]
        self._accepted_seen += len(fresh)
        self._delivered.update((each.group, each.number) for each in fresh)

    def _release_blocked(self):
        for key in self.db.column("select group_key from siding.parked_groups where state = 'blocked'"):
            try:
                self.db.release(key)
            except psycopg.DatabaseError as error:
                if not (error.sqlstate or "").startswith("SD"):
                    raise

    def _wait(self, condition, what):
        __tracebackhide__ = True
        wait_for(lambda: self._tend() or condition(), lambda: f"{what}\n{self._describe()}", _STUCK_AFTER_S)

    def _describe(self):
        lines = [
            f"seed {self._seed}: {judge(self.orders, self.target.requests)}",
            f"at the broker: {[self.broker.backlog(each) for each in self.broker.streams]}",
            f"parked: {list(self.db.groups().items())[:10]}",
            *self.db.rows(
                "select name, token, free_at > now() as is_leased, halt_reason from siding._streams"
            ),
        ]
        for seat in self.fleet.working():
            lines += [seat.process, *_news_of(seat.process)[-25:]]
        return "\n".join(map(str, lines))

    def _wait_for_deliveries(self, count):
        __tracebackhide__ = True
        while (so_far := len(self._delivered)) < count:
            self._wait(lambda: len(self._delivered) > so_far, f"more than {so_far} of {count} orders")

    def _let_pass(self, seconds):
        until = time.monotonic() + seconds
        self._wait(lambda: time.monotonic() >= until, "time to pass")

    def _repair_within(self, seconds, repair):
        self._repairs.append((time.monotonic() + random.uniform(0.1, seconds), repair))

    # The faults.

    def _victim(self, spared=None):
        """Mostly a process that has just sent something."""

        def candidates():
            return [seat for seat in self.fleet.working() if seat is not spared]

        self._wait(candidates, "a process to harm")
        lately = set(self._senders[-200:])
        seats = candidates()
        return random.choices(seats, [6 if seat.number in lately else 1 for seat in seats])[0]

    def _kill(self):
        self.fleet.end(self._victim(spared=self.fleet.veteran), signal.SIGKILL)

    def _restart(self):
        self.fleet.end(self._victim(spared=self.fleet.veteran), signal.SIGTERM)

    def _freeze(self):
        seat = self._victim()
        self.fleet.freeze(seat)
        self._repair_within(4, lambda: self.fleet.thaw(seat))
        # A frozen process cannot time a request out, so the target does, as a real one would.
        self._let_pass(0.05)
        for request, sender in list(self._held):
            if sender == seat.number and request.ended is None:
                self.target.answer(request, HANG_UP)

    def _stall(self, link):
        link.stall(*random.choice([BOTH, [REQUESTS], [REPLIES]]), new_connections=random.random() < 0.5)
        self._repair_within(3, random.choice([link.resume, link.cut]))

    def _cut_database(self):
        self.db_link.cut()

    def _stall_database(self):
        self._stall(self.db_link)

    def _cut_broker(self):
        self.broker_link.cut()

    def _stall_broker(self):
        self._stall(self.broker_link)

    def _stop_target(self):
        self.target.stop()
        self._let_pass(random.uniform(0.1, 1))
        self.target.start()

    def _pause(self):
        self.db.execute("select siding.pause('orders')")
        self._repair_within(1, lambda: self.db.execute("select siding.resume('orders')"))

    def _restart_database(self):
        self.db.server.restart()

    def _kill_database(self):
        self.db.server.crash()
        self.db.server.start()

    def _restart_broker(self):
        self.broker.server.restart()

    def _kill_broker(self):
        self.broker.server.kill()
        self.broker.server.start()

    def split_requests(self):
        """The target's requests, as those to judge and those that a freeze made late.

        A process looks at its clock before it writes each request, so a freeze can delay one alone: the first
        after the thaw. It is late if another process has had the same message accepted meanwhile.
        """
        requests = self.target.requests
        by_sender = defaultdict(list)
        for request, sender in zip(requests, self._senders, strict=True):
            by_sender[sender].append(request)
        suspects = {}
        for sender, thawed_at in (thaw for seat in self.fleet.seats for thaw in seat.thaws):
            own = by_sender[sender]
            place = bisect.bisect_left(own, thawed_at, key=lambda each: each.started)
            if place < len(own) and own[place].started < thawed_at + 1:
                suspects[own[place].group, own[place].number] = own[place], sender
        late = {}
        for request, sender in zip(requests, self._senders, strict=True):
            suspect, frozen = suspects.get((request.group, request.number), (None, sender))
            if sender != frozen and request.accepted and request.started < suspect.started:
                late[id(suspect)] = suspect
        return [each for each in requests if id(each) not in late], list(late.values())

    def history_of(self, group, number):
        """The requests around one of a group's messages, and their senders' logs, for a failure's report."""
        near = [
            (each, self.fleet.process_of(sender))
            for each, sender in zip(self.target.requests, self._senders, strict=True)
            if each.group == group and abs(each.number - number) <= 3
        ]
        lines = [f"{each.label} from {sender}: {each.started:.3f}, {each.status}" for each, sender in near]
        for sender in dict.fromkeys(sender for _, sender in near):
            lines += [str(sender), *_news_of(sender)[-200:]]
        return "\n".join(lines)


def _news_of(process):
    return [each for each in process.log.splitlines() if " on try " not in each]
