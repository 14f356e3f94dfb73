"""`source.http`."""

import base64
import gzip
import hmac
import signal
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from harness import judge, many_orders, order, orders, route, wait_for, wait_for_value
from harness.ports import HOST
from harness.proxy import REPLIES
from harness.pushing import Door


@pytest.fixture
def door():
    return Door()


def start(siding, *routes, **sections):
    return siding.start(*routes, **sections).wait_for_log("listening", len(routes))


def test_message_is_committed_before_202_and_keeps_no_credentials(siding, door, target, db):
    target.on("A1", 422)
    process = start(siding, door.route(target, group_by="header:X-Customer"))

    status, answer, _ = door.post(order("A", 1), x_customer="A", Cookie="c")
    assert (status, answer) == (202, {"messages": 1, "repeated": False})
    (message,) = db.messages("A")
    assert message.headers == {"x-customer": "A"}
    assert "t0ken" not in process.log


def test_many_clients_and_two_paths_keep_each_group_in_order(siding, door, target, new_target):
    other = new_target()
    start(siding, door.route(target), door.route(other, "batches", split="json:"))
    messages = many_orders(groups=16, each=25)

    def push_group(group):
        return {door.status(each) for each in messages if each.group == group}

    with ThreadPoolExecutor(16) as pool:
        assert set.union(*pool.map(push_group, {each.group for each in messages})) == {202}
    whole = b"[%s]" % b",".join(each.body for each in messages)
    assert door.post(whole, "/batches")[:2] == (202, {"messages": 400, "repeated": False})
    assert door.status(order("Z", 1), "/batches") == 202

    target.wait_for_all(messages)
    other.wait_for_count(401)
    judge(messages, target.requests).check(allow_repeats=False)
    judge([*messages, order("Z", 1)], other.requests).check(allow_repeats=False)


def test_idempotency_key_outlasts_a_lost_commit_and_a_restart(siding, door, target, db, intercept):
    link = intercept(db)
    process = start(siding, door.route(target), database={"timeout": "2s"})
    link.stall_at(b"siding._push", REPLIES)
    assert door.status(order("A", 1), Idempotency_Key="k") == 503
    target.wait_for("A1")
    process.stop()

    start(siding, door.route(target))
    with ThreadPoolExecutor(8) as pool:
        answers = list(
            pool.map(lambda _: door.post(order("B", 1), Idempotency_Key="j")[1]["repeated"], range(8))
        )
    assert sorted(answers) == [False] + [True] * 7
    assert door.post(order("A", 1), Idempotency_Key="k")[:2] == (202, {"messages": 1, "repeated": True})
    assert door.status(order("A", 2), Idempotency_Key="k") == 422
    assert door.status(order("A", 3)) == 202
    target.wait_for("A3 B1")
    assert (target.seen("A"), target.seen("B")) == ("A1 A3", "B1")


def test_what_cannot_be_taken_is_refused_and_nothing_of_it_is_kept(siding, door, target, db):
    start(
        siding,
        door.route(target, source={"body_bytes": "1KiB"}, split="json:"),
        door.route(target, "open", {"token": None, "body_bytes": "1KiB"}),
    )
    good = order("A", 1)

    assert door.status(good, Authorization="Bearer t0ke") == 401
    assert door.status(good, Authorization="") == 401
    assert door.status(good, "/open", Origin="http://page.example") == 401
    assert door.status(good, "/elsewhere") == 404
    assert door.status(good, method="PUT") == 405
    assert door.status(good, Content_Encoding="br") == 415
    assert door.status(b"x" * 300_000) == 413
    status, answer, _ = door.post(b"[%s, {" % good.body)
    assert (status, "is not JSON" in answer["error"]) == (400, True)
    status, answer, _ = door.post(b"[%s,\n{}]" % good.body)
    assert (status, "line 2 (record 2)" in answer["error"]) == (400, True)
    assert db.value("select sum(message_count) from siding.routes") == 0
    assert target.requests == []


