"""Siding works in a database with a FOR ALL TABLES publication, which is what Debezium creates by default.

PostgreSQL refuses to update or delete in a published table that has no replica identity.
"""

import pytest

from harness import many_orders, on_kafka, orders, route, wait_for
from harness.database import tables_that_refuse_changes

pytestmark = pytest.mark.bare


@pytest.fixture(autouse=True)
def publication(db):
    db.execute("create publication dbz_publication for all tables")


def test_every_table_can_be_updated_and_deleted_from(siding, db, target):
    siding.install(route({"inbox": {}}, target))
    assert tables_that_refuse_changes(db) == []

    db.execute("create table siding._keyless (n integer)")
    assert tables_that_refuse_changes(db) == ["siding._keyless"]


@on_kafka
def test_messages_are_parked_erased_and_drained(siding, broker, target, db):
    target.on("A1 B1", 422, 200)
    process = siding.start(route(broker, target))
    broker.publish(orders("A1 A2 B1") + many_orders(10, 10))
    db.wait_for_group("A", state="blocked", message_count=2)
    db.wait_for_group("B", state="blocked")
    wait_for(lambda: db.rows("select from siding._traffic"), "the process to report its traffic")

    db.execute("select siding.erase('orders', 'B')")
    db.release("A")

    target.wait_for("A1 A2")
    db.wait_until_empty()
    assert "database_failed" not in process.stop().log
