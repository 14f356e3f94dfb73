"""Times a contender once it is warm."""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

WARM_UP_SHARE = 0.5
WARM_UP_S_MAX = 20
TIMED_S_MAX = 10
STALL_S = 5
FIRST_PROGRESS_S = 60


@dataclass
class Result:
    rate: float | None = None
    cpu_us: float | None = None  # each of these three is for one message
    postgres_us: float | None = None
    wal_bytes: float | None = None
    peak_mib: float | None = None
    faults: tuple | None = None  # lost, out of order, rewound
    is_complete: bool = True
    p99_ms: float | None = None
    idle_percent: float | None = None

    @property
    def cost_us(self):
        return self.cpu_us + self.postgres_us


def cpu_seconds(pid):
    """With its children, ended or not."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    for child in subprocesses_of(pid):
        with suppress(OSError):
            seconds += cpu_seconds(child)
    return seconds


def subprocesses_of(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if stat.read_text().rpartition(")")[2].split()[1] == str(pid):
                found.append(stat.parent.name)
    return found


def peak_mib(pid):
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return found and int(found[1]) / 1024


def wait_for_progress(process, progress, total, within_s, every_s):
    """Until it reaches `total`, stalls, or has been moving for `within_s`."""
    count, first_at, moved_at = 0, None, time.monotonic()
    while count < total:
        time.sleep(every_s)
        before, count, now = count, progress(), time.monotonic()
        if count > before:
            first_at, moved_at = first_at or now, now
        if not first_at and now - moved_at > FIRST_PROGRESS_S:
            raise SystemExit(f"error: a contender does not work:\n{process.log[-3000:]}")
        if first_at and (now - first_at > within_s or now - moved_at > STALL_S):
            break


def measure(lab, process, progress, total, every_s=0.02, warm_up_share=WARM_UP_SHARE, timed_s=TIMED_S_MAX):
    def reading():
        count, now = progress(), time.monotonic()
        wal = lab.observer.value("select (pg_current_wal_lsn() - '0/0')::bigint")
        return count, now, cpu_seconds(process.pid), cpu_seconds(lab.postgres.child.pid), wal

    wait_for_progress(process, progress, total * warm_up_share, WARM_UP_S_MAX, every_s)
    first = reading()
    wait_for_progress(process, progress, total, timed_s, every_s)
    last = reading()
    count, seconds, cpu_s, postgres_s, wal = (
        after - before for before, after in zip(first, last, strict=True)
    )
    if count == 0 and last[0] >= total:
        raise SystemExit("error: that was too quick to time; use more messages")
    costs = [cpu_s * 1e6 / count, postgres_s * 1e6 / count, wal / count] if count else [None] * 3
    return Result(count / seconds, *costs, peak_mib(process.pid), is_complete=last[0] >= total)
