"""The console in a browser, as a clerk uses it."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

from harness import Message, Reply, many_orders, on_classic, order, orders, wait_for, wait_for_value
from harness.clerk import begin_fix, confirm, edit, open_group, press
from harness.console import Console, download
from harness.spreadsheet import read_sheet

pytestmark = on_classic

OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>&amp;'


def test_clerk_finds_fixes_and_releases_an_order(visit, broker, target, db, page):
    name, _ = visit()
    wrong = order("A", 2, extra={"country": "XX", "invoice": 12345678901234567890123})
    broker.publish([order("A", 1), wrong, *orders("A3 B1")])
    db.wait_for_group("A", state="blocked", message_count=2)

    page.reload()
    expect(page.get_by_role("region", name="orders")).to_contain_text("Running")
    page.get_by_role("link", name="1 group needs a person").click()
    page.get_by_role("link", name="A", exact=True).click()
    expect(page.get_by_role("listitem")).to_contain_text([re.compile("Blocking"), re.compile('"n": 3')])
    expect(page.get_by_role("region", name="Why it is parked")).to_contain_text("country XX is unknown")

    press(page, "Fix")
    edit(page, '"XX"', '"DE')
    expect(page.get_by_role("dialog")).to_contain_text("near line 4")
    press(page, "Review the change")
    expect(page.get_by_role("alert")).to_have_text("Correct that first.")
    edit(page, '"DE', '"DE"')
    press(page, "Review the change")
    expect(page.locator("del")).to_have_text(['"country": "XX",'])
    expect(page.locator("ins")).to_have_text(['"country": "DE",'])
    page.get_by_label("Note").fill("confirmed by phone")
    press(page, "Save and release")

    target.wait_and_judge(broker.published)
    assert target.tries("A2")[-1].body == wrong.body.replace(b"XX", b"DE")
    assert db.rows("select action, note from siding.history where actor = %s order by id", name) == [
        ("fix", "confirmed by phone"),
        ("release", "confirmed by phone"),
    ]
    expect(page.get_by_text("Nothing of this group is parked")).to_be_visible()
    press(page, "Show the change")
    expect(page.locator("ins mark")).to_have_text("DE")


def test_markup_in_a_key_a_body_an_error_and_a_note_stays_text(visit, broker, target, db, page, console):
    visit()
    target.script = lambda request: Reply(422, MARKUP.encode())
    broker.publish([Message(MARKUP.encode(), MARKUP, headers={"<b>": MARKUP})])
    db.wait_for_group(MARKUP, state="blocked")

    def check(count):
        expect(page.get_by_text(MARKUP)).to_have_count(count)
        assert page.locator("main img, main script, dialog img, dialog script, main b").count() == 0

    page.get_by_role("link", name="Failure reasons").click()
    page.get_by_role("link", name="HTTP 422").click()
    check(2)
    page.get_by_role("link", name=MARKUP).click()
    check(6)  # title, error, timeline, body, header and history
    press(page, "Hold")
    page.get_by_label("Note").fill(MARKUP)
    page.keyboard.press("Enter")
    check(8)
    press(page, "Fix")
    expect(page.get_by_role("textbox", name="Body")).to_have_value(MARKUP)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="History").click()
    check(4)
    assert page.title() == "History · Siding"
    with pytest.raises(Exception, match=r"TrustedHTML|Sink type mismatch"):
        page.evaluate("document.body.innerHTML = '<b>'")


def test_edit_is_kept_after_a_conflict_and_replaces_a_colleagues_only_on_request(
    visit, broker, db, page, console
):
    visit()
    broker.publish([order("A", 1, extra={"country": "XX"})])
    head = db.wait_for_group("A", state="blocked").head_message_id
    begin_fix(page, console, "A")
    db.execute("select siding.fix_text(%s, 'XX', 'FR')", head)

    press(page, "Review the change")
    press(page, "Save and release")
    expect(page.get_by_role("alert")).to_contain_text(f"corrected message {head}")
    theirs = page.get_by_role("region", name="Your colleague's change").locator("mark")
    expect(theirs).to_have_text(["XX", "FR"])
    press(page, "Save and release")
    expect(page.get_by_role("alert")).to_contain_text("tick the box")
    assert "FR" in db.messages("A")[0].payload
    assert db.group("A").state == "blocked"
    press(page, "Back")
    expect(page.get_by_role("textbox", name="Body")).to_have_value(re.compile("DE"))
    expect(theirs).to_have_text(["XX", "FR"])

    press(page, "Review the change")
    replace = page.get_by_label("Replace my colleague's version")
    replace.check()
    db.execute("select siding.fix_text(%s, 'FR', 'IT')", head)
    press(page, "Save only")
    expect(theirs).to_have_text(["XX", "IT"])
    expect(replace).not_to_be_checked()
    replace.check()
    press(page, "Save only")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert "DE" in db.messages("A")[0].payload


def test_edit_changes_only_the_bytes_that_were_edited(visit, broker, db, page, console):
    xml = '<?xml version="1.0" encoding="{}"?>\r\n'
    xml += '<a  b="ü"><!-- c -->\r\n\t<c>XX</c><d> </d><e>1\r\n2</e></a>\r\n'
    bodies = {
        "json": b'\xef\xbb\xbf{ "a":1.50,\r\n\t"a" :"XX", "b":[ ],"c":"\\u00fc\\""}\n',
        "xml": xml.format("ISO-8859-1").encode("latin-1"),
        "text": b"one\r\nXX \ntwo\rthree\r\n",
        "binary": b"\x00\xffXX\x80",
    }
    visit()
    broker.publish([Message(body, key) for key, body in bodies.items()])
    for key, body in bodies.items():
        db.wait_for_group(key, state="blocked")
        begin_fix(page, console, key, *(("58 58", "44 45") if key == "binary" else ("XX", "DE")))
        press(page, "Review the change")
        press(page, "Save only")
        expect(page.get_by_text("Edited")).to_be_visible()
        assert db.messages(key)[0].payload_bytes == body.replace(b"XX", b"DE")


def test_groups_of_one_reason_are_released_or_skipped_after_a_count(visit, broker, target, db, page):
    visit(at="#reasons")
    expect(page.get_by_text("Nothing has failed")).to_be_visible()
    target.script = lambda request: Reply(422, b"period 7 is closed") if request.number == 1 else 200
    broker.publish(many_orders(3, 2))
    wait_for_value(lambda: list(db.groups().values()), [("blocked", 2)] * 3)
    page.reload()

    confirm(page, "Release", "Release 3 groups")
    wait_for_value(
        lambda: db.column("select attempts from siding.parked_messages where attempts > 0"), [2] * 3
    )
    page.reload()
    press(page, "Skip")
    expect(page.get_by_role("dialog")).to_contain_text("period 7 is closed")
    broker.publish(orders("late1"))
    db.wait_for_group("late", state="blocked")
    press(page, "Skip 3 messages")
    expect(page.get_by_role("alert")).to_contain_text("nothing was done")
    press(page, "Skip 4 messages")

    db.wait_until_empty()
    assert sorted(each.label for each in target.requests if each.accepted) == ["c0-2", "c1-2", "c2-2"]


def test_search_that_is_typed_while_the_list_loads_is_kept(visit, page):
    visit(at="#groups")
    expect(page.get_by_text("Nothing is parked")).to_be_visible()
    held = []
    page.route(re.compile(r"api/groups\?state=held"), lambda request: held.append(request))

    page.get_by_label("State").select_option("Held")
    expect(page.get_by_role("main")).to_have_attribute("aria-busy", "true")
    page.get_by_label("Search").fill("C5")
    wait_for(lambda: page.title() and held, "the page's question")  # any call lets Playwright run the route
    held[0].continue_()

    expect(page.get_by_text("No group matches")).to_be_visible()
    page.keyboard.type("7")
    expect(page.get_by_label("Search")).to_have_value("C57")


def test_groups_are_searched_sorted_paged_shared_and_exported(visit, broker, db, page):
    visit(at="#groups")
    expect(page.get_by_text("Nothing is parked")).to_be_visible()
    broker.publish([*many_orders(60, 1, extra={"country": "XX"}), *[Message(b"XX", "=1+1 ü&#")] * 30])
    db.wait_for_group("=1+1 ü&#", message_count=30)
    db.wait_for("select blocked_count from siding.routes", 61)
    db.hold("c7-")
    rows = page.locator("tbody tr")

    page.get_by_label("Sort").select_option("Most messages")
    expect(rows).to_have_count(50)
    expect(rows.first).to_contain_text("=1+1 ü&#")
    page.get_by_role("link", name="Next").click()
    expect(rows).to_have_count(11)
    page.get_by_label("State").select_option("Held")
    expect(rows).to_contain_text(["c7-"])
    page.get_by_label("Search").fill("C5")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No group matches")).to_be_visible()
    page.get_by_label("State").select_option("Any state")
    expect(rows).to_have_count(11)
    page.reload()
    expect(rows).to_have_count(11)
    found = page.url
    rows.first.get_by_role("link").click()
    page.get_by_role("listitem").get_by_role("link").click()
    page.get_by_role("link", name="Back to the list").click()
    expect(rows).to_have_count(11)
    expect(page).to_have_url(found)

    page.get_by_role("link", name="Groups").click()
    expect(rows).to_have_count(50)
    name, content = download(page, page.get_by_role("button", name="Export").first)
    assert name == "groups.xlsx"
    assert len(read_sheet(content)) == 61
    name, content = download(page, page.get_by_role("button", name="Export as CSV"))
    assert name == "groups.csv"
    keys = [row["group_key"] for row in csv.DictReader(content.decode("utf-8-sig").splitlines(keepends=True))]
    assert len(keys) == 61
    assert "'=1+1 ü&#" in keys

    page.get_by_label("Sort").select_option("Most messages")
    page.get_by_role("link", name="=1+1 ü&#").click()
    expect(page.get_by_role("listitem")).to_have_count(25)
    page.get_by_role("link", name="Later").click()
    expect(page.get_by_role("listitem")).to_have_count(5)


def test_every_other_action_goes_on_record(visit, broker, target, db, page, console):
    name, _ = visit(group_by="json:/customer", order={"sequence": {"by": "json:/n", "gap_timeout": "1h"}})
    keyless = Message(json.dumps({"n": 1}).encode())
    broker.publish([order("A", 1, extra={"country": "XX"}), *orders("A2 B2 C2 C3"), keyless])
    db.wait_for_group("A", state="blocked", message_count=2)
    db.wait_for_group("(no key)", state="blocked")

    open_group(page, console, "A")
    confirm(page, "Skip")
    target.wait_for("A2")
    open_group(page, console, "B")
    confirm(page, "Stop waiting")
    target.wait_for("B2")
    broker.publish(orders("B2", extra={"run": 2}))
    db.wait_for_group("B", state="blocked")
    open_group(page, console, "C")
    confirm(page, "Skip all")
    open_group(page, console, "B")
    confirm(page, "Take as new")
    open_group(page, console, "(no key)")
    press(page, "Move to a group")
    page.get_by_role("textbox", name="Group").fill("D")
    page.keyboard.press("Enter")
    page.get_by_label("Make a new group").check()
    press(page, "Move")
    db.wait_for_group("D", state="held")
    expect(page.get_by_role("dialog")).to_have_count(0)
    open_group(page, console, "D")
    confirm(page, "Release", "End the hold")
    db.wait_until_empty()
    page.get_by_role("link", name="Overview").click()
    confirm(page, "Pause")
    expect(page.get_by_role("region", name="orders")).to_contain_text(f"Paused by {name}")
    confirm(page, "Resume")

    query = "select action from siding.history where actor = %s and action <> 'hold' order by id"
    actions = " ".join(db.column(query, name))
    assert actions == "skip release pass_gap skip skip restart_order regroup regroup release pause resume"


def test_viewer_on_a_narrow_screen_can_look_by_keyboard_and_do_nothing(visit, broker, db, page, console):
    page.set_viewport_size({"width": 360, "height": 700})
    visit("viewer")
    broker.publish([Message(b"XX" * 500, "k" * 200)])
    db.wait_for_group("k" * 200, state="blocked")

    for name in ("Failure reasons", "History", "Overview", "Groups"):
        page.get_by_role("link", name=name, exact=True).press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        assert page.evaluate(OVERFLOW) == 0
    for _ in range(8):  # the two exports, the five of the filters, the first group
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Body")).to_have_text("XX" * 500)
    assert page.evaluate(OVERFLOW) == 0
    expect(page.locator("main").get_by_role("button")).to_have_text(["Text", "Hex"])


def test_edit_outlasts_the_session_and_a_database_that_is_away(
    visit, broker, target, db, page, console, intercept
):
    proxy = intercept(db)
    name, password = visit()
    broker.publish([order("A", 1, extra={"country": "XX"})])
    db.wait_for_group("A", state="blocked")
    begin_fix(page, console, "A")
    press(page, "Review the change")
    elsewhere = Console(console.port)
    for _ in range(20):  # a login has no more sessions than this
        elsewhere.cookie = ""
        elsewhere.log_in(name, password)

    press(page, "Save and release")
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    target.wait_for("A1")
    db.wait_until_empty()

    proxy.stop()
    page.get_by_role("link", name="Groups", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("The database is away")
    proxy.start()
    press(page, "Try again")
    expect(page.get_by_text("Nothing is parked")).to_be_visible()
    press(page, "Log out")
    expect(page.get_by_role("dialog", name="Log in")).to_be_visible()
