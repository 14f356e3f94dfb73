"""What a command prints can be pasted into a shell, and does what it says."""

import shlex

from harness import INBOX, on_kafka, orders, route


def test_keys_are_legible_and_can_be_pasted_back(siding, db, target):
    siding.install(route(INBOX, target))
    shown = {
        "c41": "c41",
        "c41 ": "'c41 '",
        " Müller": "' Müller'",
        "a  b": "'a  b'",
        "'c41 '": r"''\''c41 '\'''",
        "c41\t": r"'\x63343109'",
    }
    for key in shown:
        db.execute("select siding.enqueue('orders', %s, %s::text)", key, f"body of [{shown[key]}]")

    table = siding.command("groups").output.splitlines()[1:]
    assert sorted(line.removeprefix("orders").rpartition(" ready ")[0].strip() for line in table) == sorted(
        shown.values()
    )
    for text, process in [
        (text, siding.spawn("show", "orders", *shlex.split(text))) for text in shown.values()
    ]:
        assert process.finish().output.count("body of") == 1
        assert f"group_key        {text}\n" in process.output
    siding.command("hold", "orders", *shlex.split("'c41 '"))
    assert "  'c41 '  " in siding.command("history", "--group", "c41 ").output
    assert [each["group_key"] for each in siding.command("groups", "--state", "held", "--json").json()] == [
        r"\x63343120"
    ]


@on_kafka
def test_reset_says_how_to_replay_a_topic_and_that_works(siding, broker, target):
    """`dedupe` needs both: the offsets, so that records are read, and the reset, so that they are new."""
    process = siding.start(route(broker, target, dedupe={"by": "json:/n"}))
    broker.publish(orders("A1 A2", partition=0))
    target.wait_for("A2")
    broker.wait_until_settled()
    process.stop()

    note = siding.command("reset", "orders").log
    assert "Nothing is replayed" in note
    assert f"--group {broker.consumer_group} --all-topics --reset-offsets --to-earliest --execute" in note
    broker.move_group_to(0)
    siding.run()

    target.wait_for_count(4)
    assert target.seen() == "A1 A2 A1 A2"
