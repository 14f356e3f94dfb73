"""Which failures leave it open whether the target applies the request."""

from harness import HANG_UP, on_classic, orders, route


@on_classic
def test_hang_up_on_a_kept_connection_is_a_failure_and_not_repeated_silently(siding, broker, target, db):
    target.on("A2", HANG_UP, 200)
    siding.start(route(broker, target, retry={"backoff": "1h", "max_backoff": "1h"}))

    broker.publish(orders("A1 A2"))

    assert db.wait_for_group("A", state="retrying").last_error == "no answer: the connection was closed"
    assert target.seen() == "A1 A2"
    assert len({each.connection for each in target.requests}) == 1
