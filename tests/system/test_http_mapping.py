"""How a message becomes a request, and what an answer means."""

import base64
import hmac
import json

import pytest

from harness import Message, Reply, on_classic, on_kafka, order, orders, route, wait_for_value

pytestmark = on_classic
ENVELOPE = '<s:Envelope xmlns:s="{}" xmlns:e="urn:example:erp"><s:Body>{}</s:Body></s:Envelope>'
SOAP11 = "http://schemas.xmlsoap.org/soap/envelope/"
SOAP12 = "http://www.w3.org/2003/05/soap-envelope"


def test_soap_example_parks_each_fault_with_its_own_text(siding, broker, target, db):
    def fault11(code, text):
        fault = f"<s:Fault><faultcode>s:{code}</faultcode><faultstring>{text}</faultstring></s:Fault>"
        return Reply(500, ENVELOPE.format(SOAP11, fault).encode())

    def fault12(code, text):
        parts = f"<s:Code><s:Value>s:{code}</s:Value></s:Code><s:Reason><s:Text>{text}</s:Text></s:Reason>"
        return Reply(400, ENVELOPE.format(SOAP12, f"<s:Fault>{parts}</s:Fault>").encode())

    def result(kind, text):
        body = f"<e:Return><e:Type>{kind}</e:Type><e:Message>{text}</e:Message></e:Return>"
        return Reply(200, ENVELOPE.format(SOAP11, body).encode("utf-16"))

    def mtom(reply):
        kind = 'multipart/related; type="application/xop+xml"; boundary="uuid:1"; start="<root>"'
        part = b"--uuid:1\r\nContent-ID: <%s>\r\n\r\n%s\r\n"
        body = part % (b"root", reply.body) + part % (b"scan", bytes(range(256)) * 5000) + b"--uuid:1--"
        return Reply(reply.status, body, {"Content-Type": kind})

    answers = {
        "A": fault11("Client", "Customer 4711 is locked"),
        "B": fault11("Client.Data", "Customer 12 is locked"),
        "C": fault11("Server", "Queue is full"),
        "D": mtom(fault12("Sender", "No such plant")),
        "E": fault12("Receiver", "Try later"),
        "F": result("E", "Zahlungsziel ungültig &amp; fehlt"),
        "G": Reply(200, b"<html><br>Please log in</html>"),
        "H": result("S", "Saved"),
        "I": mtom(result("S", "Saved")),
    }
    target.script = lambda request: answers[request.headers["siding-group"]]
    siding.use_example(
        "soap.yaml", RABBITMQ_URL=broker.address.url(), ORDERS_QUEUE=broker.stream, ERP_URL=target.url
    )
    process = siding.run()
    bodies = [
        ENVELOPE.format(SOAP11, f"<e:Order><e:Customer>{key}</e:Customer></e:Order>") for key in answers
    ]
    broker.publish([Message(body.encode()) for body in bodies])

    found = {key: (row.state, row.last_error) for key, row in db.wait_for_failed(7).items()}
    assert found.pop("G")[0] == "blocked"
    broker.wait_until_settled()
    assert set(db.groups()) == set("ABCDEFG")
    assert [each.headers["siding-group"] for each in target.accepted].count("G") == 1
    assert found == {
        "A": ("blocked", "HTTP 500 fault: Customer 4711 is locked"),
        "B": ("blocked", "HTTP 500 fault: Customer 12 is locked"),
        "C": ("retrying", "HTTP 500 fault: Queue is full"),
        "D": ("blocked", "HTTP 400 fault: No such plant"),
        "E": ("retrying", "HTTP 400 fault: Try later"),
        "F": ("blocked", "HTTP 200 fault: Zahlungsziel ungültig & fehlt"),
    }
    assert db.column("select reason from siding.failure_reasons where group_count = 2") == [
        "HTTP 500 fault: Customer # is locked"
    ]
    assert target.requests[0].headers["soapaction"] == '"urn:example:erp/CreateOrder"'
    assert "is locked" not in process.log


