"""What a release stored opens in every later one, and a binary refuses a schema that it cannot use."""

import gzip
import json

import pytest
from dumps import CLERK, SNAPSHOTS, dump, restore, routes

from harness import Reply, judge, many_orders, on_each_source, route, wait_for
from harness.database import Database, tables_that_refuse_changes
from harness.ports import HOST, free_port

pytestmark = pytest.mark.bare

INBOX = {"inbox": {}}
VIEWS = ["parked_groups", "parked_messages", "history", "failure_reasons"]

each_snapshot = pytest.mark.parametrize(
    "snapshot", sorted(SNAPSHOTS.glob("*.json")), ids=lambda path: path.stem
)


@pytest.fixture
def other_db(db):
    other = Database(db.address)
    yield other
    other.drop()


def restore_snapshot(db, snapshot=SNAPSHOTS / "0.1.0.json"):
    restore(db, gzip.decompress(snapshot.with_suffix(".sql.gz").read_bytes()).decode())


def stored_source(db):
    """The snapshot's queue, on a broker that is away."""
    url = f"amqp://{HOST}:{free_port()}"
    return {"rabbitmq": {"url": url, "queues": db.column("select name from siding._streams")}}


def check_drain(siding, db, target, snapshot, name):
    """The snapshot's clerk releases the route `name`. A drain must then send what the snapshot lists."""
    with db.connect() as clerk:
        clerk.execute(f"set role {CLERK}")
        clerk.execute("select siding.release(%s, group_key) from siding.parked_groups", [name])
    db.execute("select siding.pass_gap('numbered', 'waiting')")
    siding.command("drain")
    sent = [[each.group, each.headers["idempotency-key"], each.body.decode()] for each in target.requests]
    assert sorted(sent, key=lambda each: each[0]) == json.loads(snapshot.read_text())


@pytest.fixture
def upgraded(siding, db, target, snapshot):
    restore_snapshot(db, snapshot)
    db.execute("update siding._schema set definitions_digest = ''")  # even this version's is then migrated
    db.execute("create publication dbz_publication for all tables")  # the hardest database to upgrade
    siding.install(*routes(INBOX, target))


def test_this_version_has_a_snapshot(siding):
    assert (SNAPSHOTS / f"{siding.command('--version').output.split()[1]}.json").exists(), (
        "run ./dev snapshot"
    )


@each_snapshot
def test_snapshot_migrates_and_drains_with_the_same_keys(upgraded, siding, db, target, snapshot):
    states = ["blocked", "held", "ready", "retrying", "waiting"]
    assert db.rows("select * from public.stuck order by 1") == [(state, state) for state in states]

    check_drain(siding, db, target, snapshot, "orders")

    assert db.column("select note from siding.history where action = 'fix'") == ["a note"]


def test_documents_that_the_first_release_assembled_stay_utf8_under_a_new_encoding(siding, db, target):
    restore_snapshot(db)
    db.execute("update siding._routes set ordering.kind = 'assemble' where name = 'orders'")
    unaccounted = (
        """select (select sum(parked_bytes) from siding._groups) - sum(size) from siding._messages"""
    )
    before = db.value(unaccounted)

    orders, numbered = routes(INBOX, target)
    siding.install({**orders, "order": {"assemble": {"count": "json:/of", "part_id": "json:/n"}}}, numbered)
    db.execute("update siding._routes set encoding = 'windows-1252'")

    shown = db.rows("select distinct route, encoding from siding.parked_messages order by 1")
    assert shown == [("numbered", "WIN1252"), ("orders", "UTF8")]
    assert db.value(unaccounted) == before


def test_migration_that_loses_a_deadlock_is_tried_again(siding, db, target):
    siding.install(route(INBOX, target))
    db.execute("update siding._schema set definitions_digest = ''")
    with db.connect() as reader:
        reader.execute("set deadlock_timeout = '1min'")
        reader.execute("lock siding._schema in share mode")  # which a migration writes last
        db.execute(f"alter database {db.name} set deadlock_timeout = '5s'")
        process = siding.spawn("migrate")
        waiting = "select count(*) from pg_locks where not granted and relation = 'siding._schema'::regclass"
        wait_for(lambda: db.value(waiting), "the migration to wait")
        reader.execute("select from siding.parked_groups")

    process.finish()

    assert process.output.count("applied the views") == 1


