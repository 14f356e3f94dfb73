"""Writes this version's snapshot: a database with a group in every state, and what draining it must send."""

import gzip
import json
from contextlib import ExitStack, closing

from dumps import CLERK, SNAPSHOTS, dump, routes

from harness import order, orders, wait_for_value
from harness.database import Database
from harness.postgres import Postgres
from harness.rabbitmq import RabbitMQ, RabbitMQBroker
from harness.siding import Siding
from harness.target import Target

GROUPS = {"blocked": ("blocked", 2), "retrying": ("retrying", 2), "held": ("held", 2), "ready": ("ready", 2)}


def park(siding, db, broker, target):
    target.script = lambda request: 500 if request.group == "retrying" else 422
    siding.install(*routes(broker, target))
    db.hold("held")
    process = siding.run()
    broker.publish(
        orders(
            "blocked1 blocked2 retrying1 retrying2 held1 held2 ready1 ready2 ready3", headers={"trace": "1"}
        )
    )
    db.execute("select siding.enqueue('numbered', 'waiting', %s::text)", order("waiting", 2).body.decode())
    db.wait_for_group("ready", state="blocked", message_count=3)
    first, _, third = db.messages("ready")
    db.execute("select siding.fix_text(%s, '}', ', \"fixed\": \"ü\"}', 'a note')", first.id)
    db.execute("select siding.skip_message(%s)", third.id)
    db.release("ready")
    wait_for_value(db.groups, GROUPS)
    db.wait_for_group("waiting", "numbered", state="waiting")
    process.stop()
    db.execute(f"create role {CLERK}")
    db.execute("select siding.grant_route('orders', %s, 'operator')", CLERK)
    db.execute("create view public.stuck as select group_key, state from siding.parked_groups")


def main():
    with ExitStack() as cleanup:
        postgres, rabbitmq = (cleanup.enter_context(closing(kind())).start() for kind in (Postgres, RabbitMQ))
        db = cleanup.enter_context(closing(Database(postgres.address)))
        siding = cleanup.enter_context(closing(Siding(db)))
        park(siding, db, RabbitMQBroker(rabbitmq.address, "classic"), Target().start())
        version = siding.command("--version").output.split()[1]
        parked = """select group_key, idempotency_key::text, payload from siding.parked_messages
                    order by group_key, position"""
        SNAPSHOTS.mkdir(exist_ok=True)
        with gzip.open(SNAPSHOTS / f"{version}.sql.gz", "xt") as file:  # a release's is never written again
            file.write(dump(db))
        (SNAPSHOTS / f"{version}.json").write_text(json.dumps(db.rows(parked), indent=1) + "\n")
        print(f"wrote {version}.sql.gz and {version}.json in {SNAPSHOTS}")


if __name__ == "__main__":
    main()
