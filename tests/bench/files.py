"""Taking a large CSV file into the error table, with `siding pull`."""

import time
from contextlib import suppress

from harness import route
from harness.siding import Siding

from .lab import Lab

ROW_BYTES = 1000


def add_options(options):
    options.add_argument("--file-mb", type=int, default=1000, help="a tenth goes first (%(default)s)")


def mistake_in(arguments):
    return None if arguments.file_mb >= 10 else "--file-mb must be at least 10"


def measure(lab, rows):
    """Returns seconds and peak bytes."""
    database = lab.new_database()
    siding = Siding(database)
    with open(siding.folder / "orders.csv", "w") as file:
        file.write("customer,n,note\n")
        file.writelines(f"c{n % 10_000},{n},".ljust(ROW_BYTES - 1, "x") + "\n" for n in range(rows))
    source = {"files": {"directory": str(siding.folder), "pattern": "*.csv", "settle": "0ms"}}
    siding.install(
        route(source, {"http": {"url": "http://127.0.0.1:1/"}}, split="csv", group_by="json:/customer")
    )

    started, peak_bytes, shown = time.monotonic(), 0, 0
    process = siding.spawn("pull")
    while process.status is None:
        with suppress(OSError, TypeError):  # it is just ending
            peak_bytes = process.peak_memory_bytes()
        lines = [line for line in process.log.splitlines() if "intake_progress" in line]
        for line in lines[shown:]:
            print("   ", line.partition("intake_progress: ")[2], flush=True)
        shown = len(lines)
        time.sleep(0.05)
    seconds = time.monotonic() - started
    if process.finish() and database.value("select message_count from siding.routes") != rows:
        raise SystemExit("error: rows are missing")
    (siding.folder / "orders.csv").unlink()
    database.drop()
    return seconds, peak_bytes


def run(arguments):
    print(f"Rows of {ROW_BYTES:,} bytes in 10,000 groups. The target is under 100 MiB, in linear time.\n")
    with Lab(arguments) as lab:
        for size_mb in (arguments.file_mb // 10, arguments.file_mb):
            seconds, peak_bytes = measure(lab, size_mb * 1_000_000 // ROW_BYTES)
            rate, peak = size_mb / seconds, peak_bytes / 2**20
            print(f"{size_mb:>6,} MB{seconds:>8.1f} s{rate:>8.1f} MB/s{peak:>8.1f} MiB", flush=True)
