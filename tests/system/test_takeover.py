"""A successor takes over from a killed or frozen process, but never while that one's request may be open."""

from harness import HOLD, Reply, judge, many_orders, on_classic, orders, wait_for
from harness.fleet import sender_of
from harness.takeover import brisk_route, park, run_several, spawn_as, wait_for_reports

TIMEOUT_S = 3
TIMEOUT = f"{TIMEOUT_S}s"


def rows_of_the_error_table(db):
    """With each row's version, so that even a write of the same values shows."""
    tables = ("_groups", "_group_states", "_messages", "_history")
    return [db.rows(f"select xmin::text, t::text from siding.{each} t order by 2") for each in tables]


def test_successor_of_a_killed_process_waits_out_its_request(siding, broker, target):
    target.on("A1", HOLD, 200)
    first = siding.start(brisk_route(broker, target, TIMEOUT))
    broker.publish(orders("A1 A2"))
    held = target.wait_for_request("A1")

    first.kill()
    siding.run()

    target.wait_and_expect("A1 A1 A2")
    assert target.tries("A1")[1].started - held.started >= TIMEOUT_S


def test_frozen_process_changes_no_row_when_it_wakes(siding, broker, target, db):
    target.on("A1 B1", HOLD, 200)
    target.on("A3", 400)
    frozen = spawn_as(siding.install(brisk_route(broker, target, TIMEOUT)), 1)
    broker.publish(orders("A1 A2 A3 B1 B2", partition=0))
    refused, accepted = target.wait_for_request("A1"), target.wait_for_request("B1")
    frozen.freeze()
    target.answer(refused, 400)
    target.answer(accepted)
    spawn_as(siding, 2)
    target.wait_for("A2 B2")
    db.wait_for_group("A", state="blocked")
    before = rows_of_the_error_table(db)

    frozen.thaw()
    broker.deliver("B3", to=target, partition=0)
    wait_for_reports(db)
    frozen.stop()

    assert rows_of_the_error_table(db) == before
    assert (target.seen("A"), target.seen("B")) == ("A1 A1 A2 A3", "B1 B1 B2 B3")


def test_process_cut_off_from_the_database_gives_way_and_sends_nothing_old(
    siding, broker, target, db, intercept
):
    target.script = lambda request: Reply(delay_s=0.02)
    link = intercept(db)
    cut_off = spawn_as(siding.install(brisk_route(broker, target, TIMEOUT), database={"timeout": "1s"}), 1)
    broker.publish(many_orders(groups=10, each=100))
    target.wait_for_count(50)

    link.stall()
    db.port_for_siding = db.port
    successor = spawn_as(siding.configure(brisk_route(broker, target, TIMEOUT)), 2)

    target.wait_for_all(broker.published)
    link.resume()
    cut_off.wait_for_log("the database answers again")
    successor.stop()
    broker.publish(many_orders(groups=10, each=1, first=101))
    target.wait_and_judge(broker.published)


@on_classic
def test_group_of_a_killed_drain_is_taken_once_its_request_must_have_ended(siding, broker, target, db):
    park(siding.install(brisk_route(broker, target, TIMEOUT)), db, broker, orders("A1 A2 A3"))
    target.on("A2", HOLD, 200)
    killed = siding.spawn("drain")
    held = target.wait_for_request("A2")

    killed.kill()
    siding.command("drain")

    assert (target.seen(), db.groups()) == ("A1 A2 A2 A3", {})
    assert target.tries("A2")[1].started - held.started >= TIMEOUT_S


@on_classic
def test_frozen_drain_changes_no_row_when_it_wakes(siding, broker, target, db):
    park(siding.install(brisk_route(broker, target, TIMEOUT)), db, broker, orders("A1 A2 A3 B1 B2 B3"))
    target.on("A1 B1", HOLD, 200)
    target.on("A3 B3", 400)
    frozen = siding.spawn("drain")
    refused, accepted = target.wait_for_request("A1"), target.wait_for_request("B1")
    frozen.freeze()
    target.answer(refused, 400)
    target.answer(accepted)
    siding.command("drain", expect=3)
    before = rows_of_the_error_table(db)

    frozen.thaw()
    frozen.finish(3)

    assert rows_of_the_error_table(db) == before
    assert (target.seen("A"), target.seen("B")) == ("A1 A1 A2 A3", "B1 B1 B2 B3")


@on_classic
def test_drain_keeps_its_claim_for_longer_than_the_lease(siding, broker, target, db):
    park(siding.install(brisk_route(broker, target, "1m")), db, broker, orders("A1 A2"))
    target.on("A1", HOLD)
    first = spawn_as(siding, 1, "drain")
    held = target.wait_for_request("A1")
    claimed_until = db.value("select free_at from siding._drains")

    second = spawn_as(siding, 2, "drain")
    query = (
        "select free_at > %s + interval '2 s' from siding._drains d, siding._groups g where g.claim = d.token"
    )
    wait_for(lambda: db.value(query, claimed_until), "the claim to be renewed")
    target.answer(held)

    first.finish(0)
    second.finish(0)
    assert [(each.label, sender_of(each)) for each in target.requests] == [("A1", 1), ("A2", 1)]


@on_classic
def test_drains_and_processes_at_once_send_each_message_once(siding, broker, target, db):
    park(siding.install(brisk_route(broker, target, "30s", concurrency=4)), db, broker, many_orders(20, 30))
    target.script = lambda request: Reply(delay_s=0.01)

    drains = [siding.spawn("drain"), siding.spawn("drain")]
    run_several(siding, 2)
    broker.publish(many_orders(groups=20, each=10, first=31))

    target.wait_for_all(broker.published)
    for drain in drains:
        drain.finish(0)
    judge(broker.published, target.requests).check(allow_repeats=False)
