"""People hear of what needs them, by webhook and by e-mail."""

import pytest

from harness import Reply, many_orders, on_classic, order, orders, route, wait_for
from harness.smtp import MailServer
from harness.takeover import wait_for_state

pytestmark = on_classic


@pytest.fixture
def new_mail(authority, cleanup):
    def create(security=None, login=None):
        server = MailServer(security, security and authority.server_context(), login).start()
        cleanup.callback(server.stop)
        return server

    return create


def wait_until_all_are_sent(db):
    pending = """select (select count(*) from siding._notices)
                      + (select count(*) from siding._group_states where alert is not null)"""
    db.wait_for(pending, 0)


def test_blocked_group_is_told_once_by_three_processes_with_its_repair(siding, broker, target, db, chat):
    target.on("O'Hara1", Reply(422, b"<!channel> no such ```country```"), 200)
    siding.start(route(broker, target, notify=chat.notify()))
    siding.run()
    siding.run()
    broker.publish(orders("O'Hara1"))

    text = chat.wait_for("blocked")
    assert "route orders: 1 group is blocked" in text
    assert "O'Hara: HTTP 422: &lt;!channel&gt; no such" in text
    assert text.count("```") == 4
    (release,) = (line for line in text.splitlines() if "siding.release" in line)
    db.execute(release)
    target.wait_for("O'Hara1")
    wait_until_all_are_sent(db)
    assert chat.kinds() == ["blocked"]


def test_notice_outlasts_a_channel_that_refuses_and_a_kill(siding, broker, target, chat):
    target.on("A1", 422)
    chat.server.script = lambda request: 500
    process = siding.start(route(broker, target, notify=chat.notify()))
    broker.publish(orders("A1"))
    process.wait_for_log("it will be tried again")
    process.kill()

    chat.server.script = lambda request: 200
    siding.run()
    assert "A: HTTP 422" in chat.wait_for("blocked")
    assert len({each.headers["idempotency-key"] for each in chat.server.requests}) == 1


@pytest.mark.heavy
def test_ten_thousand_blocked_groups_make_one_digest(siding, broker, target, db, chat):
    target.script = lambda request: Reply(422, f"customer {request.group} has no account".encode())
    broker.publish(many_orders(groups=10_000, each=1))
    process = siding.start(route(broker, target, concurrency=256))
    db.wait_for("select group_count from siding.routes", 10_000, within_s=120)
    process.stop()

    siding.start(route(broker, target, notify=chat.notify()))
    text = chat.wait_for("blocked")
    wait_until_all_are_sent(db)
    # The target has accepted nothing, which is told too once it has lasted.
    assert [kind for kind in chat.kinds() if kind != "failing"] == ["blocked"]
    assert "10,000 groups: HTTP 422: customer # has no account" in text
    assert len(text) < 1000


def test_group_that_keeps_failing_is_told_and_later_is_stale(siding, broker, target, chat):
    target.on("A1", Reply(500, b"ledger locked"))
    retry = {"attempts": 1000, "backoff": "50ms", "max_backoff": "1s"}
    siding.start(route(broker, target, retry=retry, notify=chat.notify(after_attempts=2, stale_after="5s")))
    broker.publish(orders("A1"))

    assert "A: HTTP 500: ledger locked" in chat.wait_for("attempts")
    assert "1 group is stale" in chat.wait_for("stale")
    assert "HTTP 500" in chat.wait_for("failing")
    assert sorted(chat.kinds()) == ["attempts", "failing", "stale"]


def test_outage_is_told_and_so_is_its_end(siding, broker, target, db, chat):
    target.script = lambda request: 503
    siding.start(
        route(broker, target, outage={"probe_every": "500ms"}, notify=chat.notify(after_attempts=10))
    )
    broker.publish(many_orders(groups=20, each=1))
    assert "HTTP 503" in chat.wait_for("outage")

    target.script = lambda request: 200
    assert "Nothing needs doing" in chat.wait_for("outage_ended")
    wait_until_all_are_sent(db)
    assert chat.kinds() == ["outage", "outage_ended"]


def test_throttling_that_lasts_is_told_once(siding, broker, target, db, chat):
    target.script = lambda request: 429
    siding.start(route(broker, target, notify=chat.notify()))
    broker.publish(many_orders(groups=20, each=1))
    wait_for_state(db, "throttled")
    assert chat.kinds() == []

    db.execute("update siding._processes set state_since = state_since - interval '1 minute'")

    assert "HTTP 429" in chat.wait_for("throttled")
    target.script = lambda request: 200
    target.wait_for_all(broker.published)
    wait_until_all_are_sent(db)
    assert chat.kinds() == ["throttled"]


def test_full_table_is_told(siding, broker, target, chat):
    target.on("A1", 422)
    siding.start(route(broker, target, limits={"parked_messages": 3}, notify=chat.notify()))
    broker.publish(orders("A1 A2 A3"))

    assert "3 messages parked" in chat.wait_for("full")


def test_scheduled_drain_that_has_not_run_is_told(siding, broker, target, chat):
    siding.start(route(broker, target, drain="scheduled", notify=chat.notify(drain_overdue_after="1s")))

    assert "siding drain --route orders" in chat.wait_for("drain_overdue")


def test_drain_tells_of_what_it_blocked_before_it_exits(siding, broker, target, db, chat):
    target.on("A1", 500, 422)
    process = siding.start(route(broker, target, drain="scheduled", notify=chat.notify()))
    broker.publish(orders("A1"))
    db.wait_for_group("A", state="retrying")
    process.stop()

    siding.command("drain", expect=3)

    assert chat.kinds() == ["blocked"]


@pytest.mark.parametrize("security", [None, "starttls", "smtps"])
def test_mail_arrives_whole(siding, broker, target, new_mail, authority, security):
    login = ("siding", "s3cret") if security == "starttls" else None
    server = new_mail(security, login)
    options = {"to": ["gone@example.com", "clerk@example.com"]}
    if security:
        options["tls"] = {"ca": authority.certificate}
    if login:
        options["user"], options["password"] = login
    answer = "Straße = unbekannt\r\n.\r\nBcc: x@example.com " + "ü" * 60
    target.script = lambda request: Reply(422, answer.encode())
    process = siding.start(route(broker, target, notify={"email": server.settings(**options)}))
    broker.publish([order("A", 1, key="Müller")])

    (mail,) = server.wait_for_count(1)
    assert server.recipients == [["clerk@example.com"]]
    assert (mail["Subject"], mail["Bcc"]) == ("Siding, route orders: 1 group is blocked", None)
    assert "Müller: HTTP 422: Straße = unbekannt" in mail.get_content()
    assert "ü" * 60 in mail.get_content()
    assert "SELECT siding.release('orders', 'Müller');" in mail.get_content()
    assert "s3cret" not in process.log


@pytest.mark.parametrize("security", [None, "starttls"], ids=["no_tls", "unknown_authority"])
def test_mail_never_goes_unprotected_and_holds_up_no_webhook(
    siding, broker, target, new_mail, chat, security
):
    server = new_mail(security)
    target.on("A1", 422)
    process = siding.start(
        route(broker, target, notify=chat.notify(email=server.settings(starttls="required")))
    )
    broker.publish(orders("A1"))

    chat.wait_for("blocked")
    wait_for(lambda: "by email: " in process.log and "will be tried again" in process.log, "the mail to fail")
    assert server.mails == []