def test_gzip_is_unpacked_within_the_limit_and_a_form_names_its_group(siding, door, target, db):
    target.script = lambda request: 422
    start(siding, door.route(target, source={"body_bytes": "100kB"}, group_by="form:From"))
    body = b"From=%2B49+30&Text=".ljust(100_000, b"x")

    def status(packed):
        return door.status(packed, Content_Encoding="GZIP")

    assert status(gzip.compress(body + b"x")) == 413
    assert status(gzip.compress(bytes(20_000_000))) == 413
    for broken in (b"", body[:99], gzip.compress(body)[:-1], gzip.compress(body) + b"more"):
        assert status(broken) == 400
    assert status(gzip.compress(body[:9]) + gzip.compress(body[9:])) == 202

    db.wait_for_group("+49 30", state="blocked")
    (message,) = db.messages("+49 30")
    assert (message.headers, target.requests[0].body) == ({}, body)


def test_basic_takes_only_the_right_password_and_no_web_page(siding, door, target):
    start(siding, door.route(target, source={"basic": {"user": "shop", "password": ["old", "pä:ss"]}}))

    def post(login, **headers):
        return door.post(
            order("A", 1), Authorization="Basic " + base64.b64encode(login.encode()).decode(), **headers
        )

    for wrong in ("shop:pä", "shop:pä:ss\0", "other:old", "shop:", ""):
        status, _, headers = post(wrong)
        assert status == 401
        assert [each.split()[0] for each in headers.get_all("WWW-Authenticate")] == ["Bearer", "Basic"]
    assert post("shop:old", Origin="http://page.example")[0] == 401
    assert [post("shop:old")[0], post("shop:pä:ss")[0], door.status(order("A", 2))] == [202] * 3


def test_webhook_is_taken_only_with_its_signature(siding, door, target, db):
    target.script = lambda request: 422
    key, body = bytes(range(32)), order("A", 1).body
    secrets = ["whsec_" + base64.b64encode(each).decode() for each in (bytes(24), key)]
    start(
        siding,
        door.route(target, source={"token": None, "signing": {"secret": secrets}}),
        door.route(target, "hub", {"token": None, "signing": {"secret": ["a", "b"], "header": "X-Sig"}}),
        door.route(target, "both", {"signing": {"secret": "a", "header": "X-Sig", "algorithm": "sha1"}}),
    )

    def standard(age_s=0, signed_with=key):
        at = int(time.time()) - age_s
        mac = base64.b64encode(hmac.digest(signed_with, b"m1.%d.%s" % (at, body), "sha256")).decode()
        return {"webhook_id": "m1", "webhook_timestamp": str(at), "webhook_signature": f"v1,AAAA v1,{mac}"}

    changes = [{"webhook_id": "m2"}, {"webhook_signature": "v1,"}, {"webhook_timestamp": "9" * 30}]
    wrong = [
        {},
        standard(600),
        standard(-600),
        standard(0, b"other"),
        *(standard() | each for each in changes),
    ]
    assert {door.status(body, **each) for each in wrong} == {401}
    assert door.status(body + b" ", **standard()) == 401
    assert door.post(body, **standard())[:2] == (202, {"messages": 1, "repeated": False})
    assert door.post(body, **standard(9), Idempotency_Key="new")[1]["repeated"]

    mac = hmac.digest(b"b", body, "sha256")
    assert door.status(body, "/hub") == 401
    for forged in ("", "sha256=", mac.hex()[:-2], "0" * 64):
        assert door.status(body, "/hub", X_Sig=forged) == 401
    assert door.status(body + b" ", "/hub", X_Sig=mac.hex()) == 401
    spellings = ("sha256=" + mac.hex(), mac.hex().upper(), base64.b64encode(mac).decode())
    assert {door.status(body, "/hub", X_Sig=each) for each in spellings} == {202}

    sha1 = "sha1=" + hmac.digest(b"a", body, "sha1").hex()
    assert door.status(body, "/both") == 401
    assert door.status(body, "/both", X_Sig=sha1, Authorization="") == 401
    assert door.status(body, "/both", X_Sig=sha1) == 202
    kept = db.column("select distinct jsonb_object_keys(headers) from siding.parked_messages order by 1")
    assert kept == ["webhook-id", "webhook-timestamp"]


