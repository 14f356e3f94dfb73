"""For `./dev package --test`: the main job as an ordinary user in a fresh root, from a .deb and a clone."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import judge, on_classic, orders, route
from harness.scratch import REPOSITORY
from harness.server import provided

pytestmark = [on_classic, pytest.mark.bare]


def inside(root, script, user="root"):
    environment = {
        "PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
        "HOME": "/tmp",
        "DEBIAN_FRONTEND": "noninteractive",
    }
    command = [shutil.which("chroot"), f"--userspec={user}", root, "bash", "-ec", script]
    subprocess.run(command, check=True, env=environment)


@pytest.fixture
def root():
    base, root = (Path(os.environ["SIDING_ROOTS"]) / name for name in ("base", "used"))
    if not (base / "etc/debian_version").exists() or (base / "debootstrap").exists():
        suite = re.search(r"VERSION_CODENAME=(\w+)", Path("/etc/os-release").read_text())[1]
        base.mkdir(parents=True, exist_ok=True)
        subprocess.run(["debootstrap", "--variant=minbase", suite, base], check=True)
    subprocess.run(["cp", "--archive", "--no-target-directory", base, root], check=True)
    try:
        inside(root, "apt-get update -qq")
        yield root
    finally:
        shutil.rmtree(root)


def do_the_main_job(root, user, siding, broker, target, db):
    siding.configure(route(broker, target))
    (root / "etc/siding").mkdir(exist_ok=True)
    shutil.copy(siding.config, root / "etc/siding/siding.yaml")
    siding.environment = {"PATH": "/usr/local/bin:/usr/bin", "SIDING_CONFIG": "/etc/siding/siding.yaml"}
    siding.binary = siding.folder / "siding"
    siding.binary.write_text(
        f'#!/bin/sh\nexec {shutil.which("chroot")} --userspec={user} {root} siding "$@"\n'
    )
    siding.binary.chmod(0o755)
    target.on("A1", 422, 200)

    siding.command("check", "--connect")
    process = siding.run("--migrate")
    broker.publish(orders("A1 A2 B1"))
    target.wait_for("B1")
    db.wait_for_group("A", state="blocked", message_count=2)
    siding.command("release", "orders", "A")
    target.wait_for("A1 A2")
    process.stop()
    judge(broker.published, target.requests).check()


def test_package_brings_all_that_it_needs(root, siding, broker, target, db):
    shutil.copy(provided("SIDING_PACKAGE"), root / "tmp/siding.deb")
    inside(
        root,
        "apt-get install -qq --no-install-recommends /tmp/siding.deb; siding init -c /etc/siding/siding.yaml",
    )
    inside(root, "siding check -c /etc/siding/siding.yaml", user="siding")
    for path in (
        "share/man/man1/siding.1",
        "share/bash-completion/completions/siding",
        "lib/systemd/system/siding.service",
    ):
        assert (root / "usr" / path).stat().st_size > 0

    do_the_main_job(root, "siding", siding, broker, target, db)
    inside(root, "dpkg --purge siding; test ! -e /usr/bin/siding; test -e /etc/siding/siding.yaml")


def test_clone_builds_and_installs_as_the_manual_says(root, siding, broker, target, db):
    subprocess.run(["git", "clone", "--quiet", f"file://{REPOSITORY}", root / "srv/siding"], check=True)
    steps = re.search(
        r"## From source\n.*?```sh\n(.*?)```", (REPOSITORY / "docs/install.md").read_text(), re.S
    )[1]
    inside(
        root,
        "cd /srv/siding\n"
        + steps.replace("sudo ", "").replace("apt install", "apt-get install -qq --no-install-recommends"),
    )

    do_the_main_job(root, "nobody", siding, broker, target, db)