def test_migration_gives_each_kind_of_source_what_its_descriptor_says(siding, db):
    nowhere = f"{HOST}:{free_port()}"
    sources = {
        "kafka": {"brokers": nowhere, "topics": ["new"]},
        "rabbitmq": {"url": f"amqp://{nowhere}", "queues": ["new"]},
        "pull": {"url": f"http://{nowhere}/new"},
        "files": {"directory": str(siding.folder)},
        "http": {"listen": nowhere},
        "inbox": {},
    }
    restore_snapshot(db)
    for kind in sources:
        db.execute("select siding._known_route(%s, 'none', false)", f"old_{kind}")
    db.execute("update siding._routes set source = substr(name, 5) where name like 'old%%'")
    target = {"http": {"url": f"http://{nowhere}/new"}}
    options = {"group_by": "none", "separate_from": "numbered"}

    siding.install(*(route({kind: keys}, target, f"new_{kind}", **options) for kind, keys in sources.items()))

    traits = "select source, traits::text from siding._routes where name like %s order by source"
    assert len(db.rows(traits, "new%")) == len(sources)
    assert db.rows(traits, "old%") == db.rows(traits, "new%")


def test_files_that_the_first_release_took_carry_over(siding, db, target):
    restore_snapshot(db)
    db.execute("select siding._known_route('drops', 'none', false)")
    db.execute("update siding._routes set source = 'files', splits = true where name = 'drops'")
    # The first was set aside, and taken only after the second.
    for name, content, day in [("same", b"5\n", 2), ("same", b"7\n", 1), ("grown", b"1\n", 3)]:
        db.execute(
            """insert into siding._files (route_id, resets, name, digest, size, state, record_count, ended_at)
               select id, 0, %s::bytea, sha256(%s), 2, 'done', 1, make_date(2026, 1, %s)
               from siding._routes where name = 'drops'""",
            name.encode(),
            content,
            day,
        )
    inbound = siding.folder / "in"
    inbound.mkdir()
    (inbound / "same").write_bytes(b"5\n")
    (inbound / "grown").write_bytes(b"1\n2\n")
    source = {"files": {"directory": str(inbound), "settle": "0ms"}}
    siding.install(*routes(INBOX, target), route(source, target, "drops", group_by="none", split="lines"))

    siding.command("pull", "--route", "drops")

    assert db.column("select payload from siding.parked_messages where route = 'drops'") == ["2"]


@each_snapshot
def test_upgraded_tables_can_be_changed_under_a_publication(upgraded, db):
    assert tables_that_refuse_changes(db) == []


@each_snapshot
def test_upgraded_schema_equals_a_fresh_one(upgraded, siding, db, other_db, target):
    siding.database = other_db
    siding.install(*routes(INBOX, target))
    other_db.execute("select siding.grant_route('orders', %s, 'operator')", CLERK)

    def lines(database):
        return sorted(dump(database, "--schema-only", "--schema=siding").splitlines())

    assert lines(db) == lines(other_db)


@each_snapshot
def test_dump_and_restore_keep_everything(upgraded, db, other_db):
    restore(other_db, dump(db))

    assert dump(other_db, "--data-only", "--disable-triggers") == dump(
        db, "--data-only", "--disable-triggers"
    )
    for view in VIEWS:
        query = f"select v::text from siding.{view} v order by 1"
        assert other_db.rows(query) == db.rows(query) != []


