"""`source.pull.sql`: every committed row arrives once, or the pull fails and says why."""

import json

import pytest

from harness import route, wait_for_value


@pytest.fixture
def shop(new_db):
    database = new_db()
    database.execute('create table changes (customer text, n integer, "At" timestamptz)')
    return database


def test_query_goes_on_from_its_watermark_and_never_parts_equal_ones(siding, shop, target, db):
    fill = """insert into changes
              select 'c', n, timestamptz '2026-01-01' + n / 1500 * interval '1 microsecond'
              from generate_series(%s::integer, %s::integer) n"""
    query = 'select * from changes where "At" > $1;'
    source = {"pull": {"sql": {"url": shop.url, "query": query, "watermark": "At", "start": "-infinity"}}}
    siding.install(
        route(source, target, group_by="json:/customer", limits={"parked_messages": 10}, lease="1s")
    )
    shop.execute(fill, 0, 5999)
    process = siding.spawn("pull")
    wait_for_value(db.groups, {"c": ("ready", 3000)})
    process.kill()

    shop.execute(fill, 6000, 6001)
    siding.install(route(source, target, group_by="json:/customer"))
    assert [siding.command("pull", "--json").json()[0]["messages"] for _ in range(2)] == [3002, 0]
    numbers = db.column(
        "select (payload::json ->> 'n')::integer from siding.parked_messages order by position"
    )
    assert sorted(numbers) == list(range(6002))
    assert [n // 1500 for n in numbers] == sorted(n // 1500 for n in numbers)

    db.execute("select siding.reset('orders')")
    assert siding.command("pull", "--json").json()[0]["messages"] == 6002


class Puller:
    """Pulls `orders` of the shop as a login that may only read, and tells which rows each pull has taken."""

    def __init__(self, siding, shop, target, db):
        self.siding, self.target, self.db = siding, target, db
        login, self.url = shop.new_login()
        shop.execute(f"alter default privileges grant select on tables to {login}")
        self.last_id = 0

    def configure(self, watermark="id", start="0", query=None, **more):
        query = query or f"select * from orders where {watermark} > $1"
        sql = {"url": self.url, "query": query, "watermark": watermark, "start": start, **more}
        self.siding.install(route({"pull": {"sql": sql}}, self.target, group_by="none"))

    def pull(self, expect=0):
        self.log = self.siding.command("pull", expect=expect).log
        rows = self.db.rows(
            "select id, payload from siding.parked_messages where id > %s order by position", self.last_id
        )
        self.last_id = max([self.last_id, *(row.id for row in rows)])
        return [json.loads(row.payload)["id"] for row in rows]


@pytest.fixture
def puller(siding, shop, target, db):
    return Puller(siding, shop, target, db)


def test_row_arrives_once_however_late_its_id_commits(puller, shop):
    shop.execute(
        "create table orders (id bigint generated always as identity (cache 10) primary key, note text)"
    )
    puller.configure()
    with shop.connect() as slow:
        slow.execute("insert into orders default values")
        shop.execute("insert into orders default values")
        assert puller.pull() == [11]

        slow.commit()
        shop.execute("insert into orders default values")
        assert puller.pull() == [1, 12]

        slow.execute("insert into orders default values")  # from the cache of its sequence
    shop.execute("update orders set note = 'edited' where id = 11")
    shop.execute("delete from orders where id = 1")
    shop.execute("alter table orders add country text default 'DE'")
    assert puller.pull() == [2]

    shop.execute("create table kept as table orders")
    shop.execute("truncate orders")
    assert puller.pull() == []
    shop.execute("insert into orders overriding system value table kept")
    shop.execute("insert into orders overriding system value values (1, 'another row with that id')")
    assert puller.pull() == [1]


def test_row_arrives_once_whatever_its_time_is(puller, shop):
    shop.execute("create table orders (id integer primary key, at timestamptz)")
    shop.execute("insert into orders values (1, '2026-03-04 10:00Z'), (2, '9999-12-31'), (3, null)")
    puller.configure("at", "-infinity")
    assert puller.pull(expect=1) == [1, 2]
    assert 'orders has rows whose watermark "at" is null' in puller.log
    assert "null_watermark" in puller.siding.command("check", "--connect", expect=1).log

    puller.configure("at", "-infinity", null_watermark="wait")
    shop.execute(f"alter database {shop.name} set timezone = 'Asia/Kolkata'")
    shop.execute("insert into orders values (4, '2026-03-04 10:00Z'), (5, '1970-01-01')")
    assert puller.pull() == [5, 4]

    shop.execute("update orders set at = '2026-03-05' where id = 3")
    shop.execute("update orders set at = '2026-03-06' where id = 1")
    shop.execute("insert into orders values (6, '2026-03-04 10:00Z')")
    assert puller.pull() == [6, 3, 1]
    assert puller.pull() == []


@pytest.mark.parametrize(
    ("key", "ending", "step"),
    [
        ("primary key (id)", "", 1),
        ("primary key (tag)", "", 1),
        ("primary key (id)", "ORDER\nBY (id) desc", -1),
    ],
    ids=["numbered", "as found", "own order"],
)
def test_rows_that_share_a_watermark_keep_their_order(puller, shop, key, ending, step):
    shop.execute(f"create table orders (id integer, at integer, tag uuid default gen_random_uuid(), {key})")
    puller.configure("at", query=f"select * from orders where at > $1 {ending}")

    for first in (0, 300):  # the second lot is late
        ids = range(first, first + 300)
        shop.execute("insert into orders select n, mod(n, 3) + 1 from unnest(%s::integer[]) n", list(ids))
        assert puller.pull() == sorted(ids[::step], key=lambda number: number % 3)


def test_pull_that_cannot_tell_says_which_setting_does(puller, shop, db):
    shop.execute("create table orders (id integer, at numeric, note text)")
    shop.execute("insert into orders values (1, 1.0), (2, 1.00)")
    puller.configure("at", query="select * from orders where at >= $1")
    assert sorted(puller.pull()) == [1, 2]

    shop.execute("update orders set note = 'edited' where id = 1")
    assert puller.pull(expect=1) == []
    assert "set changed_rows" in db.value("select last_error from siding.routes")
    puller.configure("at", changed_rows="send")
    assert puller.pull() == [1]

    puller.configure("id")
    assert puller.pull(expect=1) == []
    assert 'is of "at" (number), and not of "id" (number)' in puller.log
    db.execute("select siding.reset('orders')")
    limited = "select * from orders where id > $1 order by id limit 1"
    puller.configure("id", query=limited)
    assert puller.pull(expect=1) == []
    assert "has a LIMIT" in puller.log
    puller.configure("id", query=limited, recheck_rows=0)
    assert [puller.pull(), puller.pull()] == [[1], [2]]


def test_large_table_with_a_bare_watermark_is_compared_in_turns(puller, shop, db):
    shop.execute("create table orders (id integer primary key)")
    shop.execute("insert into orders select generate_series(4, 40000, 4)")
    puller.configure(recheck_rows=4000)
    db.execute(  # all that 0.1.0 stored
        "insert into siding._feeds (route_id, resets, watermark) select id, 0, '39996' from siding._routes"
    )
    assert puller.pull() == [40000]

    shop.execute("insert into orders values (1), (18001), (39999)")
    rounds = [puller.pull() for _ in range(4)]
    assert 39999 in rounds[0]
    assert sorted(each for taken in rounds for each in taken) == [1, 18001, 39999]

    puller.configure()
    shop.execute("insert into orders select generate_series(3, 4203, 2)")  # enough to cut a range in two
    shop.execute("delete from orders where id between 24001 and 32000")
    assert puller.pull() == list(range(3, 4204, 2))

    shop.execute("insert into orders values (4205)")
    db.execute("update siding._pulled_ranges set changed_at = changed_at - interval '31 days'")
    assert puller.pull() == [4205]
    remembered = db.value("select sum(length(taken)) / 25 from siding._pulled_ranges")
    assert remembered == shop.value("select count(*) from orders")
    assert puller.pull() == []
