"""What the real servers have in common."""

import os
import shutil
import signal
from pathlib import Path

from .ports import free_port, is_listening
from .scratch import Child, new_folder
from .waiting import wait_for


def provided(variable):
    """The path that `./dev` put in an environment variable."""
    if not os.environ.get(variable):
        raise RuntimeError(f"${variable} is not set; run this through ./dev")
    return Path(os.environ[variable])


def system_program(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    if not path:
        raise RuntimeError(f"{name} is not installed; run this through ./dev")
    return path


class Server:
    """A server on a loopback port. It keeps its port and its data over stop, kill and start."""

    name = "server"
    unprivileged = False  # True for a server that refuses to run as root
    in_memory = False
    stop_signal = signal.SIGTERM
    kill_signal = signal.SIGKILL

    def __init__(self):
        self.folder = new_folder(self.name, self.unprivileged, self.in_memory)
        self.port = free_port()
        self.child = None

    def command(self):
        raise NotImplementedError

    def environment(self):
        return {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LC_ALL": "C.UTF-8"}

    def is_ready(self):
        return is_listening(self.port)

    @property
    def log(self):
        return self.child.log

    def spawn(self, command, log="server.log"):
        return Child(command, self.folder / log, self.unprivileged, self.kill_signal, env=self.environment())

    def run_tool(self, *command):
        """Runs one of the server's own tools to its end, and returns what it printed."""
        (self.folder / "tool.log").unlink(missing_ok=True)
        tool = self.spawn(command, "tool.log")
        if tool.wait(120) != 0:
            raise RuntimeError(f"{command[0]} failed:\n{tool.log}")
        return tool.log

    def start(self):
        self.child = self.spawn(self.command())
        wait_for(self._has_started, lambda: f"{self.name} to start:\n{self.log[-4000:]}", within_s=180)
        return self

    def _has_started(self):
        if self.child.status is not None:
            raise RuntimeError(f"{self.name} exited with {self.child.status}:\n{self.log[-4000:]}")
        return self.is_ready()

    def stop(self):
        """A clean shutdown."""
        if self.child.status is None:
            os.kill(self.child.pid, self.stop_signal)
        self.child.wait(120)

    def kill(self):
        """A crash."""
        self.child.kill()

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        if self.child:
            self.child.kill()
        shutil.rmtree(self.folder, ignore_errors=True)
