"""Order, No loss and No rewind hold on five processes while everything around them fails.

$SIDING_CHAOS_MESSAGES and $SIDING_CHAOS_FAULTS size the long form. $SIDING_CHAOS_SEED repeats a run's orders
and kinds of fault, though not their timing.
"""

import gc
import os
import random
import time

import pytest

from harness.chaos import BUFFER_BYTES, FAULT_KINDS, POLICIES, Chaos
from harness.server import provided

MIB = 1 << 20
SHORT_MESSAGES = 10_000

pytestmark = pytest.mark.heavy


@pytest.fixture
def run_chaos(siding, own_db, own_broker, target, intercept, cleanup, request):
    def run(kind, message_count, faults, policy=None):
        seed = int(os.environ.get("SIDING_CHAOS_SEED", random.randrange(1 << 32)))
        broker = own_broker(kind)
        chaos = Chaos(siding, own_db(), broker, target, intercept, cleanup, seed, policy)
        started = time.monotonic()
        chaos.run(message_count, faults)

        verdict, late = chaos.judge()
        samples = chaos.fleet.veteran_bytes
        early_bytes, late_bytes = max(samples[: len(samples) // 2]), max(samples[len(samples) // 2 :])
        report = (
            f"{kind}, {policy or 'no policy'}, seed {seed}: "
            f"{len(chaos.orders)} messages and {chaos.faults.total()} faults "
            f"in {time.monotonic() - started:.0f} s; {verdict.faults or 'no promise broken'}, "
            f"{len(verdict.repeats)} repeats, {len(verdict.setbacks)} setbacks, "
            f"{len(late)} late after a long freeze, "
            f"{len(chaos.incidents)} incidents, {len(chaos.operator.entries)} entered by hand; peak memory "
            f"{early_bytes / MIB:.0f} MiB in the first half, {late_bytes / MIB:.0f} in the second; "
            f"{dict(chaos.faults.most_common())}"
        )
        request.node.user_properties.append(("measured", report))

        broken = (
            verdict.out_of_order + verdict.rewound + verdict.overlapping + verdict.overtaking + verdict.lost
        )
        assert not verdict.faults, f"{verdict}\n{chaos.history_of(*broken[0]) if broken else ''}"
        assert not [each for halt in chaos.halts for each in chaos.target.sent_between(*halt)]
        assert not chaos.target.mistaken_twins
        assert late_bytes < BUFFER_BYTES + 48 * MIB
        assert late_bytes < early_bytes + 2 * BUFFER_BYTES

    # A collection over millions of objects would stop the target for longer than the route's timeout.
    gc.disable()
    yield run
    gc.enable()


@pytest.mark.parametrize("kind", ["kafka", pytest.param("classic", marks=pytest.mark.soak), "quorum"])
def test_promises_hold_through_every_kind_of_fault(run_chaos, kind):
    run_chaos(kind, SHORT_MESSAGES, FAULT_KINDS)


@pytest.mark.soak
def test_shuffled_sequences_are_put_right_through_every_kind_of_fault(run_chaos):
    run_chaos("classic", SHORT_MESSAGES, FAULT_KINDS, "sequence")


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["quorum", "quorum4"])
def test_promises_hold_while_quorum_queues_recover_from_crashes(run_chaos, kind):
    run_chaos(kind, 2 * SHORT_MESSAGES, ["kill_broker", "pause", "stop_target", "stall_broker"] * 8)


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["kafka", "quorum"])
@pytest.mark.parametrize("fault", ["restore_snapshot", "keep_old_primary", "hold_acks"])
def test_promises_hold_through_repeats_of_a_rare_fault(run_chaos, kind, fault):
    run_chaos(kind, SHORT_MESSAGES, ["freeze", fault, "kill", "restart_database"] * 3)


@pytest.mark.soak
def test_reloads_and_kills_use_up_no_delivery_limit(run_chaos):
    run_chaos(
        "quorum4", 2 * SHORT_MESSAGES, ["reload", "fail_groups", "reload", "kill", "reload", "throttle"] * 10
    )


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["kafka", "quorum"])
@pytest.mark.parametrize("policy", POLICIES)
def test_policy_holds_through_faults(run_chaos, kind, policy):
    run_chaos(kind, 3 * SHORT_MESSAGES, 3 * FAULT_KINDS, policy)


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["kafka", "classic", "quorum"])
def test_faults_bring_out_no_data_race(run_chaos, siding, kind):
    siding.binary = provided("SIDING_TSAN_BINARY")
    run_chaos(kind, SHORT_MESSAGES, FAULT_KINDS)


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["kafka", "classic", "quorum", "classic4", "quorum4"])
def test_promises_hold_through_a_long_run_of_faults(run_chaos, kind):
    run_chaos(
        kind,
        int(os.environ.get("SIDING_CHAOS_MESSAGES", 1_000_000)),
        int(os.environ.get("SIDING_CHAOS_FAULTS", 200)),
    )
