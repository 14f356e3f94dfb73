"""Of several hosts, Siding finds the one that takes writes, at its start and after a switchover."""

from contextlib import closing

import pytest

from harness import INBOX, order, route, wait_for, wait_for_value
from harness.database import Database
from harness.postgres import PgBouncer, Postgres
from harness.replication import Standby


class Cluster:
    """A database on a primary, and its standby."""

    def __init__(self, cleanup):
        self.first = cleanup.enter_context(closing(Postgres())).start()
        self.db = cleanup.enter_context(closing(Database(self.first.address)))
        self.db.execute("create table log (n integer)")
        self.second = cleanup.enter_context(closing(Standby(self.first))).start()

    def url(self, *servers):
        return self.db.url_on(*(server.port for server in servers))

    def restart_first_as_standby(self):
        self.first.stop()
        (self.first.data / "standby.signal").touch()
        self.first.start()

    def fence_first(self):
        """Makes it read-only, and leaves its connections open."""
        self.db.execute("alter system set default_transaction_read_only = on")
        self.db.execute("select pg_reload_conf()")
        wait_for_value(lambda: self.db.value("show transaction_read_only"), "on")

    def switch_over(self, demote):
        self.second.catch_up()
        demote(self)
        self.second.promote()
        self.db.close()
        self.db.address = self.second.address


@pytest.fixture
def cluster(cleanup):
    return Cluster(cleanup)


each_demotion = pytest.mark.parametrize(
    "demote", [Cluster.restart_first_as_standby, Cluster.fence_first], ids=["restarted", "fenced"]
)


def sql_target(url):
    statement = "insert into log values ($1)"
    return {"sql": {"url": url, "statement": statement, "parameters": ["json:/n"]}}


@each_demotion
def test_engine_follows_a_switchover(siding, target, cluster, demote):
    siding.start(route(INBOX, target), database={"url": cluster.url(cluster.first, cluster.second)})
    cluster.db.enqueue([order("A", 1)])
    target.wait_for("A1")
    cluster.db.wait_until_empty()

    cluster.switch_over(demote)

    cluster.db.enqueue([order("A", 2)])
    target.wait_for("A2")
    cluster.db.wait_until_empty()
    siding.command("pause", "orders")
    assert siding.command("status", "--json").json()[0]["state"] == "paused"


@each_demotion
def test_sql_target_follows_a_switchover(siding, db, cluster, demote):
    siding.start(route(INBOX, sql_target(cluster.url(cluster.first, cluster.second))))
    db.enqueue([order("A", 1)])
    db.wait_until_empty()

    cluster.switch_over(demote)

    db.enqueue([order("A", 2)])
    db.wait_until_empty()
    assert cluster.db.column("select n from log order by n") == [1, 2]


def test_standby_that_is_listed_first_is_passed_over(siding, cluster, cleanup):
    poolers = [
        cleanup.enter_context(closing(PgBouncer(server.address))).start()
        for server in (cluster.second, cluster.first)
    ]
    urls = [
        cluster.url(cluster.second, cluster.first),
        cluster.url(cluster.second, cluster.first) + "?target_session_attrs=any",
        cluster.url(*poolers),
    ]
    for number, url in enumerate(urls, 1):
        siding.install(route(INBOX, sql_target(url)), database={"url": url})
        assert siding.command("check", "--connect").log == ""
        cluster.db.enqueue([order("A", number)])
        siding.command("drain")
    assert cluster.db.column("select n from log order by n") == [1, 2, 3]


def test_standby_alone_is_not_called_connected_and_is_waited_for(siding, cluster):
    primary, standby = cluster.url(cluster.first), cluster.url(cluster.second)
    siding.install(route(INBOX, sql_target(primary)), database={"url": primary})
    cluster.db.enqueue([order("A", 1)])
    cluster.second.catch_up()
    siding.configure(route(INBOX, sql_target(standby)), database={"url": standby})

    findings = siding.command("check", "--connect", "--json", expect=1).json()

    assert [(each["subject"], each["outcome"]) for each in findings[1:]] == [
        ("database", "error"),
        ("target", "error"),
    ]
    assert all("is a standby" in each["detail"] for each in findings[1:])
    siding.run().wait_for_log("is a standby")
    cluster.switch_over(Cluster.fence_first)
    wait_for(lambda: cluster.db.column("select n from log") == [1], "the message to be delivered")


def test_views_and_pulls_can_be_read_from_a_standby(siding, db, target, cluster):
    standby = cluster.url(cluster.second)
    siding.install(route(INBOX, target), database={"url": cluster.url(cluster.first)})
    cluster.db.enqueue([order("A", 1)])
    cluster.db.execute("insert into log values (7)")
    cluster.second.catch_up()

    assert siding.command("status", "--json", "--database", standby).json()[0]["message_count"] == 1
    assert "customer" in siding.command("show", "orders", "A", "--database", standby).output

    sql = {"url": standby, "query": "select n from log where n > $1", "watermark": "n", "start": "0"}
    siding.install(route({"pull": {"sql": sql}}, target, group_by="none"))
    assert siding.command("pull", "--json").json()[0]["messages"] == 1
    cluster.db.execute("insert into log values (3)")
    cluster.second.catch_up()
    assert siding.command("pull", "--json").json()[0]["messages"] == 1
