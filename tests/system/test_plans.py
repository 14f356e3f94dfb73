"""A plan that the engine made while its tables were tiny still reads few rows once they have grown."""

import random

import pytest

from harness import many_orders, on_classic, orders, route, wait_for_value

ROWS_READ = """
    select (select sum(seq_tup_read) from pg_stat_user_tables where relname in ('_messages', '_groups'))
         + (select sum(idx_tup_read) from pg_stat_user_indexes where relname in ('_messages', '_groups'))"""
SESSIONS = "select count(*) from pg_stat_activity where datname = %s and application_name ~ 'siding'"


@on_classic
@pytest.mark.parametrize("is_analyzed", [False, True])
def test_resequencing_reads_no_row_of_the_backlog_beside_it(siding, broker, target, db, is_analyzed):
    siding.install(route(broker, target, order={"sequence": {"by": "json:/n"}}))
    for table in ("_messages", "_groups", "_group_states", "_marks"):
        db.execute(f"alter table siding.{table} set (autovacuum_enabled = off)")
    if is_analyzed:
        db.execute("vacuum analyze")
    process = siding.run()
    broker.publish(orders("A2 A1"))
    target.wait_for("A1 A2")

    waiting = many_orders(groups=1000, each=3, first=2)
    broker.publish(random.Random(1).sample(waiting, len(waiting)))
    broker.wait_until_settled()
    for number in range(1, 201):
        broker.deliver(f"B{number}", to=target)
    process.stop()

    wait_for_value(lambda: db.value(SESSIONS, db.name), 0)
    # One scan of either table for each of B's messages would alone read 200,000.
    assert 3000 < db.value(ROWS_READ) < 100_000
