"""Logs are one line an event, as text or JSON. Nothing that Siding prints holds a payload or a secret."""

import json
import re

import pytest

from harness import Message, Reply, on_classic, on_each_source, order, route, wait_for_value
from harness.ports import HOST, free_port

pytestmark = on_classic
TEXT_LINE = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z (debug|info|warning|error) +(\[\w+\] )?\w+: .+")


@pytest.fixture
def eventful_log(siding, broker, target, db):
    """Runs through deliveries, failures and unreadable messages, with payloads and secrets marked."""

    def run(**log):
        target.script = lambda request: Reply(request.number, b"line one\nline two: " + request.body)
        url = target.url.replace("//", "//user:SECRET-1@") + "?token=SECRET-2"
        http = target.http(url=url, headers={"Authorization": "Bearer SECRET-3"})
        retry = {"attempts": 2, "backoff": "20ms"}
        process = siding.start(route(broker, http, group_by=["key", "json:/n"], retry=retry), log=log)
        messages = [
            order("A", status, extra={"text": "PAYLOAD"}, key='A\n"\x1b') for status in (200, 400, 500)
        ]
        broker.publish([*messages, Message(b'{"PAYLOAD": PAYLOAD}', key="B")])
        wait_for_value(lambda: list(db.groups().values()), [("blocked", 1)] * 3)
        return process.stop().printed

    return run


@on_each_source
def test_text_log_has_one_line_an_event_and_no_payload_or_secret(eventful_log, db, broker):
    log = eventful_log(level="debug")

    assert [line for line in log.splitlines() if not TEXT_LINE.fullmatch(line)] == []
    assert all(text in log for text in ("stream_started", "400", "500"))
    passwords = [db.address.password, getattr(broker.address, "password", "SECRET")]
    secrets = ["PAYLOAD", "SECRET", "\x1b", *passwords]
    assert [text for text in secrets if text in log] == []


@on_each_source
def test_json_log_has_one_object_a_line(eventful_log):
    events = [json.loads(line) for line in eventful_log(format="json", level="debug").splitlines()]

    assert all({"time", "level", "event", "message"} <= set(event) for event in events)
    assert {event["route"] for event in events if event["event"] == "stream_started"} == {"orders"}


def test_level_leaves_out_lesser_events(eventful_log):
    levels = {json.loads(line)["level"] for line in eventful_log(format="json", level="warning").splitlines()}

    assert {"warning"} <= levels <= {"warning", "error"}


@pytest.mark.parametrize(
    "form", ["postgresql://siding:SECRET@{0}:{1}/erp", "host={0} port={1} password='a SECRET'"]
)
def test_unreachable_database_is_named_without_its_password(siding, broker, target, form):
    port = free_port()
    siding.configure(route(broker, target), database={"url": form.format(HOST, port)})

    processes = [
        siding.command(*each.split(), expect=1) for each in ("check --connect", "migrate", "drain", "status")
    ]
    processes.append(siding.run().wait_for_log(str(port)).stop())

    for process in processes:
        assert str(port) in process.printed
        assert "SECRET" not in process.printed


@pytest.mark.parametrize("kind", ["kafka", "rabbitmq"])
def test_unreachable_broker_is_named_without_its_password(siding, target, kind):
    address = f"{HOST}:{free_port()}"
    sasl = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN", "sasl.username": "siding"}
    sources = {
        "kafka": {
            "brokers": address,
            "topics": ["orders"],
            "properties": {**sasl, "sasl.password": "SECRET"},
        },
        "rabbitmq": {"url": f"amqp://siding:SECRET@{address}/", "queues": ["orders"]},
    }
    siding.install(route({kind: sources[kind]}, target), log={"level": "debug"})

    for process in (
        siding.command("check", "--connect", expect=1),
        siding.run().wait_for_log(address).stop(),
    ):
        assert address in process.printed
        assert "SECRET" not in process.printed


@pytest.mark.parametrize("server", ["database", "broker"])
def test_refused_password_is_not_printed(siding, broker, target, db, server):
    peer = db if server == "database" else broker
    text = siding.install(route(broker, target)).config.read_text()
    siding.write_config(text.replace(peer.address.password, "SECRET"))

    printed = siding.command("check", "--connect", expect=1).printed

    assert str(peer.port) in printed
    assert "SECRET" not in printed


@pytest.mark.parametrize("scheme", ["postgresql", "amqp", "http"])
def test_malformed_url_is_refused_without_its_password(siding, broker, target, scheme):
    text = siding.configure(route(broker, target)).config.read_text()
    siding.write_config(re.sub(rf"{scheme}://.*", f"{scheme}://user:SECRET%zz@[{HOST}/x", text))

    assert "SECRET" not in siding.command("check", expect=2).printed
