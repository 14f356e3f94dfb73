"""Logins, races between people and the engine, and the records that an auditor reads."""

import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import HOLD, Reply, judge, many_orders, on_classic, order, orders, route, wait_for_value
from harness.messages import identify
from harness.scratch import REPOSITORY

pytestmark = on_classic


@pytest.mark.bare
def test_owner_engine_and_clerk_are_three_ordinary_logins(siding, broker, target, db):
    owner, owner_url = db.new_login("createrole")
    db.execute(f"grant create on database {db.name} to {owner}")
    orders_route = route(broker, target, notify={"webhook": {"url": target.url}})
    siding.install(orders_route, database={"url": owner_url})
    _, engine_url = db.new_login("in role siding_engine")
    clerk, clerk_url = db.new_login()
    siding.command("grant-route", "orders", clerk, "operator")

    target.on("A1", 422, 200)
    process = siding.configure(orders_route, database={"url": engine_url}).run()
    broker.publish(orders("A1 A2"))
    process.wait_for_log("1 group is blocked")
    assert "permission denied" in siding.command("release", "orders", "A", expect=1).log
    siding.command("release", "orders", "A", "--database", clerk_url)
    target.wait_for("A1 A2")
    process.stop()
    siding.command("drain")

    assert db.column("select actor from siding.history where action = 'release'") == [clerk]
    assert "permission denied" not in process.log
    siding.command("revoke-route", "orders", clerk, "--database", owner_url)
    siding.command("groups", "--database", clerk_url, expect=1)


def test_people_acting_at_random_beside_two_drains_break_no_order(siding, broker, target, db):
    chance = random.Random(1)
    target.script = lambda request: Reply(chance.choice([200] * 6 + [500, 422]), delay_s=0.005)
    siding.start(route(broker, target))
    siding.run()
    broker.publish(many_orders(groups=6, each=80))
    done = threading.Event()
    head = "(select coalesce(min(head_message_id), 0) from siding.parked_groups where group_key = %(key)s)"
    actions = [
        "select siding.release('orders', %(key)s)",
        "select siding.release_all('orders')",
        "select siding.hold('orders', %(key)s)",
        "update siding.parked_groups set state = 'ready' where group_key = %(key)s",
        f"update siding.parked_messages set payload = payload || ' ' where id = {head}",
        f"select siding.skip_message({head}) where random() < 0.1",
    ]

    def act(seed):
        choose, refusals = random.Random(seed).choice, set()
        with db.connect(autocommit=True) as session:
            while not done.wait(0.005):
                try:
                    session.execute(choose(actions), {"key": f"c{choose(range(6))}-"})
                except psycopg.Error as error:
                    refusals.add(error.sqlstate)
        return refusals

    def skipped():
        bodies = db.column("select payload_before_bytes from siding.history where action = 'skip'")
        return {identify(body) for body in bodies}

    def accepted():
        return {(each.group, each.number) for each in list(target.accepted)}

    with ThreadPoolExecutor() as pool:
        people = [pool.submit(act, seed) for seed in range(3)]
        try:
            wait_for_value(lambda: len(accepted() | skipped()), len(broker.published), within_s=200)
        finally:
            done.set()

    assert set.union(*(each.result() for each in people)) <= {"SD002", "SD003", "SD011"}
    assert not accepted() & skipped()
    excused = [order(*each) for each in skipped()]
    judge(broker.published, target.requests, skipped=excused).check(allow_repeats=False)


def test_fix_that_is_uncommitted_when_a_retry_is_due_is_the_only_body_sent(start_blocked, broker, target, db):
    start_blocked("A1", 422, 200)
    message = db.group("A").head_message_id

    with db.connect() as session:
        session.execute("select siding.release('orders', 'A')")
        session.execute("select siding.fix_text(%s, '}', ', \"fixed\": 1}')", [message])
        broker.publish(orders("A2 B1"))
        target.wait_for("B1")
        assert target.seen("A") == "A1"

    target.wait_for("A1 A2")
    assert [b"fixed" in each.body for each in target.tries("A1")] == [False, True]


