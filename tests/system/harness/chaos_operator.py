"""The person in a chaos run, who releases blocked groups and follows docs/failover.md after a halt."""

import re
import time
from collections import defaultdict

import psycopg

from .chaos_twins import NUMBER_HEADER
from .messages import identify
from .target import Request
from .waiting import wait_for

_RELEASE_EVERY_S = 0.5
_SKIPS_AT_ONCE = 200
_PARKED_BEFORE_REWIND = "the target may already have this message"
# A 429 uses no attempt, and only a rewind gives Siding a reason to doubt a group's order.
_CAUSES_OF_BLOCKS = re.compile(r"HTTP (422|500|503)|no answer|timeout")
PARKED = "select id, payload_bytes, headers from siding.parked_messages"


class Operator:
    def __init__(self, db, target):
        self.entries = []  # what was entered at the target by hand, as requests for the judge
        self._db, self._target = db, target
        self._next_release_at = 0

    def _try(self, statement, *parameters):
        """Returns the SQLSTATE with which Siding has refused the action, if it has."""
        try:
            self._db.execute(statement, *parameters)
        except psycopg.DatabaseError as error:
            if not (error.sqlstate or "").startswith("SD"):
                raise
            return error.sqlstate
        return None

    def release_blocked(self):
        if time.monotonic() < self._next_release_at:
            return
        self._next_release_at = time.monotonic() + _RELEASE_EVERY_S
        query = "select group_key, last_error from siding.parked_groups where state = 'blocked'"
        for key, error in self._db.rows(query):
            has_cause = _CAUSES_OF_BLOCKS.match(error or "") or (
                _PARKED_BEFORE_REWIND in str(error) and self.incidents()
            )
            assert has_cause, f"{key} is blocked without cause: {error}"
            self._try("select siding.release('orders', %s)", key)

    def incidents(self):
        query = """select action, occurred_at, note from siding.history
                   where action in (select kind from siding._incidents) order by id"""
        return self._db.rows(query)

    def make_up_for(self, parked_before):
        """Enters the messages that a rewind has lost, and skips those that the target has had.

        `parked_before` is the answer to PARKED from the database as it was before the rewind.
        """
        before = {_order_in(row) for row in parked_before}
        parked = {row.id: _order_in(row) for row in self._db.rows(PARKED)}
        applied = sorted(self._target.server.accepted + self.entries, key=lambda each: each.ended)
        reached = defaultdict(int, {each.group: each.number for each in applied})
        # A group without usable ids may be in the middle of going back. It then owes all from there again.
        tried = sorted(self._target.server.requests + self.entries, key=lambda each: each.started)
        for group, last in {each.group: each for each in tried}.items():
            if not last.accepted and last.number < reached[group]:
                reached[group] = last.number - 1

        # What is still parked ahead of a lost message has to be entered before it.
        last_lost = dict(sorted(before - set(parked.values())))
        for group, number in sorted(before.union(parked.values())):
            if reached[group] < number <= last_lost.get(group, 0):
                now = time.monotonic()
                self.entries.append(Request(group, number, started=now, ended=now, status=200))
                self._target.delivered.add((group, number))
                reached[group] = number
        had = [message_id for message_id, (group, number) in parked.items() if number <= reached[group]]
        for first in range(0, len(had), _SKIPS_AT_ONCE):
            self._skip(had[first : first + _SKIPS_AT_ONCE])

    def _skip(self, ids):
        statement = "select siding.skip_message(id, 'the target has it') from unnest(%s::bigint[]) id"
        wait_for(lambda: not self._try(statement, ids), f"messages {ids} to be skipped")


def _order_in(row):
    group, number = identify(row.payload_bytes)
    return group, int((row.headers or {}).get(NUMBER_HEADER, number))
