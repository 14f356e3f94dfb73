"""The benchmark's target, target.c, and what the judge makes of its record."""

import mmap
import struct
from contextlib import AbstractContextManager
from typing import NamedTuple

from harness import judge, wait_for
from harness.ports import HOST, free_port, is_listening
from harness.scratch import Child, new_folder
from harness.server import provided

_COUNTS = struct.Struct("qq")
_RECORD = struct.Struct("ddiiq")


class Request(NamedTuple):
    started: float
    ended: float | None
    group: str
    number: int
    accepted: bool
    applied: None = None  # this target answers every request, so it applies none late


def start_program(name, *arguments):
    return Child([provided("SIDING_BENCH_PROGRAMS") / name, *arguments], new_folder(name) / "log")


class Recorder(AbstractContextManager):
    def __init__(self, delay_ms=0, poison_every=0):
        port = free_port()
        self.url = f"http://{HOST}:{port}/orders"
        self.poison_every = poison_every
        path = new_folder("ledger") / "ledger"
        self._process = start_program("target", port, path, delay_ms, poison_every)
        wait_for(lambda: is_listening(port), "the target")
        with open(path, "rb") as file:
            self._ledger = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        path.unlink()

    def http(self, **options):
        return {"http": {"url": self.url, **options}}

    def accepted_count(self):
        return _COUNTS.unpack_from(self._ledger)[1]

    def requests(self):
        count = _COUNTS.unpack_from(self._ledger)[0]
        records = self._ledger[_COUNTS.size : _COUNTS.size + _RECORD.size * count]
        return [
            Request(started, ended or None, f"c{group}-", number, status == 200)
            for started, ended, group, number, status in _RECORD.iter_unpack(records)
        ]

    def is_poisoned(self, group):
        return self.poison_every and int(group[1:-1]) % self.poison_every == 0

    def __exit__(self, *_):
        self._process.kill()
        self._ledger.close()


def faults_of(published, requests, is_complete, is_poisoned=lambda group: False):
    """Lost, out of order and rewound. If the run was cut short, only what was passed over is lost."""
    verdict = judge(published, requests)
    furthest = {}
    for request in requests:
        furthest[request.group] = max(request.number, furthest.get(request.group, 0))
    lost = [
        group
        for group, number in verdict.lost
        if not is_poisoned(group) and (is_complete or number < furthest.get(group, 0))
    ]
    return len(lost), len(verdict.out_of_order), len(verdict.rewound)
