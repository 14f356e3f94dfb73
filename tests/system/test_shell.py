"""The views and functions, from a shell."""

import csv
import io
import json
import re
import subprocess
from datetime import datetime

import pytest

from harness import Message, Reply, on_classic, order, orders, route, wait_for_value

pytestmark = on_classic

CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


@pytest.fixture
def park(siding, broker, target, db):
    """park(messages) blocks their groups, stops the process, and returns the messages' ids."""

    def park_messages(messages, answer=b"country 17 is unknown"):
        target.script = lambda request: Reply(422, answer)
        process = siding.start(route(broker, target))
        broker.publish(messages)
        db.wait_for("select count(*) from siding.parked_messages", len(messages))
        wait_for_value(lambda: {state for state, _ in db.groups().values()}, {"blocked"})
        process.stop()
        target.script = lambda request: 200
        return db.column("select id from siding.parked_messages order by group_key, position")

    return park_messages


def payload(db, message_id):
    return db.value("select payload_bytes from siding.parked_messages where id = %s", message_id)


def test_table_is_aligned_whatever_the_letters(siding, park):
    park([order("A", 1, key=key) for key in ("plain", "Müller", "東京")])

    lines = siding.command("groups").output.replace("東京", "wide").splitlines()

    assert lines[0].split()[:4] == ["route", "group_key", "state", "messages"]
    assert len(lines) == 4
    assert {line.index("blocked") for line in lines[1:]} == {lines[0].index("state")}


def test_json_has_the_columns_and_types_of_the_views(siding, park, db):
    first, second, _ = park(orders("A1 A2 B1"))

    groups = {each["group_key"]: each for each in siding.command("groups", "--json").json()}
    assert list(groups["A"]) == list(db.group("A")._fields)
    assert (groups["A"]["message_count"], groups["A"]["note"]) == (2, None)
    assert datetime.fromisoformat(groups["A"]["oldest_at"]) == db.group("A").oldest_at
    shown = siding.command("show", "orders", "A", "--json").json()
    assert [each["id"] for each in shown["messages"]] == [first, second]
    assert siding.command("show", first, "--json").json()["edited"] is False
    (reason,) = siding.command("reasons", "--json").json()
    assert (reason["reason"], reason["group_count"]) == ("HTTP 422: country # is unknown", 2)
    assert siding.command("groups", "--state", "held", "--json").json() == []


def test_commands_act_as_the_functions_do(siding, park, db):
    keyless, a1, a2, _, _ = park([*orders("A1 A2 B1 C1"), order("D", 1, key="")])

    siding.command("fix-text", a1, '"n": 1', '"n": 7', "--note", "it's; --")
    siding.command("skip-message", a2)
    siding.command("hold", "orders", "B")
    siding.command("regroup", keyless, "D")
    assert siding.command("skip_group", "orders", "C", "--json").json()["count"] == 1
    released = siding.command("release-by-reason", "orders", "HTTP 422: country # is unknown")
    assert released.output == "groups released: 1\n"
    siding.command("release", "orders", "B")
    siding.command("erase", "orders", "C")
    for command in ("release-all", "pause", "resume", "reset"):
        siding.command(command, "orders")

    history = [each for each in siding.command("history", "--json").json() if each["actor"] == "siding"]
    actions = [each["action"] for each in history if each["action"] not in ("park", "block")]
    assert (
        " ".join(actions)
        == "fix skip hold hold regroup regroup skip release release erase pause resume reset"
    )
    assert "it's; --" in [each["note"] for each in history]
    assert payload(db, a1) == b'{"customer": "A", "n": 7}'


def test_action_that_cannot_apply_exits_1_with_the_reason(siding, park):
    (message,) = park(orders("A1"))

    for arguments, complaint in [
        (["release", "orders", "Z"], "neither parked nor held"),
        (["release", "nowhere", "A"], 'no route "nowhere"'),
        (["groups", "--route", "nowhere"], "nowhere"),
        (["show", message + 1], "is not parked"),
        (["fix", message, "{"], "--force"),
        (["fix-text", message, "absent", "x"], "does not occur"),
        (["drop-route", "orders"], "still has parked messages"),
    ]:
        refused = siding.command(*arguments, expect=None)
        assert (refused.status != 0, refused.output) == (True, "")
        assert complaint in refused.log


