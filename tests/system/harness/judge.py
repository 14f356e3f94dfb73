"""Checks the promises from the outside: from what was published, and what the target recorded."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, field


@dataclass
class Verdict:
    """Each field lists the (group, number) of the messages or requests of its kind."""

    lost: list = field(default_factory=list)  # never accepted
    out_of_order: list = field(default_factory=list)  # sent before an earlier message was accepted
    rewound: list = field(default_factory=list)  # sent again after a later one: the second 2 of 1 2 3 2 3 4
    overlapping: list = field(default_factory=list)  # sent while another request of its group was open
    overtaking: list = field(default_factory=list)  # sent before another's unanswered request was applied
    unknown: list = field(default_factory=list)  # never published
    repeats: list = field(default_factory=list)  # sent again once accepted, as in 1 2 3 3 4; this is allowed
    setbacks: list = field(default_factory=list)  # went back, as `rewinds` or `without_ids` allow

    @property
    def faults(self):
        """{kind: count} of the promises broken."""
        allowed = ("repeats", "setbacks")
        return {kind: len(cases) for kind, cases in vars(self).items() if cases and kind not in allowed}

    def check(self, allow_repeats=True):
        __tracebackhide__ = True
        if self.faults or (self.repeats and not allow_repeats):
            raise AssertionError(f"the judge found {self}")
        return self

    def __str__(self):
        return ", ".join(
            f"{len(cases)} {kind.replace('_', ' ')}" + (f" {cases[:5]}" if cases else "")
            for kind, cases in vars(self).items()
        )


@dataclass(frozen=True)
class Rewind:
    """A span of time whose commits the database has lost, in time.monotonic().

    After it, each group may go back once: to a message that it sent in the span, or to the last one before.
    If the source `is_read_again`, all that follows that message must then be accepted again, in order.
    """

    since: float
    until: float
    is_read_again: bool

    def numbers_in(self, requests):
        """Of one group's requests, which are in order."""
        before = [each.number for each in requests if each.started < self.since]
        return {*before[-1:], *(each.number for each in requests if self.since <= each.started <= self.until)}


def judge(published, requests, skipped=(), rewinds=(), without_ids=()):
    """Judges `requests` against `published`, whose order is the right one.

    `skipped` holds the messages that a person skipped: they need not be accepted.

    `without_ids` holds the groups of a queue whose message ids are missing or repeat. A lost ack takes such a
    group back to a message that it has sent, and all that follows must then be accepted again, in order.
    """
    excused = {(message.group, message.number) for message in skipped}
    expected = defaultdict(list)
    for message in published:
        expected[message.group].append(message.number)
    received = defaultdict(list)
    for request in sorted(requests, key=lambda each: each.started):
        received[request.group].append(request)

    verdict = Verdict()
    for group in {**expected, **received}:
        setbacks = _Setbacks(received[group], rewinds, group in without_ids)
        _judge_group(verdict, group, expected[group], received[group], excused, setbacks)
        verdict.overtaking += [(group, each.number) for each in _overtaking(received[group])]
    return verdict


def _overtaking(requests):
    unapplied = []
    for request in requests:
        unapplied = [each for each in unapplied if each.applied > request.started]
        if any(each.number != request.number for each in unapplied):
            yield request
        if request.applied is not None:
            unapplied.append(request)


class _Setbacks:
    """The reasons that one group has for going back to an earlier message."""

    def __init__(self, requests, rewinds, lacks_ids):
        self._requests, self._unused, self._lacks_ids = requests, list(rewinds), lacks_ids

    def allow(self, request):
        """Whether the group may go back with this request, and whether it must then send the rest again."""
        if self._lacks_ids:
            return True, True
        for rewind in self._unused:
            if request.started > rewind.until and request.number in rewind.numbers_in(self._requests):
                self._unused.remove(rewind)
                return True, rewind.is_read_again
        return False, False


def _judge_group(verdict, group, numbers, requests, excused, setbacks):
    place_of = {number: place for place, number in enumerate(numbers)}
    accepted_at = {}  # by place
    sent = set()
    due = 0  # every place before this one is accepted or excused
    furthest = -1
    busy_until = -math.inf

    def is_settled(place, moment):
        return (group, numbers[place]) in excused or accepted_at.get(place, math.inf) <= moment

    for request in requests:
        case = (group, request.number)
        place = place_of.get(request.number)
        if place is None:
            verdict.unknown.append(case)
            continue
        if place < furthest and place in sent:
            may_go_back, owes_the_rest = setbacks.allow(request)
            if may_go_back:
                verdict.setbacks.append(case)
                furthest = place
            if owes_the_rest:
                accepted_at = {each: moment for each, moment in accepted_at.items() if each < place}
                due = min(due, place)
        while due < len(numbers) and is_settled(due, request.started):
            due += 1

        if request.started < busy_until:
            verdict.overlapping.append(case)
        if place > due:
            verdict.out_of_order.append(case)
        if place < furthest and (place in sent or case in excused):
            verdict.rewound.append(case)
        elif place in accepted_at:
            verdict.repeats.append(case)

        sent.add(place)
        furthest = max(furthest, place)
        busy_until = max(busy_until, math.inf if request.ended is None else request.ended)
        if request.accepted:
            accepted_at.setdefault(place, request.ended)

    unaccepted = ((group, number) for place, number in enumerate(numbers) if place not in accepted_at)
    verdict.lost += [case for case in unaccepted if case not in excused]


def most_at_once(requests):
    """The largest number of these requests, all ended, that were open at one moment."""
    changes = sorted([(each.started, 1) for each in requests] + [(each.ended, -1) for each in requests])
    return max(itertools.accumulate(change for _, change in changes))
