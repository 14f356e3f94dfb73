"""Configures and runs the real binary, $SIDING_BINARY."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import yaml

from .scratch import Child, new_folder
from .server import provided
from .waiting import DEADLINE_S, is_failed_check, wait_for

__tracebackhide__ = is_failed_check
_SANITIZER_REPORT = re.compile(r"(?:ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")
_CRASH_SIGNALS = (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGPIPE)


INBOX = {"inbox": {}}
NOWHERE = {"http": {"url": "http://127.0.0.1:1/"}}


def route(broker, target, name="orders", **options):
    """A route from a broker to a target, or from and to the settings that their `source` and `http` give.

    It groups by key and retries quickly. Unless `retry` names a `doubt_wait`, that is short too. An option of
    None leaves that key out, and so does a `doubt_wait` of None.
    """
    settings = {
        "name": name,
        "source": broker if isinstance(broker, dict) else broker.source(),
        "group_by": "key",
        "target": target if isinstance(target, dict) else target.http(),
        "retry": {"backoff": "50ms", "max_backoff": "500ms"},
        **options,
    }
    if settings["retry"] is not None:
        settings["retry"] = _without_none({"doubt_wait": "100ms", **settings["retry"]})
    return _without_none(settings)


def _without_none(settings):
    return {key: value for key, value in settings.items() if value is not None}


class Process(Child):
    """One run of the binary. `log` is its standard error and `output` its standard output."""

    def __init__(self, command, log, **options):
        self.arguments = command[1:]
        self._output_path = log.with_suffix(".out")
        with open(self._output_path, "wb") as output:
            super().__init__(command, log, **{"stdout": output, **options})

    @property
    def output(self):
        return self._output_path.read_text(errors="replace")

    @property
    def output_bytes(self):
        return self._output_path.read_bytes()

    @property
    def printed(self):
        return self.output + self.log

    def json(self):
        return json.loads(self.output)

    def wait_for_log(self, text, count=1, within_s=DEADLINE_S):
        wait_for(lambda: self.log.count(text) >= count, f"{text!r} {count} time(s) in the log", within_s)
        return self

    def finish(self, expect=0, within_s=DEADLINE_S):
        """Waits for the exit, and checks its status unless `expect` is None."""
        try:
            status = self.wait(within_s)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"{self} is still running after {within_s} s") from None
        self.check_health()
        if expect not in (None, status):
            raise AssertionError(f"{self} exited with {status}, not {expect}:\n{self.printed[-3000:]}")
        return self

    def stop(self, within_s=DEADLINE_S):
        """SIGTERM, which must end in exit status 0."""
        self.ask_to_stop()
        return self.finish(0, within_s)

    def ask_to_stop(self):
        self._signal_once_handled(signal.SIGTERM)

    def begin_to_stop(self):
        self.ask_to_stop()
        self.wait_for_log("stopping")

    def ask_to_reload(self):
        self._signal_once_handled(signal.SIGHUP)

    def reload(self, outcome="have been read again"):
        before = self.log.count(outcome)
        self.signal(signal.SIGHUP)
        self.wait_for_log(outcome, before + 1)

    def _signal_once_handled(self, number):
        """Waits for its handler first, since the signal would kill a process that is still being loaded."""

        def handles_it():
            masks = re.findall(r"Sig(?:Blk|Cgt):\s*(\w+)", Path(f"/proc/{self.pid}/status").read_text())
            return any(int(mask, 16) >> (number - 1) & 1 for mask in masks)

        wait_for(lambda: self.status is not None or handles_it(), f"{self} to handle {number.name}")
        self.signal(number)

    def freeze(self):
        """Waits until every thread stands still: the others run on until one has taken the signal."""

        def stands_still():
            try:
                return os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT)
            except ChildProcessError:
                return True

        # Not its group: at exit LeakSanitizer traces it from a child, and a frozen tracer hides the stop.
        self._process.send_signal(signal.SIGSTOP)
        wait_for(stands_still, f"{self} to freeze")

    def thaw(self):
        self.signal(signal.SIGCONT)

    def peak_memory_bytes(self):
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024

    def check_health(self):
        log = self.log
        if report := _SANITIZER_REPORT.search(log):
            start = log.rfind("\n", 0, report.start()) + 1
            raise AssertionError(f"a sanitizer stopped {self}:\n{log[start : start + 6000]}")
        if self.status is not None and -self.status in _CRASH_SIGNALS:
            raise AssertionError(f"{self} died of {signal.Signals(-self.status).name}:\n{log[-3000:]}")

    def __str__(self):
        return f"`siding {' '.join(self.arguments)}` (pid {self.pid})"


class Siding:
    """An installation: a folder with a configuration file, a database, and the processes started there."""

    def __init__(self, database):
        self.database = database
        self.binary = provided("SIDING_BINARY")
        self.folder = new_folder("siding")
        self.config = None
        self.state = self.folder / "state"
        self.environment = {"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ}
        self.environment["STATE_DIRECTORY"] = str(self.state)
        self.processes = []
        self._config_count = 0
        self._checked = set()

    def write_config(self, text):
        """Later commands use this file. Processes that are running keep theirs."""
        self._config_count += 1
        self.config = self.folder / f"config-{self._config_count}.yaml"
        self.config.write_text(text)
        self.environment["SIDING_CONFIG"] = str(self.config)
        return self

    def configure(self, *routes, database=None, **sections):
        """Writes a file with these routes. `database` adds to that section; `sections` are further ones."""
        database = {"url": self.database.url, **(database or {})}
        document = {"database": database, **sections, "routes": list(routes)}
        return self.write_config(yaml.safe_dump(json.loads(json.dumps(document)), sort_keys=False, width=999))

    def use_example(self, name, **variables):
        """Takes a file of config/ as it is, with these environment variables, and migrates."""
        self.config = Path(__file__).parents[3] / "config" / name
        self.environment.update(variables, SIDING_CONFIG=str(self.config), SIDING_DATABASE=self.database.url)
        self.command("migrate")
        return self

    def install(self, *routes, **sections):
        """`configure`, then `siding migrate`."""
        self.configure(*routes, **sections).command("migrate")
        return self

    def drop_capability(self, name):
        """Later processes run without it."""
        wrapper = self.folder / f"without-{name}"
        wrapper.write_text(f'#!/bin/sh\nexec setpriv --bounding-set -{name} {self.binary} "$@"\n')
        wrapper.chmod(0o755)
        self.binary = wrapper

    def spawn(self, *arguments, **options):
        """Starts any command and returns at once. `options` are subprocess.Popen's."""
        log = self.folder / f"process-{len(self.processes) + 1}.log"
        process = Process([self.binary, *map(str, arguments)], log, **{"env": self.environment, **options})
        self.processes.append(process)
        return process

    def command(self, *arguments, expect=0, within_s=DEADLINE_S):
        """Runs a command to its end and checks its exit status."""
        return self.spawn(*arguments).finish(expect, within_s)

    def run(self, *arguments):
        """Starts `siding run`."""
        return self.spawn("run", *arguments)

    def start(self, *routes, **sections):
        """`install`, then `run`."""
        return self.install(*routes, **sections).run()

    def check_for_crashes(self):
        for process in self.processes:
            if process.status is not None and process not in self._checked:
                self._checked.add(process)
                process.check_health()

    def close(self):
        """Ends what still runs: by SIGTERM if it goes quickly, because leaks are only reported at an exit."""
        for process in self.processes:
            process.signal(signal.SIGTERM)
            process.thaw()
        for process in self.processes:
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()
        self.check_for_crashes()
