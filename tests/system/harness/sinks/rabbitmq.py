from . import Arrival, Sink


class RabbitMQSink(Sink):
    def __init__(self, fixture):
        self.peer = fixture("new_broker")("classic")

    def target(self, **options):
        return self.peer.target(**{"routing_key": "orders", **options})

    def picky_target(self):
        return self.target(routing_key="{json:/customer}")

    def spoil(self, body):
        return body + b"}"

    def arrivals(self):
        return [
            Arrival(each.body, each.headers["Idempotency-Key"], int(each.headers["Siding-Attempt"]))
            for each in self.peer.received()
        ]


SINK = RabbitMQSink
