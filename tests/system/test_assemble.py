"""`order.assemble`, plain and linked."""

import itertools
import json

from harness import Message, on_classic, on_kafka, route, wait_for_value
from harness.takeover import run_several, wait_for_processes

pytestmark = on_classic


def message(key=None, partition=None, **fields):
    return Message(json.dumps(fields).encode(), key, partition=partition)


def assembled(broker, target, **options):
    return route(
        broker, target, order={"assemble": {"count": "json:/of", "part_id": "json:/part", **options}}
    )


def linked(broker, target, timeout="1h", orphan_timeout="1h"):
    form = {
        "by": "json:/type",
        "parent": {"is": "table", "id": "json:/id", "as": "table"},
        "child": {"is": "column", "id": "json:/id", "as": "columns"},
        "link": {"is": "link", "parent": "json:/table_id", "child": "json:/column_id"},
        "orphan_timeout": orphan_timeout,
    }
    policy = {"count": "json:/column_count", "timeout": timeout, "linked": form}
    return route(broker, target, group_by=None, order={"assemble": policy})


def table(name, count=2):
    """The fields of its messages: the table, then the columns, then the links."""
    columns = [{"type": "column", "id": f"{name}.{n}"} for n in range(count)]
    links = [{"type": "link", "table_id": name, "column_id": each["id"]} for each in columns]
    return [{"type": "table", "id": name, "column_count": count}, *columns, *links]


def test_parts_in_any_order_with_the_count_on_any_one_make_one_array(siding, broker, target, db):
    siding.start(assembled(broker, target))
    cases = list(itertools.product(itertools.permutations([1, 2, 10]), [1, 2, 10]))
    for place in range(3):
        broker.publish(
            [
                message(f"set{n}", part=parts[place], **({"of": 3} if parts[place] == counter else {}))
                for n, (parts, counter) in enumerate(cases)
            ]
        )

    arrays = [[part["part"] for part in each] for each in target.wait_for_json(len(cases))]
    assert arrays == [[1, 2, 10]] * len(cases)
    assert len({each.headers["idempotency-key"] for each in target.requests}) == len(cases)
    db.wait_until_empty()


def test_copy_of_a_part_is_dropped_and_a_second_set_may_use_it_again_if_so_set(siding, broker, target, db):
    parts = [(1, "a"), (1, "a"), (2, "b"), (1, "a"), (2, "c")]
    broker.publish([message("A", part=part, of=2, text=text) for part, text in parts])
    siding.start(assembled(broker, target, remember="0s"))

    assert [[part["text"] for part in each] for each in target.wait_for_json(2)] == [["a", "b"], ["a", "c"]]
    db.wait_until_empty()
    assert db.value("select dropped_count from siding.routes") == 1


def test_part_that_is_published_again_after_a_skip_joins_its_set(siding, broker, target, db):
    siding.start(assembled(broker, target))
    broker.publish([message("A", part=1, of=3), message("A", part=2)])
    db.wait_for_group("A", message_count=2)
    db.execute("select siding.skip_message(max(id)) from siding.parked_messages")

    broker.publish([message("A", part=2), message("A", part=3)])

    assert [part["part"] for part in target.wait_for_json(1)[0]] == [1, 2, 3]
    db.wait_until_empty()


def test_any_body_is_a_value_of_the_document_which_fails_and_is_fixed_as_one(siding, broker, target, db):
    target.script = lambda request: 422 if b"bad" in request.body else 200
    siding.start(assembled(broker, target, count="header:of", part_id="header:part"))
    bodies = ['{"ü": 1.50}'.encode("utf-16"), b'<a b="bad"/>', b'1], ["x"']
    broker.publish(
        [Message(body, "A", {"of": 3, "part": n}, content_type="text/xml") for n, body in enumerate(bodies)]
    )

    group = db.wait_for_group("A", state="blocked", message_count=1)
    db.execute("select siding.fix_text(%s, 'bad', 'good')", group.head_message_id)
    db.release("A")
    assert target.wait_for_json(1) == [[{"ü": 1.5}, '<a b="good"/>', '1], ["x"']]
    assert target.accepted[0].headers["content-type"] == "application/json"


