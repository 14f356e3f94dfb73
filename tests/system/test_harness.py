"""The harness does what the other tests rely on."""

import http.client
import os
import signal
import socket
import ssl
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psycopg
import pytest

from harness import HANG_UP, HOLD, on_kafka, orders, wait_for, wait_for_value
from harness.kafka import KafkaBroker
from harness.ports import HOST, is_listening
from harness.proxy import REPLIES, REQUESTS
from harness.scratch import new_folder
from harness.siding import Process


def post(port, label):
    connection = http.client.HTTPConnection(HOST, port, timeout=30)
    connection.request("POST", "/", orders(label)[0].body)
    return connection


def test_target_follows_its_script_and_records_the_outcomes(target):
    target.on("A1", 500, HANG_UP, HOLD)

    assert post(target.port, "A1").getresponse().status == 500
    with pytest.raises(ConnectionError):
        post(target.port, "A1").getresponse()
    waiting = post(target.port, "A1")
    held = target.wait_for_request("A1", count=3)
    assert target.open_requests() == [held]
    target.answer(held)

    assert waiting.getresponse().status == 200
    assert [each.status for each in target.requests] == [500, None, 200]


def test_target_speaks_https(new_target, authority):
    target = new_target(authority.server_context())
    trust = ssl.create_default_context(cafile=authority.certificate)
    connection = http.client.HTTPSConnection(HOST, target.port, context=trust)

    connection.request("PUT", "/path", b"body")

    assert connection.getresponse().status == 200
    assert [(each.method, each.path, each.body) for each in target.accepted] == [("PUT", "/path", b"body")]


def test_proxy_can_lose_only_the_reply(target, intercept):
    proxy = intercept(target)
    proxy.stall_at(b'"n": 2', REPLIES)

    assert post(proxy.port, "A1").getresponse().status == 200
    connection = post(proxy.port, "A2")
    wait_for(lambda: proxy.stalled_bytes[REPLIES], "the reply to reach the proxy")
    proxy.cut()

    with pytest.raises(ConnectionError):
        connection.getresponse()
    assert [each.label for each in target.accepted] == ["A1", "A2"]


def test_proxy_delivers_stalled_bytes_when_resumed(target, intercept):
    proxy = intercept(target)
    proxy.stall(REQUESTS)

    connection = post(proxy.port, "A1")
    wait_for(lambda: proxy.stalled_bytes[REQUESTS], "the request to reach the proxy")
    assert target.requests == []
    proxy.resume()

    assert connection.getresponse().status == 200


@on_kafka
def test_kafka_clients_stay_behind_the_proxy(broker, intercept):
    proxy = intercept(broker)

    cluster = KafkaBroker(replace(broker.address, port=proxy.port)).admin.list_topics(timeout=30)

    assert [each.port for each in cluster.brokers.values()] == [proxy.port]


def test_published_messages_wait_at_the_broker(broker):
    broker.publish(orders("A1 A2 B1"))

    wait_for_value(broker.backlog, 3)


def test_pgbouncer_leads_to_the_tests_database(db, pgbouncer):
    with psycopg.connect(db.url) as connection:
        assert connection.info.port == pgbouncer.port
        assert connection.execute("select current_database()").fetchone() == (db.name,)


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["kafka", "classic", "quorum", "classic4", "quorum4"])
def test_broker_keeps_port_and_messages_over_a_kill_and_a_restart(own_broker, kind):
    broker = own_broker(kind)
    broker.publish(orders("A1 A2"))

    broker.server.kill()
    assert not is_listening(broker.port)
    broker.server.start()
    broker.server.restart()

    wait_for_value(broker.backlog, 2)


def test_sanitizer_report_fails_the_test():
    report = "echo '==1==ERROR: LeakSanitizer: detected memory leaks' >&2"
    process = Process(["sh", "-c", report], new_folder("report") / "process.log")

    with pytest.raises(AssertionError, match="a sanitizer stopped"):
        process.finish()


def test_freeze_leaves_the_helpers_of_a_process_running():
    folder = new_folder("freeze")
    script = "(echo started; until [ -e go ]; do sleep 0.01; done; echo ran on) >&2 & wait"
    process = Process(["sh", "-c", script], folder / "log").wait_for_log("started")

    process.freeze()
    (folder / "go").touch()

    process.wait_for_log("ran on")
    process.thaw()
    process.finish()


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name
)
def test_servers_and_folders_do_not_outlive_their_owner(number):
    program = (
        "import signal, sys; from harness.postgres import Postgres;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "server = Postgres().start(); print(server.port, server.folder, flush=True); sys.stdin.read()"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], env=environment, **pipes) as owner:
        port, folder = owner.stdout.readline().split()
        socket.create_connection((HOST, port)).close()

        owner.send_signal(number)
        owner.wait(30)

    wait_for(lambda: not Path(folder).parent.exists(), "the scratch folder to go")
    assert not is_listening(int(port))
