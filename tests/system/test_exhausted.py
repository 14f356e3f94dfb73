"""`retry.on_exhausted: skip`, and attempts that a message brings with it."""

from harness import judge, on_classic, on_each_source, order, orders, route

SKIPPING = {"attempts": 3, "backoff": "10ms", "on_exhausted": "skip"}


def skips(db):
    query = "select actor, group_key, detail, payload_before from siding.history where action = 'skip'"
    return db.rows(f"{query} order by group_key, id")


@on_each_source
def test_route_logs_a_message_that_fails_for_good_and_moves_on(siding, broker, target, db):
    target.on("A1 A3", 500)
    target.on("B2", 400)
    messages = orders("A1 A2 A3 A4 B1 B2 B3")
    broker.publish(messages)
    process = siding.start(route(broker, target, retry={**SKIPPING, "immediate": 5}))

    target.wait_for("A4 B3")
    db.wait_until_empty()

    assert (target.seen("A"), target.seen("B")) == ("A1 A1 A1 A2 A3 A3 A3 A4", "B1 B2 B3")
    skipped = [messages[0], messages[2], messages[5]]
    judge(messages, target.requests, skipped).check(allow_repeats=False)
    assert skips(db) == [
        ("siding", each.group, f"HTTP {status}", each.body.decode())
        for each, status in zip(skipped, (500, 500, 400), strict=True)
    ]
    assert process.log.count("it is skipped") == 3


@on_classic
def test_scheduled_drain_skips_and_goes_on_in_the_same_run(siding, broker, target, db):
    target.on("A1", 500)
    broker.publish(orders("A1 A2"))
    process = siding.start(route(broker, target, retry={**SKIPPING, "attempts": 2}, drain="scheduled"))
    db.wait_for_group("A", state="retrying", message_count=2)
    process.stop()

    siding.command("drain")

    assert (target.seen(), db.groups(), len(skips(db))) == ("A1 A1 A2", {}, 1)


@on_classic
def test_neither_an_outage_nor_a_message_that_was_never_tried_is_skipped(siding, broker, target, db):
    target.on("A1", 503)
    broker.publish([order("A", 1), order("B", 1, key="")])
    siding.start(route(broker, target, retry=SKIPPING, outage={"probe_every": "20ms"}))

    target.wait_for_request("A1", count=8)

    assert (db.groups(), skips(db)) == ({"A": ("retrying", 1), "(no key)": ("blocked", 1)}, [])


@on_each_source
def test_producer_may_set_a_messages_attempts(siding, broker, target, db):
    target.script = lambda request: 500
    limits = {"A": "1", "B": "4", "C": "many"}
    broker.publish([order(group, 1, headers={"tries": limit}) for group, limit in limits.items()])
    attempts = {"by": "header:tries", "default": 2}
    siding.start(route(broker, target, retry={"attempts": attempts, "backoff": "10ms"}))

    db.wait_for_groups(dict.fromkeys(limits, ("blocked", 1)))

    assert [len(target.tries(f"{group}1")) for group in limits] == [1, 4, 2]
