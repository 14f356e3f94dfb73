"""Compares the simulator's model of the database with the real SQL. See tests/sim/README.md."""

import itertools
import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import route
from harness.server import provided

SETUP = Path(__file__).parents[1] / "sim" / "replay" / "setup.sql"
DIFFERS = r"seed \d+ breaks Replay: the model and the SQL differ"
OUTPUT_TAIL_CHARACTERS = 6000


def routes():
    """One for each combination of the settings that the SQL depends on. No peer is contacted."""
    for stream, drain, groups in itertools.product(
        ("log", "queue"), ("continuous", "scheduled"), ("one", "many")
    ):
        name = f"{stream}-{drain}-{groups}"
        sources = {
            "log": {"kafka": {"brokers": "127.0.0.1:1", "topics": [name]}},
            "queue": {"rabbitmq": {"url": "amqp://127.0.0.1:1", "queues": [name]}},
        }
        target = {"http": {"url": f"http://127.0.0.1:1/{name}"}}
        yield route(
            sources[stream],
            target,
            name,
            drain=drain,
            group_by="none" if groups == "one" else "json:/customer",
        )


@pytest.fixture
def replay(siding, db):
    """replay(seeds, [fault]) runs siding_replay on a prepared database."""
    siding.install(*routes())
    db.execute(SETUP.read_text())
    program = provided("SIDING_BINARY").parent / "tests" / "sim" / "siding_replay"

    def run(*arguments):
        return subprocess.run(
            [program, db.url, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    return run


def counts_in(output):
    return {
        text: int(count)
        for count, text in re.findall(r"^ *(\d+)  ((?:call|path): .*)$", output, re.MULTILINE)
    }


def check_agreement(result):
    """The two sides agreed, and each kind of call and each path that the replay claims was compared."""
    __tracebackhide__ = True
    assert result.returncode == 0, result.stdout[-OUTPUT_TAIL_CHARACTERS:]
    counts = counts_in(result.stdout)
    assert {"call: step", "call: round", "call: fix", "path: a lapsed lease was taken over"} <= counts.keys()
    assert [text for text, count in counts.items() if count == 0] == []


def check_difference(result):
    __tracebackhide__ = True
    assert result.returncode == 1
    assert re.search(DIFFERS, result.stdout), result.stdout[-OUTPUT_TAIL_CHARACTERS:]


def test_model_agrees_with_the_sql(replay):
    check_agreement(replay("sample"))


def test_fault_in_the_model_is_caught(replay):
    check_difference(replay("sample", "no-fence"))


def test_fault_in_the_sql_is_caught(replay, db):
    """A takeover then forgets which messages the last owner may have been sending."""
    db.execute("drop function siding._doubt_cleared cascade")

    check_difference(replay("sample"))


@pytest.mark.soak
def test_model_agrees_with_the_sql_on_many_seeds(replay):
    seeds = os.environ.get("SIDING_REPLAY_SEEDS")
    if seeds:
        result = replay(seeds)
        assert result.returncode == 0, result.stdout
    else:
        check_agreement(replay("1-1000"))