def test_full_or_absent_table_gives_503_with_retry_after(siding, door, target, db, intercept):
    link = intercept(db)
    target.on("A1", 422, 200)
    start(siding, door.route(target, limits={"parked_messages": 2}))
    assert [door.status(each) for each in orders("A1 A2")] == [202, 202]

    status, answer, headers = door.post(order("A", 3))
    assert (status, answer, headers["Retry-After"]) == (503, {"error": "the error table is full"}, "5")
    db.wait_for_group("A", state="blocked")
    db.release("A")
    wait_for_value(lambda: door.status(order("A", 3)), 202)

    link.stop()
    assert door.status(order("A", 4)) == 503
    link.start()
    wait_for_value(lambda: door.status(order("A", 4)), 202)
    target.wait_for("A4")


def is_closed(client):
    try:
        return client.recv(1000, socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


def test_slow_clients_keep_nobody_out(siding, door, target, cleanup):
    start(siding, door.route(target, source={"connections": 4, "timeout": "1h"}))
    slow = [cleanup.enter_context(socket.create_connection((HOST, door.port))) for _ in range(10)]

    assert door.status(order("A", 1)) == 202
    wait_for(lambda: sum(map(is_closed, slow)) >= 6, "the oldest clients to be closed")


def test_client_that_never_finishes_its_request_is_closed(siding, door, target, cleanup):
    start(siding, door.route(target, source={"timeout": "500ms"}))
    client = cleanup.enter_context(socket.create_connection((HOST, door.port)))
    client.sendall(b"POST /orders HTTP/1.1\r\nX: ")

    def trickle():
        with suppress(ConnectionError):
            client.send(b"x")
        return is_closed(client)

    wait_for(trickle, "the connection to be closed")


def test_requests_that_are_sent_ahead_count_towards_the_limit(siding, door, target, cleanup):
    start(siding, door.route(target, source={"body_bytes": "1KiB"}))
    client = cleanup.enter_context(socket.create_connection((HOST, door.port)))

    def read_answers():
        with suppress(OSError):
            while client.recv(1 << 16):
                pass

    with ThreadPoolExecutor() as pool:
        pool.submit(read_answers)
        try:
            with pytest.raises(ConnectionError):
                client.sendall(b"GET /nothing HTTP/1.1\r\nHost: a\r\n\r\n" * 1_000_000)
        finally:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
    assert door.post(order("A", 1))[0] == 202


def test_tls_and_a_new_token_after_sighup(siding, door, target, authority):
    certificate, key = authority.issue("siding")
    token = siding.folder / "token"
    token.write_text("first")
    process = start(
        siding,
        door.route(target, source={"tls": {"cert": certificate, "key": key}, "token": "${file:token}"}),
    )
    tls = ssl.create_default_context(cafile=authority.certificate)
    assert door.status(order("A", 1), tls=tls, Authorization="Bearer first") == 202

    token.write_text("t0ken")
    process.signal(signal.SIGHUP)
    process.wait_for_log("listening", 2)
    assert door.status(order("A", 2), tls=tls) == 202
    target.wait_for("A1 A2")


def test_address_off_loopback_needs_a_token_and_tls(siding, target):
    exposed = route({"http": {"listen": "0.0.0.0:8421"}}, target, group_by="json:/customer")

    assert "add token" in siding.configure(exposed).command("check", expect=2).log
    exposed["source"]["http"]["token"] = "t0ken"
    assert "add tls, or require_tls: false" in siding.configure(exposed).command("check", expect=2).log
    exposed["source"]["http"]["require_tls"] = False
    exposed["source"]["http"]["signing"] = {"secret": "hunter2"}
    log = siding.configure(exposed).command("check", expect=2).log
    assert ("whsec_" in log, "hunter2" in log) == (True, False)
    exposed["source"]["http"]["signing"]["header"] = "X-Sig"
    del exposed["source"]["http"]["token"]
    assert siding.configure(exposed).command("check").log == ""
