"""Files that are written, rotated or replaced while `source.files` takes them."""

import os
import shutil
import tempfile
import threading
from pathlib import Path

import pytest

from harness.inbound import append, drop, files, from_files, pulled

NOBODY = 65534


def lines(*numbers):
    return b"".join(b'{"n":%d}\n' % each for each in numbers)


def numbers(bodies):
    return [int(each[5:-1]) for each in bodies]


def sent(target, count):
    return numbers(each.body for each in target.wait_for_count(count))


def logs(inbound, target, **source):
    return from_files(inbound, target, source, split="lines", group_by="key")


def keyed_logs(inbound, target, **source):
    """A line that is not JSON cannot be grouped, and so cannot be read."""
    return from_files(inbound, target, source, split="lines", group_by="json:/n")


@pytest.fixture
def upload(siding, inbound):
    """Opens a file of another user, whose writers Siding then cannot see."""
    if os.geteuid() != 0:
        pytest.skip("only root can make another user's file")
    siding.drop_capability("lease")

    def start(name):
        (inbound / name).touch()
        os.chown(inbound / name, NOBODY, NOBODY)
        return open(inbound / name, "wb", buffering=0)

    return start


@pytest.fixture(params=["same_disk", "other_disk"])
def done(request, siding, cleanup):
    if request.param == "same_disk":
        return siding.folder / "done"
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
    if folder.stat().st_dev == siding.folder.stat().st_dev:
        pytest.skip("there is no second file system")
    return folder


def test_stalled_upload_of_another_user_loses_nothing(siding, inbound, target, db, upload, done):
    siding.install(logs(inbound, target, archive=str(done)))
    with upload("a") as file:
        file.write(lines(1) + b'{"n":2')
        drop(inbound, "b", lines(9))
        assert pulled(siding, db) == []
        file.write(b"0}\n")
        assert (numbers(pulled(siding, db)), (inbound / "a").exists()) == ([1, 20, 9], False)
        file.write(lines(3) + b'{"n":4')
        assert numbers(pulled(siding, db)) == [3]
        file.write(b"}\n")
    assert numbers(pulled(siding, db)) == [4]
    assert lines(1, 20, 3, 4) in [each.read_bytes() for each in done.iterdir()]

    db.execute("update siding._watched_files set until = now()")
    assert pulled(siding, db) == []
    assert [each for each in inbound.rglob("*") if each.is_file()] == []
    assert db.value("select count(*) from siding._watched_files") == 0


def test_archived_file_that_grows_behind_a_newer_one_is_an_error(siding, inbound, target, db, upload):
    done = siding.folder / "done"
    siding.install(logs(inbound, target, archive=str(done)))
    with upload("a") as file:
        file.write(lines(1))
        assert numbers(pulled(siding, db)) == [1]
        drop(inbound, "a", lines(5))
        assert numbers(pulled(siding, db)) == [5]
        file.write(lines(2))

    assert f"{done}/a has grown since it was taken" in siding.command("pull", expect=1).log
    (done / "a").unlink()
    siding.command("pull")


@pytest.mark.parametrize("archives", [False, True])
def test_growing_file_with_a_bad_record_stays_and_goes_on_once_corrected(
    siding, inbound, target, db, archives
):
    archive = {"archive": str(siding.folder / "done")} if archives else {}
    siding.install(keyed_logs(inbound, target, while_written="follow", **archive))
    live = inbound / "live"
    with open(live, "ab", buffering=0) as file:
        file.write(lines(1, 2))
        assert numbers(pulled(siding, db)) == [1, 2]
        file.write(lines(3) + b'{"n":4\n')
    drop(inbound, "other", lines(9))
    assert numbers(pulled(siding, db)) == []
    append(live, lines(5))
    assert "live: it has a bad record on line 4" in siding.command("pull", expect=1).log
    assert [each[1:3] for each in files(db) if each[0] == "live"] == [("done", 2), ("set aside", 0)]

    drop(inbound, "live", lines(1, 2, 3, 4, 5))
    assert numbers(pulled(siding, db)) == [3, 4, 5, 9]
    assert [each[1:3] for each in files(db) if each[0] == "live"] == [("done", 5), ("corrected", 0)]


