"""What the view and the notices say about routes."""

from .waiting import wait_for


def states(db):
    return dict(db.rows("select route, state from siding.routes"))


def told(chat):
    """{route: [kind]} of the notices about routes, and not about their groups."""
    kinds = {}
    for each in list(chat.server.accepted):
        if each.headers["siding-notice"] not in ("blocked", "attempts"):
            kinds.setdefault(each.headers["siding-route"], []).append(each.headers["siding-notice"])
    return kinds


def wait_for_cause(db, name, words):
    query = "select coalesce(cause, '') from siding.routes where route = %s"
    wait_for(lambda: words in db.value(query, name), lambda: f"{words!r} in {db.value(query, name)!r}")
