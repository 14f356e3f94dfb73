"""A rename is refused until the file says `renamed_from`, which carries everything over."""

from concurrent.futures import ThreadPoolExecutor

from harness import INBOX, Reply, judge, many_orders, orders, route, wait_for_value
from harness.marks import on_classic, on_each_source, on_kafka


def in_default_group(broker):
    source = broker.source()
    source.get("kafka", {}).pop("consumer_group", None)
    return source


def names(broker):
    """Consumer groups are named after routes, and tests share a Kafka server."""
    return [f"{word}-{broker.name}" for word in ("orders", "sales", "deals")]


def route_names(db):
    return db.column("select route from siding.routes order by 1")


def keys(target, label):
    return {request.headers["idempotency-key"] for request in target.tries(label)}


def enqueue(db, name, count=1):
    db.execute("select siding.enqueue(%s, 'A', n::text) from generate_series(1, %s) n", name, count)


@on_each_source
def test_silent_rename_is_refused_and_a_declared_one_keeps_the_order(siding, broker, target, db):
    old, new, _ = names(broker)
    source = in_default_group(broker)
    target.on("A2", 422, 200)
    process = siding.start(route(source, target, old))
    broker.publish(orders("A1 A2 A3"))
    db.wait_for_group("A", old, state="blocked", message_count=2)
    process.stop()
    broker.publish(orders("A4 A5 B1"))

    siding.configure(route(source, target, new))
    for command in ("check --connect", "migrate --dry-run", "migrate", "run", "drain", "drain --dry-run"):
        assert f"add renamed_from: {old}" in siding.command(*command.split(), expect=2).log
    assert route_names(db) == [old]

    siding.configure(route(source, target, new, renamed_from=old))
    siding.command("check", "--connect")
    siding.command("migrate", "--dry-run")
    assert siding.command("drain", "--dry-run", "--json").json()[0]["remaining"] == 2
    assert route_names(db) == [old]

    siding.run()
    target.wait_for("B1")
    db.wait_for_group("A", new, state="blocked", message_count=4)
    db.release("A", new)
    target.wait_and_expect("A1 A2 A2 A3 A4 A5", group="A")
    assert route_names(db) == [new]


@on_kafka
def test_keys_and_consumer_group_outlast_two_renames_and_the_setting(siding, broker, target, db):
    first, second, third = names(broker)
    source = in_default_group(broker)
    broker.consumer_group = f"siding-{first}"
    files = [
        route(source, target, first),
        route(source, target, second, renamed_from=first),
        route(source, target, third, renamed_from=second),
        route(source, target, third),
    ]
    broker.publish(orders("A1", partition=0))

    for count, file in enumerate(files, 1):
        process = siding.start(file)
        target.wait_for_request("A1", count)
        broker.wait_until_settled()
        process.stop()
        broker.move_group_to(0)

    assert target.seen() == "A1 A1 A1 A1"
    assert len(keys(target, "A1")) == 1
    assert target.requests[-1].headers["siding-route"] == third


@on_kafka
def test_consumer_group_that_the_old_file_named_is_kept(siding, broker, target):
    old, new, _ = names(broker)
    siding.install(route(broker, target, old))
    siding.install(route(in_default_group(broker), target, new, renamed_from=old))

    siding.start(route(in_default_group(broker), target, new))
    broker.publish(orders("A1"))

    broker.wait_until_settled()
    assert target.seen() == "A1"


@on_classic
def test_holds_grants_history_and_dead_letters_are_carried_over(siding, broker, target, db, new_broker):
    dead = new_broker("classic")
    target.on("A1", 422)
    siding.install(route(broker, target, dead_letter=dead.target()))
    clerk, clerk_url = db.new_login()
    db.execute("select siding.grant_route('orders', %s, 'operator')", clerk)
    db.execute("select siding.pause('orders/dead-letter')")
    db.hold("H")
    process = siding.run()
    broker.publish(orders("A1"))
    db.skip_head("A")
    db.wait_for_group("A", "orders/dead-letter")
    process.stop()
    history = "select id, replace(route, 'orders', 'sales'), action from siding.history order by id"
    before = db.rows(history)

    siding.install(route(broker, target, "sales", renamed_from="orders", dead_letter=dead.target()))

    with db.connect(clerk_url, autocommit=True) as session:
        *carried, renamed = session.execute("select id, route, action from siding.history order by id")
        assert (carried, renamed[1:]) == (before, ("sales", "rename"))
        session.execute("select siding.resume('sales/dead-letter')")
    assert route_names(db) == ["sales", "sales/dead-letter"]
    siding.run()
    broker.publish(orders("H1"))
    db.wait_for_group("H", "sales", state="held", message_count=1)
    wait_for_value(lambda: len(dead.received()), 1)


