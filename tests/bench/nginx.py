"""The benchmark's target: one nginx worker that accepts everything, and counts it."""

import http.client
import re
import time

from harness.ports import HOST
from harness.scratch import write_readable
from harness.server import Server, system_program

_SAMPLE_EVERY_S = 0.02
_STALL_S = 60
_WARM_UP_SHARE = 0.1


class Nginx(Server):
    name = "nginx"
    unprivileged = True

    def __init__(self):
        super().__init__()
        self.url = f"http://{HOST}:{self.port}/orders"
        self._status = http.client.HTTPConnection(HOST, self.port)
        self._status_requests = 0
        temporary = "".join(
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        self._config = write_readable(
            self.folder / "nginx.conf",
            f"""\
daemon off;
worker_processes 1;
pid nginx.pid;
error_log stderr;
events {{ worker_connections 1024; }}
http {{
    access_log off;
    keepalive_requests 100000000;
    keepalive_timeout 1h;
    {temporary}
    server {{
        listen {HOST}:{self.port};
        location /orders {{ return 200; }}
        location /status {{ stub_status; }}
    }}
}}
""",
        )

    def command(self):
        return [system_program("nginx"), "-p", self.folder, "-c", self._config]

    def request_count(self):
        """How many requests it has had, not counting these questions."""
        self._status.request("GET", "/status")
        self._status_requests += 1
        totals = re.search(rb"\n \d+ \d+ (\d+)", self._status.getresponse().read())
        return int(totals[1]) - self._status_requests

    def measure(self, start_sender, total):
        """Returns the sender and its requests a second, timed from the first tenth to the last request."""
        before = self.request_count()
        sender = start_sender()
        first = None
        count, progressed_at = 0, time.monotonic()
        while count < total:
            time.sleep(_SAMPLE_EVERY_S)
            previous, count, now = count, self.request_count() - before, time.monotonic()
            if count > previous:
                progressed_at = now
            elif sender.status or now - progressed_at > _STALL_S:
                raise SystemExit(f"error: the sender stopped after {count} requests:\n{sender.log[-2000:]}")
            if not first and count >= total * _WARM_UP_SHARE:
                first = (count, now)
        if count == first[0]:
            raise SystemExit("error: that was too quick to time; use more messages")
        return sender, (count - first[0]) / (now - first[1])
