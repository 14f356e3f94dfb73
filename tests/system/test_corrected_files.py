"""A correction is told by its place, so the sender's next file is never taken for one."""

import pytest

from harness import wait_for, wait_for_value
from harness.inbound import CSV, drop, files, from_files, pulled, table, taken


@pytest.fixture
def inbound(siding):
    folder = siding.folder / "in"
    folder.mkdir()
    return folder


@pytest.fixture
def aside(siding, inbound, target, db):
    """Where the bad file of a sender that always uses one name lies."""
    siding.install(from_files(inbound, target, **CSV))
    drop(inbound, "daily", table("A,4,x"))
    assert taken(siding, db) == ""
    return inbound / "set-aside" / "daily"


def test_senders_next_file_waits_while_the_bad_one_is_taken_away_to_be_corrected(
    siding, inbound, target, db, aside
):
    mine = aside.rename(siding.folder / "mine")
    drop(inbound, "daily", table("A,5,y"))
    assert taken(siding, db) == ""
    drop(inbound, "daily", table("A,5"))
    siding.run().wait_for_log(f"belongs at {aside}")
    assert db.rows("select state, source_is_up from siding.routes") == [("failing", True)]
    assert db.value("select fault from siding._feeds") is None

    drop(aside.parent, "daily", table("A,4", "A"))
    wait_for(lambda: "line 3" in db.value("select cause from siding.routes"), "the correction's own fault")
    mine.write_bytes(table("A,4"))
    mine.rename(aside)

    assert [each.body[-3:-2] for each in target.wait_for_count(2)] == [b"4", b"5"]
    wait_for_value(lambda: db.value("select state from siding.routes"), "running")
    assert [each.name for each in aside.parent.rglob("*")] == ["taken", "daily"]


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
    process = siding.install(from_files(inbound, target, limits={"parked_messages": 1}, **CSV)).spawn("pull")
    wait_for_value(lambda: files(db)[-1][1:3], ("reading", 2000))
    process.kill()

    siding.install(from_files(inbound, target, **CSV))
    mine = aside.rename(siding.folder / "mine")
    assert taken(siding, db) == ""
    mine.rename(aside)
    assert taken(siding, db) == "4" * 500 + "5"