def test_retention_forgets_bodies_and_then_rows(siding, broker, target, db):
    target.on("A1", 422)
    process = siding.start(route(broker, target))
    broker.publish(orders("A1"))
    db.skip_head("A")
    db.wait_until_empty()
    process.stop()
    skips = "select payload_before from siding.history where action = 'skip'"
    assert db.column(skips) == [broker.published[0].body.decode()]

    process = siding.start(route(broker, target, retention={"payloads": "1s"}))
    wait_for_value(lambda: db.column(skips), [None], within_s=90)
    process.stop()

    siding.start(route(broker, target, retention={"history": "1s", "payloads": "1s"}))
    db.wait_for("select count(*) from siding.history", 0, within_s=90)


def test_each_drain_is_on_record(siding, broker, target, db):
    target.on("A1", 500, 200)
    target.on("B1", 500, 500, HOLD)
    process = siding.start(route(broker, target, drain="scheduled"))
    broker.publish(orders("A1 A2 B1"))
    db.wait_for_groups({"A": ("retrying", 2), "B": ("retrying", 1)})
    process.stop()

    siding.command("drain", "--dry-run")
    siding.command("drain", expect=3)
    siding.spawn("drain")
    held = target.wait_for_request("B1", 3)

    runs = siding.command("runs", "--json").json()
    figures = [(each["outcome"], each["delivered"], each["failed"], each["remaining"]) for each in runs]
    assert figures == [("finished", 2, 1, 1), ("running", 0, 0, None)]
    target.answer(held)


@pytest.mark.parametrize("name", ["siding-drain.cron", "siding-drain.service"])
def test_shipped_schedule_runs_a_command_that_works(siding, broker, target, name):
    (arguments,) = re.findall(
        r"^[^#\n]*\bsiding (drain[^>|\n]*)", (REPOSITORY / "config" / name).read_text(), re.M
    )
    siding.install(route(broker, target))

    siding.command(*re.sub(r"/etc/\S+", str(siding.config), arguments).split())


def test_every_example_for_business_users_works(siding, broker, target, db):
    """These orders are parked as the page begins. Its statements then run in turn, as the clerk."""

    def answer(request):
        if b'"XX"' in request.body:
            return Reply(422, b"country XX is unknown")
        return Reply(422, f"period 2026-0{request.number} is closed".encode()) if is_closed(request) else 200

    def is_closed(request):
        return closed and request.group.startswith("shop")

    closed, target.script = True, answer
    siding.install(route(broker, target))
    clerk, url = db.new_login()
    db.execute("select siding.grant_route('orders', %s, 'operator')", clerk)
    db.execute("alter table siding._messages alter id restart with 1042")
    siding.run()
    for customer, country in [("customer-17", "XX"), ("customer-23", "XX"), ("customer-31", "XX")]:
        broker.publish([order(customer, 1, extra={"country": country}), order(customer, 2)])
        db.wait_for_group(customer, state="blocked", message_count=2)
    broker.publish([order("customer-40", 1, key="")])
    db.wait_for_group("(no key)")
    broker.publish([order("shop-a", 1), order("shop-b", 2)])
    wait_for_value(lambda: [state for state, _ in db.groups().values()], ["blocked"] * 6)
    closed = False

    page = (REPOSITORY / "docs/business-users.md").read_text()
    statements = re.findall(r".+?;\n", "".join(re.findall(r"```sql\n(.*?)```", page, re.S)), re.S)
    assert len(statements) > 12
    with db.connect(url, autocommit=True) as session:
        for statement in statements:
            if "customer-40" in statement and "release" in statement:
                db.wait_for_group("customer-40", message_count=1)
            assert session.execute(statement).rowcount > 0, statement

    db.wait_until_empty()
    judge(broker.published, target.requests, skipped=[order("customer-31", 1)]).check()
