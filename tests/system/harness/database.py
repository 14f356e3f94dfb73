"""One test's database, seen as a person with SQL sees it."""

import secrets
from dataclasses import replace

import psycopg
from psycopg.rows import namedtuple_row

from .ports import HOST
from .waiting import DEADLINE_S, is_failed_check, wait_for, wait_for_value

__tracebackhide__ = is_failed_check
_HAS_STRATEGY = 150000  # From this version on, a database is by default copied through the write-ahead log.


class Database:
    def __init__(self, address, name=None, template=None):
        self.address = address
        self.name = name or f"test_{secrets.token_hex(6)}"
        self.port = address.port
        self.port_for_siding = address.port  # a proxy's or PgBouncer's, once one stands in front
        self._connection = None
        self._logins = []
        self._administer(f"create database {self.name} template {template or 'template1'}")

    @property
    def url(self):
        """For Siding's configuration."""
        return replace(self.address, port=self.port_for_siding).url(self.name)

    def url_on(self, *ports):
        """With one host for each of these ports."""
        hosts = ",".join(f"{HOST}:{port}" for port in ports)
        return self.address.url(self.name).replace(f"{HOST}:{self.address.port}", hosts)

    def connect(self, url=None, **options):
        """A direct session of its own; unless `autocommit` is given, it keeps its transaction open."""
        return psycopg.connect(url or self.address.url(self.name), row_factory=namedtuple_row, **options)

    def new_login(self, options=""):
        """Creates a login that goes with the database, and returns its name and its URL."""
        name = f"{self.name}_{len(self._logins)}"
        self.execute(f"create role {name} login password '{self.address.password}' {options}")
        self._logins.append(name)
        return name, replace(self.address, user=name).url(self.name)

    def execute(self, statement, *parameters):
        """Runs and commits one statement. A query is asked again if the server has restarted meanwhile."""
        if self._connection:
            try:
                return self._connection.execute(statement, parameters or None)
            except psycopg.OperationalError:
                if not self._connection.broken:
                    raise
                self._connection = None
        self._connection = self.connect(autocommit=True)
        return self._connection.execute(statement, parameters or None)

    def rows(self, query, *parameters):
        return self.execute(query, *parameters).fetchall()

    def column(self, query, *parameters):
        return [row[0] for row in self.rows(query, *parameters)]

    def value(self, query, *parameters):
        (value,) = self.column(query, *parameters)
        return value

    def groups(self, route="orders"):
        """{group_key: (state, message_count)} of what is parked."""
        query = "select group_key, state::text, message_count from siding.parked_groups where route = %s"
        return {key: (state, count) for key, state, count in self.rows(query, route)}

    def group(self, key, route="orders"):
        """The row of `parked_groups`, or None."""
        rows = self.rows("select * from siding.parked_groups where route = %s and group_key = %s", route, key)
        return rows[0] if rows else None

    def messages(self, key, route="orders"):
        """The group's rows of `parked_messages`, in order."""
        query = "select * from siding.parked_messages where route = %s and group_key = %s order by position"
        return self.rows(query, route, key)

    def wait_for_group(self, key, route="orders", within_s=DEADLINE_S, **columns):
        """Waits until the group is parked with these values in its columns, and returns its row."""

        def matching_row():
            row = self.group(key, route)
            return row if row and all(getattr(row, name) == columns[name] for name in columns) else None

        return wait_for(
            matching_row,
            lambda: f"group {key!r} with {columns}, but found {self.group(key, route)}",
            within_s,
        )

    def wait_for_groups(self, expected):
        """Waits until `groups` gives exactly this."""
        wait_for_value(self.groups, expected)

    def wait_until_empty(self, route="orders", within_s=DEADLINE_S):
        wait_for_value(lambda: self.groups(route), {}, within_s)

    def wait_for(self, query, expected, within_s=DEADLINE_S):
        """Waits until the query's one value is `expected`."""
        wait_for_value(lambda: self.value(query), expected, within_s)

    def wait_for_words(self, column, words):
        """Waits until that column of the one route has these words."""
        query = f"select {column} from siding.routes"
        wait_for(lambda: words in (self.value(query) or ""), f"{words!r} in the route's {column}")

    def wait_for_failed(self, count):
        """Waits until that many groups have an error, and returns {group_key: its row}."""
        self.wait_for("select count(last_error) from siding.parked_groups", count)
        rows = self.rows("select * from siding.parked_groups where last_error is not null")
        return {row.group_key: row for row in rows}

    def enqueue(self, messages, route="orders"):
        """Puts orders into an inbox, in one transaction."""
        query = "select siding.enqueue(%s, key, body) from unnest(%s::text[], %s::bytea[]) m (key, body)"
        self.execute(query, route, [each.group for each in messages], [each.body for each in messages])

    def release(self, key, route="orders"):
        self.execute("select siding.release(%s, %s)", route, key)

    def mend(self, key, place=0):
        """Adds the closing brace that one of the group's messages lacks, and releases the group."""
        message = self.messages(key)[place]
        self.execute("select siding.fix(%s, %s)", message.id, message.payload_bytes + b"}")
        self.release(key)

    def skip_head(self, key, state="blocked"):
        """Waits until the group is in that state, and skips its first message."""
        self.execute("select siding.skip_message(%s)", self.wait_for_group(key, state=state).head_message_id)

    def dropped_count(self):
        return self.value("select dropped_count from siding.routes")

    def hold(self, key, route="orders"):
        self.execute("select siding.hold(%s, %s)", route, key)

    def close(self):
        if self._connection:
            self._connection.close()
        self._connection = None

    def drop(self):
        self.close()
        self._administer(f"drop database {self.name} with (force)")
        for login in self._logins:
            self._administer(f"drop role {login}")

    def _administer(self, statement):
        with psycopg.connect(self.address.url("postgres"), autocommit=True) as connection:
            if statement.startswith("create database") and connection.info.server_version >= _HAS_STRATEGY:
                statement += " strategy file_copy"
            connection.execute(statement)


def tables_that_refuse_changes(db):
    """Those of schema siding in which a publication makes PostgreSQL refuse an UPDATE or a DELETE.

    PostgreSQL checks the replica identity before it looks for rows, so statements that match none show it.
    """
    columns = """select 'siding.' || quote_ident(c.relname), min(quote_ident(a.attname))
                 from pg_class c
                 join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
                 where c.relnamespace = 'siding'::regnamespace and c.relkind = 'r' group by 1 order by 1"""
    tables = db.rows(columns)
    assert tables, "schema siding has no tables"
    refusing = []
    for table, column in tables:
        try:
            db.execute(f"update {table} set {column} = default where false")
            db.execute(f"delete from {table} where false")
        except (psycopg.errors.ObjectNotInPrerequisiteState, psycopg.errors.InvalidColumnReference):
            refusing.append(table)
    return refusing
