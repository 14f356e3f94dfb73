"""What the view and the notices say about routes."""

INBOX = {"inbox": {}}


def states(db):
    return dict(db.rows("select route, state from siding.routes"))


def told(chat):
    """{route: [kind]} of the notices about routes, and not about their groups."""
    kinds = {}
    for each in list(chat.accepted):
        if each.headers["siding-notice"] not in ("blocked", "attempts"):
            kinds.setdefault(each.headers["siding-route"], []).append(each.headers["siding-notice"])
    return kinds


def enqueue(db, name, messages):
    with db.connect() as connection:
        for each in messages:
            connection.execute("select siding.enqueue(%s, %s, %s::bytea)", [name, each.group, each.body])
