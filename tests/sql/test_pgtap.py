"""Runs each pgTAP file of this folder in a database of its own, and rolls back what it leaves open."""

import re
import subprocess
from pathlib import Path

import pytest

from harness.server import provided

FILES = sorted(Path(__file__).parent.glob("*.sql"))
HELPERS = [Path(__file__).parent / "support" / name for name in ("engine.sql", "people.sql", "routes.sql")]


def tap_faults(output):
    faults = re.findall(r"^not ok.*(?:\n#.*)*", output, re.MULTILINE)
    ran = len(re.findall(r"^(?:not )?ok\b", output, re.MULTILINE))
    plans = re.findall(r"^1\.\.(\d+)$", output, re.MULTILINE)
    if ran == 0 or plans != [str(ran)]:
        faults.append(f"ran {ran} tests, but planned {' and '.join(plans) or 'none'}")
    return faults


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_sql(migrated, path):
    migrated.execute("create extension pgtap schema public")  # the login is named like our schema
    psql = [provided("SIDING_POSTGRES_BIN") / "psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only"]
    files = [f"--file={file}" for file in (*HELPERS, path)]
    script = ["--set=ON_ERROR_STOP=1", *files, "--command=select * from finish()"]

    result = subprocess.run([*psql, *script, migrated.url], capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    faults = tap_faults(result.stdout)
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    "output", ["", "1..0", "ok 1", "1..2\nok 1", "1..1\nok 1\nok 2", "1..2\nok 1\nnot ok 2 - name"]
)
def test_failed_test_or_wrong_plan_is_a_fault(output):
    assert tap_faults(output)
