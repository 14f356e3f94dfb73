"""/metrics, the health checks, hot spots, and the rules and the dashboard of config/."""

import json
import re
import subprocess

import psycopg
import yaml

from harness import many_orders, on_classic, on_kafka, order, orders, route, wait_for, wait_for_value
from harness.scratch import REPOSITORY

RULES = REPOSITORY / "config/prometheus-alerts.yaml"
DASHBOARD = REPOSITORY / "config/grafana-dashboard.json"


def promtool(*arguments, text=None):
    result = subprocess.run(["promtool", *arguments], input=text, text=True, capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr


def wait_for_metrics(console, **wanted):
    names = {f'siding_{name}{{route="orders"}}': value for name, value in wanted.items()}
    wait_for_value(lambda: {name: value for name, value in console.metrics().items() if name in names}, names)


@on_kafka
def test_metrics_count_what_happened_and_outlast_a_reload(siding, broker, target, db, console, tmp_path):
    target.on("customer1", 422)
    process = siding.start(
        route(broker, target, filter={"by": "json:/n", "in": [1, 2]}), admin=console.settings()
    )
    broker.publish(orders("customer1 customer2 B1 B2 B3 C1"))
    counts = {"received_total": 6, "delivered_total": 3, "failed_total": 1, "delivery_seconds_count": 4}
    gauges = {
        "parked_messages": 2,
        "parked_groups": 1,
        "blocked_groups": 1,
        "source_lag": 0,
        "breaker_open": 0,
    }
    wait_for_metrics(console.wait(), **counts, **gauges)
    wait_for_value(lambda: console.metrics()['siding_dropped_total{route="orders",reason="filter"}'], 1)
    wait_for_value(lambda: db.rows("select sum(delivered) a, sum(failed) b from siding.activity"), [(3, 1)])
    assert console.metrics()['siding_oldest_parked_seconds{route="orders"}'] > 0

    text = console.request("GET", "/metrics").text
    promtool("check", "metrics", text=text)
    assert "customer" not in text
    exported = set(re.findall(r"^siding_\w+", text, re.M))
    for file in (RULES, DASHBOARD):
        assert set(re.findall(r"siding_\w+", file.read_text())) <= exported
    documented = set(re.findall(r"`(siding_\w+)`", (REPOSITORY / "docs/monitoring.md").read_text()))
    assert set(re.findall(r"^# TYPE (\w+)", text, re.M)) <= documented

    process.reload("reloaded")
    broker.publish(orders("D1"))
    wait_for_metrics(console, delivered_total=4)


@on_classic
def test_health_stays_green_while_the_target_or_the_database_is_away(
    siding, broker, target, db, console, intercept
):
    def statuses():
        return [console.request("GET", path).status for path in ("/healthz", "/readyz")]

    proxy = intercept(db)
    siding.install(route(broker, target), admin=console.settings(), database={"timeout": "2s"})
    proxy.stop()
    siding.run()
    console.wait()
    assert statuses() == [200, 503]
    proxy.start()
    target.script = lambda request: 503
    broker.publish(many_orders(30, 1))
    wait_for_metrics(console, breaker_open=1)
    wait_for_value(lambda: console.metrics().get('siding_route_state{route="orders",state="outage"}'), 1)
    wait_for_value(statuses, [200, 200])

    proxy.stall()
    wait_for_value(statuses, [200, 503])
    wait_for_value(lambda: console.metrics()["siding_database_up"], 0)
    metrics = console.metrics()
    assert metrics['siding_failed_total{route="orders"}'] > 0
    assert 'siding_parked_groups{route="orders"}' not in metrics
    proxy.resume()


@on_kafka
def test_status_names_the_hottest_groups_and_a_lopsided_partition(siding, broker, target, db):
    even = many_orders(150, 1)
    for place, message in enumerate(even):
        message.partition = place % 3
    hot = [order("whale", n, partition=2) for n in range(1, 301)]
    burst = [*even, *hot, *(order("dolphin", n, partition=0) for n in range(1, 31))]
    siding.start(route(broker, target))
    expected = {("group", "whale"), ("group", "dolphin"), ("partition", f"{broker.stream}/2")}

    def spots():
        (status,) = siding.command("status", "--json").json()
        return {(each["kind"], each["name"]) for each in status["hot_spots"]}

    def is_told_of_a_burst():
        """A report that falls within the burst tells of only a part."""
        since = db.value("select now()")
        broker.publish(burst)
        wait_for(lambda: db.rows("select 1 from siding._traffic where seen_at > %s", since), "a report")
        return spots() == expected

    wait_for(is_told_of_a_burst, "a whole burst's hot spots")
    assert re.search(r"hot group +whale.*lopsided partition", siding.command("status").output, re.S)

    broker.wait_until_settled()
    db.wait_until_empty()
    db.execute("select siding.erase('orders', 'whale')")
    assert ("group", "whale") not in spots()


def test_alert_rules_fire_as_described_and_the_dashboard_parses(tmp_path):
    promtool("check", "rules", RULES)
    promtool("test", "rules", REPOSITORY / "tests/system/alerts_test.yaml")
    runbook = (REPOSITORY / "docs/monitoring.md").read_text()
    assert all(
        f"`{rule['alert']}`" in runbook for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"]
    )

    queries = [
        each["expr"] for panel in json.loads(DASHBOARD.read_text())["panels"] for each in panel["targets"]
    ]
    rules = [
        {"record": f"panel_{n}", "expr": each.replace("$__rate_interval", "5m")}
        for n, each in enumerate(queries)
    ]
    (tmp_path / "panels.yaml").write_text(yaml.safe_dump({"groups": [{"name": "panels", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "panels.yaml")


def test_transaction_that_is_left_open_shows_its_age(siding, target, db, console):
    siding.install(route({"inbox": {}}, target), admin=console.settings()).spawn("console")
    console.wait()
    with psycopg.connect(db.url) as reader:
        reader.execute("set transaction isolation level repeatable read; select 1")
        for _ in range(100):
            db.execute("select pg_current_xact_id()")
        age = 'siding_oldest_transaction_age{route="orders"}'
        wait_for(lambda: console.metrics().get(age, 0) >= 100, "its age")
