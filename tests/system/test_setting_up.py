"""`init`, `check --sample`, what `generate` prints, and the notice to systemd."""

import json
import re
import socket
import subprocess

import fastjsonschema
import pytest
import yaml

from harness import on_kafka, order, route
from harness.scratch import REPOSITORY
from harness.waiting import DEADLINE_S

PARKING_CSV = {"by": "csv", "on_bad_record": "park"}
KAFKA = {"kafka": {"brokers": "127.0.0.1:1", "topics": ["orders"]}}
HTTP = {"http": {"url": "http://127.0.0.1:1/orders"}}


@pytest.fixture
def sample(siding):
    def check(body, *arguments, expect=0):
        (siding.folder / "sample").write_bytes(body)
        return siding.command(
            "check", "--sample", siding.folder / "sample", *arguments, expect=expect
        ).printed

    return check


@on_kafka
def test_starter_file_works_and_sample_shows_the_request_that_comes(
    siding, broker, target, db, sample, console
):
    path = siding.folder / "siding.yaml"
    siding.environment |= {
        "SIDING_CONFIG": str(path),
        "SIDING_DATABASE": db.url,
        "KAFKA_BROKERS": broker.source()["kafka"]["brokers"],
        "TOPIC": broker.stream,
        "TARGET_URL": target.url,
    }
    siding.command("init")
    assert path.stat().st_mode & 0o007 == 0
    path.write_text(path.read_text().replace("8420", str(console.port)))
    assert "is there already" in siding.command("init", expect=1).log
    message = order("A", 1)

    shown = sample(message.body)
    siding.run("--migrate")
    broker.publish([message])

    request = target.wait_for_request("A1")
    head, body = shown.split(f"group: A\nPOST {target.url}\n")[1].split("\n\n")
    assert body.encode() == request.body + b"\n"
    headers = {name.lower(): value for name, value in (line.split(": ") for line in head.splitlines())}
    assert headers.pop("idempotency-key")
    assert headers == {name: request.headers[name] for name in headers}
    assert "siding-group" in headers


@pytest.mark.parametrize(
    ("target_settings", "expected"),
    [
        (
            {"http": {"url": "http://h/{json:/id}", "headers": {"Token": "hunter2", "Of": "{key}"}}},
            "POST http://h/7\nToken: (as in the file)\nOf: k\n",
        ),
        (
            {"kafka": {"brokers": "h:1", "topic": "to-{json:/id}", "partition_by": "group"}},
            "topic: to-7\nkey: k\nheader who: A\n",
        ),
        ({"rabbitmq": {"url": "amqp://h", "routing_key": "{group}"}}, "routing key: A\n"),
        (
            {"sql": {"url": "host=h", "statement": "select $1, $2", "parameters": ["json:/id", "json:/x"]}},
            "$1 json:/id: 7\n$2 json:/x: (null)\n",
        ),
        ({"files": {"directory": "/out", "name": "{json:/id}.json"}}, 'file: /out/7.json\n\n{"id": 7}\n'),
    ],
    ids=["http", "kafka", "rabbitmq", "sql", "files"],
)
def test_sample_shows_what_each_target_would_get(siding, sample, target_settings, expected):
    siding.configure(route(KAFKA, target_settings, group_by="header:who"))
    shown = sample(b'{"id": 7}', "--key", "k", "--header", "who=A")
    assert "group: A\n" in shown
    assert expected in shown


def test_sample_says_what_would_be_split_dropped_or_blocked(siding, sample):
    wanted = {"by": "json:/n", "in": [1]}
    siding.configure(
        route(KAFKA, HTTP, group_by="json:/c", filter=wanted),
        route({"inbox": {}}, HTTP, "rows", group_by="json:/c", split=PARKING_CSV),
    )

    assert "dropped:" in sample(b'{"c": "A", "n": 2}', "--route", "orders")
    assert re.search(
        r"group: \(no key\)\nblocked: .*json:/c", sample(b'{"n": 1}', "--route", "orders", expect=1)
    )
    shown = sample(b"c;n\r\n" + b"A;1\r\n" * 30 + b";2\r\n", "--route", "rows", expect=1)
    assert re.findall(r"-- part (\d+)", shown) == [*map(str, range(1, 21)), "31"]
    assert "not NAME=VALUE" in sample(b"", "--header", "x", expect=2)
    siding.command("check", "--key", "k", expect=2)


def test_sample_shows_what_each_stage_answers(siding, sample):
    stages = {
        "filter": {"by": "json:/kind", "in": ["order"]},
        "order": {"sequence": {"by": "json:/n"}},
        "enrich": HTTP["http"],
    }
    siding.configure(route(KAFKA, HTTP, group_by="json:/c", **stages))

    def answers(body, expect=0):
        return re.findall(r"^stage (.*)", sample(body, expect=expect), re.M)

    assert answers(b'{"kind": "order", "c": "A", "n": 3}') == [
        "filter: pass",
        "group: pass, A",
        'order: pass, {"rank":"3"}',
        "enrich: later",
    ]
    assert answers(b'{"kind": "order", "c": "A", "n": "x"}', expect=1)[2:] == [
        "order: refuse, json:/n is not a number"
    ]
    assert answers(b'{"kind": "note"}') == ["filter: drop"]