def test_first_matching_rule_decides_and_an_unread_answer_is_no_success(siding, broker, target, db):
    rules = [
        {"status": 409, "when": {"by": "header:x-duplicate"}, "is": "success"},
        {"status": "4xx", "when": {"by": "body", "matches": "(?i)deadlock"}, "is": "transient"},
        {
            "status": 200,
            "when": {"by": "json:/status", "in": ["E"]},
            "is": "permanent",
            "error": "json:/text",
        },
        {"status": [409, 500], "is": "permanent"},
    ]
    target.on("A1", Reply(409, headers={"X-Duplicate": "1"}))
    target.on("B1", Reply(409, b"DEADLOCK"))
    target.on("C1", 409)
    target.on("D1", Reply(200, b'{"status": "E", "text": "no stock"}'))
    target.on("E1", Reply(200, b'{"pad": "%s", "status": "E"}' % (b"x" * 9000)))
    target.on("F1", Reply(200, b'{"status": "S"}'))
    http = target.http(responses=rules, response_bytes="8KiB")
    siding.start(route(broker, http, retry={"backoff": "5m"}))
    broker.publish(orders("A1 B1 C1 D1 E1 F1 A2 F2"))

    target.wait_for("A2 F2")
    states = {key: row.state for key, row in db.wait_for_failed(4).items()}
    assert states == {"B": "retrying", "C": "blocked", "D": "blocked", "E": "blocked"}
    assert db.group("D").last_error == "HTTP 200 fault: no stock"


def test_acceptance_that_does_not_arrive_whole_is_sent_again_only_when_a_person_asks(
    siding, broker, target, db
):
    target.on("A1", Reply(200, b"{", {"Content-Length": 9}), 200)
    target.on("B1", Reply(200, b"no gzip", {"Content-Encoding": "gzip"}), 200)
    http = target.http(responses=[{"when": {"by": "json:/error"}, "is": "transient"}], timeout="2s")
    siding.start(route(broker, http, retry={"backoff": "1ms", "doubt_wait": "0s", "on_exhausted": "skip"}))
    broker.publish(orders("A1 A2 B1"))

    for key, count in (("A", 2), ("B", 1)):
        group = db.wait_for_group(key, state="blocked", message_count=count)
        assert group.last_error.startswith("HTTP 200 that did not arrive whole")
    assert len(target.requests) == 2
    db.execute("select siding.release_all('orders')")
    db.wait_until_empty()
    assert target.seen("A") == "A1 A1 A2"


@on_kafka
def test_debezium_example_gives_ordered_puts_and_deletes(siding, broker, target, new_target, db):
    login = new_target()
    login.script = lambda request: Reply(200, b'{"access_token": "t", "token_type": "Bearer"}')
    target.script = lambda request: 404 if request.method == "DELETE" else 200
    siding.use_example(
        "debezium-to-rest.yaml",
        KAFKA_BROKERS=broker.source()["kafka"]["brokers"],
        CUSTOMERS_TOPIC=broker.stream,
        CUSTOMERS_CONSUMER_GROUP=broker.consumer_group,
        CRM_URL=target.url,
        CRM_TOKEN_URL=login.url,
        CRM_CLIENT_SECRET="s",
    ).run()
    changes = [("c", '{"n": 1.50}'), ("u", '{"n": 2}'), ("t", "null"), ("d", "null"), None, ("c", '{"n": 3}')]
    wrapped = '{"schema": {"type": "struct", "optional": false}, "payload": %s}'
    bodies = [each and (wrapped % '{{"op": "{}", "after": {}}}'.format(*each)).encode() for each in changes]
    broker.publish([Message(body, wrapped % '{"id": 42}') for body in bodies])

    broker.wait_until_settled()
    assert [(each.method, each.body) for each in target.requests] == [
        ("PUT", b'{"n": 1.50}'),
        ("PUT", b'{"n": 2}'),
        ("DELETE", b""),
        ("PUT", b'{"n": 3}'),
    ]
    assert {(each.path, each.headers["authorization"]) for each in target.requests} == {
        ("/orders/customers/42", "Bearer t")
    }
    assert db.rows("select message_count, dropped_count from siding.routes") == [(0, 2)]


@on_kafka
def test_tombstone_has_a_method_of_its_own_and_an_absent_body_wipes_nothing(siding, broker, target, db):
    http = target.http(method={"default": "PUT", "tombstone": "DELETE"}, body="json:/after")
    siding.start(route(broker, http))
    broker.publish([Message(None, "A"), Message(b'{"before": 1}', "B")])

    assert "json:/after" in db.wait_for_group("B", state="blocked").last_error
    (request,) = target.wait_for_count(1)
    assert (request.method, request.body, request.headers["siding-tombstone"]) == ("DELETE", b"", "true")


