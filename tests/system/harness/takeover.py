"""For tests with several processes: short leases and sessions, and ways to tell the processes apart."""

from .fleet import SENDER_HEADER
from .siding import route
from .waiting import is_failed_check, wait_for

__tracebackhide__ = is_failed_check


def brisk_source(broker, streams=None, **options):
    """A source whose broker soon notices a dead process."""
    if broker.kind == "kafka":
        defaults = {"properties": {"session.timeout.ms": 3000, "heartbeat.interval.ms": 200}}
    else:
        defaults = {"heartbeat": "2s"}
    return broker.source(streams, **{**defaults, **options})


def brisk_route(broker, target, timeout="4s", source=None, **options):
    """A route that a successor can take a second and `timeout` after its holder's death."""
    http = target.http(timeout=timeout, headers=SENDER_HEADER)
    return route(source or brisk_source(broker), http, **{"lease": "1s", **options})


def spawn_as(siding, number, command="run", **environment):
    """Starts a process whose requests give this number to `sender_of`."""
    return siding.spawn(command, env={**siding.environment, "SENDER": str(number), **environment})


def crash_at(siding, target, *counts):
    """Runs the route, and kills and restarts it as the target reaches each of these counts."""
    for count in counts:
        process = siding.run()
        target.wait_for_count(count)
        process.kill()
    siding.run()


def wait_for_processes(db, count):
    """Waits until that many of `siding run` are at work, be it only as standbys."""
    wait_for(lambda: db.value("select count(*) from siding._processes") >= count, f"{count} processes")


def run_several(siding, count):
    """Returns the processes once all are at work."""
    processes = [siding.run() for _ in range(count)]
    wait_for_processes(siding.database, count)
    return processes


def wait_for_reports(db, count=2):
    """Lets a running process report, once a second. What it has not done by then, it is not about to do."""
    seen = set()

    def enough():
        seen.add(db.value("select last_seen_at from siding.routes"))
        return len(seen) > count

    wait_for(enough, f"{count} reports")


def wait_for_state(db, state):
    db.wait_for("select state from siding.routes", state)


def park(siding, db, broker, messages):
    """Leaves the messages parked and `ready`, and no process running. The route must be installed."""
    groups = {each.group for each in messages}
    for group in groups:
        db.hold(group)
    process = siding.run()
    broker.publish(messages)
    wait_for(lambda: db.value("select message_count from siding.routes") == len(messages), "the parking")
    process.stop()
    for group in groups:
        db.release(group)