@pytest.mark.bare
def test_check_gives_its_findings_as_json(siding):
    siding.configure(
        route({"inbox": {}}, HTTP, "rows", group_by="json:/c", split=PARKING_CSV),
        route(
            {"rabbitmq": {"url": "amqp://127.0.0.1:1", "queues": ["q"]}},
            HTTP,
            filter={"by": "key", "in": ["k"]},
        ),
    )

    def outcomes(findings):
        return [
            tuple(each[name] for name in ("subject", "route", "part", "group", "outcome"))
            for each in findings
        ]

    path = siding.folder / "sample"
    path.write_bytes(b"c;n\r\n" + b'"A  ""1";1\r\n' * 30 + b";2\r\n")
    findings = siding.command("check", "--sample", path, "--json", "--key", "x", expect=1).json()
    assert outcomes(findings) == [
        ("file", None, None, None, "valid"),
        *[("sample", "rows", part, 'A  "1', "passes") for part in range(1, 31)],
        ("sample", "rows", 31, "(no key)", "blocked"),
        ("sample", "orders", None, None, "dropped"),
    ]
    assert findings[1]["detail"].startswith("POST http://127.0.0.1:1/orders\n")
    assert "json:/c" in findings[31]["detail"]

    _, *connections = siding.command("check", "--connect", "--json", expect=1).json()
    assert outcomes(connections) == [
        ("database", None, None, None, "connected"),
        ("source", "orders", None, None, "error"),
    ]
    assert "siding migrate" in connections[0]["detail"]


def manual_blocks():
    for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/**/*.md")]:
        for text in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S):
            yield page.name, yaml.safe_load(text)


def test_schema_accepts_every_example_and_finds_mistakes(siding):
    schema = siding.command("generate", "schema").json()
    validate = fastjsonschema.compile(schema)
    least = {"name": "orders", "source": KAFKA, "target": HTTP}

    def whole(block):
        if block.keys() & {"database", "admin", "routes"}:
            return {"database": {"url": "x"}, "routes": [least], **block}
        return whole({"routes": [{**least, **block}]})

    files = [yaml.safe_load(path.read_text()) for path in REPOSITORY.glob("config/*.yaml")]
    route_keys = schema["properties"]["routes"]["anyOf"][0]["properties"].keys() | schema["properties"].keys()
    blocks = [block for _, block in manual_blocks() if isinstance(block, dict) and block.keys() <= route_keys]
    assert len(blocks) > 15
    for example in [each for each in files if "routes" in each] + blocks:
        validate(whole(example))
    for mistake in ({"retries": {}}, {"buffer": 64}, {"concurrency": 0}, {"drain": "never"}, {"target": {}}):
        with pytest.raises(fastjsonschema.JsonSchemaValueException):
            validate(whole(mistake))
        siding.write_config(json.dumps(whole(mistake)).replace('"x"', '"host=h"')).command("check", expect=2)


def test_man_page_and_completion_know_every_command(siding):
    commands = re.findall(r"^  ([a-z-]+) ", siding.command("--help").output, re.M)
    page = siding.command("generate", "man").output.replace("\\-", "-")
    assert len(commands) > 25
    assert all(f"\\fB{each}\\fR" in page for each in commands)
    script = siding.command("generate", "completion").output

    def complete(*words):
        ask = 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _siding; echo "${COMPREPLY[@]}"'
        return subprocess.check_output(["bash", "-c", script + ask, "-", "siding", *words], text=True).split()

    assert complete("") == ["--help", "--version", *commands]
    assert complete("drain", "--inc") == ["--include-blocked"]
    assert complete("groups", "--state", "b") == ["blocked"]
    assert re.search(
        r"librdkafka \d.*rabbitmq-c \d.*libpq \d.*libcyaml \d", siding.command("--version").output, re.S
    )


def test_systemd_is_told_of_the_start_and_the_stop(siding):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{siding.database.name}")
        systemd.settimeout(DEADLINE_S)
        siding.environment["NOTIFY_SOCKET"] = f"@{siding.database.name}"
        process = siding.start(route({"inbox": {}}, HTTP))
        assert systemd.recv(100) == b"READY=1"
        process.stop()
        assert systemd.recv(100) == b"STOPPING=1"


def test_manual_has_no_broken_link():
    def anchors(page):
        return {
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-")
            for each in re.findall(r"^#+ (.*)", page.read_text(), re.M)
        }

    broken = [
        (page.name, path, anchor)
        for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/**/*.md")]
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
        if not (linked := page.parent / (path or page.name)).exists()
        or (anchor and anchor not in anchors(linked))
    ]
    assert broken == []
