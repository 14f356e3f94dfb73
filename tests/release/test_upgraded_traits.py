"""A route of release 0.1.0 has the traits of its source from the migration on, before any process runs it."""

import gzip

import pytest
from dumps import SNAPSHOTS, restore

from harness import route

pytestmark = pytest.mark.bare

NOWHERE = "127.0.0.1:1"


def test_migration_gives_each_kind_of_source_what_its_descriptor_says(siding, db):
    sources = {
        "kafka": {"brokers": NOWHERE, "topics": ["new"]},
        "rabbitmq": {"url": f"amqp://{NOWHERE}", "queues": ["new"]},
        "pull": {"url": f"http://{NOWHERE}/new"},
        "files": {"directory": str(siding.folder)},
        "http": {"listen": NOWHERE},
        "inbox": {},
    }
    restore(db, gzip.decompress((SNAPSHOTS / "0.1.0.sql.gz").read_bytes()).decode())
    for kind in sources:
        db.execute("select siding._known_route(%s, 'none', false)", f"old_{kind}")
    db.execute("update siding._routes set source = substr(name, 5) where name like 'old%%'")
    target = {"http": {"url": f"http://{NOWHERE}/new"}}
    options = {"group_by": "none", "separate_from": "numbered"}

    siding.install(*(route({kind: keys}, target, f"new_{kind}", **options) for kind, keys in sources.items()))

    traits = "select source, traits::text from siding._routes where name like %s order by source"
    assert len(db.rows(traits, "new%")) == len(sources)
    assert db.rows(traits, "old%") == db.rows(traits, "new%")
