"""SIGHUP reads the file, its secrets and its certificates again, and disturbs no delivery."""

import shutil

from harness import Reply, judge, many_orders, on_classic, on_each_source, orders, route
from harness.certificates import Authority


@on_classic
def test_new_secret_and_certificate_end_an_outage(siding, broker, new_target, authority, db):
    target = new_target(authority.server_context())
    target.script = lambda request: 200 if request.headers["authorization"] == "Bearer new" else 401
    token, trusted = siding.folder / "token", siding.folder / "ca.pem"
    token.write_text("old\n")
    shutil.copy(Authority().certificate, trusted)
    http = target.http(headers={"Authorization": "Bearer ${file:token}"}, tls={"ca": "ca.pem"})
    process = siding.start(route(broker, http))
    broker.publish(orders("A1 A2"))
    assert "certificate" in db.wait_for_group("A", state="retrying").last_error

    shutil.copy(authority.certificate, trusted)
    token.write_text("new\n")
    process.reload()

    target.wait_for("A1 A2")
    process.stop()


@on_each_source
def test_reloads_under_load_repeat_and_reorder_nothing(siding, broker, target):
    target.script = lambda request: Reply(delay_s=0.02)
    process = siding.start(route(broker, target))

    for wave in range(3):
        broker.publish(many_orders(groups=10, each=20, first=wave * 20 + 1))
        target.wait_for_count(wave * 200 + 20)
        process.reload()

    target.wait_for_all(broker.published)
    process.stop()
    judge(broker.published, target.requests).check(allow_repeats=False)


@on_classic
def test_file_that_cannot_be_used_changes_nothing(siding, broker, target, db):
    process = siding.start(route(broker, target)).wait_for_log("is running")
    text = siding.config.read_text()

    for wrong, complaint in [
        (text.replace("backoff: 50ms", "backoff: 50"), "has no unit; going on as before"),
        (text.replace("group_by: key", "group_by: body"), "group_by has changed"),
        (text.replace(db.address.password, "wrong"), "password authentication failed"),
    ]:
        siding.config.write_text(wrong)
        process.reload(complaint)

    broker.deliver("A1", to=target)
    assert "have been read again" not in process.log
