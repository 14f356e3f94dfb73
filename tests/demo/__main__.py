"""One customer's order fails; that customer is parked while the others flow; SQL and a drain repair it."""

import argparse
import shlex
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from harness import judge

from .pictures import take_pictures
from .screen import GREEN, RED, heading, paint, show, transcript
from .stage import Stage

HOMES = {"alice": "France", "bob": "Germany", "carol": "Japan"}


def show_requests(requests):
    for request in requests:
        outcome = paint("accepted", GREEN) if request.accepted else paint("refused ", RED)
        show(f"{request.status} {outcome}  {request.body.decode()}")


def sql(stage, statement):
    transcript("shop=#", statement.replace("\n", "\n       "), stage.psql(statement))
    print()


def siding(stage, *arguments):
    transcript("$", " ".join(["siding", *arguments]), stage.siding.command(*arguments).printed)


def fail_and_park(stage):
    heading("2. Three customers send three orders each. Bob's second has a typo, and the service refuses it.")
    orders = [(name, number, home) for number in (1, 2, 3) for name, home in HOMES.items()]
    orders[orders.index(("bob", 2, "Germany"))] = ("bob", 2, "Germny")
    messages = stage.publish(*orders)
    stage.target.wait_for_all([each for each in messages if each.group != "bob"])
    stage.db.wait_for_group("bob", state="blocked", message_count=2)
    show_requests(stage.target.requests)

    heading("3. Everyone orders again. Alice and Carol flow; Bob's orders wait behind the one that failed.")
    seen = len(stage.target.requests)
    messages = stage.publish(*((name, 4, home) for name, home in HOMES.items()))
    stage.target.wait_for_all([each for each in messages if each.group != "bob"])
    stage.db.wait_for_group("bob", message_count=3)
    show_requests(stage.target.requests[seen:])
    print()
    sql(stage, "select group_key, state, message_count, last_response from siding.parked_groups;")
    sql(stage, "select id, attempts, payload from siding.parked_messages order by position;")


def fix_and_release(stage):
    heading("4. Someone who knows SQL fixes the order and releases Bob.")
    head = stage.db.messages("bob")[0]
    sql(stage, f"select siding.fix({head.id}, '{head.payload.replace('Germny', 'Germany')}');")
    sql(stage, "select siding.release('orders', 'bob', 'typo in the country');")
    sql(stage, "select actor, action, group_key, note from siding.history order by occurred_at;")


def drain(stage):
    heading("5. The drain job sends what was parked, in order.")
    seen = len(stage.target.requests)
    siding(stage, "drain")
    print()
    show_requests(stage.target.requests[seen:])
    stage.db.wait_until_empty()
    verdict = judge(stage.broker.published, stage.target.requests).check()
    print()
    show(f"All {len(stage.broker.published)} orders arrived: {verdict}.")


def stay(stage, subscriber):
    stage.publish(("carol", 5, "Japn"), ("carol", 6, "Japan"))
    stage.db.wait_for_group("carol", state="blocked", message_count=2)
    variables = stage.siding.folder / "demo.env"
    variables.write_text("".join(f"export {k}={shlex.quote(v)}\n" for k, v in stage.variables.items()))
    binary = shlex.quote(str(stage.siding.binary))
    heading("Still running, and now Carol is parked, for you to repair. In a browser:")
    show(f"{stage.console_url}   name: clerk   password: {stage.add_clerk()}")
    heading("Or in another terminal. What you release goes with the next `siding drain`.")
    show(
        f"psql {stage.db.url}\n"
        f"source {variables}\n"
        f"{binary} status\n"
        f"{binary} drain\n"
        f"tail -f {subscriber.log_path}\n\n"
        f'Orders go to the exchange "orders" at {stage.rabbitmq.address.url()}\n'
        "Ctrl-C stops everything and removes the data."
    )
    with suppress(KeyboardInterrupt):
        signal.pause()


def main():
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("--stay", action="store_true", help="leave it running, and print how to connect")
    parser.add_argument(
        "--pictures", type=Path, metavar="FOLDER", help="photograph the console; needs Chromium"
    )
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    with ExitStack() as cleanup:
        heading("1. Starting PostgreSQL, RabbitMQ and a sample order service, on loopback.")
        stage = Stage(cleanup)
        siding(stage, "migrate")
        subscriber = stage.siding.run().wait_for_log("stream_started")
        transcript("$", "siding run &", subscriber.log)
        fail_and_park(stage)
        fix_and_release(stage)
        drain(stage)
        if arguments.pictures:
            take_pictures(stage, stage.add_clerk(), arguments.pictures)
        elif arguments.stay:
            stay(stage, subscriber)
        subscriber.stop()
    print("\nEverything is stopped and removed. The configuration was config/demo.yaml.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