def test_incomplete_set_is_blocked_with_what_it_lacks(siding, broker, target, db):

    broker.publish(
        [message("A", part=1, of=4), message("A", part=3), message("B", part=1), message("C", part="x", of=2)]
    )
    broker.publish(
        [message("D", part=1), message("D", part=2), message("D", part=3, of=2), message("E", part=1, of=-1)]
    )

    siding.start(assembled(broker, target, timeout="300ms"))
    lacks = {
        "A": "parts 2, 4 of 4",
        "B": "a part with the count",
        "C": "1 more of 2 parts",
        "D": "a count that fits: it is 2, with 3 parts",
    }
    for key, what in lacks.items():
        db.wait_for_group(key, state="blocked", last_error=f"the set is incomplete; it lacks {what}")
    db.wait_for_group("E", state="blocked", last_error="json:/of is not a count from 1 to 10,000")
    assert target.requests == []

    broker.publish([message("C", part="y")])
    db.execute("select siding.fix_text(%s, '4', '2')", db.group("A").head_message_id)
    db.release("A")
    assert [len(each) for each in target.wait_for_json(2)] == [2, 2]


@on_kafka
def test_example_makes_one_document_in_every_order_of_arrival(siding, broker, target, db):
    siding.use_example(
        "table-and-columns.yaml",
        KAFKA_BROKERS=broker.source()["kafka"]["brokers"],
        METADATA_TOPIC=broker.stream,
        METADATA_CONSUMER_GROUP=broker.consumer_group,
        CATALOG_URL=target.url,
    )
    run_several(siding, 2)
    arrivals = [[table(f"t{n}")[i] for i in each] for n, each in enumerate(itertools.permutations(range(5)))]
    for place in range(5):
        assert target.requests == []
        broker.publish([message(partition=(n + place) % 3, **each[place]) for n, each in enumerate(arrivals)])
        if place < 4:
            db.wait_for("select count(*) from siding.parked_messages", 120 * (place + 1))

    got = {each["table"]["id"]: each for each in target.wait_for_json(120)}
    assert got == {f"t{n}": {"table": table(f"t{n}")[0], "columns": table(f"t{n}")[1:3]} for n in range(120)}
    db.wait_until_empty("tables")
    assert len(target.requests) == 120


@on_kafka
def test_children_that_come_just_before_their_parent_leave_no_group_behind(siding, broker, target, db):
    parent, *others = table("t")
    broker.publish([message(partition=0, **each) for each in (*others, parent)])

    siding.start(linked(broker, target))

    assert len(target.wait_for_json(1)[0]["columns"]) == 2
    db.wait_until_empty()


@on_kafka
def test_parts_that_race_through_several_processes_all_meet(siding, broker, target, db):
    siding.start(linked(broker, target))
    siding.run()
    siding.run()
    wait_for_processes(db, 3)
    fields = [each for n in range(300) for each in table(f"t{n}", n % 4)]
    broker.publish([message(partition=n % 3, **each) for n, each in enumerate(fields)])

    sizes = sorted(len(each["columns"]) for each in target.wait_for_json(300))
    assert sizes == sorted(n % 4 for n in range(300))
    db.wait_until_empty()


def test_incomplete_table_is_blocked_and_orphans_expire_on_record(siding, broker, target, db):
    process = siding.start(linked(broker, target))
    whole, column, _, link, _ = table("t")
    _, stray_column, _, _, stray_link = table("u")
    broker.publish(
        [message(**each) for each in (whole, column, link, table("t")[4], stray_column, stray_link)]
    )
    waits = "select group_key, waiting_for from siding.parked_groups where state = 'waiting'"
    expected = {
        "t": "columns t.1",
        "(unlinked) t.0": "its table to be whole",
        "(unlinked) u.0": "its table to be whole",
        "u": "its table",
    }
    wait_for_value(lambda: dict(db.rows(waits)), expected)
    process.stop()

    siding.start(linked(broker, target, timeout="300ms", orphan_timeout="1s"))
    db.wait_for_groups({"t": ("blocked", 3), "(unlinked) t.0": ("waiting", 1)})
    assert db.group("t").last_error == "the set is incomplete; it lacks columns t.1"
    expired = "select payload_before::jsonb from siding.history where action = 'expire' order by group_key"
    assert db.column(expired) == [stray_column, stray_link]

    db.execute("select siding.erase('orders', 't')")
    assert db.groups() == {}
