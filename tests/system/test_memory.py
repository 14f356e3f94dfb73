"""Memory depends on the buffer, not on the backlog, the number of groups or the size of the error table.

$SIDING_MEMORY_MESSAGES sizes these tests.
"""

import contextlib
import os

import pytest

from harness import HOLD, OK, on_kafka, order, route, wait_for
from harness.takeover import wait_for_reports
from harness.target import forgetful

MIB = 1 << 20
BUFFER_MIB = 64
MESSAGES = int(os.environ.get("SIDING_MEMORY_MESSAGES", 1_000_000))
WITHIN_S = 3600

pytestmark = [pytest.mark.soak, pytest.mark.heavy]


@pytest.fixture
def check_peak(request):
    def check(what, peak_bytes, limit_mib=BUFFER_MIB + 48):
        measured = f"{request.node.name}: {what} peaked at {peak_bytes / MIB:.0f} MiB, of {limit_mib} allowed"
        request.node.user_properties.append(("measured", measured))
        assert peak_bytes < limit_mib * MIB

    return check


def publish(broker, count, groups, size_bytes=256, **options):
    step = max(64 * MIB // size_bytes, 1)
    for first in range(0, count, step):
        places = range(first, min(first + step, count))
        broker.publish([order(f"c{n % groups}-", n // groups + 1, size_bytes, **options) for n in places])
        broker.published.clear()


def wait_for_parked(db, count):
    query = "select coalesce(sum(parked_count), 0) from siding._groups"
    wait_for(lambda: wait_for_reports(db, 1) or db.value(query) >= count, "the parking", WITHIN_S)


def peak_until_exit(process):
    peaks = [0]

    def has_ended():
        with contextlib.suppress(OSError, TypeError):  # it is just ending
            peaks.append(process.peak_memory_bytes())
        return process.status is not None

    wait_for(has_ended, "the drain to end", WITHIN_S)
    process.finish(0)
    return max(peaks)


@pytest.mark.parametrize("groups", [10, MESSAGES], ids=["few-groups", "a-group-each"])
def test_backlog_at_the_broker_takes_no_memory(plain_siding, broker, target, check_peak, groups):
    """The first request stays open throughout."""
    target.script = forgetful(lambda request: HOLD if request.label == "A1" else OK)
    broker.publish([order("A", 1)])
    publish(broker, MESSAGES, groups)

    process = plain_siding.start(route(broker, target.http(timeout="2h")))

    target.wait_for_count(MESSAGES, WITHIN_S)
    check_peak("run", process.peak_memory_bytes())
    target.answer(target.open_requests()[0])


@pytest.mark.parametrize(
    ("broker", "count", "size_bytes"),
    [("kafka", MESSAGES, 256), ("classic", MESSAGES, 256), ("kafka", MESSAGES * 15 // 100, 18_000)],
    indirect=["broker"],
)
def test_full_error_table_takes_no_memory(plain_siding, broker, target, db, check_peak, count, size_bytes):
    target.script = forgetful(lambda request: 400)
    publish(broker, count, count // 10, size_bytes)
    process = plain_siding.start(route(broker, target))
    wait_for_parked(db, count)
    check_peak("run, parking", process.peak_memory_bytes())
    process.stop()

    target.script = forgetful(lambda request: OK)
    db.execute("select siding.release_all('orders')")
    process = plain_siding.run()
    target.wait_for_count(count // 3, WITHIN_S)
    check_peak("run, draining", process.peak_memory_bytes())
    process.stop()

    check_peak("drain", peak_until_exit(plain_siding.spawn("drain")))
    assert len(target.accepted) == count


@on_kafka
def test_compressed_backlog_on_many_partitions_takes_no_memory(plain_siding, broker, target, db, check_peak):
    broker.stream = broker.add_stream(partitions=90, config={"compression.type": "zstd"})
    target.script = forgetful(lambda request: HOLD)
    publish(broker, MESSAGES // 5, groups=9000, size_bytes=10_000)

    process = plain_siding.start(route(broker, target.http(timeout="2h")))

    wait_for(lambda: len(target.requests) >= 64, "every slot to be taken")
    wait_for_reports(db, 10)
    check_peak("run", process.peak_memory_bytes())
    process.kill()
