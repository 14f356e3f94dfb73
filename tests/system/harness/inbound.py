"""For tests of `source.files`: its route, what senders do, and what it has taken."""

from .siding import route
from .waiting import wait_for_value

CSV = {"split": "csv", "group_by": "json:/customer"}


def from_files(inbound, target, source=None, **options):
    files = {"directory": str(inbound), "every": "50ms", "settle": "0ms", **(source or {})}
    return route({"files": files}, target, **{"group_by": "none", "lease": "1s", **options})


def drop(folder, name, content):
    """As a careful sender does."""
    (folder / ".draft").write_bytes(content)
    (folder / ".draft").rename(folder / name)


def files(db):
    return db.rows("select name, state, record_count, repeat_count from siding.files order by started_at")


def pulled(siding, db):
    """The bodies that one more pull adds."""
    last = db.value("select coalesce(max(id), 0) from siding.parked_messages")
    siding.command("pull", expect=None)
    return db.column("select payload from siding.parked_messages where id > %s order by id", last)


def append(path, content):
    with open(path, "ab") as file:
        file.write(content)


def table(*rows):
    return "".join(f"{row}\n" for row in ("customer,n", *rows)).encode()


def taken(siding, db):
    """The values of n that one more pull adds."""
    return "".join(each[-3] for each in pulled(siding, db))


def taken_after(siding, path, *rows):
    """Drops a table of these rows there, and gives what is then `taken`."""
    drop(path.parent, path.name, table(*rows))
    return taken(siding, siding.database)


def kill_pull(siding, inbound, target):
    """Kills a pull of CSV that has taken 2,000 rows of its latest file. The next pull has no limit."""
    process = siding.install(from_files(inbound, target, limits={"parked_messages": 1}, **CSV)).spawn("pull")
    wait_for_value(lambda: [each[1:3] for each in files(siding.database)][-1:], [("reading", 2000)])
    process.kill()
    siding.install(from_files(inbound, target, **CSV))
