"""Resequencing from Kafka to HTTP, with every message shuffled over the whole topic and its partitions."""

import random
import time

from harness import many_orders

from .contenders import OurSide
from .lab import BODY_BYTES, PARTITIONS, Lab
from .recorder import Recorder, faults_of

EACH = 100
CONCURRENCY = 512
TARGET_RATE = 5000


def add_options(options):
    options.add_argument(
        "--shuffled", type=int, default=1_000_000, help="messages; a tenth goes first (%(default)s)"
    )


def mistake_in(arguments):
    return None if arguments.shuffled >= 100 * EACH else f"--shuffled must be at least {100 * EACH}"


def measure(lab, count):
    """Returns messages a second, from the first partition's start to the last request, and peak bytes."""
    chance, topic = random.Random(1), lab.new_topic()
    orders = many_orders(count // EACH, EACH, size_bytes=BODY_BYTES, id=None)
    for order in orders:
        order.partition = chance.randrange(PARTITIONS)
    topic.publish(chance.sample(orders, len(orders)))
    policy = {"sequence": {"by": "json:/n", "gap_timeout": "1h"}}
    with Recorder() as target, OurSide(lab, topic, target, CONCURRENCY, order=policy) as siding:
        process = siding.start().wait_for_log("stream_started")
        started = time.monotonic()
        while target.accepted_count() < len(orders) and process.status is None:
            time.sleep(0.05)
        rate = len(orders) / (time.monotonic() - started)
        if any(faults := faults_of(orders, target.requests(), True)):
            raise SystemExit(f"error: lost, out of order and rewound: {faults}")
        return rate, process.peak_memory_bytes()


def run(arguments):
    print(f"Groups of {EACH}, {CONCURRENCY} in flight. The target is {TARGET_RATE:,} a second.\n")
    print(f"{'messages':>10}{'groups':>10}{'a second':>10}{'peak memory':>14}")
    with Lab(arguments) as lab:
        for count in (arguments.shuffled // 10, arguments.shuffled):
            rate, peak_bytes = measure(lab, count)
            print(
                f"{count:>10,}{count // EACH:>10,}{rate:>10,.0f}{peak_bytes / 2**20:>10.1f} MiB", flush=True
            )
