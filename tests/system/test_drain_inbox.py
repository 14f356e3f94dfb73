"""`siding drain` on routes that no `siding run` serves."""

from harness import route


def test_dry_run_and_the_routes_view_count_what_was_enqueued(siding, target, db):
    siding.install(route({"inbox": {}}, target))
    db.execute("select siding.enqueue('orders', key, 'body') from unnest('{A,A,B,C}'::text[]) key")
    db.execute("select siding.hold('orders', 'C')")

    (preview,) = siding.command("drain", "--dry-run", "--json").json()

    assert (preview["groups_to_take"], preview["messages_to_send"], preview["remaining"]) == (2, 3, 1)
    assert db.rows("select group_count, message_count, oldest_at < now() as aged from siding.routes") == [
        (3, 4, True)
    ]
    assert siding.command("drain", "--json", expect=3).json()[0]["delivered"] == 3


def test_route_that_cannot_be_drained_does_not_stop_the_next(siding, target, db):
    first, second = (route({"inbox": {}}, target, name) for name in ("first", "second"))
    siding.install(first, second)
    db.execute("select siding.enqueue(route, 'A', route) from siding.routes")
    siding.configure(first | {"group_by": "none"}, second)

    report = siding.command("drain", expect=None)

    assert report.status in (1, 2)
    assert "group_by" in report.log
    assert [each.body for each in target.requests] == [b"second"]
