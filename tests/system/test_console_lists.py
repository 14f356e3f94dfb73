"""The console's lists and charts say what happened, and let a person find it."""

import json
import re
from datetime import timedelta

from playwright.sync_api import expect

from harness import Reply, many_orders, on_classic, orders

pytestmark = on_classic

FAULT = """<?xml version="1.0" encoding="UTF-8"?>
<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/"
  xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:xsd="http://www.w3.org/2001/XMLSchema">
<soapenv:Body><soapenv:Fault><faultcode>soapenv:Client</faultcode><faultstring>{}</faultstring>
</soapenv:Fault></soapenv:Body></soapenv:Envelope>"""


def test_reasons_have_the_targets_words_its_codes_and_shared_values(visit, broker, target, db, page):
    bodies = [
        *[FAULT.format("Posting period is closed")] * 9,
        *[FAULT.format("VAT number is invalid")] * 2,
        json.dumps({"code": "ERR_4012", "message": "Refused"}),
        json.dumps({"code": "ERR_7001", "message": "Refused"}),
        *[json.dumps({"title": "Invalid", "detail": f"order {n}: plant 1200 is shut"}) for n in range(5)],
        *[
            json.dumps({"error": f"tax key {key} is unknown"})
            for key in [*["DE-19"] * 4, *["FR-20"] * 3, "X1"]
        ],
    ]
    target.script = lambda request: Reply(422, bodies[int(request.group.strip("c-"))].encode())
    visit(at="#reasons")
    broker.publish(many_orders(len(bodies), 1))
    db.wait_for("select blocked_count from siding.routes", len(bodies))
    page.reload()

    expect(page.get_by_text("6 reasons")).to_be_visible()
    assert page.locator("tbody tr").evaluate_all(
        "(rows) => rows.map((row) => [row.querySelector('a').textContent, row.cells[2].textContent])"
    ) == [
        ["HTTP 422 fault: Posting period is closed", "9"],
        ["HTTP 422 fault: tax key # is unknown", "8"],
        ["HTTP 422 fault: tax key DE-19 is unknown", "4"],
        ["HTTP 422 fault: tax key FR-20 is unknown", "3"],
        ["HTTP 422 fault: Invalid; order #: plant 1200 is shut", "5"],
        ["HTTP 422 fault: VAT number is invalid", "2"],
        ["HTTP 422 fault: code ERR_4012: Refused", "1"],
        ["HTTP 422 fault: code ERR_7001: Refused", "1"],
    ]
    expect(page.get_by_text(re.compile(r"Such as c\d+-: .* order \d: plant 1200"))).to_have_count(2)
    page.get_by_role("link", name="FR-20").click()
    expect(page.get_by_text("Groups 1 to 3 of 3")).to_be_visible()

    page.go_back()
    page.get_by_role("row").filter(has_text="Of these").filter(has_text="FR-20").get_by_role(
        "button", name="Skip"
    ).click()
    page.get_by_role("dialog").get_by_role("button", name="Skip 3 messages").click()
    expect(page.get_by_text("Skipped 3 messages.")).to_be_visible()
    assert db.value("select count(*) from siding.parked_messages") == len(bodies) - 3


def test_charts_show_what_was_counted_and_when(visit, broker, target, db, page):
    target.script = lambda request: (
        422 if len(target.tries(request.label)) == 1 and request.number == 1 else 200
    )
    visit()
    broker.publish(many_orders(2, 50))
    db.wait_for("select max(peak_message_count) from siding.activity", 100)
    db.wait_for("select blocked_count from siding.routes", 2)
    db.execute("select siding.release_all('orders')")
    db.wait_for("select sum(delivered) from siding.activity", 100)
    busiest = db.value("select max(delivered) from siding.activity")
    page.reload()

    delivered, _, parked = (page.get_by_role("figure").nth(n) for n in range(3))
    expect(delivered.locator("figcaption > *")).to_have_text(
        ["Delivered, last hour", "100", f"highest {busiest} in a minute"]
    )
    expect(parked.locator("figcaption > *")).to_have_text(["Parked messages", "0", "highest 100"])
    expect(parked.locator("text")).to_contain_text([re.compile(r"^\d\d:(00|15|30|45)$")] * 3)
    page.get_by_role("link", name="Last 24 hours").click()
    expect(parked.locator("text")).to_contain_text([re.compile(r"^(00|06|12|18):00$")] * 3)
    expect(delivered.locator("strong")).to_have_text("100")
    expect(parked.locator("small")).to_have_text("highest 100")


def test_history_and_groups_are_searched_as_people_type_and_paged_both_ways(visit, broker, target, db, page):
    target.script = lambda request: 422
    name, _ = visit(at="#history")
    with db.connect() as clerk:
        clerk.execute(f"set session authorization {name}")
        clerk.execute("select siding.pause('orders', 'stocktaking'), siding.resume('orders')")
    db.execute("select siding.hold('orders', key) from unnest('{customer-17,\"Spaced \"}'::text[]) key")
    broker.publish([*many_orders(59, 1), *orders("A1")])
    db.wait_for("select blocked_count from siding.routes", 60)
    page.reload()
    rows = page.locator("tbody tr")

    def search(**typed):
        for label, text in typed.items():
            page.get_by_label(label, exact=True).fill(str(text))
        page.get_by_role("button", name="Search").click()

    def turn(link):
        shown = rows.first.get_attribute("data-key")
        page.get_by_role("link", name=link).click()
        expect(rows.first).not_to_have_attribute("data-key", shown)
        return rows.all_text_contents()

    expect(page.get_by_text("65 entries")).to_be_visible()
    first, second, third = rows.all_text_contents(), turn("Older"), turn("Older")
    assert [len(each) for each in (first, second, third)] == [25, 25, 15]
    expect(page.get_by_role("link", name="Older")).to_have_count(0)
    assert [turn("Newer"), turn("Newer")] == [second, first]
    expect(page.get_by_role("link", name="Newer")).to_have_count(0)

    search(Group="Customer-17 ")
    expect(rows).to_contain_text(["customer-17"])
    search(Group="Spaced")
    expect(rows).to_contain_text(["Spaced␣"])
    search(Group="", Person=f" {name.upper()}")
    expect(rows).to_contain_text(["Resumed", "Paused"])
    page.get_by_label("Action").select_option("Paused")
    expect(page.get_by_text("1 entry")).to_be_visible()
    day = db.value("select occurred_at from siding.history where action = 'pause'").astimezone().date()
    search(From=day + timedelta(days=1))
    expect(page.get_by_text("No entry matches")).to_be_visible()
    search(From=day, To=day)
    expect(rows).to_contain_text(["stocktaking"])
    search(From="", To=day - timedelta(days=1))
    expect(page.get_by_text("No entry matches")).to_be_visible()

    page.get_by_role("link", name="Groups").click()
    expect(page.get_by_text("Groups 1 to 50 of 62")).to_be_visible()
    for typed, key in (("CUSTOMER-17 ", "customer-17"), ("spaced", "Spaced␣")):
        page.get_by_role("searchbox").fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_text("Groups 1 to 1 of 1")).to_be_visible()
        expect(rows).to_contain_text([key])

    page.goto(page.url.split("#")[0] + "#groups?page=9")
    expect(page.get_by_text("Groups 51 to 62 of 62")).to_be_visible()
