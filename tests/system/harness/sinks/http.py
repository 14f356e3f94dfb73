from . import Arrival, Sink


class HttpSink(Sink):
    def __init__(self, fixture):
        self.peer = fixture("target")
        self.peer.script = lambda request: 422 if request.body.endswith(b"spoilt") else 200

    def target(self, **options):
        return self.peer.http(**options)

    def spoil(self, body):
        return body + b"spoilt"

    def arrivals(self):
        return [
            Arrival(each.body, each.headers["idempotency-key"], int(each.headers["siding-attempt"]))
            for each in list(self.peer.accepted)
        ]

    def requests(self):
        """The server's own record also shows what it refused, and requests that overlap."""
        return self.peer.requests


SINK = HttpSink
