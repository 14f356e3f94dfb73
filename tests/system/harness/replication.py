"""A streaming standby of a private PostgreSQL server, for failovers with and without a loss of commits."""

from dataclasses import replace

import psycopg

from .postgres import Postgres
from .proxy import Proxy
from .waiting import wait_for


def _ask(server, query, *parameters):
    with psycopg.connect(server.address.url("postgres"), autocommit=True) as connection:
        return connection.execute(query, parameters or None).fetchone()[0]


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
