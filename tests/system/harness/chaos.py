"""A chaos run: waves of orders, and in the middle of each a burst of faults that overlap."""

import contextlib
import itertools
import random
import signal
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime

from .chaos_operator import PARKED, Operator
from .chaos_target import DOUBT_WAIT_S, TIMEOUT_S, FickleTarget
from .chaos_twins import NUMBER_HEADER, twin
from .fleet import SENDER_HEADER, Fleet
from .judge import Rewind, judge
from .messages import order
from .proxy import BOTH, REPLIES, REQUESTS
from .replication import Snapshot, TwoHosts, span_of
from .siding import route
from .waiting import wait_for

BUFFER_BYTES = 8 << 20
_BURST_FAULTS = 4
_HOT_SHARE = 0.005  # of the orders, which all go to one group
_LEASE_S = 1
_STUCK_AFTER_S = 60
_DEFAULT_DELIVERY_LIMIT = 20  # of a quorum queue on RabbitMQ 4
_IS_VERIFIED = "server_started_at = pg_postmaster_start_time()"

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
    "reload": 25,
    "cut_database": 25,
    "stall_database": 20,
    "cut_broker": 20,
    "stall_broker": 12,
    "stop_target": 8,
    "hang_target": 8,
    "throttle": 6,
    "fail_groups": 5,
    "pause": 8,
    "hold_acks": 6,
    "restart_database": 4,
    "kill_database": 4,
    "fail_over": 3,
    "lose_commits": 3,
    "restore_snapshot": 2,
    "restart_broker": 1,
    "kill_broker": 2,
}
FAULT_KINDS = len(_FAULT_WEIGHTS)
_SLOW_FAULT_WEIGHTS = {"keep_old_primary": 1}  # only for a run of more than FAULT_KINDS faults
_LOSSES = ("lose_commits", "restore_snapshot", "keep_old_primary")