def test_file_that_is_appended_to_without_a_pause_is_delivered(siding, inbound, target, db):
    stop = threading.Event()
    written = []

    def write():
        while not stop.wait(0.02):
            written.append(len(written))
            append(inbound / "busy", lines(written[-1]))

    writer = threading.Thread(target=write)
    siding.start(logs(inbound, target, settle="300ms", settle_line="500ms"))
    writer.start()
    try:
        first_count = len(sent(target, 1))
        target.wait_for_count(first_count + 50)
    finally:
        stop.set()
        writer.join()
    assert sent(target, len(written)) == written


def test_open_file_is_waited_for_aloud_and_followed_once_it_is_known(siding, inbound, target, db):
    siding.start(logs(inbound, target, warn_after="200ms"))
    with open(inbound / "log", "ab", buffering=0) as file:
        file.write(lines(1))
        db.wait_for_words("last_error", "waiting for log: it is still being written")
        assert files(db) == []
    assert sent(target, 1) == [1]

    with open(inbound / "log", "ab", buffering=0) as file:
        file.write(lines(2) + b'{"n":3')
        assert sent(target, 2) == [1, 2]
        file.write(b"0}\n")
        assert sent(target, 3) == [1, 2, 30]


def copy_and_empty(live, rotated):
    shutil.copy(live, rotated)
    live.write_bytes(b"")


@pytest.mark.parametrize(("rotate", "order_by"), [(Path.rename, "time"), (copy_and_empty, "name")])
def test_rotated_file_sends_only_what_it_has_gained_and_goes_first(
    siding, inbound, target, db, rotate, order_by
):
    siding.install(keyed_logs(inbound, target, order_by=order_by))
    live, first, second = inbound / "log", inbound / "log.1", inbound / "log.2"
    append(live, lines(1, 2))
    assert numbers(pulled(siding, db)) == [1, 2]

    append(live, lines(3))
    rotate(live, first)
    # A file that is emptied and filled as it was before cannot be told from one that was left alone.
    anew = [1, 2] if rotate is Path.rename else [1, 7]
    append(live, lines(*anew))
    assert numbers(pulled(siding, db)) == [3, *anew]

    append(live, b'{"n":4\n')
    first.rename(second)
    rotate(live, first)
    append(live, lines(5))
    assert pulled(siding, db) == []
    drop(inbound, "log.1", lines(*anew, 4))
    assert numbers(pulled(siding, db)) == [4, 5]

    assert pulled(siding, db) == []
    query = """select count(distinct idempotency_key), array_agg(distinct headers ->> 'file-name')
               from siding.parked_messages"""
    assert db.rows(query) == [(7, ["log"])]


def test_copy_that_is_being_made_is_not_followed(siding, inbound, target, db):
    siding.install(logs(inbound, target, while_written="follow"))
    append(inbound / "log", lines(1))
    assert numbers(pulled(siding, db)) == [1]

    with open(inbound / "log.1", "wb", buffering=0) as copy:
        copy.write(lines(1, 2))
        assert pulled(siding, db) == []
    (inbound / "log").write_bytes(b"")
    assert numbers(pulled(siding, db)) == [2]


def test_other_file_with_the_same_content_is_no_rotation(siding, inbound, target, db):
    siding.install(logs(inbound, target))
    drop(inbound, "a", lines(1))
    assert numbers(pulled(siding, db)) == [1]

    shutil.copy(inbound / "a", inbound / "a.1")
    os.link(inbound / "a", inbound / "b")
    assert numbers(pulled(siding, db)) == [1, 1]
    (inbound / "a").unlink()
    drop(inbound, "a.2", lines(1))
    assert numbers(pulled(siding, db)) == [1]


@pytest.mark.parametrize("archives", [False, True])
def test_every_arrival_can_be_new(siding, inbound, target, db, archives):
    archive = {"archive": str(siding.folder / "done")} if archives else {}
    siding.install(logs(inbound, target, **archive))
    drop(inbound, "order", lines(1))
    assert numbers(pulled(siding, db)) == [1]
    drop(inbound, "order", lines(1))
    assert "same_by: arrival" in siding.command("pull").log

    siding.configure(logs(inbound, target, same_by="arrival", **archive))
    assert pulled(siding, db) == []
    for day in ([1], [1, 2]):
        drop(inbound, "order", lines(*day))
        assert numbers(pulled(siding, db)) == day
    (inbound / "order").write_bytes(lines(1, 2))
    assert (numbers(pulled(siding, db)), pulled(siding, db)) == ([1, 2], [])
    assert db.value("select count(distinct idempotency_key) from siding.parked_messages") == 6
