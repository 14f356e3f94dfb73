"""A file that only waits for a refused one is neither lost nor overtaken."""

import os

import pytest

from harness.inbound import CSV, append, drop, files, from_files, kill_pull, table, taken, taken_after


@pytest.fixture
def aside(siding, inbound, target, db):
    siding.install(from_files(inbound, target, **CSV))
    drop(inbound, "daily", table("A,1,x"))
    assert siding.command("pull", "--json", expect=1).json()[0]["outcome"] == "failed"
    return inbound / "set-aside"


@pytest.fixture
def upload(siding, inbound, db):
    """Writes in place, as sftp does, while the route waits."""

    def write(name, *rows):
        (inbound / name).write_bytes(table(*rows))
        assert taken(siding, db) == ""

    return write


def reason(db):
    return db.value("select error from siding._unsent_files")


def losses(db):
    return db.rows("select detail, note from siding.history where action = 'lose_file' order by id")


@pytest.mark.parametrize("archives", [False, True])
def test_overwritten_files_are_sent_in_order(siding, inbound, target, db, aside, upload, archives):
    if archives:
        siding.install(from_files(inbound, target, {"archive": str(siding.folder / "done")}, **CSV))
    upload("daily", "A,2")
    upload("other", "A,3")
    upload("daily", "A,4,x")
    upload("daily", "A,5")
    drop(inbound, "daily", table("A,6"))
    assert taken_after(siding, aside / "daily", "A,1") == "123"
    assert (aside / "daily").read_bytes() == table("A,4,x")

    assert taken_after(siding, aside / "daily", "A,4") == "456"
    assert (losses(db), list((aside / "waiting").iterdir())) == ([], [])
    assert "daily" in siding.command("history").output


def test_file_that_grows_is_renamed_or_is_removed_is_not_sent_from_a_copy(siding, inbound, db, aside, upload):
    upload("log", "A,2")
    append(inbound / "log", b"A,3\n")
    upload("unwanted", "A,9")
    assert len(list((aside / "waiting").iterdir())) == 2
    (inbound / "log").rename(inbound / "old")
    (inbound / "unwanted").unlink()
    upload("log", "A,4")

    assert taken_after(siding, aside / "daily", "A,1") == "123"
    siding.command("skip-file", "orders", "unwanted")
    assert taken(siding, db) == "4"
    (copy,) = (aside / "waiting").iterdir()
    assert [(name, note.endswith(str(copy))) for name, note in losses(db)] == [("unwanted", True)]


@pytest.mark.parametrize("way", ["moved", "copied", "copied_and_removed"])
def test_repaired_file_behind_other_versions_goes_once_and_in_its_place(
    siding, inbound, db, aside, upload, way
):
    for row in ("A,2", "A,3", "A,1"):
        upload("daily", row)
    assert reason(db).endswith(f"move it to {aside}/daily")
    assert "waits behind other files" in siding.command("skip-file", "orders", "daily", expect=1).log

    if way == "moved":
        (inbound / "daily").rename(aside / "daily")
    else:
        drop(aside, "daily", (inbound / "daily").read_bytes())
    if way == "copied_and_removed":
        (inbound / "daily").unlink()
    assert taken(siding, db) == "123"
    if way != "moved":
        assert "equals the correction" in reason(db)
        siding.command("skip-file", "orders", "daily")
        upload("daily", "A,1")
        assert "equals the correction" in reason(db)
        siding.command("skip-file", "orders", "daily")
    assert taken_after(siding, inbound / "daily", "A,4") == "4"
    assert (losses(db), list((aside / "waiting").iterdir())) == ([], [])


@pytest.mark.parametrize("is_new", [True, False])
def test_version_that_equals_the_correction_is_a_repeat_right_after_it_and_is_asked_about_later(
    siding, db, aside, upload, is_new
):
    for row in ("A,5", "A,7", "A,5", "A,9" if is_new else "A,7"):
        upload("daily", row)
    drop(aside, "daily", table("A,5"))
    assert [taken(siding, db) for _ in range(2)] == ["57", ""]
    assert [each[3] for each in files(db) if each[1] == "done"] == [1, 0]
    assert "equals the correction" in reason(db)

    if is_new:
        (aside / "daily").touch()
        assert taken(siding, db) == "59"
    else:
        siding.command("skip-file", "orders", "daily")
        assert taken(siding, db) == ""
        assert taken_after(siding, aside.parent / "daily", "A,5") == "5"