@on_each_source
def test_migration_and_rolling_restart_under_load_lose_nothing(siding, broker, target, db):
    target.script = lambda request: (
        500 if request.number % 20 == 0 and len(target.tries(request.label)) < 2 else Reply(delay_s=0.005)
    )
    old = siding.start(route(broker, target))
    broker.publish(many_orders(20, 30))
    target.wait_for_count(100)

    db.execute("update siding._schema set definitions_digest = ''")
    assert "applied the views" in siding.command("migrate").output
    # The next release's migration, which this binary does not know.
    db.execute("alter table siding._routes add later text; alter table siding._messages add later text")
    db.execute("update siding._schema set version = version + 1")
    broker.publish(many_orders(20, 30, first=31))
    target.wait_for_count(800)
    new = siding.run().wait_for_log("started")
    old.stop()
    broker.publish(many_orders(20, 10, first=61))

    target.wait_for_all(broker.published)
    new.stop()
    judge(broker.published, target.requests).check(allow_repeats=False)


@each_snapshot
def test_earlier_release_is_told_that_it_cannot_use_the_schema(upgraded, db):
    """Every release compares `oldest_compatible` with the number of migrations that it knows."""
    assert db.value("select oldest_compatible = version and version > 6 from siding._schema")


@each_snapshot
def test_route_of_an_earlier_release_is_not_taken_for_another(siding, db, target, snapshot):
    restore_snapshot(db, snapshot)
    source = stored_source(db)
    other_source = {"rabbitmq": {**source["rabbitmq"], "queues": ["another"]}}
    orders, numbered = routes(source, target)
    version = db.value("select version from siding._schema")

    for file, complaint in [
        ([{**orders, "name": "sales"}, numbered], "add renamed_from: orders"),
        ([orders, {**numbered, "name": "counted"}], "add renamed_from: numbered"),
        (routes(other_source, target), "came from another source"),
    ]:
        siding.configure(*file)
        assert complaint in siding.command("check", "--connect", expect=None).log
        for command in (["migrate", "--dry-run"], ["migrate"], ["run", "--migrate"]):
            assert complaint in siding.command(*command, expect=2).log
        assert db.value("select version from siding._schema") == version

    siding.install(route(INBOX, target, "unrelated", separate_from=["numbered"]))
    siding.configure({**orders, "name": "sales"})
    assert "add renamed_from: orders" in siding.command("migrate", expect=2).log
    assert (
        "came from another" in siding.configure(*routes(other_source, target)).command("drain", expect=2).log
    )


@each_snapshot
def test_route_of_an_earlier_release_is_renamed_with_its_upgrade(siding, db, target, snapshot):
    restore_snapshot(db, snapshot)
    orders, numbered = routes(stored_source(db), target)

    siding.install({**orders, "name": "sales", "renamed_from": "orders"}, numbered)

    check_drain(siding, db, target, snapshot, "sales")


def test_schema_that_is_too_new_is_refused_and_left_alone(siding, db, target):
    siding.install(route(INBOX, target))
    db.execute("update siding._schema set version = 1000, oldest_compatible = 1000")
    for command in ("run", "drain", "migrate", "status"):
        assert "too new for this binary" in siding.command(command, expect=1).log
    assert db.value("select version from siding._schema") == 1000


def test_schema_of_a_development_build_is_refused_whatever_its_version(siding, db, target):
    restore_snapshot(db)
    siding.configure(*routes(INBOX, target))
    for version in (7, 10, 26):
        db.execute("update siding._schema set version = %s, oldest_compatible = %s", version, version)
        assert "made by a development build" in siding.command("migrate", expect=1).log


def test_batch_that_the_first_release_refused_holds_its_stream(siding, db, target):
    restore_snapshot(db)
    db.execute("update siding._routes set splits = true where name = 'orders'")
    db.execute(
        "update siding._groups set key = '(unsplit)', key_hash = sha256('(unsplit)') where key = 'blocked'"
    )
    siding.install(routes(INBOX, target)[1])

    db.execute("select siding._register_batches(id, true) from siding._routes where name = 'orders'")

    assert db.value(
        """select bool_and(m.tie = siding._stream_tie(g.route_id, m.topic, m.partition))
           from siding._messages m join siding._groups g on g.id = m.group_id
           where g.key = '(unsplit)' and m.verdict = 'blocked'"""
    )
