"""A streaming standby of a private PostgreSQL server, for failovers with and without a loss of commits."""

import re
import shutil
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import psycopg

from .ports import free_port
from .postgres import Postgres
from .proxy import Proxy
from .waiting import wait_for


def _ask(server, query, *parameters):
    with psycopg.connect(server.address.url("postgres"), autocommit=True) as connection:
        return connection.execute(query, parameters or None).fetchone()[0]


def span_of(description):
    """The two times that a `database_rewound` incident names."""
    times = re.search(r"from (.*) UTC to (.*) UTC is in doubt", description).groups()
    return [datetime.fromisoformat(each).replace(tzinfo=UTC) for each in times]


class Standby(Postgres):
    """A copy of `primary` as it is now, which follows it from `start` until `cut_off` or `promote`."""

    def __init__(self, primary):
        self.primary = primary
        self._replication = Proxy(primary.port).start()
        super().__init__({name: value for name, value in primary.settings.items() if name != "port"})

    def create_data(self):
        self.address = replace(self.primary.address, port=self.port)
        source = replace(self.primary.address, port=self._replication.port).url("postgres")
        self.run_tool(
            self.programs / "pg_basebackup",
            f"--dbname={source}",
            f"--pgdata={self.data}",
            "--write-recovery-conf",
            "--checkpoint=fast",
            "--no-sync",
        )

    def catch_up(self):
        """Waits until it has replayed all that the primary has committed so far."""
        position = _ask(self.primary, "select pg_current_wal_flush_lsn()")
        query = "select pg_last_wal_replay_lsn() >= %s::pg_lsn"
        wait_for(lambda: _ask(self, query, position), "the standby to catch up")

    def cut_off(self):
        """From now on it gets nothing more from the primary."""
        self._replication.stop()

    def promote(self):
        self.cut_off()
        assert _ask(self, "select pg_promote()")

    def close(self):
        self.cut_off()
        super().close()


class Snapshot:
    """A copy of a private server's files. Once put back, it looks like a server that was restarted."""

    def __init__(self, server):
        self._server, self._copy = server, server.folder / "copy"
        server.stop()
        server.run_tool("cp", "-a", server.data, self._copy)
        server.start()

    def put_back(self):
        self._server.stop()
        shutil.rmtree(self._server.data)
        self._copy.rename(self._server.data)
        self._server.start()


class Failover:
    """Puts a proxy before `db`, which must have a server of its own, as a failover manager's address does.

    Make it before the route is configured. It fails over once.
    """

    def __init__(self, db, cleanup):
        self.db = db
        self.proxy = Proxy(db.port).start()
        cleanup.callback(self.proxy.stop)
        db.port_for_siding = self.proxy.port
        self.standby = cleanup.enter_context(closing(Standby(db.server))).start()

    def cut_replication(self):
        """What is committed from now on is lost at the failover."""
        self.standby.catch_up()
        self.standby.cut_off()

    def fail_over(self):
        """A clean shutdown hands all commits to a standby that is still connected."""
        self.db.server.stop()
        self.standby.promote()
        self.db.server, self.db.address = self.standby, self.standby.address
        self.db.port = self.proxy.server_port = self.standby.port


class TwoHosts:
    """Two hosts in one URL, each behind a proxy, which take turns at being the primary of `db`.

    `db` must have a server of its own. Call `add_standby` before each failover.
    """

    def __init__(self, db, cleanup):
        self.db = db
        self._cleanup = cleanup
        self._standby = self.former = None
        self.link, self._other_link = links = [Proxy(port).start() for port in (db.port, free_port())]
        for link in links:
            cleanup.callback(link.stop)
        self.url = db.url_on(*(link.port for link in links))

    def add_standby(self):
        if self.former:
            self.former.close()
        self._standby = Standby(self.db.server)
        self._cleanup.callback(self._standby.close)
        self._other_link.server_port = self._standby.start().port
        self._standby.catch_up()

    def cut_replication(self):
        """What is committed from now on is lost at the failover."""
        self._standby.cut_off()

    def promote(self):
        """The `former` primary is left as it is, running or not."""
        self.former = self.db.server
        self._standby.promote()
        self.db.server, self.db.address = self._standby, self._standby.address
        self.db.port = self._standby.port
        self.link, self._other_link = self._other_link, self.link

    def start_former(self, as_standby):
        """As a standby it follows nobody, so either way it keeps what it had."""
        if as_standby:
            (self.former.data / "standby.signal").touch()
        self.former.start()

    def ask_former(self, query):
        with self.db.connect(self.former.address.url(self.db.name)) as connection:
            return connection.execute(query).fetchall()
