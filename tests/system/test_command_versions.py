"""Every command that takes `--seen` acts only on what was seen, and leaves a record of what it did."""

import re

from harness import INBOX, Reply, order, orders, route, wait_for_value


def commands_that_take_seen(siding):
    names = re.findall(r"^  ([a-z][a-z-]+)  ", siding.command("--help").output, re.MULTILINE)
    helps = {name: siding.spawn(name, "--help") for name in names}
    return {name for name, process in helps.items() if "--seen" in process.finish().output}


def prepare(siding, db, target, inbound):
    """Leaves something for each command to act on, and no process running."""
    answers = {"A": b"wrong", "B": b"closed", "C": b"closed", "D": b"unknown", "E": b"unknown", "F": b"late"}
    target.script = lambda request: Reply(422, answers[request.group]) if request.group in answers else 200
    (inbound / "1").write_bytes(b'[{"n": 1}]')
    (inbound / "2").write_bytes(b"[")
    files = {"files": {"directory": str(inbound), "settle": "0s"}}
    process = siding.start(
        route(INBOX, target),
        route(INBOX, target, "empty"),
        route(INBOX, target, "numbered", order={"sequence": {"by": "json:/n"}}),
        route(
            files, target, "files", group_by="json:/customer", split={"by": "json:", "on_bad_record": "park"}
        ),
    )
    db.enqueue(orders("A1 A2 B1 C1 D1 E1 F1"))
    db.enqueue(orders("G2 R1"), "numbered")
    target.wait_for("R1")
    db.enqueue([order("R", 1, extra={"is_new": True})], "numbered")
    expected = {"orders": 6, "numbered": 1, "files": 1, "empty": 0}
    wait_for_value(lambda: dict(db.rows("select route, blocked_count from siding.routes")), expected)
    db.wait_for("select count(*) from siding.files where state = 'set aside'", 1)
    process.stop()


def test_each_command_acts_only_on_what_was_seen_and_leaves_a_record(siding, db, target, inbound):
    prepare(siding, db, target, inbound)
    message = db.group("A").head_message_id
    keyless = db.group("(no key)", "files").head_message_id

    # Each gives the query for a version, and what a colleague does after it was read.
    def group(key, name="orders"):
        where = f"where route = '{name}' and group_key = '{key}'"
        return (
            f"select version from siding.parked_groups {where}",
            f"update siding.parked_groups set note = clock_timestamp() {where}",
        )

    def reason(word, key):
        query = f"select version from siding.failure_reasons where reason = 'HTTP 422: {word}'"
        return query, f"select siding.skip_group('orders', '{key}')"

    def whole(name="orders"):
        return f"select version from siding.routes where route = '{name}'", f"select siding.pause('{name}')"

    file = (
        "select version from siding.files where state = 'set aside'",
        "update siding._files set take_number = take_number + 10",
    )
    cases = {
        "fix": ([message, '{"n": 7}'], group("A")),
        "fix-text": ([message, "7", "8"], group("A")),
        "skip-message": ([message], group("A")),
        "hold": (["orders", "A"], group("A")),
        "release": (["orders", "A"], group("A")),
        "skip-group": (["orders", "A"], group("A")),
        "release-by-reason": (["orders", "HTTP 422: closed"], reason("closed", "B")),
        "skip-by-reason": (["orders", "HTTP 422: unknown"], reason("unknown", "D")),
        "release-all": (["orders"], whole()),
        "pass-gap": (["numbered", "G"], group("G", "numbered")),
        "restart-order": (["numbered", "R"], group("R", "numbered")),
        "regroup": ([keyless, "K"], group("(no key)", "files")),
        "skip-file": (["files", "2"], file),
        "erase": (["orders", "F"], group("F")),
        "pause": (["orders"], whole()),
        "resume": (["orders"], whole()),
        "reset": (["orders"], whole()),
        "drop-route": (["empty"], whole("empty")),
    }
    assert set(cases) == commands_that_take_seen(siding)

    def traces():
        records = {each.read_bytes() for each in siding.state.rglob("action-*")}
        return db.value("select count(*) from siding.history"), records

    for name, (operands, (version, change)) in cases.items():
        seen = db.value(version)
        db.execute(change)
        history, records = traces()
        assert "since you looked" in siding.command(name, *operands, "--seen", seen, expect=1).log, name
        assert traces() == (history, records), name

        assert "warning" not in siding.command(name, *operands, "--seen", db.value(version)).log, name
        later_history, later_records = traces()
        assert later_history > history, name
        assert len(later_records - records) == 1, name
