"""A correction is told by its place, so the sender's next file is never taken for one."""

import os

import pytest

from harness import wait_for_value
from harness.inbound import CSV, append, drop, files, from_files, kill_pull, pulled, table, taken, taken_after


@pytest.fixture
def aside(siding, inbound, target, db):
    """Where the bad file of a sender that always uses one name lies."""
    siding.install(from_files(inbound, target, **CSV))
    assert taken_after(siding, inbound / "daily", "A,4,x") == ""
    return inbound / "set-aside" / "daily"


def test_senders_next_file_waits_while_the_bad_one_is_taken_away_to_be_corrected(
    siding, inbound, target, db, aside
):
    mine = aside.rename(siding.folder / "mine")
    assert taken_after(siding, inbound / "daily", "A,5,y") == ""
    drop(inbound, "daily", table("A,5"))
    siding.run().wait_for_log(f"belongs at {aside}")
    wait_for_value(lambda: db.rows("select state, source_is_up from siding.routes"), [("failing", True)])
    assert db.value("select fault from siding._feeds") is None

    drop(aside.parent, "daily", table("A,4", "A"))
    db.wait_for_words("cause", "line 3")  # the correction's own fault
    mine.write_bytes(table("A,4"))
    mine.rename(aside)
    db.wait_for_words("cause", "a newer copy")  # the overwritten file
    siding.command("skip-file", "orders", "daily")

    assert [each.body[-3:-2] for each in target.wait_for_count(2)] == [b"4", b"5"]
    db.wait_for("select state from siding.routes", "running")
    assert aside.read_bytes() == table("A,5,y")
    assert [each.name for each in (aside.parent / "taken").iterdir()] == ["daily"]


def test_very_same_file_may_be_moved_back_after_it_was_edited(siding, inbound, db, aside):
    aside.write_bytes(table("A,4"))
    aside.rename(inbound / "daily")
    assert taken(siding, db) == "4"


@pytest.mark.parametrize("is_touched", [True, False])
def test_same_bytes_are_tried_again_under_new_settings(siding, inbound, target, db, aside, is_touched):
    siding.install(from_files(inbound, target, split="lines"))
    if is_touched:
        aside.touch()
    else:
        drop(inbound, "daily", aside.read_bytes())
        aside.unlink()
    assert pulled(siding, db) == ["customer,n", "A,4,x"]


def test_correction_goes_on_from_its_place_after_a_kill(siding, inbound, target, db, aside):
    drop(inbound, "daily", table("A,5"))
    aside.write_bytes(table(*["A,4"] * 2500))
    kill_pull(siding, inbound, target)
    mine = aside.rename(siding.folder / "mine")
    assert taken(siding, db) == ""
    mine.rename(aside)
    assert taken(siding, db) == "4" * 500 + "5"


def test_file_that_overwrites_one_that_could_not_be_moved_aside_is_no_correction(siding, inbound, target, db):
    folder = siding.folder / "missing" / "aside"
    siding.install(from_files(inbound, target, {"set_aside": str(folder)}, **CSV))
    drop(inbound, "daily", table("A,4,x"))
    assert "cannot move it" in siding.command("pull", expect=1).log

    (inbound / "daily").write_bytes(table("A,5"))
    assert f"belongs at {folder}/daily" in siding.command("pull", expect=1).log
    folder.mkdir(parents=True)
    assert taken_after(siding, folder / "daily", "A,4") == "45"


@pytest.mark.parametrize(
    ("next_rows", "sent"), [(["A,3"], "23"), (["A,1", "A,3"], "2")], ids=["other_rows", "same_start"]
)
def test_longer_form_that_replaces_a_file_is_set_aside_where_the_next_cannot_replace_it(
    siding, inbound, target, db, next_rows, sent
):
    siding.install(from_files(inbound, target, **CSV))
    assert taken_after(siding, inbound / "daily", "A,1") == "1"
    assert taken_after(siding, inbound / "daily", "A,1", "A,2,x") == ""
    assert taken_after(siding, inbound / "daily", *next_rows) == ""

    assert (inbound / "set-aside" / "daily").read_bytes() == table("A,1", "A,2,x")
    assert taken_after(siding, inbound / "set-aside" / "daily", "A,1", "A,2") == sent


def test_log_stays_awaited_after_an_editor_has_saved_it_with_another_fault(siding, inbound, target, db):
    siding.install(from_files(inbound, target, **CSV))
    assert taken_after(siding, inbound / "live", "A,1") == "1"
    append(inbound / "live", b"A,2,x\n")
    assert taken(siding, db) == ""
    for rows, sent in ((["A,1", "A,2,y"], ""), (["A,3"], ""), (["A,1", "A,2"], "2")):
        assert taken_after(siding, inbound / "live", *rows) == sent


