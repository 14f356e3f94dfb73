"""A wrong configuration gives file, line, key and a hint, with exit status 2."""

import re

import pytest

from harness import on_classic, orders, route
from harness.scratch import REPOSITORY

VALID = """\
database:
  url: postgresql://siding@127.0.0.1:1/erp
routes:
  - name: orders
    source:
      kafka:
        brokers: 127.0.0.1:1
        topics: [orders]
        consumer_group: siding-orders
        properties: {client.id: erp}
    group_by: json:/customer/id
    missing_key: block
    target:
      http:
        url: http://127.0.0.1:1/orders
        method: POST
        timeout: 10s
        headers: {Authorization: "Bearer ${ERP_TOKEN:-none}"}
    concurrency: 64
    buffer: 64MiB
    retry: {attempts: 10, backoff: 1s, multiplier: 2, max_backoff: 5m, immediate: 0}
    drain: continuous
"""


def test_documented_block_and_demo_file_are_valid(siding):
    siding.write_config(VALID).command("check")
    siding.environment.update(
        DEMO_DATABASE_URL="postgresql://127.0.0.1:1/shop",
        DEMO_RABBITMQ_URL="amqp://127.0.0.1:1",
        DEMO_TARGET_URL="http://127.0.0.1:1/orders",
    )

    siding.command("check", "-c", REPOSITORY / "config/demo.yaml")


@pytest.mark.parametrize(
    ("right", "wrong", "key"),
    [
        ("concurrency: 64", "concurency: 64", "concurency"),
        ("concurrency: 64", "concurrency: 0", "concurrency"),
        ("concurrency: 64", "concurrency: 1e3", "concurrency"),
        ("concurrency: 64", "concurrency: [64]", "concurrency"),
        ("buffer: 64MiB", "buffer: 64", "buffer"),
        ("backoff: 1s", "backoff: 30", "retry.backoff"),
        ("attempts: 10", "attempts: 10s", "retry.attempts"),
        ("timeout: 10s", "timeout: soon", "timeout"),
        ("drain: continuous", "drain: sometimes", "drain"),
        ("missing_key: block", "missing_key: 1", "missing_key"),
        ("missing_key: block", "group_by: key", "group_by"),
        ("json:/customer/id", "json:customer", "group_by"),
        ("json:/customer/id", "yaml:/customer", "group_by"),
        ("json:/customer/id", "'xpath://order['", "group_by"),
        ("topics: [orders]", "topics: []", "topics"),
        ("client.id: erp", "enable.auto.commit: 'true'", "enable.auto.commit"),
        ("client.id: erp", "no.such.property: x", "no.such.property"),
        ("http://127.0.0.1:1/orders", "ftp://127.0.0.1:1/orders", "url"),
        ("${ERP_TOKEN:-none}", "${SIDING_TEST_UNSET}", "SIDING_TEST_UNSET"),
        ("${ERP_TOKEN:-none}", "${file:no-such-secret}", "no-such-secret"),
        ("${ERP_TOKEN:-none}", "a\\r\\nX-Second: b", "Authorization"),
    ],
)
def test_mistake_is_reported_with_file_line_key_and_hint(siding, right, wrong, key):
    line = VALID[: VALID.index(right)].count("\n") + 1
    siding.write_config(VALID.replace(right, wrong, 1))

    log = siding.command("check", expect=2).log

    assert re.search(rf"^error: \S*{siding.config.name}:{line}: .*{re.escape(key)}", log, re.MULTILINE), log
    assert "\nhint: " in log


@pytest.mark.parametrize(
    ("text", "culprit"),
    [
        ("", "database"),
        (VALID.replace("topics: [orders]", "topics: [orders"), ""),
        (VALID.replace("        brokers: 127.0.0.1:1\n", ""), "brokers"),
        (
            VALID.replace(
                "    source:\n", "    source:\n      rabbitmq: {url: 'amqp://127.0.0.1:1', queues: [q]}\n"
            ),
            "source",
        ),
        (VALID + VALID[VALID.index("  - name") :], "orders"),
    ],
    ids=["empty", "broken_yaml", "missing_key", "two_sources", "repeated_route"],
)
def test_wrong_structure_is_refused(siding, text, culprit):
    log = siding.write_config(text).command("check", expect=2).log

    assert siding.config.name in log
    assert culprit in log


@pytest.mark.parametrize("command", ["migrate", "run", "drain", "pull"])
def test_every_command_refuses_a_wrong_file(siding, command):
    siding.write_config(VALID.replace("backoff: 1s", "backoff: 30"))

    assert "retry.backoff" in siding.command(command, expect=2).log


@on_classic
def test_values_come_from_the_environment_and_from_secret_files(siding, broker, target):
    secret = siding.folder / "secret"
    secret.write_text("from a file\n")
    siding.environment["ERP_TOKEN"] = "a: {b} #c"
    headers = {
        "X-Set": "<${ERP_TOKEN}>",
        "X-Default": "${SIDING_TEST_UNSET:-other}",
        "X-File": f"${{file:{secret}}}",
    }
    siding.start(route(broker, target.http(headers=headers)))

    broker.publish(orders("A1"))

    sent = target.wait_for_request("A1").headers
    assert [sent["x-set"], sent["x-default"], sent["x-file"]] == ["<a: {b} #c>", "other", "from a file"]
