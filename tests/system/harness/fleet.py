"""The processes of a chaos run: three of `siding run` and two drains in a loop, each known by a number."""

import mmap
import re
import time
from dataclasses import dataclass
from pathlib import Path

from .server import provided

SENDER_HEADER = {"Sender": "${SENDER:-0}"}
_SENDER = re.compile(rb"\r\nSender: (\d+)")
_KEPT_COMMIT = re.compile(r'"token":(-?\d+),"commit_count":(\d+)')
_DRAIN_REST_S = 0.5


def sender_of(request):
    """The number of the process that made a request, on a route with SENDER_HEADER."""
    return int(_SENDER.search(request.head)[1])


@dataclass(eq=False)
class Seat:
    """A place that one process after another fills."""

    command: str
    binary: Path
    process: object = None
    number: int = 0
    is_frozen: bool = False
    is_leaving: bool = False
    refill_at: float | None = None
    frozen_at: float = 0


class Fleet:
    """The `veteran` is never ended and is the optimised build, so that its memory can be watched."""

    def __init__(self, siding):
        self._siding = siding
        self.veteran = Seat("run", provided("SIDING_PLAIN_BINARY"))
        self.seats = [*(Seat(each, siding.binary) for each in ("run", "run", "drain", "drain")), self.veteran]
        self.veteran_bytes = []  # resident, sampled at each turn
        self.freezes = []  # (the process's number, from, to), in time.monotonic()
        self.is_shut_down = False  # no seat is filled meanwhile

    def tend(self):
        """Starts what is missing, as a supervisor and cron would."""
        for seat in self.seats:
            if seat.process and seat.process.status is not None:
                self._vacate(seat)
            if not seat.process and not self.is_shut_down and time.monotonic() >= (seat.refill_at or 0):
                self._fill(seat)
        pages = int(Path(f"/proc/{self.veteran.process.pid}/statm").read_text().split()[1])
        self.veteran_bytes.append(pages * mmap.PAGESIZE)

    def _vacate(self, seat):
        process = seat.process
        process.check_health()
        # Status 1 is that of a drain, or of a stop, while the database is away.
        is_expected = seat.is_leaving or (seat.command == "drain" and process.status in (0, 1, 3))
        assert is_expected, f"{process} ended by itself with {process.status}:\n{process.log[-3000:]}"
        seat.process, seat.is_leaving, seat.is_frozen = None, False, False
        seat.refill_at = time.monotonic() + (_DRAIN_REST_S if seat.command == "drain" else 0)

    def _fill(self, seat):
        siding = self._siding
        seat.number = len(siding.processes)
        usual, siding.binary = siding.binary, seat.binary
        seat.process = siding.spawn(seat.command, env={**siding.environment, "SENDER": str(seat.number)})
        siding.binary = usual

    def process_of(self, number):
        return self._siding.processes[number]

    def kept_commits(self):
        """(token, commit_count) of each commit in the state directory."""
        commits = []
        for path in self._siding.state.rglob("commit-*.state"):
            commits += _KEPT_COMMIT.findall(path.read_text())
        return [(int(token), int(count)) for token, count in commits]

    def working(self):
        return [each for each in self.seats if each.process and not each.is_frozen and not each.is_leaving]

    def end(self, seat, signal_number):
        seat.is_leaving = True
        seat.process.signal(signal_number)

    def freeze(self, seat):
        seat.is_frozen, seat.frozen_at = True, time.monotonic()
        seat.process.freeze()

    def thaw(self, seat):
        if seat.is_frozen:
            seat.is_frozen = False
            self.freezes.append((seat.number, seat.frozen_at, time.monotonic()))
            seat.process.thaw()

    def stop(self):
        """Every server is up, so each `siding run` must stop cleanly."""
        for seat in self.working():
            seat.process.ask_to_stop()
        for seat in self.seats:
            if seat.process:
                seat.process.finish(0 if seat.command == "run" and not seat.is_leaving else None)
