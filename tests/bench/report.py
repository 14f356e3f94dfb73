"""The race's table of medians, and its targets."""

import statistics
from contextlib import suppress

HEADER = (
    "| Workload | Contender | A second | Range | CPU µs | PostgreSQL µs | WAL bytes | Peak MiB "
    "| Lost | Out of order | Rewound |\n"
    "|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
)


def median(results, figure):
    values = [value for each in results if (value := getattr(each, figure)) is not None]
    return statistics.median(values) if values else None


def row(key, results):
    """Faults are the worst round's."""

    def shown(figure):
        value = median(results, figure)
        return "" if value is None else f"{value:,.0f}"

    rates = [each.rate for each in results if each.rate is not None]
    spread = f"{min(rates):,.0f} to {max(rates):,.0f}" if len(rates) > 1 else ""
    p99_ms = median(results, "p99_ms")
    costs = [shown(each) for each in ("cpu_us", "postgres_us", "wal_bytes", "peak_mib")]
    faults = [
        f"{max(kind):,}" for kind in zip(*(each.faults for each in results if each.faults), strict=True)
    ]
    cells = [*key, f"p99 {p99_ms:.1f} ms" if p99_ms else shown("rate"), spread, *costs, *(faults or [""] * 3)]
    return f"| {' | '.join(cells)} |"


def print_table(results):
    print(f"\n{HEADER}")
    for key, rounds in results.items():
        print(row(key, rounds))


def targets(of):
    """Each is its name, how to work it out, and its bound. `of` gives a median."""

    def ratio(workload, other="healthy", name="libcurl loop"):
        return lambda: of(workload) / of(other, name)

    def of_peers(figure):
        return [of("healthy", name, figure) for name in ("Parallel Consumer", "Spring, blocking")]

    def cost(workload, name="Siding"):
        return lambda: of(workload, name, "cost_us") / of("healthy", figure="cost_us")

    def memory():
        return of("healthy", figure="peak_mib") / min(of_peers("peak_mib"))

    return [
        ("Kafka to HTTP, to the best peer", lambda: of("healthy") / max(of_peers("rate")), ">=", 1.5),
        ("Kafka to HTTP, to the libcurl loop", ratio("healthy"), ">=", 0.6),
        ("RabbitMQ to HTTP, to the libcurl loop", ratio("rabbitmq"), ">=", 0.45),
        ("A 20 ms target, to the 12,800 that it allows", lambda: of("slow") / 12_800, ">=", 0.9),
        ("Kafka to Kafka, to the librdkafka loop", ratio("copy", "copy", "librdkafka loop"), ">=", 0.25),
        ("Batches, to no batches", ratio("batch", name="Siding"), ">=", 3),
        ("1% of groups failing, to none", ratio("failing", name="Siding"), ">=", 0.9),
        ("A million parked, to none", ratio("backlog", name="Siding"), ">=", 0.9),
        ("Parking, to Axon", ratio("parking", "parking", "Axon"), ">=", 5),
        ("Parking, to the libcurl loop", ratio("parking"), ">=", 0.4),
        ("Draining, to Axon", ratio("draining", "draining", "Axon"), ">=", 5),
        ("Draining, to the libcurl loop", ratio("draining"), ">=", 0.4),
        ("One hot group, to a send and a commit", ratio("hot", "hot", "send and commit"), ">=", 0.7),
        ("Added delay at p99, in ms", lambda: of("delay", "Siding", "p99_ms"), "<=", 5),
        ("Memory, to the leanest peer", memory, "<=", 0.2),
        ("Idle, in percent of a core", lambda: of("delay", "Siding", "idle_percent"), "<=", 1),
        ("Cost of a message, at ten times the messages", cost("scale", "ten times the messages"), "<=", 1.3),
        ("Cost of a message, at ten times the groups", cost("scale", "ten times the groups"), "<=", 1.3),
        ("Cost of a message, beside a million parked", cost("backlog"), "<=", 1.3),
    ]


def print_targets(results):
    measured = dict(results)
    print("\n| Siding | Measured | Target | |\n|---|--:|--:|---|")
    for name, work_out, side, bound in targets(
        lambda workload, name="Siding", figure="rate": median(measured[workload, name], figure)
    ):
        with suppress(KeyError):  # it was not run
            value = work_out()
            is_met = value >= bound if side == ">=" else value <= bound
            target = f"{'at least' if side == '>=' else 'at most'} {bound}"
            print(f"| {name} | {value:.2f} | {target} | {'met' if is_met else '**missed**'} |")