def test_no_value_leaves_its_place_in_the_url_or_a_header(siding, broker, target, db):
    passed = {
        "a/b ü%": "a%2Fb%20%C3%BC%25",
        "x?y=1#z": "x%3Fy%3D1%23z",
        "@host.invalid": "%40host.invalid",
        "a\r\nX-Evil: 1": "a%0D%0AX-Evil%3A%201",
        "a..b": "a..b",
    }
    climbing = ["..", ".", "../admin", "a/../..", "..\\admin", "..;x", ".. ", "..?", "..#", "..\0"]
    refused = [*climbing, "/", "", None, {"a": 1}]
    url = target.url + "/{json:/id}/lines?of={json:/id}"
    siding.start(route(broker, target.http(url=url, headers={"X-Id": "{json:/id}"})))
    broker.publish([order("ok", n, extra={"id": value}) for n, value in enumerate(passed)])
    broker.publish([order(f"bad{n}-", 1, extra={"id": value}) for n, value in enumerate(refused)])

    assert {row.state for row in db.wait_for_failed(len(refused)).values()} == {"blocked"}
    target.wait_for_count(len(passed))
    assert [each.path for each in target.requests] == [f"/orders/{v}/lines?of={v}" for v in passed.values()]
    assert target.tries("ok3")[0].headers["x-id"] == "a%0D%0AX-Evil: 1"


@pytest.mark.parametrize(
    "url", ["http://{key}/x", "http://127.0.0.1:{key}/", "{key}://127.0.0.1/", "http://127.0.0.1{key}"]
)
def test_selector_outside_path_and_query_is_refused(siding, url):
    source = {"kafka": {"brokers": "127.0.0.1:1", "topics": ["t"]}}

    siding.configure(route(source, {"http": {"url": url}}))
    assert "target.http.url" in siding.command("check", expect=2).log


@on_kafka
def test_headers_and_cloudevents_are_forwarded_by_their_rules(siding, broker, target):
    siding.start(route(broker, target.http(forward_headers=["*"])))
    headers = {
        "TraceParent": "00-ab-01",
        "binary": b"\x02\xff",
        "bad name": "x",
        "ce_specversion": "1.0",
        "ce_subject": 'Euro € "😀"',
        "ce_datacontenttype": "application/avro",
        **dict.fromkeys(
            ["Host", "Authorization", "Idempotency-Key", "Content_Length", "X_Forwarded_For"], "x"
        ),
    }
    broker.publish(orders("A1", headers=headers, content_type=None))

    got = target.wait_for_request("A1").headers
    assert (got["traceparent"], got["binary"], got["ce-specversion"]) == ("00-ab-01", "%02%FF", "1.0")
    assert got["ce-subject"] == "Euro%20%E2%82%AC%20%22%F0%9F%98%80%22"
    assert got["content-type"] == "application/avro"
    assert "ce-datacontenttype" not in got
    assert "x" not in got.values()


def test_signature_verifies_by_the_standard_webhooks_scheme_with_either_secret(siding, broker, target):
    keys = [bytes(range(32)), b"\0" * 24]
    secrets = ["whsec_" + base64.b64encode(key).decode() for key in keys]
    siding.start(route(broker, target.http(signing={"secret": secrets})))
    broker.publish([Message(b"\0\xff" + json.dumps("ü").encode(), "A")])

    (request,) = target.wait_for_count(1)
    got = request.headers
    signed = f"{got['webhook-id']}.{got['webhook-timestamp']}.".encode() + request.body
    expected = ["v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode() for key in keys]
    assert got["webhook-signature"].split() == expected
    assert got["webhook-id"] == got["idempotency-key"]


def test_configured_proxy_gets_the_request_and_its_login(siding, broker, target, new_target):
    proxy = new_target()
    siding.environment.update(no_proxy="*", NO_PROXY="*")
    siding.start(route(broker, target.http(proxy=f"http://me:pw@127.0.0.1:{proxy.port}")))
    broker.publish(orders("A1"))

    request = proxy.wait_for_request("A1")
    assert (request.path, request.headers["proxy-authorization"]) == (target.url, "Basic bWU6cHc=")
    wait_for_value(broker.backlog, 0)
    assert target.requests == []
