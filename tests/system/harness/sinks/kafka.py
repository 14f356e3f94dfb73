from . import Arrival, Sink

_RECORD_BYTES_MAX = 100_000


class KafkaSink(Sink):
    def __init__(self, fixture):
        self.peer = fixture("new_broker")("kafka")

    def target(self, **options):
        return self.peer.target(**options)

    def picky_target(self):
        self.peer.stream = self.peer.add_stream(partitions=1, config={"max.message.bytes": _RECORD_BYTES_MAX})
        return self.target()

    def spoil(self, body):
        return body + b" " * _RECORD_BYTES_MAX

    def arrivals(self):
        records = ((each.value(), dict(each.headers())) for each in self.peer.received())
        return [
            Arrival(value, headers["Idempotency-Key"].decode(), int(headers["Siding-Attempt"]))
            for value, headers in records
        ]


SINK = KafkaSink
