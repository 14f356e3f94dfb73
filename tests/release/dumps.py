"""Dumps of a database, as pg_dump and psql make and restore them."""

import re
import subprocess
from pathlib import Path

from harness import route
from harness.server import provided

SNAPSHOTS = Path(__file__).with_name("snapshots")
CLERK = "snapshot_clerk"
ROLES = [CLERK, "siding_viewer", "siding_operator", "siding_engine"]


def routes(source, target):
    """Those of every snapshot. A later release may add to them, and change none."""
    patient = {"backoff": "24d", "max_backoff": "24d"}
    sequence = {"sequence": {"by": "json:/n", "gap_timeout": "365d"}}
    keep = {"history": "36500d", "payloads": "36500d"}
    return [
        route(source, target, retry=patient, drain="scheduled", retention=keep),
        route({"inbox": {}}, target, "numbered", order=sequence, retention=keep),
    ]


def dump(db, *options):
    command = [provided("SIDING_POSTGRES_BIN") / "pg_dump", "--no-owner", *options, db.url]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return re.sub(r"^(\\(un)?restrict |-- Dumped ).*\n", "", text, flags=re.M)


def restore(db, text):
    """Roles belong to the server, so a dump has none."""
    for role in ROLES:
        db.execute(
            f"do $$ begin create role {role}; exception when duplicate_object or unique_violation then end $$"
        )
    command = [provided("SIDING_POSTGRES_BIN") / "psql", "-X", "--set=ON_ERROR_STOP=1", db.url]
    subprocess.run(command, input=text, check=True, stdout=subprocess.DEVNULL, text=True)
