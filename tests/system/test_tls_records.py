"""No reader of PostgreSQL waits on its socket for bytes that OpenSSL already holds.

That happens when libpq's buffer holds part of a row, and so lacks room for the last record of an answer.
The answers here therefore have many small rows. Every timeout is longer than the test's patience, so one
stall fails the test.
"""

import pytest

from harness import INBOX, judge, many_orders, route
from harness.tls_proxy import TlsProxy

PATIENT = {"timeout": "10m"}


@pytest.fixture
def proxy(db, authority, cleanup):
    started = TlsProxy(db.port, authority.server_context()).start()
    cleanup.callback(started.stop)
    return started


def through(proxy, database):
    url = database.url.replace(f":{database.port}/", f":{proxy.port}/")
    return f"{url}?sslmode=require&gssencmode=disable&channel_binding=disable"


def test_drain_reads_an_answer_that_ends_in_a_full_record(siding, db, target, proxy):
    siding.install(route(INBOX, target), database={"url": through(proxy, db), **PATIENT})
    messages = many_orders(groups=60, each=3, size_bytes=700)
    db.enqueue(messages)

    siding.command("drain")

    judge(messages, target.requests).check(allow_repeats=False)
    assert proxy.large_record_count > 0


def test_sql_target_reads_an_answer_that_ends_in_a_full_record(siding, db, proxy, new_db):
    shop = new_db()
    shop.execute("create table log (n integer)")
    statement = "insert into log select generate_series(1, 50) returning repeat('x', 700)"
    siding.install(route(INBOX, {"sql": {"url": through(proxy, shop), "statement": statement, **PATIENT}}))
    db.execute("select siding.enqueue('orders', 'A', 'a body')")

    siding.command("drain")

    assert shop.value("select count(*) from log") == 50
    assert proxy.large_record_count > 0


def test_pull_reads_an_answer_that_ends_in_a_full_record(siding, db, target, proxy):
    query = "select n, repeat('x', 700) from generate_series(1, 50) n where n > $1"
    sql = {"url": through(proxy, db), "query": query, "watermark": "n", "start": "0"}
    siding.install(route({"pull": {"sql": sql, **PATIENT}}, target, group_by="none"))

    assert siding.command("pull", "--json").json()[0]["messages"] == 50
    assert proxy.large_record_count > 0
