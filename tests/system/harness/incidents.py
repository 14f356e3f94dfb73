"""The incidents that a database has on record."""

from .waiting import wait_for

_QUERY = """select action, note from siding.history
            where action in ('database_rewound', 'records_removed', 'broker_reordered') order by id"""


def incidents(db):
    """The kind of each, oldest first."""
    return db.column(_QUERY)


def wait_for_incident(db, kind):
    """Returns the description of the first of that kind."""
    __tracebackhide__ = True
    return wait_for(lambda: next((row.note for row in db.rows(_QUERY) if row.action == kind), None), kind)
