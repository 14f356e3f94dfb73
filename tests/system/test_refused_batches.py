"""Nothing overtakes a file or a batch that was refused."""

import os

import pytest

from harness import on_classic, on_kafka, orders, route
from harness.batches import BY_CUSTOMER, batch
from harness.inbound import CSV, append, drop, files, from_files, kill_pull, pulled, table, taken, taken_after
from harness.messages import cut


def test_later_files_wait_in_every_process_and_the_corrected_one_goes_first(siding, inbound, target, db):
    drop(inbound, "monday", table("A,1", "A,2,x"))
    os.utime(inbound / "monday", (1000, 1000))
    drop(inbound, "tuesday", table("A,3"))
    siding.install(from_files(inbound, target, **CSV))
    assert taken(siding, db) == ""
    assert "monday was set aside: it has a bad record on line 3" in siding.command("pull", expect=1).log

    siding.run()
    siding.run()
    db.wait_for("select state from siding.routes", "failing")
    assert "no later file is read" in db.value("select cause from siding.routes")
    drop(inbound / "set-aside", "monday", table("A,1", "A,2"))

    assert [each.body for each in target.wait_for_count(3)] == [
        b'{"customer":"A","n":"%d"}' % n for n in (1, 2, 3)
    ]
    db.wait_for("select state from siding.routes", "running")


def test_senders_next_file_of_the_same_name_is_no_correction_and_a_skip_is_on_record(
    siding, inbound, target, db
):
    siding.install(from_files(inbound, target, {"archive": str(siding.folder / "done")}, **CSV))
    assert taken_after(siding, inbound / "daily", "A,1,x") == ""
    drop(inbound, "daily", table("A,2"))
    assert f"belongs at {inbound}/set-aside/daily" in siding.command("pull", expect=1).log
    assert db.groups() == {}

    assert "has set no file" in siding.command("skip-file", "orders", "weekly", expect=1).log
    siding.command("skip-file", "orders", "daily", "--note", "entered by hand")
    assert taken(siding, db) == "2"
    assert [each[1] for each in files(db)] == ["skipped", "done"]
    skips = db.rows("select detail, note from siding.history where action = 'skip_file'")
    assert skips == [("daily", "entered by hand")]

    drop(inbound, "daily", table("A,3,x"))
    assert f"is at {inbound}/set-aside/daily.2," in siding.command("pull", expect=1).log
    assert "set-aside/daily.2," in db.value("select error from siding.files where state = 'set aside'")
    assert taken_after(siding, inbound / "set-aside" / "daily", "A,1") == ""
    assert taken_after(siding, inbound / "set-aside" / "daily.2", "A,3") == "3"
    assert (siding.folder / "done" / "daily.2").read_bytes() == table("A,3")


def test_growing_file_with_a_bad_record_holds_the_others_until_it_is_given_up(siding, db, stuck):
    assert taken(siding, db) == ""

    siding.command("skip-file", "orders", "live")
    assert taken(siding, db) == "3"
    siding.command("pull")


def test_file_that_is_removed_in_mid_read_is_waited_for(siding, inbound, target, db):
    content = table(*["A,1"] * 5000)
    drop(inbound, "big", content)
    kill_pull(siding, inbound, target)
    assert len(files(db)) == 1
    (inbound / "big").unlink()
    drop(inbound, "next", table("A,2"))

    assert "big was refused: it was removed" in siding.command("pull", expect=1).log
    drop(inbound, "big", content)
    assert taken(siding, db) == "1" * 3000 + "2"


@pytest.mark.parametrize("is_missed_first", [True, False])
def test_senders_next_file_does_not_make_up_for_one_that_was_half_read(
    siding, inbound, target, db, is_missed_first
):
    drop(inbound, "daily", table(*["A,1"] * 2500))
    kill_pull(siding, inbound, target)
    assert len(files(db)) == 1
    (inbound / "daily").unlink()
    if is_missed_first:
        siding.command("pull", expect=1)

    drop(inbound, "daily", table("A,2"))
    assert "does not start with the 2000 records" in siding.command("pull", expect=1).log
    assert [each[1:3] for each in files(db)] == [("set aside", 2000)]
    siding.command("skip-file", "orders", "daily")
    assert taken(siding, db) == "2"


@pytest.fixture
def stuck(siding, inbound, target, db):
    """A file that has gained a bad record, and another that waits for it."""
    siding.install(from_files(inbound, target, **CSV))
    assert taken_after(siding, inbound / "live", "A,1") == "1"
    append(inbound / "live", b"A,2,x\n")
    assert taken_after(siding, inbound / "other", "A,3") == ""
    return inbound / "live"