def test_version_that_comes_again_with_its_old_time_is_sent_again(siding, inbound, db, aside):
    for row, time_s in (("A,5", 1000), ("A,6,x", 2000), ("A,5", 1000), ("A,9", 3000)):
        drop(inbound, "daily", table(row))
        os.utime(inbound / "daily", (time_s, time_s))
        assert taken(siding, db) == ""
    for row, sent in (("A,1", "15"), ("A,6", "659")):
        assert taken_after(siding, aside / "daily", row) == sent


def test_file_that_is_uploaded_again_keeps_its_place(siding, db, aside, upload):
    for name, row in (("one", "A,2"), ("other", "A,3"), ("one", "A,2"), ("one", "A,2")):
        upload(name, row)
    assert len(list((aside / "waiting").iterdir())) == 2
    assert taken_after(siding, aside / "daily", "A,1") == "123"


def test_version_that_has_vanished_is_waited_for_at_its_place(siding, inbound, db, aside, upload):
    upload("daily", "A,2")
    upload("other", "A,3")
    drop(inbound, "daily", table("A,1"))
    (inbound / "daily").rename(aside / "daily")
    assert [taken(siding, db) for _ in range(2)] == ["1", ""]
    (copy,) = (aside / "waiting").glob("*-daily")
    assert f"a copy is at {copy}" in reason(db)
    assert reason(db).endswith(f"is at {aside}/daily, or it is given up with siding skip-file")

    copy.rename(aside / "daily")
    assert taken(siding, db) == "23"


def test_loss_without_a_copy_is_on_record_and_is_waited_for(siding, db, aside, upload):
    (aside / "waiting").write_text("no folder")
    upload("daily", "A,2")
    upload("daily", "A,3")
    assert [(name, "cannot write to" in note) for name, note in losses(db)] == [("daily", True)]
    assert "a later file is lost, daily" in reason(db)

    drop(aside, "daily", table("A,1"))
    assert [taken(siding, db) for _ in range(2)] == ["1", ""]
    assert "overwritten while it waited" in reason(db)
    assert taken_after(siding, aside / "daily", "A,2") == "23"
    assert len(losses(db)) == 1


def test_copy_goes_on_from_its_place_after_a_kill(siding, inbound, target, db, aside, upload):
    upload("daily", *["A,2"] * 2500)
    upload("daily", "A,3")
    siding.command("skip-file", "orders", "daily", "--force")
    kill_pull(siding, inbound, target)
    assert taken(siding, db) == "2" * 500 + "3"


def test_next_file_of_a_skipped_name_overtakes_no_other(siding, db, aside, upload):
    upload("other", "A,2")
    upload("daily", "A,3")
    assert "--force" in siding.command("skip-file", "orders", "daily", expect=1).log
    assert taken(siding, db) == ""
    siding.command("skip-file", "orders", "daily", "--force")
    assert taken(siding, db) == "23"
    assert "newer" not in db.value("select error from siding.files where state = 'skipped'")


def test_senders_next_copy_with_the_same_fault_is_not_called_the_correction(siding, db, aside, upload):
    assert taken_after(siding, aside / "daily", "A,1") == "1"
    upload("daily", "A,1,x", "A,2")
    assert "a newer copy, and not the correction" in reason(db)


def test_version_of_a_log_that_was_given_up_leaves_a_record_and_its_copy(siding, inbound, db, aside, upload):
    drop(aside, "daily", table("A,1"))
    assert taken_after(siding, inbound / "log", "A,2") == "12"
    append(inbound / "log", b"A,3,x\n")
    assert taken(siding, db) == ""
    siding.command("skip-file", "orders", "log")
    upload("daily", "A,5,x")
    upload("log", "A,2", "A,4")
    upload("log", "A,6")

    assert taken_after(siding, aside / "daily", "A,5") == "56"
    (copy,) = (aside / "waiting").iterdir()
    assert [(name, note.endswith(str(copy))) for name, note in losses(db)] == [("log", True)]


def test_file_that_comes_while_the_last_is_being_archived_is_sent(siding, inbound, target, db):
    """The search for a free name among many gives the sender time."""
    archive = siding.folder / "done"
    archive.mkdir()
    (archive / "daily").touch()
    for number in range(2, 20_000):
        os.link(archive / "daily", archive / f"daily.{number}")
    siding.start(from_files(inbound, target, {"archive": str(archive)}, **CSV))
    for number in range(1, 6):
        drop(inbound, "daily", table(f"A,{number}"))
        target.wait_for_count(number)
    assert b"".join(each.body[-3:-2] for each in target.requests) == b"12345"
