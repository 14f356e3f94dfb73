"""Folders and child processes that never outlive this process."""

import atexit
import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]
_MEMORY = "/dev/shm"
_MEMORY_BYTES_MIN = 6 << 30


class _Janitor:
    """This process's end of janitor.py."""

    _lock = threading.Lock()
    _instance = None

    @classmethod
    def get(cls):
        with cls._lock:
            cls._instance = cls._instance or cls()
            return cls._instance

    def __init__(self):
        has_room = shutil.disk_usage(_MEMORY).free >= _MEMORY_BYTES_MIN
        self.folder = Path(tempfile.mkdtemp(prefix="siding-"))
        self.memory_folder = Path(tempfile.mkdtemp(prefix="siding-", dir=_MEMORY if has_room else None))
        folders = [self.folder, self.memory_folder]
        for folder in folders:
            folder.chmod(0o711)
        command = [sys.executable, "-I", Path(__file__).with_name("janitor.py"), *folders]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0, start_new_session=True
        )
        atexit.register(self._process.communicate)

    def tell(self, line):
        self._process.stdin.write(f"{line}\n".encode())


def _unprivileged_account():
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def new_folder(name, unprivileged=False, in_memory=False):
    """`in_memory` puts it on a RAM disk if the machine has a large one."""
    janitor = _Janitor.get()
    folder = Path(
        tempfile.mkdtemp(prefix=f"{name}-", dir=janitor.memory_folder if in_memory else janitor.folder)
    )
    if unprivileged and (account := _unprivileged_account()):
        os.chown(folder, account.pw_uid, account.pw_gid)
    return folder


def write_readable(path, text):
    """Writes a file that an unprivileged server can read, whatever the umask. Its folder keeps others out."""
    path.write_text(text)
    path.chmod(0o644)
    return path


class Child:
    """A program in a process group of its own. `log` takes whichever output `options` does not redirect."""

    def __init__(self, command, log, unprivileged=False, kill_signal=signal.SIGKILL, **options):
        self.log_path = log
        if unprivileged and (account := _unprivileged_account()):
            options.update(user=account.pw_uid, group=account.pw_gid, extra_groups=[])
        janitor = _Janitor.get()
        with open(log, "ab") as output:
            options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, **options}
            options.setdefault("cwd", log.parent)
            self._process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
        self.pid = self._process.pid
        self._kill_signal = kill_signal
        self._is_watched = True
        janitor.tell(f"watch {self.pid} {kill_signal.value}")

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    @property
    def status(self):
        """The exit status, minus the signal's number if one ended it, or None while it runs."""
        status = self._process.poll()
        if status is not None and self._is_watched:
            self._is_watched = False
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            _Janitor.get().tell(f"forget {self.pid}")
        return status

    def signal(self, number):
        if self.status is None:
            os.killpg(self.pid, number)

    def wait(self, within_s=60):
        self._process.wait(within_s)
        return self.status

    def kill(self):
        self.signal(self._kill_signal)
        self.signal(signal.SIGCONT)
        self.wait()
