"""A private PostgreSQL server, and PgBouncer in front of one."""

import contextlib
import os
import secrets
import signal
from dataclasses import dataclass
from pathlib import Path

import psycopg

from .ports import HOST
from .scratch import write_readable
from .server import Server, provided, system_program


@dataclass(frozen=True)
class PostgresAddress:
    port: int
    password: str
    user: str = "siding"

    def url(self, database):
        return f"postgresql://{self.user}:{self.password}@{HOST}:{self.port}/{database}"


class Postgres(Server):
    name = "postgres"
    unprivileged = True
    stop_signal = signal.SIGINT  # fast shutdown
    # No checkpoint, so the next start is a crash recovery. It leaks no shared memory.
    kill_signal = signal.SIGQUIT

    def __init__(self, settings=None):
        super().__init__()
        self.address = PostgresAddress(self.port, secrets.token_hex(12))
        self.programs = provided("SIDING_POSTGRES_BIN")
        self.data = self.folder / "data"
        self.settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 300,
            "fsync": "on",
            **(settings or {}),
        }
        self.create_data()

    def create_data(self):
        password_file = write_readable(self.folder / "password", self.address.password)
        self.run_tool(
            self.programs / "initdb",
            f"--pgdata={self.data}",
            f"--username={self.address.user}",
            f"--pwfile={password_file}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--locale=C.UTF-8",
            "--no-sync",
        )

    def command(self):
        options = [f"--{name}={value}" for name, value in self.settings.items()]
        return [self.programs / "postgres", "-D", self.data, *options]

    def is_ready(self):
        try:
            psycopg.connect(self.address.url("postgres"), connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True

    def crash(self):
        """kill -9 of every process but the postmaster, which is left to free the shared memory."""
        pid = self.child.pid
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(child), signal.SIGKILL)
        self.kill()


class PgBouncer(Server):
    """Transaction pooling, with few server connections, so that clients really share them."""

    name = "pgbouncer"
    unprivileged = True

    def __init__(self, postgres_address, pool_size=3):
        super().__init__()
        users = write_readable(
            self.folder / "users.txt", f'"{postgres_address.user}" "{postgres_address.password}"\n'
        )
        self._config = write_readable(
            self.folder / "pgbouncer.ini",
            f"""\
[databases]
* = host={HOST} port={postgres_address.port}
[pgbouncer]
listen_addr = {HOST}
listen_port = {self.port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {users}
pool_mode = transaction
default_pool_size = {pool_size}
server_round_robin = 1
server_login_retry = 1
""",
        )

    def command(self):
        return [system_program("pgbouncer"), self._config]
