"""Siding's healthy rate from a filled broker to nginx, beside a bare libcurl loop on the same nginx."""

import os
import statistics
from contextlib import closing

from harness import many_orders, route
from harness.database import Database
from harness.kafka import Kafka, KafkaBroker
from harness.postgres import Postgres
from harness.rabbitmq import RabbitMQ, RabbitMQBroker
from harness.scratch import Child, new_folder
from harness.server import provided
from harness.siding import Siding

from .nginx import Nginx

BODY_BYTES = 256
NAMES = {"kafka": "Kafka", "classic": "RabbitMQ classic", "quorum": "RabbitMQ quorum"}


def add_options(options):
    options.add_argument("--messages", type=int, default=300_000, help="per round (%(default)s)")
    options.add_argument("--groups", type=int, default=10_000, help="(%(default)s)")
    options.add_argument("--rounds", type=int, default=3, help="per source (%(default)s)")
    options.add_argument("--source", choices=NAMES, action="append", help="repeatable (kafka and classic)")


def mistake_in(arguments):
    if not 0 < arguments.groups <= arguments.messages or arguments.rounds < 1:
        return "there must be at least one round, one group, and one message a group"
    return None


def bare_rate(nginx, count):
    command = [provided("SIDING_CURL_LOOP"), nginx.url, count, BODY_BYTES]
    loop, rate = nginx.measure(lambda: Child(command, new_folder("curl") / "loop.log"), count)
    loop.wait()
    return rate


def siding_rate(nginx, postgres, broker, count):
    """Returns messages a second, and the peak resident memory in bytes."""
    database = Database(postgres.address)
    siding = Siding(database).install(route(broker, {"http": {"url": nginx.url}}, retry=None))
    process, rate = nginx.measure(siding.run, count)
    peak_bytes = process.peak_memory_bytes()
    process.stop()
    if database.groups() or broker.backlog():
        raise SystemExit(f"error: the run was not healthy; messages were left over:\n{process.log[-2000:]}")
    database.drop()
    return rate, peak_bytes


def print_row(source, round_name, bare, rate, ratio, peak_bytes):
    figures = f"{bare:>14,.0f}{rate:>12,.0f}{ratio:>8.2f}{peak_bytes / 2**20:>10.1f} MiB"
    print(f"{source:<18}{round_name:<8}{figures}", flush=True)


def measure_source(kind, nginx, postgres, messages, rounds):
    results = []
    with closing(Kafka() if kind == "kafka" else RabbitMQ()) as server:
        address = server.start().address
        for number in range(1, rounds + 1):
            broker = KafkaBroker(address) if kind == "kafka" else RabbitMQBroker(address, kind)
            broker.publish(messages)
            bare = bare_rate(nginx, len(messages))
            rate, peak_bytes = siding_rate(nginx, postgres, broker, len(messages))
            broker.drop()
            results.append((bare, rate, rate / bare, peak_bytes))
            print_row(NAMES[kind], number, *results[-1])
    if rounds > 1:
        print_row(NAMES[kind], "median", *map(statistics.median, zip(*results, strict=True)))


def run(arguments):
    messages = many_orders(arguments.groups, arguments.messages // arguments.groups, size_bytes=BODY_BYTES)
    print(f"{len(messages):,} messages of {BODY_BYTES} bytes in {arguments.groups:,} groups, 64 in flight.")
    print(f"Sender, broker, PostgreSQL (fsync on) and nginx share {len(os.sched_getaffinity(0))} processors.")
    print("Rates are requests a second at nginx, after the first tenth.\n")
    print(f"{'source':<18}{'round':<8}{'libcurl loop':>14}{'Siding':>12}{'ratio':>8}{'peak memory':>14}")
    with closing(Nginx()) as nginx, closing(Postgres()) as postgres:
        nginx.start()
        postgres.start()
        for kind in arguments.source or ["kafka", "classic"]:
            measure_source(kind, nginx, postgres, messages, arguments.rounds)