@on_each_source
def test_rename_under_load_beside_old_processes_loses_and_hides_nothing(siding, broker, target, db):
    old_name, new_name, _ = names(broker)
    source = in_default_group(broker)
    target.script = lambda request: Reply(delay_s=0.005)
    siding.install(route(source, target, old_name))
    db.hold("c0-", old_name)
    old = siding.run()
    broker.publish(many_orders(1, 1100))  # past the first thousand, messages carry their route's name
    db.wait_for_group("c0-", old_name, message_count=1100)

    with ThreadPoolExecutor() as pool:
        publishing = pool.submit(broker.publish, many_orders(4, 300, first=1101))
        target.wait_for_count(20)
        siding.install(route(source, target, new_name, renamed_from=old_name))
        publishing.result()
    db.wait_for_group("c0-", new_name, message_count=1400)
    new = siding.run().wait_for_log("started")
    old.stop()

    assert len(db.messages("c0-", new_name)) == 1400
    target.script = lambda request: 200
    db.release("c0-", new_name)
    target.wait_for_all(broker.published, within_s=180)  # One group's messages go one at a time.
    new.stop()
    judge(broker.published, target.requests).check(allow_repeats=False)


def test_rows_of_a_transaction_that_spans_the_rename_are_carried_over(siding, target, db):
    siding.install(route(INBOX, target))
    siding.configure(route(INBOX, target, "sales", renamed_from="orders"))
    with db.connect() as session:
        session.execute("select from siding.routes")
        session.execute("insert into siding._history (action, route, note) values ('note', 'orders', 'late')")
        migration = siding.spawn("migrate")
        wait_for_value(lambda: route_names(db), ["sales"])
    migration.finish()

    siding.command("migrate")  # which finishes the job if the first has lost its patience
    assert db.column("select route from siding.history where note = 'late'") == ["sales"]


@on_classic
def test_reload_refuses_a_silent_rename_and_makes_a_declared_one(start_blocked, siding, broker, target, db):
    process = start_blocked("A1", 422, 200)
    text = siding.config.read_text()

    def reload(name, outcome):
        siding.config.write_text(text.replace("- name: orders", f"- name: {name}"))
        process.reload(outcome)

    reload("sales", "add renamed_from: orders")
    assert route_names(db) == ["orders"]
    reload("sales\n  renamed_from: orders", "have been read again")

    broker.publish(orders("A2"))
    db.wait_for_group("A", "sales", state="blocked", message_count=2)
    db.release("A", "sales")
    target.wait_for("A1 A2")


def test_old_name_is_refused_in_a_file_and_still_works_in_enqueue(siding, target, db):
    siding.install(route(INBOX, target))
    siding.install(route(INBOX, target, "sales", renamed_from="orders"))

    siding.configure(route(INBOX, target))
    assert 'has been renamed to "sales"' in siding.command("run", expect=2).log
    siding.configure(route(INBOX, target, "deals", renamed_from="orders"))
    assert "write renamed_from: sales" in siding.command("migrate", expect=2).log
    enqueue(db, "orders")
    assert db.groups("sales") == {"A": ("ready", 1)}

    siding.install(route(INBOX, target, renamed_from="sales"))
    assert (route_names(db), db.groups()) == (["orders"], {"A": ("ready", 1)})


def test_old_name_can_be_given_to_another_route(siding, target, db):
    renamed = route(INBOX, target, "sales", renamed_from="orders")
    siding.install(route(INBOX, target))
    enqueue(db, "orders")
    siding.configure(renamed, route(INBOX, target))
    assert "a route in this file" in siding.command("check", expect=2).log
    siding.install(renamed)

    siding.install(route(INBOX, target, separate_from=["sales"]))
    siding.install(renamed)

    enqueue(db, "orders", 2)
    assert (db.groups("sales"), db.groups()) == ({"A": ("ready", 1)}, {"A": ("ready", 2)})


def test_rename_takes_a_name_only_once_its_route_is_dropped(siding, target, db):
    siding.install(route(INBOX, target), route(INBOX, target, "sales"))
    enqueue(db, "orders")
    siding.configure(route(INBOX, target, "sales", renamed_from="orders"))
    assert "cannot merge them" in siding.command("migrate", expect=2).log

    db.execute("select siding.drop_route('sales')")
    siding.command("migrate")

    assert (route_names(db), db.groups("sales")) == (["sales"], {"A": ("ready", 1)})


def test_refused_change_of_group_by_takes_the_rename_back(siding, target, db):
    siding.install(route(INBOX, target))
    enqueue(db, "orders")
    siding.configure(route(INBOX, target, "sales", renamed_from="orders", group_by="none"))
    assert "group_by cannot change" in siding.command("migrate", expect=2).log
    assert route_names(db) == ["orders"]


def test_engine_logins_rename_once_when_they_start_together(siding, target, db):
    siding.install(route(INBOX, target, "fresh", renamed_from="never-was"), route(INBOX, target))
    _, url = db.new_login("in role siding_engine")
    siding.configure(route(INBOX, target, "sales", renamed_from="orders"), database={"url": url})

    for process in [siding.spawn("drain") for _ in range(4)]:
        process.finish()

    assert route_names(db) == ["fresh", "sales"]
    assert db.column("select detail from siding.history where action = 'rename'") == ['from "orders"']