def test_log_of_which_nothing_was_taken_is_corrected_aside(siding, inbound, target, db):
    siding.install(from_files(inbound, target, {"while_written": "follow"}, **CSV))
    aside = inbound / "set-aside" / "live"
    with (inbound / "live").open("wb", buffering=0) as writer:
        writer.write(table("A,1,x"))
        assert f"is at {aside}" in siding.command("pull", expect=1).log
    (inbound / "live").write_bytes(table("A,2"))
    assert taken(siding, db) == ""

    assert taken_after(siding, aside.parent / "live", "A,1") == "12"


@pytest.mark.parametrize("way", ["replaced", "overwritten", "bad_from_the_start"])
def test_rows_of_a_correction_do_not_go_again_when_the_sender_repairs_its_growing_file(
    siding, inbound, target, db, way
):
    def upload(*rows):
        if way == "overwritten":
            (inbound / "daily").write_bytes(table(*rows))
        else:
            drop(inbound, "daily", table(*rows))
        return taken(siding, db)

    siding.install(from_files(inbound, target, **CSV))
    first = "" if way == "bad_from_the_start" else upload("A,1")
    assert upload("A,1", "A,2,x", "A,3") == ""
    place = inbound if way == "overwritten" else inbound / "set-aside"
    (place / "daily").write_bytes(table("A,1", "A,3"))
    assert first + taken(siding, db) == "13"
    assert upload("A,1", "A,2,x", "A,3") == ""
    assert [each[3] for each in files(db) if each[1] != "done"] == [1]

    assert upload("A,1", "A,2", "A,3", "A,4") == ""
    assert "does not start with the 2 records" in siding.command("pull", expect=1).log
    drop(inbound, "rest", table("A,2", "A,4"))
    siding.command("skip-file", "orders", "daily")
    assert taken(siding, db) == "24"
    assert upload("A,1", "A,2", "A,3", "A,4", "A,5") == "5"
    assert sum(each[2] for each in files(db)) == 5
    assert [each[1] for each in files(db)].count("skipped") == 1


@pytest.mark.parametrize("state", ["corrected", "skipped"])
def test_bad_file_that_was_dealt_with_is_a_repeat_while_it_is_the_senders_latest(
    siding, inbound, db, aside, state
):
    aside.write_bytes(table("A,4,y"))
    assert taken(siding, db) == ""
    if state == "corrected":
        aside.write_bytes(table("A,4"))
        assert taken(siding, db) == "4"
    else:
        siding.command("skip-file", "orders", "daily")
    drop(inbound, "daily", table("A,4,x"))
    assert taken_after(siding, inbound / "other", "A,5") == "5"
    assert db.value("select set_aside_count from siding.routes") == 0

    assert taken_after(siding, inbound / "daily", "A,6") == "6"
    drop(inbound, "daily", table("A,4,x"))
    siding.command("pull", expect=1)
    siding.command("skip-file", "orders", "daily")
    assert [each[1] for each in files(db) if each[1] != "done"] == [state, state, "skipped"]
    assert db.value("select count(*) from siding.files where error like '%%no later file%%'") == 0
    actions = db.column("select action from siding.history where detail = 'daily' order by id")
    assert actions == ["correct_file" if state == "corrected" else "skip_file", "skip_file"]


def test_correction_that_equals_the_latest_file_ends_the_trouble(siding, inbound, db, aside):
    aside.write_bytes(table("A,4"))
    assert taken_after(siding, inbound / "daily", "A,4,y") == "4"
    aside.write_bytes(table("A,4"))
    assert taken(siding, db) == ""
    assert [each[1] for each in files(db)] == ["corrected", "done", "corrected"]
    assert db.value("select set_aside_count from siding.routes") == 0


def test_status_says_why_a_refused_file_has_not_moved_and_that_it_was_overwritten(
    siding, inbound, target, db
):
    if os.geteuid() == 0:
        siding.drop_capability("dac_override")
    drop(inbound, "daily", table("A,4,x"))
    inbound.chmod(0o555)
    process = siding.start(from_files(inbound, target, **CSV))
    db.wait_for_words("cause", f"cannot move it to {inbound}/set-aside: Permission denied")
    assert db.value("select cause from siding.routes").startswith("the file daily was refused")
    (inbound / "daily").write_bytes(table("A,5"))
    process.wait_for_log("file_overwritten")
    assert "Siding has no copy" in db.value("select cause from siding.routes")
    inbound.chmod(0o755)
