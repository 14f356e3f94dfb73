"""Who gets into the console, and what they can do there."""

import http.client
import select
import shutil
import signal
import socket
import ssl
import time
from contextlib import closing, suppress

import pytest

from harness import INBOX, route, wait_for, wait_for_value
from harness.console import Console, new_clerk
from harness.database import Database
from harness.ports import HOST


@pytest.fixture
def serve(siding, target, db, console):
    """Starts `siding console` on two routes, each with a message of group A."""

    def serve_with(database=None, **admin):
        routes = [route(INBOX, target, name) for name in ("orders", "secret")]
        siding.install(*routes, admin=console.settings(**admin), database=database)
        siding.database.execute("select siding.enqueue(route, 'A', route || ' body') from siding.routes")
        process = siding.spawn("console")
        console.wait()
        return process

    return serve_with


def test_login_sees_and_changes_only_what_it_was_granted(serve, console, db):
    serve()
    assert console.get("groups").refusal == (401, "logged_out")
    assert console.log_in(db.new_login()[0], db.address.password).refusal == (403, "not_allowed")
    name, password = new_clerk(db, "viewer")
    assert console.log_in(name, password).json() == [{"name": name, "sees": ["orders"], "repairs": []}]
    secret = db.messages("A", "secret")[0]

    for question in ("routes", "groups", "groups.csv", "history"):
        assert "orders" in console.get(question).text
        assert "secret" not in console.get(question).text
    assert console.get("message", id=secret.id).json() == []
    assert console.post("hold", route="orders", key="A").refusal == (403, "not_allowed")
    db.execute("select siding.grant_route('orders', %s, 'operator')", name)
    assert console.post("hold", route="secret", key="A").refusal == (409, "SD001")
    assert console.post("fix", id=secret.id, seen="0....", text="").refusal == (409, "SD002")
    assert console.post("hold", route="orders", key="'); --", note="'").status == 200
    assert db.rows("select actor, group_key from siding.history where action = 'hold'") == [(name, "'); --")]


def test_change_needs_the_token_from_our_own_page(serve, console, db):
    serve(hosts="siding.example.com")
    cookie = console.log_in(*new_clerk(db)).headers["Set-Cookie"]
    assert cookie.split("; ")[1:] == ["HttpOnly", "SameSite=Strict"]
    other = Console(console.port)
    other.log_in(*new_clerk(db))

    fields = "route=orders&seen=" + db.value("select version from siding.routes where route = 'orders'")

    def pause(method="POST", **headers):
        return console.request(
            method, f"/api/pause?{fields}", fields if method == "POST" else None, **headers
        )

    assert pause("GET").refusal == (405, "method")
    assert pause(Siding_Token=None).refusal == (403, "foreign")
    assert pause(Siding_Token=other.token).refusal == (403, "token")
    for origin in ("https://other.example.com", "null", f"http://{HOST}:1"):
        assert pause(Origin=origin).refusal == (403, "foreign")
    assert console.request("POST", "/api/login", "name=a&password=b", Siding_Token=None).status == 403
    assert db.value("select state from siding.routes where route = 'orders'") == "stopped"
    assert pause(Origin="https://siding.example.com").status == 200


