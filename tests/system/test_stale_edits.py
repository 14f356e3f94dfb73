"""An action that has to wait for a colleague's is judged by what that one did."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import route

WAITING = (
    "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"
)


def test_action_that_waited_for_a_colleagues_is_refused(siding, target, db):
    siding.install(route({"inbox": {}}, target))
    db.hold("A")
    races = [
        ("hold('orders', 'A', 'theirs')", "update siding.parked_groups set state = 'ready'"),
        ("hold('orders', 'A', 'theirs')", "update siding.parked_groups set note = 'mine'"),
        ("hold('orders', 'B', 'theirs')", "select siding.hold('orders', 'B', 'mine', seen => 'none')"),
        ("pause('orders', 'theirs')", "select siding.pause(route, 'mine', version) from siding.routes"),
    ]
    with ThreadPoolExecutor() as pool, db.connect(autocommit=True) as mine, db.connect() as colleague:
        for theirs, statement in races:
            colleague.execute(f"select siding.{theirs}")
            waiting = pool.submit(mine.execute, statement)
            db.wait_for(WAITING, 1)
            colleague.commit()
            with pytest.raises(psycopg.Error, match='"theirs"'):
                waiting.result()

    assert db.column("select note from siding.parked_groups where state = 'held'") == ["theirs"] * 2
    assert db.value("select pause_note from siding.routes") == "theirs"
