"""How fast the views answer on a large error table, for its owner and for a login with one route."""

import os
import statistics
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psycopg

from harness import route
from harness.database import Database
from harness.postgres import Postgres
from harness.siding import Siding

SUMMARY_MS, PAGE_MS = 500, 20
MESSAGES_A_GROUP = 10
REPEATS = 5
PAGE = "select * from siding.parked_messages where route = 'orders' and group_key = "
GROUP = "where route = 'orders' and group_key = 'huge'"


def add_options(options):
    options.add_argument("--parked-groups", type=int, default=100_000, help="of 10 messages (%(default)s)")
    options.add_argument("--huge-group", type=int, default=500_000, help="its messages (%(default)s)")
    options.add_argument("--explain", action="store_true", help="also print each query's plan")


def mistake_in(arguments):
    if arguments.parked_groups < 200 or arguments.huge_group < 200:
        return "--parked-groups and --huge-group must be at least 200"
    return None


def queries(arguments):
    """Name, target, the number of rows that it must give, and the query."""
    groups, later = "select * from siding.parked_groups", f"position > {arguments.huge_group // 2}"
    return [
        ("routes", SUMMARY_MS, 1, "select * from siding.routes where route = 'orders'"),
        ("failure_reasons", SUMMARY_MS, 20, "select * from siding.failure_reasons order by group_count desc"),
        ("failure_variants", SUMMARY_MS, 60, "select * from siding.failure_variants"),
        ("groups, oldest 200", SUMMARY_MS, 200, f"{groups} order by oldest_at limit 200"),
        ("groups, largest 200", SUMMARY_MS, 200, f"{groups} order by message_count desc limit 200"),
        ("groups, by state", SUMMARY_MS, 1, "select state, count(*) from siding.parked_groups group by 1"),
        ("messages, any 200", SUMMARY_MS, 200, "select * from siding.parked_messages limit 200"),
        ("history, last 200", SUMMARY_MS, 200, "select * from siding.history order by id desc limit 200"),
        ("history, a typed key", PAGE_MS, 1, "select * from siding.history where search_key = 'customer-77'"),
        ("small group, page", PAGE_MS, MESSAGES_A_GROUP, f"{PAGE} 'customer-77' order by position limit 50"),
        ("huge group, first page", PAGE_MS, 50, f"{PAGE} 'huge' order by position limit 50"),
        ("huge group, later page", PAGE_MS, 50, f"{PAGE} 'huge' and {later} order by position limit 50"),
        ("huge group, its row", PAGE_MS, 1, f"{groups} {GROUP}"),
        ("huge group, its history", PAGE_MS, 1, f"select * from siding.history {GROUP}"),
        ("one message", PAGE_MS, 1, "select * from siding.parked_messages where id = 77"),
    ]


def fill(database, groups, huge_group):
    source = {"kafka": {"brokers": "127.0.0.1:1", "topics": ["orders"]}}
    Siding(database).install(route(source, {"http": {"url": "http://127.0.0.1:1/orders"}}))
    database.execute(Path(__file__).with_suffix(".sql").read_text())
    database.execute(f"call pg_temp.fill({groups}, {MESSAGES_A_GROUP}, {huge_group})")
    database.execute("vacuum analyze")
    database.execute("checkpoint")
    database.execute(f"create role clerk login password '{database.address.password}'")
    database.execute("select siding.grant_route('orders', 'clerk', 'operator')")


def median_ms(session, query, row_count):
    """Planned anew each time, as a person's query is, and with the time to fetch its rows."""
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        rows = session.execute(query, prepare=False).fetchall()
        times.append(1000 * (time.perf_counter() - started))
        if len(rows) != row_count:
            raise SystemExit(f"error: {len(rows)} rows, not {row_count}, from: {query}")
    return statistics.median(times)


def measure(owner, clerk, arguments):
    print(f"{'query':<26}{'owner':>10}{'clerk':>10}{'target':>10}")
    for name, target_ms, row_count, query in queries(arguments):
        times = [median_ms(session, query, row_count) for session in (owner, clerk)]
        verdict = "" if max(times) <= target_ms else "  missed"
        print(f"{name:<26}{times[0]:>10.1f}{times[1]:>10.1f}{target_ms:>10}{verdict}", flush=True)
        if arguments.explain:
            print(*(line for (line,) in clerk.execute(f"explain (analyze, buffers) {query}")), sep="\n")


def run(arguments):
    groups, processors = arguments.parked_groups, len(os.sched_getaffinity(0))
    print(f"{groups * MESSAGES_A_GROUP:,} messages of 256 bytes in {groups:,} groups,", end=" ")
    print(f"and one group of {arguments.huge_group:,}.")
    print(f"PostgreSQL has its default settings, on {processors} processors. The clerk has only grant_route.")
    print(f"Times are milliseconds, the median of {REPEATS}.\n", flush=True)
    with closing(Postgres()) as postgres:
        database = Database(postgres.start().address)
        fill(database, groups, arguments.huge_group)
        clerk_url = replace(database.address, user="clerk").url(database.name)
        with database.connect(autocommit=True) as owner, psycopg.connect(clerk_url, autocommit=True) as clerk:
            measure(owner, clerk, arguments)
        database.close()
