"""One run of one contender. Each takes the lab first, and returns a Result."""

import statistics
import time
from contextlib import ExitStack

import psycopg

from harness import wait_for
from harness.messages import identify
from harness.ports import HOST, free_port, is_listening
from harness.rabbitmq import RabbitMQBroker

from .contenders import OurSide, Peer
from .lab import BODY_BYTES
from .recorder import Recorder, Request, faults_of, start_program
from .timing import Result, cpu_seconds, measure, peak_mib, wait_for_progress

DOUBTS_END_S = 150
PACED_RATE = 1000
PACED_S = 10
IDLE_S = 6


def curl_loop(lab):
    with Recorder() as target:
        loop = start_program("curl_loop", target.url, BODY_BYTES)
        result = measure(lab, loop, target.accepted_count, lab.arguments.messages)
        loop.kill()
    return result


def commit_loop(lab):
    database = lab.new_database()
    with Recorder() as target:
        loop = start_program("bare_loop", "commit", database.url, target.url)
        result = measure(lab, loop, target.accepted_count, lab.arguments.messages // 20)
        loop.kill()
    database.drop()
    return result


def deliver(
    lab, make=OurSide, scale=1, groups=None, source=None, delay_ms=0, poison_every=0, http=None, **options
):
    source = source or lab.topic(scale, groups)
    with Recorder(delay_ms, poison_every) as target:
        total = sum(not target.is_poisoned(each.group) for each in source.published)
        with make(lab, source, target.http(**http) if http else target, **options) as contender:
            result = measure(lab, contender.start(), target.accepted_count, total)
        # One that sends a poisoned group's later messages reaches the total early.
        result.faults = faults_of(
            source.published, target.requests(), result.is_complete and not poison_every, target.is_poisoned
        )
    return result


def from_rabbitmq(lab):
    queue = RabbitMQBroker(lab.rabbitmq.address, "classic")
    orders = lab.orders()
    for number, order in enumerate(orders):
        order.id = f"order-{number}"
    queue.publish(orders)
    result = deliver(lab, source=queue)
    queue.drop()
    return result


def beside_a_backlog(lab):
    return deliver(lab, database=lab.backlog)


def at_a_distance(lab):
    database = lab.new_database()
    database.port_for_siding = free_port()
    distance = start_program("distance", database.port_for_siding, database.port)
    wait_for(lambda: is_listening(database.port_for_siding), "the distant database")
    result = deliver(lab, database=database)
    distance.kill()
    database.drop()
    return result


def copy(lab, is_bare):
    source, copies = lab.topic(10 if is_bare else 4), lab.new_topic()
    with ExitStack() as cleanup:
        if is_bare:
            process = start_program(
                "bare_loop", "copy", f"{HOST}:{source.port}", source.stream, copies.stream
            )
            cleanup.callback(process.kill)
        else:
            target = copies.target(properties={"linger.ms": "2"})
            process = cleanup.enter_context(OurSide(lab, source, target, 10_000, buffer="512MiB")).start()
        result = measure(
            lab, process, lambda: sum(copies.end_offsets().values()), len(source.published), 0.05
        )
    if not is_bare:
        records = enumerate(copies.received(), 1)
        requests = [Request(n, n, *identify(record.value()), True) for n, record in records]
        result.faults = faults_of(source.published, requests, result.is_complete)
    copies.drop()
    return result


def crash(lab, make=OurSide, **options):
    """kill -9 half way, and a new start."""
    source = lab.topic(0.5, 1000)
    total = len(source.published)
    with Recorder() as target:
        with make(lab, source, target, **options) as contender:
            process = contender.start()
            wait_for_progress(process, target.accepted_count, total / 2, 300, 0.02)
            process.kill()
            contender.start()
            wait_for(lambda: target.accepted_count() >= total, "the new start", 300)
            source.wait_until_settled(within_s=300)
            # That count includes repeats, and a group whose request was cut off is parked for `doubt_wait`.
            deadline = time.monotonic() + DOUBTS_END_S
            while faults_of(source.published, target.requests(), True)[0] and time.monotonic() < deadline:
                time.sleep(2)
        return Result(faults=faults_of(source.published, target.requests(), True))


def publish_at_a_pace(topic, orders):
    producer = topic.producer(**{"linger.ms": 0, "socket.nagle.disable": True})
    producer.list_topics(topic.stream)
    started = time.monotonic()
    for place, order in enumerate(orders):
        time.sleep(max(started + place / PACED_RATE - time.monotonic(), 0))
        producer.produce(topic.stream, order.body, order.key)
    producer.flush()


def delay(lab):
    """A bare relay reads the same topic meanwhile, so that the broker's own pauses cancel out."""
    topic = lab.new_topic()
    orders = lab.orders(PACED_RATE * PACED_S / lab.arguments.messages, 1000)
    with Recorder() as target, Recorder() as bare, OurSide(lab, topic, target) as siding:
        relay = start_program("bare_loop", "relay", f"{HOST}:{topic.port}", topic.stream, bare.url)
        process = siding.start().wait_for_log("stream_started")
        publish_at_a_pace(topic, orders)
        wait_for(
            lambda: min(target.accepted_count(), bare.accepted_count()) >= len(orders), "the paced messages"
        )
        relay.kill()
        requests = target.requests()
        relayed_at = {(each.group, each.number): each.started for each in bare.requests()}
        delays = [each.started - relayed_at[each.group, each.number] for each in requests[len(orders) // 2 :]]
        before = cpu_seconds(process.pid)
        time.sleep(IDLE_S)
        result = Result(
            p99_ms=1000 * statistics.quantiles(delays, n=100)[-1],
            faults=faults_of(orders, requests, True),
            idle_percent=100 * (cpu_seconds(process.pid) - before) / IDLE_S,
            peak_mib=peak_mib(process.pid),
        )
    topic.drop()
    return result


def park_and_drain(lab, is_ours, holds_a_snapshot=False):
    """Every group's first message is refused. Then the target is mended. Returns both results, by name."""
    # Axon slows down as its table grows, so it gets a tenth of the groups.
    source = lab.topic() if is_ours else lab.topic(0.1, lab.arguments.groups // 10)
    database = lab.new_database()
    reader = psycopg.connect(database.url)
    if holds_a_snapshot:
        reader.execute("set transaction isolation level repeatable read; select 1")
    total = len(source.published)
    jdbc = f"jdbc:postgresql://{HOST}:{database.port}/{database.name}?user={database.address.user}&password={database.address.password}"

    def contender(target, step):
        if is_ours:
            return OurSide(lab, source, target, database=database)
        return Peer(f"Axon {step}", lab, source, target, database=jdbc)

    def parked_count():
        if is_ours:
            return database.value("select message_count from siding.routes")
        has_table = database.value("select to_regclass('deadletterentry') is not null")
        return has_table and database.value("select count(*) from deadletterentry")

    with Recorder(poison_every=1) as target, contender(target, "park") as parker:
        parking = measure(lab, parker.start(), parked_count, total, 0.25)
    total = parked_count()
    if is_ours:
        database.execute("select siding.release_all('orders')")
    database.execute("vacuum analyze")
    with Recorder() as target:
        with contender(target, "drain") as drainer:
            process = drainer.siding.spawn("drain") if is_ours else drainer.start()
            # The last few are left out of the timing, since the process ends with them.
            draining = measure(lab, process, target.accepted_count, total * 0.95)
            if is_ours:
                process.finish(within_s=600)
        draining.faults = faults_of(source.published, target.requests(), is_ours and parking.is_complete)
    reader.close()
    database.drop()
    return {"parking": parking, "draining": draining}
