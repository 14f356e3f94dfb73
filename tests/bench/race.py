"""Siding beside its peers and the bare loops, in interleaved rounds, against its targets."""

import os
from collections import defaultdict
from functools import partial
from pathlib import Path

from . import report, trials
from .chart import chart
from .contenders import Peer
from .lab import BODY_BYTES, Lab
from .trials import at_a_distance, copy, crash, delay, deliver, park_and_drain

PARALLEL, SPRING, RETRY_TOPICS = "Parallel Consumer", "Spring, blocking", "Spring, retry topics"
PROGRAMS = {PARALLEL: "Parallel", SPRING: "Spring blocking", RETRY_TOPICS: "Spring topics"}
SLOW = {"delay_ms": 20, "concurrency": 256}


def peers(workload, names, trial=deliver, **options):
    return {(workload, name): partial(trial, make=partial(Peer, PROGRAMS[name]), **options) for name in names}


# By workload and contender. A JVM gets four times the messages, for its warm-up.
TRIALS = {
    ("healthy", "libcurl loop"): trials.curl_loop,
    ("healthy", "Siding"): deliver,
    **peers("healthy", [PARALLEL, SPRING], scale=4),
    ("rabbitmq", "Siding"): trials.from_rabbitmq,
    ("slow", "Siding"): partial(deliver, **SLOW),
    **peers("slow", [PARALLEL], scale=4, **SLOW),
    ("copy", "librdkafka loop"): partial(copy, is_bare=True),
    ("copy", "Siding"): partial(copy, is_bare=False),
    ("batch", "Siding"): partial(deliver, scale=4, http={"batch": {"size": 100}}),
    ("failing", "Siding"): partial(deliver, poison_every=100),
    **peers("failing", PROGRAMS, scale=4, poison_every=100),
    ("backlog", "Siding"): trials.beside_a_backlog,
    ("parking", "Siding"): partial(park_and_drain, is_ours=True),
    ("parking", "Siding, old snapshot"): partial(park_and_drain, is_ours=True, holds_a_snapshot=True),
    ("parking", "Axon"): partial(park_and_drain, is_ours=False),
    ("hot", "send and commit"): trials.commit_loop,
    ("hot", "Siding"): partial(deliver, scale=0.05, groups=1),
    ("delay", "Siding"): delay,
    ("scale", "ten times the messages"): partial(deliver, scale=10),
    ("scale", "ten times the groups"): partial(deliver, groups=100_000),
    ("distant", "Siding"): at_a_distance,
    ("crash", "Siding"): crash,
    **peers("crash", [PARALLEL, SPRING], crash),
}
WORKLOADS = list(dict.fromkeys(workload for workload, _ in TRIALS))


def add_options(options):
    options.add_argument("--messages", type=int, default=100_000, help="in most runs (%(default)s)")
    options.add_argument("--groups", type=int, default=10_000, help="(%(default)s)")
    options.add_argument("--rounds", type=int, default=3, help="(%(default)s)")
    options.add_argument("--workload", choices=WORKLOADS, action="append", help="repeatable (all)")
    options.add_argument("--contender", action="append", help="repeatable; the start of its name (all)")
    options.add_argument("--chart", type=Path, metavar="FILE", help="also draw the rates, as SVG")


def mistake_in(arguments):
    if not 0 < arguments.groups <= arguments.messages or arguments.rounds < 1:
        return "there must be at least one round, one group, and one message a group"
    return None


def run(arguments):
    print(f"{arguments.messages:,} messages of {BODY_BYTES} bytes in {arguments.groups:,} groups.")
    print(f"Everything shares {len(os.sched_getaffinity(0))} processors.\n", flush=True)
    workloads, contenders = arguments.workload or WORKLOADS, tuple(arguments.contender or [""])
    results = defaultdict(list)
    with Lab(arguments) as lab:
        for number in range(1, arguments.rounds + 1):
            for (workload, name), trial in TRIALS.items():
                if workload not in workloads or not name.startswith(contenders):
                    continue
                if workload == "crash" and number > 1:
                    continue
                lab.observer.execute("checkpoint")
                outcome = trial(lab)
                parts = outcome if isinstance(outcome, dict) else {workload: outcome}
                for part, result in parts.items():
                    results[part, name].append(result)
                    print(f"round {number}: {report.row((part, name), [result])}", flush=True)
    report.print_table(results)
    report.print_targets(results)
    if arguments.chart:
        arguments.chart.write_text(chart(results))