def test_growing_file_that_was_given_up_neither_holds_others_again_nor_follows_them(
    siding, inbound, db, stuck
):
    siding.command("skip-file", "orders", "live")
    append(stuck, b"A,4\n")
    assert taken(siding, db) == "3"
    assert "live has changed since it was given up" in siding.command("pull", expect=1).log

    stuck.write_bytes(table("A,1", "A,2", "A,4"))
    assert taken(siding, db) == ""
    stuck.rename(inbound / "live.1")
    assert taken_after(siding, inbound / "live", "A,5") == "5"
    (inbound / "live.1").unlink()
    siding.command("pull")


def test_log_whose_bad_line_is_removed_while_it_is_open_is_no_longer_awaited(siding, db, stuck):
    with stuck.open("r+b") as writer:
        writer.truncate(len(table("A,1")))
        assert taken(siding, db) == "3"
    assert [(each[1], each[3]) for each in files(db)] == [("done", 0), ("corrected", 0), ("done", 0)]


def test_senders_next_file_is_no_correction_of_a_log_and_a_skip_takes_only_what_was_seen(
    siding, inbound, db, stuck
):
    def version():
        return db.value("select version from siding.files where state = 'set aside'")

    assert taken_after(siding, inbound / "live", "A,4") == ""
    siding.command("skip-file", "orders", "live", "--seen", seen := version())
    assert taken(siding, db) == "34"

    append(stuck, b"A,5,x\n")
    assert taken(siding, db) == ""
    assert "since you looked" in siding.command("skip-file", "orders", "live", "--seen", seen, expect=1).log
    siding.command("skip-file", "orders", "live", "--seen", version())


def cut_batch(labels, key=None):
    return cut(batch(orders(labels), key))


@on_classic
def test_later_batches_of_a_queue_wait_through_a_restart_each_behind_its_own(siding, broker, target, db):
    process = siding.start(route(broker, target, **BY_CUSTOMER))
    broker.publish([cut_batch("A1 B1"), batch(orders("A2")), cut_batch("A3 B2"), batch(orders("A4 B3"))])
    db.wait_for_group("B", state="waiting")
    process.stop()
    siding.run()
    siding.run()
    assert "later batches wait" in db.group("(unsplit)").last_error
    db.wait_for("select state from siding.routes", "failing")
    assert "later batches wait" in db.value("select cause from siding.routes")

    db.mend("(unsplit)")
    target.wait_for("A2 B1")
    db.wait_for_group("(unsplit)", state="blocked", message_count=1)
    db.wait_for_group("A", state="waiting", message_count=1)
    db.mend("(unsplit)")

    target.wait_for("A4 B3")
    assert (target.seen("A"), target.seen("B")) == ("A1 A2 A3 A4", "B1 B2 B3")
    db.wait_for("select state from siding.routes", "running")


@on_kafka
def test_other_partitions_go_on_and_so_does_all_under_continue(siding, broker, target, db):
    process = siding.start(route(broker, target, **BY_CUSTOMER))
    messages = [cut_batch("A1", "a"), batch(orders("B1"), "b"), batch(orders("C1"), "c")]
    for message, partition in zip(messages, (0, 0, 1), strict=True):
        message.partition = partition
    broker.publish(messages)
    db.wait_for_group("B", state="waiting")
    target.wait_for("C1")
    process.stop()
    assert target.seen() == "C1"

    siding.start(route(broker, target, **BY_CUSTOMER, on_refused_batch="continue"))
    target.wait_for("B1")


@pytest.mark.parametrize("action", ["fix", "skip"])
def test_later_batches_of_an_inbox_wait_whatever_their_keys(siding, target, db, action):
    def enqueue(key, message):
        return db.value("select siding.enqueue('orders', %s, %s::text)", key, message.body.decode())

    siding.install(route({"inbox": {}}, target, **BY_CUSTOMER))
    enqueue("y", batch(orders("A1")))
    broken = enqueue("x", cut_batch("A2"))
    enqueue("x", batch(orders("A3")))
    enqueue("y", batch(orders("A4")))
    siding.command("drain", expect=None)
    enqueue("z", batch(orders("A5")))
    siding.command("drain", expect=None)
    assert target.seen() == "A1"
    siding.run()
    db.wait_for("select state from siding.routes", "failing")
    siding.processes[-1].stop()

    if action == "fix":
        db.mend("(unsplit) x")
        siding.run()
    else:
        db.execute("select siding.skip_message(%s)", broken)
        db.release("(unsplit) x")
        siding.command("drain")

    target.wait_for("A5")
    assert target.seen() == ("A1 A2 A3 A4 A5" if action == "fix" else "A1 A3 A4 A5")


def test_white_space_around_a_cell_makes_no_other_group_and_hides_nothing_from_the_filter(
    siding, inbound, target, db
):
    drop(inbound, "f", "n, customer, status\n1, c41, open\n2,c41,open\n3,c41\u00a0,open \n".encode())
    siding.install(from_files(inbound, target, filter={"by": "json:/status", "in": ["open"]}, **CSV))

    assert pulled(siding, db)[0] == '{"n":"1","customer":" c41","status":" open"}'
    assert db.groups() == {"c41": ("ready", 3)}
