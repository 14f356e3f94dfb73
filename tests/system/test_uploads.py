"""Uploads that break off or overlap, and senders that mirror a folder."""

import json
import os
import shutil

import pytest

from harness.inbound import CSV, append, drop, files, from_files, pulled, table, taken, taken_after


@pytest.fixture
def archiving(siding, inbound, target):
    def install(**source):
        siding.install(from_files(inbound, target, {"archive": str(siding.folder / "done"), **source}, **CSV))

    install()
    return install


def values(siding, db):
    return [json.loads(each)["n"] for each in pulled(siding, db)]


def history(db, action):
    return db.rows("select detail, note from siding.history where action = %s order by id", action)


@pytest.mark.parametrize("is_in_place", [True, False])
def test_prompt_retry_replaces_a_cut_upload_unsent(siding, inbound, db, archiving, is_in_place):
    whole = table("A,1", "A,234", "A,5")
    drop(inbound, "first", table("A,1") + b"A,2")
    drop(inbound, "second", table("A,6"))
    assert "waiting for first: its last line has no end" in siding.command("pull", expect=1).log

    if is_in_place:
        with (inbound / "first").open("wb", buffering=0) as file:
            file.write(whole[:5])
            assert values(siding, db) == []
            file.write(whole[5:])
    else:
        drop(inbound, "first", whole)
    assert values(siding, db) == ["1", "234", "5", "6"]
    assert list((inbound / "set-aside" / "waiting").iterdir()) == []


def test_file_with_no_last_line_end_is_not_lost_to_the_senders_next(siding, inbound, db, archiving):
    for row, sent in (("A,1", ""), ("A,2", "1"), ("A,3", "2")):
        (inbound / "daily").write_bytes(table(row).rstrip())
        assert taken(siding, db) == sent
    archiving(settle_line="0ms")
    assert taken(siding, db) == "3"


def test_late_retry_of_an_archived_cut_upload_sends_only_the_rest(siding, inbound, db, archiving):
    archiving(settle_line="0ms")
    drop(inbound, "daily", table("A,1") + b"A,2")
    assert values(siding, db) == ["1", "2"]
    drop(inbound, "daily", table("A,1", "A,234", "A,5"))
    assert values(siding, db) == ["234", "5"]
    assert history(db, "cut_line") == [
        ("daily", "record 2 was taken before its line was whole, and is taken again")
    ]


@pytest.mark.parametrize(
    ("way", "sent"), [("touch", "12"), ("shorten", "2"), ("send_rest", "2"), ("arrival", "12")]
)
def test_file_that_starts_like_the_archived_one_is_asked_about(siding, inbound, db, archiving, way, sent):
    for rows, first in (((), ""), (("A,1",), "1")):
        assert taken_after(siding, inbound / "daily", *rows) == first
    drop(inbound, "daily", table("A,1", "A,2"))
    assert "on_same_start: send_rest, or same_by: arrival" in siding.command("pull", expect=1).log
    assert taken(siding, db) == ""

    aside = inbound / "set-aside" / "daily"
    if way == "shorten":
        aside.write_bytes(table("A,2"))
    elif way != "touch":
        archiving(**{"on_same_start" if way == "send_rest" else "same_by": way})
    aside.touch()
    assert taken(siding, db) == sent
    assert "set aside" not in [each[1] for each in files(db)]


@pytest.mark.parametrize("keeps_time", [False, True])
def test_uploads_that_overlap_go_in_the_order_in_which_they_began(siding, inbound, target, db, keeps_time):
    siding.start(from_files(inbound, target, {"warn_after": "200ms"}, **CSV))
    with (inbound / "slow").open("wb", buffering=0) as file:
        file.write(table("A,1"))
        db.wait_for_words("last_error", "slow")
        for count, row in enumerate(("A,3", "A,4"), 1):
            (inbound / ".draft").write_bytes(table(row))
            if keeps_time:
                os.utime(inbound / ".draft", (count, count))
            (inbound / ".draft").rename(inbound / "quick")
            db.wait_for("select count(*) from siding._waiting_files", count)
        db.wait_for_words("last_error", "quick waits behind slow")
        file.write(b"A,2\n")

    assert b"".join(each.body[-3:-2] for each in target.wait_for_count(4)) == b"1234"


def test_beginning_counts_after_the_fact_but_not_for_a_file_that_is_overwritten(siding, inbound, target, db):
    drop(inbound, "slow", table("A,1"))
    siding.install(from_files(inbound, target, **CSV))
    drop(inbound, "quick", table("A,3"))
    append(inbound / "slow", b"A,2\n")
    assert taken(siding, db) == "123"

    drop(inbound, "other", table("A,4"))
    (inbound / "slow").write_bytes(table("A,5"))
    assert taken(siding, db) == "45"


def test_deleted_set_aside_folder_is_reported_at_once_and_copies_are_made_again(
    siding, inbound, db, archiving
):
    aside = inbound / "set-aside"
    for name, row in (("daily", "A,1,x"), ("daily", "A,2"), ("other", "A,3")):
        assert taken_after(siding, inbound / name, row) == ""
    shutil.rmtree(aside)
    assert taken_after(siding, inbound / "daily", "A,4") == ""
    cause = db.value("select error from siding._unsent_files")
    assert f"the refused file is gone from {aside}/daily" in cause
    assert "a later file is lost, daily: its copy" in cause

    drop(inbound, "other", table("A,5"))
    for row, sent in (("A,1", "1"), ("A,2", "2345")):
        assert taken_after(siding, aside / "daily", row) == sent
    assert [name for name, _ in history(db, "lose_file")] == ["daily"]