def test_fix_takes_a_file_or_standard_input_byte_for_byte(siding, park, db):
    (message,) = park([Message(b"\0\xff", "A")])
    file = siding.folder / "body"
    file.write_bytes(bytes(range(256)) + b"\r\n")

    siding.command("fix", message, "--file", file)
    assert payload(db, message) == file.read_bytes()

    file.write_bytes(b"\0\xfe")
    with file.open("rb") as body:
        siding.spawn("fix", message, "--file", "-", stdin=body).finish()
    assert payload(db, message) == b"\0\xfe"


def test_edit_changes_only_what_was_edited_and_keeps_a_refused_draft(siding, park, db):
    document = '<?xml version="1.0" encoding="ISO-8859-1"?><a>Köln</a>'
    (message,) = park([Message(document.encode("latin-1"), "A")])
    siding.environment.update(VISUAL="", TMPDIR=str(siding.folder))

    def edit(editor, expect):
        siding.environment["EDITOR"] = editor
        return siding.spawn("fix", message, "--edit", stdin=subprocess.DEVNULL).finish(expect).log

    assert "was not changed" in edit("true", 1)
    assert "editor (false) failed" in edit("false", 1)
    edit("sed -i -e s/Köln/Düren/ -e '$a\\'", 0)
    assert payload(db, message) == document.replace("Köln", "Düren").encode("latin-1")
    assert list(siding.folder.glob("siding-*")) == []

    complaint = edit("sed -i s,/a,/b,", 1)
    (draft,) = siding.folder.glob("siding-*.xml")
    assert "valid XML" in complaint
    assert str(draft) in complaint
    assert draft.read_text().endswith("Düren</b>")


def test_edit_or_action_is_refused_unless_all_is_as_it_was_shown(siding, park, db):
    (message,) = park(orders("A1"))
    other = f"{siding.binary} fix-text {message} 1 2"
    siding.environment.update(VISUAL=f"{other}; sed -i s/1/3/", TMPDIR=str(siding.folder))
    assert f"corrected message {message} at" in siding.command("fix", message, "--edit", expect=1).log
    assert json.loads(payload(db, message))["n"] == 2

    def version():
        return re.search(r"^version +(\S+)$", siding.command("show", "orders", "A").output, re.MULTILINE)[1]

    seen = version()
    siding.command("hold", "orders", "A", "--note", "do not send", "--seen", seen)
    assert "do not send" in siding.command("release", "orders", "A", "--seen", seen, expect=1).log
    assert db.group("A").state == "held"
    siding.command("release", "orders", "A", "--seen", version())


def test_export_keeps_formulas_as_text_and_json_lines_keep_every_byte(siding, park):
    bodies = [b"=1+1", b"+cmd", b" -2", b"@SUM(A1)", b'a;=b,"c"\n=d', "\uff1dx".encode(), b"\0\xff"]
    park([Message(body, "=key") for body in bodies])

    rows = list(csv.DictReader(io.StringIO(siding.command("export").output)))
    expected = ["'=1+1", "'+cmd", " '-2", "'@SUM(A1)", "a;'=b,\"c\"\n'=d", "'\uff1dx"]
    assert [row["payload"] for row in rows[:-1]] == expected
    assert {row["group_key"] for row in rows} == {"'=key"}

    lines = siding.command("export", "--format", "jsonl", "--group", "=key").output.splitlines()
    assert [bytes.fromhex(json.loads(line)["payload_bytes"][2:]) for line in lines] == bodies
    assert siding.command("export", "drain_runs").output.startswith("route,started_at,")


def test_control_characters_never_reach_the_terminal(siding, park, db):
    nasty = "a\x1b[2J\x07\r\x9b1m\x7f"
    (message,) = park(
        [Message(json.dumps(nasty).encode() + nasty.encode(), nasty, {nasty: nasty})], nasty.encode()
    )
    (key,) = db.groups()
    siding.command("hold", "orders", key, "--note", nasty)

    looks = [["status"], ["groups"], ["reasons"], ["history"], ["show", message], ["show", "orders", key]]
    exports = [["export", view] for view in ("parked_messages", "parked_groups", "history")]
    for arguments in looks + exports:
        for options in ([], ["--json"]):
            process = siding.command(*arguments, *options)
            assert not CONTROL.search(process.output_bytes.decode()), arguments + options
    assert not CONTROL.search(siding.command("release", "orders", "x" + nasty, expect=1).log)
