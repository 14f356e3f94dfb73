"""A sender, a person who does what the reasons say, and restarts, all at random.

Each version has one row. The target must get each sound or corrected one once and in order, unless it
equals the latest of its name, or the person gave it up, which the history must show.
"""

import random
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import wait_for
from harness.inbound import CSV, drop, from_files, table


@dataclass
class Version:
    name: str
    value: int
    is_repaired_resend: bool = False  # only the person can tell, and it is not meant to be sent
    was_resent: bool = False
    is_given_up: bool = False


class Story:
    def __init__(self, seed, siding, inbound, db):
        self.random = random.Random(seed)
        self.siding, self.inbound, self.db = siding, inbound, db
        self.process = None
        self.versions = []
        self.by_time = {}  # a file keeps its time when it is copied or set aside
        self.latest = {}  # the version and the bytes that the sender last wrote under each name
        self.may_mirror = set()
        self.skip_count = 0

    def look(self):
        """Waits until a whole look has followed the last step."""
        if self.process is None:
            self.siding.command("pull", expect=None)
            return
        starts = set()

        def has_looked():
            starts.add(self.db.value("select polled_at from siding._feeds"))
            return len(starts) > 2

        wait_for(has_looked, "a look at the directory")

    def restart(self):
        if self.process is not None:
            self.process.stop()
        self.process = self.siding.run() if self.random.random() < 0.7 else None
        print("runs" if self.process else "pulls")

    def write(self, version, content):
        """In place, as sftp does, or by renaming."""
        print("writes", version, content)
        path = self.inbound / version.name
        if self.random.random() < 0.5:
            with path.open("wb", buffering=0) as file:
                file.write(content)
                self.by_time[path.stat().st_mtime_ns] = version
        else:
            draft = self.inbound / ".draft"
            draft.write_bytes(content)
            self.by_time[draft.stat().st_mtime_ns] = version
            draft.rename(path)
        self.latest[version.name] = (version, content)
        self.look()

    def send(self):
        name = self.random.choice(["daily", "daily", "daily", "weekly", f"file{len(self.versions)}"])
        if name in self.may_mirror and self.random.random() < 0.15:
            self.write(*self.latest[name])
            return
        version = Version(name, self.random.randint(1, 3))
        fault = f",fault{len(self.versions)}" if self.random.random() < 0.3 else ""
        content = table(f"A,{version.value}{fault}")
        if name not in self.latest or content != self.latest[name][1]:
            self.versions.append(version)
            self.may_mirror.add(name)
            self.write(version, content)

    def question(self):
        """The reason for which the route waits, and the path that it gives."""
        for reason in self.db.column("select error from siding.files where error ~ 'no later file'"):
            return reason, Path(re.search(r"corrected one is at (\S+),", reason)[1])
        return None

    def remove(self):
        name = self.random.choice(sorted(self.latest))
        print("removes", name)
        self.may_mirror.discard(name)
        (self.inbound / name).unlink(missing_ok=True)
        self.look()

    def give_up(self, version):
        print("gives up", version)
        version.is_given_up = True
        self.skip_count += 1
        self.db.value("select siding.skip_file('orders', %s, force => true)", version.name)

    def correct(self, version, path):
        content = table(f"A,{version.value}")
        way = self.random.choice(["skip", "edit", "replace", "resend", "resend", "resend"])
        if way == "skip" and not version.was_resent:
            self.give_up(version)
            return
        if way == "resend" and not version.was_resent and self.latest[version.name][1] != content:
            version.was_resent = True
            self.may_mirror.discard(version.name)
            self.write(Version(version.name, version.value, is_repaired_resend=True), content)
            way = self.random.choice(["move", "replace", "later"])
        print("corrects", version, way)
        if way == "move":
            (self.inbound / version.name).rename(path)
        elif way == "edit":
            path.write_bytes(content)
        elif way != "later":
            drop(path.parent, path.name, content)

    def answer(self, reason, path):
        print("is asked:", reason)
        copy = re.search(r"a copy is at (\S+);", reason)
        source = Path(copy[1]) if copy else path
        version = self.by_time[source.stat().st_mtime_ns]
        if not copy and "equals the correction" not in reason:
            self.correct(version, path)
        elif version.is_repaired_resend or (copy and not version.was_resent and self.random.random() < 0.5):
            self.give_up(version)
        elif copy:
            source.rename(path)
        else:
            path.touch()
        self.look()

    def step(self):
        chance = self.random.random()
        question = self.question()
        if chance < 0.08:
            self.restart()
            self.look()
        elif question and chance < 0.12:
            self.remove()
        elif question and chance < 0.4:
            self.answer(*question)
        else:
            self.send()

    def expected(self):
        latest = {}
        for version in self.versions:
            if not version.is_given_up and latest.get(version.name) != version.value:
                latest[version.name] = version.value
                yield version.value


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(each, marks=pytest.mark.soak) for each in range(2, 40))]
)
def test_each_version_is_sent_once_and_in_order_or_is_given_up_on_record(siding, inbound, target, db, seed):
    source = {"every": "10ms", **({"archive": str(siding.folder / "done")} if seed % 2 else {})}
    siding.install(from_files(inbound, target, source, retry={"backoff": "10ms"}, **CSV))
    story = Story(seed, siding, inbound, db)
    story.look()
    story.process = siding.run()
    for _ in range(30 if seed < 2 else 80):
        story.step()
    for _ in range(200):
        if question := story.question():
            story.answer(*question)
    assert not story.question()

    drop(inbound, "last", table("A,0"))
    story.process = story.process or siding.run()
    wait_for(lambda: any(each.body.endswith(b'"0"}') for each in target.requests), "the last file")
    sent = [int(each.body[-3:-2]) for each in target.requests]
    assert sent == [*story.expected(), 0]
    assert db.value("select count(*) from siding.history where action = 'skip_file'") == story.skip_count
