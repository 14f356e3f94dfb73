"""Resequencing from Kafka to nginx, with every message shuffled over the whole topic and its partitions."""

import random
import time
from contextlib import closing

from harness import many_orders, route
from harness.database import Database
from harness.kafka import Kafka, KafkaBroker
from harness.postgres import Postgres
from harness.siding import Siding

from .nginx import Nginx

EACH = 100
CONCURRENCY = 256
TARGET_RATE = 5000


def add_options(options):
    options.add_argument(
        "--shuffled", type=int, default=1_000_000, help="messages; a tenth goes first (%(default)s)"
    )


def mistake_in(arguments):
    return None if arguments.shuffled >= 100 * EACH else f"--shuffled must be at least {100 * EACH}"


def measure(nginx, postgres, broker, count):
    """Returns messages a second, from the first partition's start to the last request, and peak bytes."""
    chance = random.Random(1)
    messages = many_orders(count // EACH, EACH, size_bytes=256)
    chance.shuffle(messages)
    for message in messages:
        message.partition = chance.randrange(3)
    broker.publish(messages)
    database = Database(postgres.address)
    policy = {"sequence": {"by": "json:/n", "gap_timeout": "1h"}}
    target = {"http": {"url": nginx.url}}
    siding = Siding(database).install(
        route(broker, target, retry=None, order=policy, concurrency=CONCURRENCY)
    )

    started = []

    def start():
        process = siding.run().wait_for_log("stream_started")
        started.append(time.monotonic())
        return process

    process, _ = nginx.measure(start, len(messages))
    rate, peak_bytes = len(messages) / (time.monotonic() - started[0]), process.peak_memory_bytes()
    database.wait_until_empty()
    process.stop()
    database.drop()
    return rate, peak_bytes


def run(arguments):
    print(
        f"Groups of {EACH} bodies of 256 bytes, {CONCURRENCY} in flight. Target: {TARGET_RATE:,} a second.\n"
    )
    print(f"{'messages':>10}{'groups':>10}{'a second':>10}{'peak memory':>14}")
    with closing(Nginx()) as nginx, closing(Postgres()) as postgres, closing(Kafka()) as kafka:
        for server in (nginx, postgres, kafka):
            server.start()
        for count in (arguments.shuffled // 10, arguments.shuffled):
            rate, peak_bytes = measure(nginx, postgres, KafkaBroker(kafka.address), count)
            print(
                f"{count:>10,}{count // EACH:>10,}{rate:>10,.0f}{peak_bytes / 2**20:>10.1f} MiB", flush=True
            )
