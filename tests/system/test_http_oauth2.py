"""The client credentials grant."""

import base64
import json
from urllib.parse import parse_qs

import pytest

from harness import Reply, judge, many_orders, on_classic, orders, route, wait_for

pytestmark = on_classic

SECRET = "s3:cr &t"


@pytest.fixture
def login(new_target):
    """A token server, whose tokens are token-1, token-2 and so on."""
    server = new_target()
    server.answer_with = {}
    server.script = lambda request: Reply(
        200,
        json.dumps(
            {"access_token": f"token-{len(server.requests)}", "token_type": "bearer", **server.answer_with}
        ).encode(),
    )
    return server


def protected(target, login, **options):
    return target.http(
        oauth2={"token_url": login.url, "client_id": "erp", "client_secret": SECRET, **options}
    )


def tokens(requests):
    return [each.headers["authorization"].removeprefix("Bearer ") for each in requests]


@pytest.mark.parametrize("authentication", ["basic", "form"])
def test_one_token_serves_every_group(siding, broker, target, login, authentication):
    broker.publish(many_orders(groups=30, each=3))
    siding.start(route(broker, protected(target, login, scope="a b", authentication=authentication)))

    target.wait_for_all(broker.published)
    assert set(tokens(target.requests)) == {"token-1"}
    (request,) = login.requests
    form = {"grant_type": ["client_credentials"], "scope": ["a b"]}
    if authentication == "form":
        form |= {"client_id": ["erp"], "client_secret": [SECRET]}
    else:
        user, password = base64.b64decode(request.headers["authorization"][6:]).decode().split(":")
        assert parse_qs(f"{user}={password}") == {"erp": [SECRET]}
    assert parse_qs(request.body.decode()) == form


def test_revoked_token_is_renewed_once_for_all_and_within_the_try(siding, broker, target, login, db):
    siding.start(route(broker, protected(target, login)))
    broker.deliver("A1", to=target)

    target.script = lambda request: 401 if tokens([request]) == ["token-1"] else 200
    broker.publish(many_orders(groups=20, each=2))

    target.wait_for_all(broker.published)
    assert len(login.requests) == 2
    assert {each.headers["siding-attempt"] for each in target.requests} == {"1"}
    assert db.column("select action from siding.history") == []
    judge(broker.published, target.requests).check(allow_repeats=False)


def test_second_401_is_an_outage_and_no_loop(siding, broker, target, login, db):
    target.on("A1", 401)
    outage = {"probe_every": "1h"}
    siding.start(route(broker, protected(target, login), retry={"backoff": "5m"}, outage=outage))
    broker.publish(orders("A1"))

    assert db.wait_for_group("A", state="retrying").last_error == "HTTP 401"
    assert tokens(target.requests) == ["token-1", "token-2"]


def test_token_is_renewed_before_it_expires(siding, broker, target, login):
    login.answer_with = {"expires_in": "2"}
    target.script = lambda request: Reply(delay_s=0.1)
    siding.start(route(broker, protected(target, login)))
    broker.publish(many_orders(groups=1, each=400))

    wait_for(lambda: "token-2" in tokens(target.requests), "a second token")
    assert all(each.accepted for each in target.requests[:-1])


@pytest.mark.parametrize(
    "answer",
    [
        Reply(401, json.dumps({"error": "invalid_client", "error_description": SECRET}).encode()),
        Reply(200, b"<html>"),
        Reply(200, b'{"access_token": "a\\r\\nX-Evil: 1", "token_type": "Bearer"}'),
    ],
    ids=["refused", "not_json", "line_break"],
)
def test_without_a_token_nothing_is_sent_or_blocked_or_leaked(siding, broker, target, login, db, answer):
    give_token, login.script = login.script, lambda request: answer
    process = siding.start(route(broker, protected(target, login), retry={"attempts": 2, "backoff": "50ms"}))
    broker.publish(orders("A1 A2"))

    group = db.wait_for_group("A", state="retrying")
    wait_for(lambda: len(login.requests) > 3, "further tries")
    assert "no token" in group.last_error
    assert target.requests == []
    assert SECRET not in f"{group}{process.log}"

    login.script = give_token
    target.wait_for("A1 A2")


def test_notices_use_a_token_and_a_proxy_too(siding, broker, target, login, new_target):
    chat, proxy = new_target(), new_target()
    proxy.script = lambda request: Reply(200, b'{"access_token": "by-proxy"}')
    oauth2 = {"token_url": login.url, "client_id": "erp", "client_secret": SECRET}
    webhook = {"url": chat.url, "oauth2": oauth2, "proxy": f"http://127.0.0.1:{proxy.port}"}
    target.on("A1", 422)
    siding.start(route(broker, target, notify={"webhook": webhook}))
    broker.publish(orders("A1"))

    wait_for(lambda: len(proxy.requests) >= 2, "a request for a token, and the notice")
    assert [each.path for each in proxy.requests[:2]] == [login.url, chat.url]
    assert tokens(proxy.requests[1:2]) == ["by-proxy"]