def test_console_answers_only_to_its_own_names_and_serves_only_its_own_files(serve, console):
    serve(hosts=["siding.example.com"])
    ours = ["localhost:1", "SIDING.example.com", "[::1]:8420", "192.0.2.1"]
    others = ["other.example.com", "localhost.example.com", "127.0.0.1.example.com", "[", ""]
    assert [console.request("GET", "/", Host=host).status for host in ours + others] == [200] * 4 + [421] * 5
    assert console.request("GET", "/metrics", Host="other.example.com").status == 200

    policy = console.request("GET", "/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    for path in ("/../statements/fix.sql", "/fix.sql", "/assets/main.js", "/api/metrics", "/api/", "/main"):
        assert console.request("GET", path).status == 404


def test_session_ends_by_logout_by_a_new_password_and_when_idle(serve, console, db):
    serve(session_idle="3s")
    name, password = new_clerk(db)
    console.log_in(name, password)
    console.post("logout")
    assert console.get("routes").refusal == (401, "logged_out")

    console.log_in(name, password)
    db.execute(f"alter role {name} password 'other'")
    assert console.get("routes").status == 401
    db.execute(f"alter role {name} password '{password}'")
    assert console.get("routes").refusal == (401, "logged_out")

    assert console.log_in(name, password).status == 200
    wait_for_value(lambda: console.get("routes", background=1).status, 401)


def test_connection_that_is_lost_at_the_password_ends_no_session(serve, console, db, intercept):
    proxy = intercept(db)
    serve(database={"timeout": "5s"})
    console.log_in(*new_clerk(db))
    proxy.stall_at(b"c=biws")  # SCRAM's proof
    assert console.get("routes").refusal == (503, "database")
    proxy.resume()
    assert console.get("routes").status == 200


def test_limit_of_connections_is_named_and_ends_neither_a_session_nor_the_metrics(serve, siding, console, db):
    own_name, url = db.new_login("in role siding_viewer")
    serve().stop()
    siding.configure(database={"url": url}, admin=console.settings()).spawn("console")
    assert console.wait().metrics()["siding_database_up"] == 1
    db.execute(f'alter role "{own_name}" connection limit 0')
    db.execute("select siding.pause('orders')")
    wait_for(
        lambda: console.metrics().get('siding_route_state{route="orders",state="paused"}') == 1,
        "the pause in the metrics",
    )

    name, password = new_clerk(db)
    console.log_in(name, password)
    db.execute(f'alter role "{name}" connection limit 0')
    refused = console.get("routes")
    assert refused.refusal == (503, "database")
    assert "no connection left" in refused.text
    db.execute(f'alter role "{name}" connection limit -1')
    assert console.get("routes").status == 200


def test_guesses_are_limited_for_each_name_and_address_and_never_logged(serve, console, db):
    process = serve()
    name, password = new_clerk(db)
    assert console.log_in(db.address.user, "").refusal == (401, "refused")
    assert {console.log_in(name, password).status for _ in range(8)} == {200}
    assert [console.log_in(name, "hunter2").status for _ in range(5)] == [401] * 5
    refused = console.log_in(name, password)
    assert refused.refusal == (429, "throttled")
    assert int(refused.headers["Retry-After"]) <= 30
    assert console.log_in("n" * 64, password).status == 400
    assert any(console.log_in(f"hunter{n}", "x").status == 429 for n in range(200))
    assert "login_refused" in process.log
    assert "hunter" not in process.log
    assert password not in process.log


def test_server_that_asks_for_no_password_lets_nobody_in_unless_told(serve, siding, console, own_db):
    db = own_db()
    (db.server.data / "pg_hba.conf").write_text(f"host all all {HOST}/32 trust\n")
    db.server.restart()
    process = serve()
    assert console.log_in(db.address.user, "anything").refusal == (401, "trusted")
    process.stop()

    serve(require_password=False)
    assert console.log_in(db.address.user, "anything").status == 200
    assert "act as any login" in siding.command("check").printed


def test_url_without_a_database_still_leads_to_the_engines(serve, siding, console, own_db):
    db = siding.database = Database(own_db().address, name="siding")
    serve(database={"url": db.url.removesuffix("/siding")})
    assert console.log_in(*new_clerk(db)).json()[0]["sees"] == ["orders"]


def test_bad_values_are_refused_and_requests_have_limits(serve, console, db):
    process = serve()
    console.log_in(*new_clerk(db))
    for body in ("route=orders&key=A%00B", "route=orders&key=%ff", "route=orders&key=A\0", "a=1&" * 40):
        assert console.request("POST", "/api/hold", body).refusal == (400, "malformed")
    assert console.get("message", id="x").refusal == (400, "malformed")
    assert console.get("groups", offset=-1).refusal == (400, "malformed")
    assert console.post("hold", route="orders").refusal == (409, "SD006")
    assert console.request("POST", "/api/hold", b"x" * (4 * 2**20 + 1)).status == 413
    assert db.value("select count(*) from siding.history where action = 'hold'") == 0

    def is_cut_off(client):
        client.sendall(b"G")
        return select.select([client], [], [], 0)[0]

    process.stop()
    serve(timeout="1s")
    with socket.create_connection((HOST, console.port)) as slow, suppress(ConnectionError):
        wait_for(lambda: is_cut_off(slow), "the end of a connection that never finishes its request")


@pytest.mark.soak
def test_export_goes_on_past_the_timeout_while_it_is_being_read(serve, console, db):
    serve(timeout="2s")
    console.log_in(*new_clerk(db))
    db.execute("select siding.hold('orders', n::text, repeat('x', 1000)) from generate_series(1, 25000) n")
    with closing(http.client.HTTPConnection(HOST, console.port)) as connection:
        connection.request("GET", "/api/groups.csv", headers={"Cookie": console.cookie})
        answer, size = connection.getresponse(), 0
        while piece := answer.read(1 << 16):
            size += len(piece)
            time.sleep(0.015)  # a slow line
    assert size == int(answer.headers["Content-Length"]) > 25_000_000


def test_open_transaction_elsewhere_delays_only_its_own_group(serve, console, db):
    process = serve()
    console.log_in(*new_clerk(db))
    db.hold("A")
    with db.connect() as colleague:
        colleague.execute("select siding.release('orders', 'A')")
        assert console.post("hold", route="orders", key="B").status == 200
        assert console.post("release", route="orders", key="A").refusal == (409, "locked")
        process.stop()


def test_tls_is_required_off_loopback_unless_switched_off_by_name(siding, target):
    def check(expect, **admin):
        siding.configure(route(INBOX, target), admin={"listen": "0.0.0.0:8420", **admin})
        return siding.command("check", expect=expect).printed

    assert "passwords would cross the network unencrypted" in check(2)
    check(0, require_tls=False)
    check(0, console=False)
    siding.configure(route(INBOX, target))
    assert "has no admin.listen" in siding.command("console", expect=2).printed


def test_tls_has_a_secure_cookie_and_a_new_certificate_keeps_sessions(serve, console, db, authority):
    cert, key = authority.issue("first")
    process = serve(tls={"cert": cert, "key": key})
    console.tls = ssl.create_default_context(cafile=authority.certificate)
    assert console.log_in(*new_clerk(db)).headers["Set-Cookie"].endswith("; Secure")

    def served():
        return ssl.get_server_certificate((HOST, console.port))

    first = served()
    for new, old in zip(authority.issue("second"), (cert, key), strict=True):
        shutil.copy(new, old)
    process.signal(signal.SIGHUP)
    wait_for(lambda: served() != first, "the new certificate")
    assert console.get("routes").status == 200


def test_console_works_through_a_pooler_and_can_be_switched_off(serve, console, db, pgbouncer):
    process = serve()
    console.log_in(db.address.user, db.address.password)
    assert console.post("hold", route="orders", key="A").status == 200
    assert console.get("group", route="orders", key="A").json()[0]["state"] == "held"
    assert console.metrics()['siding_parked_messages{route="secret"}'] == 1
    process.stop()

    serve(console=False)
    statuses = [console.request("GET", path).status for path in ("/", "/api/routes", "/metrics", "/readyz")]
    assert statuses == [404, 404, 200, 200]
