"""A RabbitMQ queue whose message ids repeat loses nothing, neither in Siding nor at a target that ignores an
Idempotency-Key it has seen."""

import json
import signal
from collections import defaultdict

import pytest

from harness import HOLD, OK, Message, Reply, on_classic, on_rabbitmq, orders, route, wait_for, wait_for_value
from harness.takeover import brisk_route, brisk_source

pytestmark = on_classic


def state(entity, name):
    """The message's id is the entity's, so two messages with one state are equal in every byte."""
    return Message(json.dumps({"entity": entity, "state": name}).encode(), entity, id=entity)


def alternating(entities, each):
    return [
        state(f"e{entity}", ("on", "off")[turn % 2]) for turn in range(each) for entity in range(entities)
    ]


def applied(target):
    """Each entity's states, as a target that honours the Idempotency-Key would have applied them."""
    states = defaultdict(list)
    for request in {each.headers["idempotency-key"]: each for each in list(target.accepted)}.values():
        body = json.loads(request.body)
        states[body["entity"]].append(body["state"])
    return states


def lacking(broker, target):
    """How many of the published states have not been applied in their order. Repeats may lie between them."""
    rests = defaultdict(lambda: iter(()), {entity: iter(each) for entity, each in applied(target).items()})
    bodies = [json.loads(each.body) for each in broker.published]
    return sum(body["state"] not in rests[body["entity"]] for body in bodies)


def wait_until_applied(broker, target):
    """After a kill, the default lease, timeout and doubt_wait add up to 45 s."""
    __tracebackhide__ = True
    wait_for_value(lambda: lacking(broker, target), 0, within_s=120)


@on_rabbitmq
@pytest.mark.parametrize("ending", ["reload", "stop", "kill"])
@pytest.mark.parametrize("timing", ["brisk", pytest.param("default", marks=pytest.mark.soak)])
def test_alternating_states_are_all_applied(siding, broker, target, ending, timing):
    target.script = lambda request: Reply(delay_s=0.1)
    broker.publish(alternating(entities=10, each=41))
    brisk = brisk_route(broker, target, source=brisk_source(broker, recovery_wait="0s"))
    process = siding.start(brisk if timing == "brisk" else route(broker, target, retry=None))
    target.wait_for_count(50)

    if ending == "reload":
        process.signal(signal.SIGHUP)
        process.wait_for_log("reading", 2)
    else:
        getattr(process, ending)()
        siding.run()
    target.script = lambda request: OK

    wait_until_applied(broker, target)
    if ending != "kill":
        assert len(target.requests) == 410


@on_rabbitmq
def test_first_twin_is_not_lost_when_a_stop_hands_it_back(siding, broker, target):
    """With a prefetch of 1, the broker sends the twin only in answer to the stop's last ack."""
    target.script = lambda request: HOLD
    broker.publish([state("e", "on"), state("e", "on")])
    process = siding.start(route(broker.source(prefetch=1), target))
    wait_for(target.open_requests, "the first request")

    process.begin_to_stop()
    target.script = lambda request: OK
    target.answer(target.requests[0])
    process.finish()
    siding.run()

    wait_until_applied(broker, target)


def test_first_twin_is_not_lost_when_a_kill_finds_it_in_flight(siding, broker, target):
    process = siding.start(brisk_route(broker, target))
    broker.publish([state("e", "on")])
    target.wait_for_count(1)
    target.script = lambda request: HOLD
    broker.publish([state("e", "on")])
    wait_for(target.open_requests, "the twin's request")

    process.kill()
    target.script = lambda request: OK
    siding.run()

    wait_until_applied(broker, target)


def test_known_repeats_outlast_the_process(siding, broker, target):
    """The last message goes to a frozen process, so only the earlier repeat tells it from a lost ack."""
    process = siding.start(brisk_route(broker, target))
    broker.publish([state("a", "on"), state("a", "off"), state("e", "on")])
    wait_until_applied(broker, target)
    process.wait_for_log("message_id")
    broker.publish([state("a", "on")])
    wait_until_applied(broker, target)

    process.freeze()
    broker.publish([state("e", "on")])
    wait_for_value(broker.backlog, 0)
    process.kill()
    siding.run()

    wait_until_applied(broker, target)


def test_id_that_comes_once_in_each_process_is_noticed(siding, broker, target):
    siding.install(route(broker, target))

    for name in ("on", "off", "on"):
        broker.publish([state("e", name)])
        process = siding.run()
        wait_until_applied(broker, target)
        process.stop()

    assert applied(target) == {"e": ["on", "off", "on"]}


def test_records_of_equal_batches_get_keys_of_their_own(siding, broker, target):
    batch = json.dumps({"records": [{"entity": "e", "state": name} for name in ("on", "off")]}).encode()
    broker.publish([Message(batch, id="nightly"), Message(batch, id="nightly")])

    siding.start(route(broker, target, split="json:/records", group_by="json:/entity"))

    wait_for_value(lambda: applied(target), {"e": ["on", "off", "on", "off"]})


def test_ids_that_are_unique_in_their_group_keep_their_keys_through_a_kill(siding, broker, target):
    target.on("B1", HOLD, OK)
    process = siding.start(brisk_route(broker, target))
    broker.publish(orders("A1 B1", id="1"))
    target.wait_for_request("B1")

    process.kill()
    successor = siding.run()

    target.wait_for("B1")
    assert len({each.headers["idempotency-key"] for each in target.tries("B1")}) == 1
    assert "message_id" not in process.log + successor.log