class Chaos:
    """`db` and `broker` are on servers of their own. The seed fixes the orders and the kinds of fault."""

    def __init__(self, siding, db, broker, target, intercept, cleanup, seed, policy=None):
        self._policy = policy
        self.orders = []  # in their right order
        self.db, self.broker = db, broker
        self.hosts, self.broker_link = TwoHosts(db, cleanup), intercept(broker)
        self.fleet = Fleet(siding)
        self.target = FickleTarget(target, self.fleet)
        self.operator = Operator(db, self.target)
        self.faults = Counter()
        self.incidents = []  # those that the failovers and restores have caused
        self.rewinds = []
        self.halts = []  # (from, to): no request may start in between
        self._seed = seed
        self._chance = random.Random(seed)
        self._group_count = 0
        self._numbers = Counter()
        self._repairs = []  # (whether it is due, function)
        self._open_pauses = 0
        self._returns_as_standby = itertools.cycle([False, True])  # each old primary in turn
        self._add_streams()
        siding.install(self._route(), database={"url": self.hosts.url, "timeout": "2s"})

    def _add_streams(self):
        broker = self.broker
        options = {}
        if broker.kind == "quorum":
            options["arguments"] = {"x-delivery-limit": _DEFAULT_DELIVERY_LIMIT}
        self._streams = [broker.add_stream(**options) for _ in range(2)]
        # A tenth of the groups have a queue of their own, on which the message ids repeat.
        has_twins = broker.kind != "kafka" and not self._policy
        self._twins_stream = broker.add_stream(**options) if has_twins else None

    def _route(self):
        if self.broker.kind == "kafka":
            options = {"properties": {"session.timeout.ms": 2000, "heartbeat.interval.ms": 200}}
        else:
            options = {"heartbeat": "1s", "ack_within": "2s"}
        return route(
            self.broker.source(self.broker.streams[1:], **options),
            self.target.server.http(
                timeout=f"{TIMEOUT_S}s", headers=SENDER_HEADER, forward_headers=[NUMBER_HEADER]
            ),
            lease=f"{_LEASE_S}s",
            buffer=f"{BUFFER_BYTES}B",
            retry={"backoff": "50ms", "max_backoff": "500ms", "doubt_wait": f"{DOUBT_WAIT_S}s"},
            outage={"probe_every": "250ms"},
            **POLICIES.get(self._policy, {}),
        )

    def run(self, message_count, faults):
        """Returns once every order was accepted, nothing is parked and the processes have stopped.

        `faults` is how many to deal, or a list of their names. Some faults publish a few more orders.
        """
        deck = self._deal(faults) if isinstance(faults, int) else faults
        bursts = [deck[first : first + _BURST_FAULTS] for first in range(0, len(deck), _BURST_FAULTS)]
        wave = -(-message_count // len(bursts))
        self._group_count = min(max(message_count // 100, 10), 2000)
        for burst in bursts:
            before = len(self.orders)
            self._publish(self._some_groups(wave))
            # At most a wave behind, and with requests flowing, so that the faults meet work.
            self._wait_for_deliveries(before - wave // 2)
            self._wait_for_more_deliveries(wave // 20)
            for fault in burst:
                getattr(self, f"_{fault}")()
                self.faults[fault] += 1
                self._let_pass(random.uniform(0, 0.3))
        self._wait_for_deliveries(len(self.orders))
        self._wait(lambda: not self._repairs and not self.db.groups(), "the table to empty")
        self.fleet.stop()
        self._check_for_false_alarms()
        self._check_that_former_is_unused()

    def judge(self):
        """The verdict, and the requests that were too late to be judged."""
        requests, late = self.target.split_record()
        twins = {_name(each) for each in self._numbers if self._stream_of(each) == self._twins_stream}
        requests += self.operator.entries
        return judge(self.orders, requests, rewinds=self.rewinds, without_ids=twins), late

    def _deal(self, count):
        weights = _FAULT_WEIGHTS | (_SLOW_FAULT_WEIGHTS if count > FAULT_KINDS else {})
        if self.broker.kind != "kafka" and self._policy not in (None, "sequence"):
            # Nobody can give such a policy back what it has forgotten.
            weights = {kind: weight for kind, weight in weights.items() if kind not in _LOSSES}
        kinds = list(weights)
        deck = kinds + self._chance.choices(kinds, weights.values(), k=max(count - len(kinds), 0))
        self._chance.shuffle(deck)
        return deck

    def _some_groups(self, count):
        chance = self._chance
        return [
            0 if chance.random() < _HOT_SHARE else chance.randrange(self._group_count) for _ in range(count)
        ]

    def _stream_of(self, group):
        return (group % 10 == 9 and self._twins_stream) or self._streams[group % 2]

    def _publish(self, groups):
        """The next order of each of these groups."""
        by_stream = defaultdict(list)
        for group in groups:
            self._numbers[group] += 1
            stream = self._stream_of(group)
            message = (twin if stream == self._twins_stream else order)(_name(group), self._numbers[group])
            self.orders.append(message)
            by_stream[stream].append(message)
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
            by_stream[chance.choice(self._streams)].append(message)
        return by_stream

    # Waiting, during which faults are repaired, processes replaced and blocked groups released.

    def _tend(self):
        for repair in [each for each in self._repairs if each[0]()]:
            self._repairs.remove(repair)
            repair[1]()
        self.fleet.tend()
        self.operator.release_blocked()
        self.target.tend()

    def _wait(self, condition, what):
        __tracebackhide__ = True
        wait_for(lambda: self._tend() or condition(), lambda: f"{what}\n{self._describe()}", _STUCK_AFTER_S)

    def _describe(self):
        lines = [
            f"seed {self._seed}: {self.judge()[0]}, after {dict(self.faults)}",
            f"at the broker: {[self.broker.backlog(each) for each in self.broker.streams]}",
            *self.db.rows("select state, last_error from siding.routes"),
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
        while (so_far := len(self.target.delivered)) < count:
            self._wait(lambda: len(self.target.delivered) > so_far, f"more than {so_far} of {count} orders")

    def _wait_for_more_deliveries(self, count):
        """Or for all that the target would accept, if that is fewer."""
        __tracebackhide__ = True
        target = self.target
        acceptable = sum(
            target.accepts(each.group) and (each.group, each.number) not in target.delivered
            for each in self.orders
        )
        self._wait_for_deliveries(len(target.delivered) + min(count, acceptable))

    def _let_pass(self, seconds):
        until = time.monotonic() + seconds
        self._wait(lambda: time.monotonic() >= until, "time to pass")

    def _repair_within(self, seconds, repair):
        due_at = time.monotonic() + random.uniform(0.1, seconds)
        self._repairs.append((lambda: time.monotonic() >= due_at, repair))

    # The faults.

    def _victim(self, is_eligible=lambda seat: True):
        """Mostly a process that has just sent something."""

        def candidates():
            return [seat for seat in self.fleet.working() if is_eligible(seat)]

        self._wait(candidates, "a process to harm")
        lately = set(self.target.senders[-200:])
        seats = candidates()
        return random.choices(seats, [6 if seat.number in lately else 1 for seat in seats])[0]

    def _kill(self):
        self.fleet.end(self._victim(lambda seat: seat is not self.fleet.veteran), signal.SIGKILL)

    def _restart(self):
        self.fleet.end(self._victim(lambda seat: seat is not self.fleet.veteran), signal.SIGTERM)

    def _reload(self):
        seat = self._victim(lambda seat: seat.command == "run")
        for _ in range(random.randint(1, 3)):
            seat.process.ask_to_reload()
            self._let_pass(random.uniform(0, 0.2))

    def _freeze(self):
        seat = self._victim()
        self._freeze_seat(seat)
        self._repair_within(4, lambda: self.fleet.thaw(seat))

    def _freeze_seat(self, seat):
        self.fleet.freeze(seat)
        # A frozen process cannot time a request out, so the target does, as a real one would.
        self._let_pass(0.05)
        self.target.hang_up_on(seat.number)

    def _stall(self, link):
        link.stall(*random.choice([BOTH, [REQUESTS], [REPLIES]]), new_connections=random.random() < 0.5)
        self._repair_within(3, random.choice([link.resume, link.cut]))

    def _cut_database(self):
        self.hosts.link.cut()

    def _stall_database(self):
        self._stall(self.hosts.link)

    def _cut_broker(self):
        self.broker_link.cut()

    def _stall_broker(self):
        self._stall(self.broker_link)

    def _stop_target(self):
        self.target.server.stop()
        self._let_pass(random.uniform(0.1, 1))
        self.target.server.start()

    def _hang_target(self):
        self.target.hang(random.randint(5, 20))

    def _throttle(self):
        self._repair_within(2, self.target.throttle(random.choice([0, 100, 500]), random.random() < 0.3))

    def _fail_groups(self):
        """Most groups get 503 until the others have been delivered, and the others' orders come last."""
        groups = random.sample(range(self._group_count), self._group_count)
        healthy, failing = groups[: len(groups) // 5], groups[len(groups) // 5 :]
        # An earlier burst would wait for this one's failing groups, and this one for the earlier's.
        self._wait(lambda: not self.target.failing, "the healthy groups to get past the failing ones")
        self.target.failing = {_name(group) for group in failing}
        self._publish(failing * 2 + healthy)
        awaited = {(each.group, each.number) for each in self.orders[-len(healthy) :]}
        self._repairs.append((lambda: awaited <= self.target.delivered, self.target.failing.clear))

    def _pause(self):
        def resume():
            self.db.execute("select siding.resume('orders')")
            self._open_pauses -= 1

        self.db.execute("select siding.pause('orders')")
        self._open_pauses += 1
        self._repair_within(1, resume)

    def _hold_acks(self):
        """The broker is late with acks, or offsets, while Siding closes its channels and so forgets them."""
        is_quorum = self.broker.kind == "quorum"
        holding = self.broker.server.prepare_log_stall() if is_quorum else self._losing_requests_to_broker()
        self._publish(self._some_groups(5 * self._group_count))
        with holding:
            self._let_pass(0.3)
            self._pause()
            random.choice([self._reload, self._restart])()
            self._let_pass(0.7)

    @contextlib.contextmanager
    def _losing_requests_to_broker(self):
        self.broker_link.stall(REQUESTS, new_connections=False)
        yield
        self.broker_link.cut()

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

    def _prepare_rewind(self):
        # The end of a pause could be lost with the commits, or would end a halt.
        self._wait(lambda: not self._open_pauses, "the pause to end")

    def _prepare_failover(self):
        self._prepare_rewind()
        self._check_that_former_is_unused()
        self.hosts.add_standby()

    def _change_primary(self):
        self._check_for_false_alarms()
        self.db.server.stop()
        self.hosts.promote()
        self.hosts.start_former(as_standby=next(self._returns_as_standby))
        self._wait_until_verified()

    def _wait_until_verified(self):
        """Until the processes have compared the server with what they know."""
        query = f"select {_IS_VERIFIED} and awaited_witnesses is null from siding._route_activity"
        self._wait(lambda: self.db.value(query), "the server to be verified")

    def _take_incidents(self, most=1):
        fresh = self.operator.incidents()[len(self.incidents) :]
        assert [each.action for each in fresh] == ["database_rewound"] * min(len(fresh), most), fresh
        self.incidents += fresh
        return fresh

    def _check_for_false_alarms(self):
        """No fault but a failover or a restore is an incident. The end of a pause would hide such a halt."""
        assert self.operator.incidents() == self.incidents, self.operator.incidents()[len(self.incidents) :]

    def _check_that_former_is_unused(self):
        """A process verifies a server that has been started before it does anything else there."""
        if self.hosts.former:
            ((is_used,),) = self.hosts.ask_former(f"select {_IS_VERIFIED} from siding._route_activity")
            assert not is_used, f"Siding has gone back to the old primary\n{self._describe()}"

    def _fail_over(self):
        """Nothing is lost, so the judge excuses nothing. But a process that has just died cannot say so."""
        self._prepare_failover()
        self._publish(self._some_groups(3 * self._group_count))
        self._change_primary()
        for incident in self._take_incidents():
            assert "no process is left" in incident.note, incident.note
            if self.broker.kind != "kafka":
                self._sit_out_halt(lambda: None)

    def _lose_commits(self):
        self._prepare_failover()
        self.hosts.cut_replication()
        with self._work_to_lose():
            self._wait_for_confirmed_commit()
            self._change_primary()
        self._recover(self.hosts.ask_former(PARKED))

    def _keep_old_primary(self):
        """The standby is promoted while the primary runs on, so the processes must leave that unaided."""
        self._prepare_failover()
        self.hosts.cut_replication()
        with self._work_to_lose():
            self._wait_for_confirmed_commit()
            self._check_for_false_alarms()
            self.hosts.promote()
            self._publish(self._some_groups(3 * self._group_count))
            self._wait_until_verified()
            query = "select max(seen_at) < now() - interval '2 s' from siding._witnesses"
            self._wait(lambda: self.hosts.ask_former(query)[0][0], "the old primary to be left")
        self.hosts.former.restart()
        # A process that commits there after the first incident has a further loss to report.
        self._recover(self.hosts.ask_former(PARKED), most_incidents=len(self.fleet.seats) + 1)

    def _restore_snapshot(self):
        """Only the state directory and Kafka's stamp show it, since the processes are new ones.

        The veteran must live, so it is frozen until they have noticed.
        """
        fleet = self.fleet
        self._prepare_rewind()
        snapshot = Snapshot(self.db.server)
        counts = dict(self.db.rows("select token, commit_count from siding._witnesses"))
        with self._work_to_lose():
            self._wait(
                lambda: any(count > counts.get(token, 0) for token, count in fleet.kept_commits()),
                "the state directory to have a commit that the snapshot lacks",
            )
            self._wait(lambda: not any(seat.is_frozen for seat in fleet.seats), "every process to thaw")
            fleet.is_shut_down = True
            self._freeze_seat(fleet.veteran)
            for seat in fleet.working():
                fleet.end(seat, random.choice([signal.SIGTERM, signal.SIGKILL]))
            self._wait(lambda: sum(bool(seat.process) for seat in fleet.seats) == 1, "the processes to end")
            self._check_for_false_alarms()
            parked = self.db.rows(PARKED)
            snapshot.put_back()
            fleet.is_shut_down = False
            self._wait_until_verified()
        self._recover(parked, once_noticed=lambda: fleet.thaw(fleet.veteran))

    @contextlib.contextmanager
    def _work_to_lose(self):
        """The lost span has deliveries, and groups that are parked."""
        with self.target.refusing(_name(group) for group in self._some_groups(10)):
            self._publish(self._some_groups(3 * self._group_count))
            self._wait_for_more_deliveries(self._group_count // 2)
            yield

    def _recover(self, parked_before, most_incidents=1, once_noticed=lambda: None):
        """From a loss of commits. Every group has an order after it."""
        incidents = self._take_incidents(most_incidents)
        assert incidents, f"the lost commits were not noticed\n{self._describe()}"
        once_noticed()
        self._publish(range(self._group_count))

        monotonic_lead = time.monotonic() - time.time()
        since = min(span_of(each.note)[0] for each in incidents).timestamp() + monotonic_lead
        if self.broker.kind == "kafka":
            self.rewinds.append(Rewind(since, incidents[-1].occurred_at.timestamp() + monotonic_lead, True))
            return
        if self._policy == "sequence":
            resumed_at = self._sit_out_halt(lambda: self._publish_again(since))
        else:
            resumed_at = self._sit_out_halt(lambda: self.operator.make_up_for(parked_before))
        self.rewinds.append(Rewind(since, resumed_at, False))

    def _wait_for_confirmed_commit(self):
        """A process that makes a second commit has heard that its first one succeeded."""
        query = """select witness, commit_count
                   from siding._processes p join siding._witnesses w on w.token = p.witness"""
        first_seen = {}

        def has_made_two():
            return any(
                count >= first_seen.setdefault(token, count) + 2 for token, count in self.db.rows(query)
            )

        self._wait(has_made_two, "a process to commit twice")

    def _sit_out_halt(self, mend):
        """Returns when the route was resumed."""
        assert self.db.value("select state from siding.routes") == "halted", self._describe()
        halted_at = time.monotonic()
        self._let_pass(_LEASE_S + TIMEOUT_S + DOUBT_WAIT_S)  # what was under way has then been applied
        mend()
        resumed_at = time.monotonic()
        self.db.execute("select siding.resume('orders')")
        self.halts.append((halted_at + _LEASE_S, resumed_at))
        return resumed_at

    def _publish_again(self, since):
        """A route that orders by sequence drops what it has had, so the sender can simply repeat the span."""
        reached = {each.group: each.number for each in self.target.server.accepted if each.started < since}
        again = [
            order(each.group, each.number)
            for each in self.orders
            if each.number >= reached.get(each.group, 0)
        ]
        self.broker.publish(again, self._streams[0])

    def history_of(self, group, number):
        """The requests around one of a group's messages, and their senders' logs, for a failure's report."""
        near = [
            (each, self.fleet.process_of(sender))
            for each, sender in self.target.sent()
            if each.group == group and abs(each.number - number) <= 3
        ]
        lines = [
            f"{each.label} from {sender}: {each.started:.3f} to {each.ended}, {each.status}"
            for each, sender in near
        ]
        lines += [f"{self.rewinds}, halts {self.halts}, freezes {self.fleet.freezes}"]
        lines += [f"time.monotonic() is {time.monotonic():.3f} at {datetime.now(UTC)}"]
        for sender in dict.fromkeys(sender for _, sender in near):
            lines += [str(sender), *_news_of(sender)[-200:]]
        return "\n".join(lines)


def _name(group):
    return f"c{group}-"


def _news_of(process):
    return [each for each in process.log.splitlines() if " on try " not in each]
