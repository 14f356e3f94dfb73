"""An action in the console does only what its question said, and the editor changes only what was edited."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from harness import Message, Reply, judge, on_classic, order, orders, wait_for, wait_for_value
from harness.clerk import begin_fix, confirm, edit, open_group, press, refresh_until

pytestmark = on_classic

WRONG = {"country": "XX"}


def dialog(page):
    return page.get_by_role("dialog")


def refused(page, label, words):
    press(dialog(page), label)
    expect(dialog(page).get_by_role("alert")).to_contain_text(words)


def test_no_action_lifts_a_hold_or_a_pause_that_was_not_seen(visit, broker, target, db, page, console):
    visit(has_clock=True)
    broker.publish([order(key, number, extra=WRONG) for key in "ABC" for number in (1, 2)])
    words = re.compile(rf'{db.address.user} held the group at .* \("do not send"\)')

    def open_then_hold(key, name):
        db.wait_for_group(key, state="blocked", message_count=2)
        open_group(page, console, key)
        press(page, name)
        db.execute("select siding.hold('orders', %s, 'do not send')", key)

    open_then_hold("A", "Fix")
    edit(page, "XX", "DE")
    press(page, "Review the change")
    page.get_by_label("Note").fill("by phone")
    refused(page, "Save and release", words)
    expect(page.get_by_role("button", name="Save and release")).to_have_count(0)
    press(page, "Save only")
    expect(page.get_by_text("Edited")).to_be_visible()
    assert db.rows("select note from siding.history where action = 'fix'") == [("by phone",)]

    open_then_hold("B", "Skip")
    refused(page, "Skip", words)
    press(dialog(page), "Skip")
    expect(page.get_by_role("listitem")).to_have_count(1)

    open_then_hold("C", "Release")
    refused(page, "Release", words)
    page.keyboard.press("Enter")
    expect(dialog(page)).to_have_accessible_name("End the hold, and release this group?")
    press(page, "Cancel")
    assert db.groups() == {"A": ("held", 2), "B": ("held", 1), "C": ("held", 2)}
    assert len(target.requests) == 3

    page.get_by_role("link", name="Overview").click()
    press(page, "Pause")
    db.execute("select siding.pause('orders', 'stocktaking')")
    refused(page, "Pause", "stocktaking")
    press(page, "Close")
    press(page, "Resume")
    db.execute("select siding.resume('orders'), siding.pause('orders', 'audit')")
    refused(page, "Resume", '("audit")')
    assert db.value("select state from siding.routes") == "paused"
    press(dialog(page), "Resume")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()


def test_skips_take_only_the_messages_that_were_seen(visit, broker, target, db, page, console):
    visit(has_clock=True)
    broker.publish(orders("A1 A2", extra=WRONG))
    db.wait_for_group("A", state="blocked", message_count=2)
    open_group(page, console, "A")
    press(page, "Skip all")
    target.script = lambda request: 422 if request.number > 2 else 200
    db.release("A")
    db.wait_until_empty()
    broker.publish(orders("A3 A4"))
    head = db.wait_for_group("A", state="blocked", message_count=2).head_message_id
    refused(page, "Skip all", "released the group")
    expect(dialog(page)).to_contain_text(f"All from message {head} on")
    press(page, "Cancel")

    page.get_by_role("link", name="Failure reasons").click()
    press(page, "Skip")
    expect(dialog(page)).to_be_visible()
    db.execute("select siding.fix_text(%s, '3', '0')", head)
    refused(page, "Skip 1 message", f"corrected message {head}")
    expect(dialog(page)).to_contain_text("This no longer applies")
    assert db.groups() == {"A": ("blocked", 2)}


def test_dialog_is_not_left_while_it_acts_or_holds_an_edit(visit, broker, db, page, console):
    visit(has_clock=True)
    broker.publish(orders("A1", extra=WRONG))
    db.wait_for_group("A", state="blocked")
    open_group(page, console, "A")
    here = page.url

    press(page, "Hold")
    with db.connect() as colleague:
        colleague.execute("update siding.parked_messages set payload = payload")
        press(dialog(page), "Hold")
        expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
        for _ in range(3):
            page.keyboard.press("Escape")
        expect(dialog(page)).to_be_visible()
    expect(page.get_by_text("Held by")).to_be_visible()

    press(page, "Release")
    page.evaluate("history.back()")
    expect(page.get_by_role("heading", level=1)).to_have_text("Overview")
    expect(dialog(page)).to_have_count(0)

    begin_fix(page, console, "A")
    for _ in range(5):
        page.keyboard.press("Escape")
    press(page, "Keep editing")
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()
    page.evaluate("history.back()")
    press(page, "Keep editing")
    assert page.url == here
    expect(page.get_by_role("textbox", name="Body")).to_have_value(re.compile("DE"))
    page.evaluate("history.back()")
    press(page, "Discard")
    expect(page.get_by_role("heading", level=1)).to_have_text("Overview")
    expect(dialog(page)).to_have_count(0)


def test_page_says_what_a_group_waits_for_and_follows_it(visit, broker, target, db, page, console):
    visit(has_clock=True, order={"sequence": {"by": "json:/n", "gap_timeout": "1s"}})
    broker.publish([*orders("A1 A5 A6"), order("B", 1, extra=WRONG), *orders("B2")])
    db.wait_for_group("A", state="blocked", message_count=2)
    db.wait_for_group("B", state="blocked", message_count=2)
    why = page.get_by_role("region", name="Why it is parked")

    open_group(page, console, "A")
    expect(page.get_by_role("button", name="Wait longer")).to_be_visible()
    expect(page.get_by_role("button", name="Release")).to_have_count(0)
    expect(page.get_by_text("Blocking")).to_have_count(0)
    press(page, "Stop waiting")
    expect(dialog(page)).to_have_accessible_name("Go on without numbers 2 to 4?")
    press(dialog(page), "Stop waiting")
    target.wait_for("A6")

    open_group(page, console, "B")
    expect(page.get_by_text("Blocking")).to_have_count(1)
    press(page, "Skip")
    page.get_by_label("Then send").uncheck()
    press(dialog(page), "Skip")
    expect(why).to_contain_text("after a skip")
    expect(page.get_by_text("Blocking")).to_have_count(0)

    press(page, "Hex")
    db.execute("select siding.pause('orders'), siding.release('orders', 'B')")
    refresh_until(page, why.get_by_text("the route to be resumed"))
    expect(why).not_to_contain_text("about to be sent")
    expect(page.get_by_role("button", name="Hex")).to_have_attribute("aria-pressed", "true")
    db.execute("select siding.resume('orders')")
    refresh_until(page, page.get_by_text("Nothing of this group is parked"))


def test_group_with_nothing_parked_is_held_and_a_slip_in_a_name_is_caught(
    visit, siding, broker, target, db, page, console
):
    visit(has_clock=True, group_by="json:/customer")
    page.get_by_role("link", name="Groups", exact=True).click()
    press(page, "Hold a group")
    page.get_by_role("textbox", name="Group").fill("c")
    refused(page, "Hold", "No group “c” is on record")
    page.get_by_label("spell it exactly").check()
    press(dialog(page), "Hold")
    expect(page.get_by_role("heading", level=1)).to_have_text("c")
    siding.command("drain")

    broker.publish([*orders("c1 c2 d1"), Message(json.dumps({"n": 3}).encode())])
    target.wait_for("d1")
    db.wait_for_group("c", state="held", message_count=2)
    db.wait_for_group("(no key)", state="blocked")
    siding.command("drain", "--include-blocked", expect=3)
    assert [each.label for each in target.requests] == ["d1"]

    open_group(page, console, "(no key)")
    press(page, "Move to a group")
    page.get_by_role("textbox", name="Group").fill("c ")
    refused(page, "Move", "ends with a space. There is a group “c”")
    page.get_by_role("textbox", name="Group").fill("C")
    refused(page, "Move", "There is a group “c”")
    page.get_by_label("Make a new group").check()
    press(page, "Move")
    wait_for(lambda: [each.position for each in db.messages("C")] == [1], "the first move")
    expect(dialog(page)).to_have_count(0)
    open_group(page, console, "C")
    press(page, "Move to a group")
    page.get_by_role("textbox", name="Group").fill("C")
    press(dialog(page), "c")
    refused(page, "Move", "There is a group “C”")
    page.get_by_label("I mean").check()
    press(page, "Move")
    wait_for_value(lambda: [each.position for each in db.messages("c")], [1, 2, 3])

    expect(dialog(page)).to_have_count(0)
    open_group(page, console, "c")
    confirm(page, "Release", "End the hold")
    wait_for_value(lambda: [json.loads(each.body)["n"] for each in target.requests[1:]], [1, 2, 3])
    judge(broker.published[:3], target.requests[:3]).check()


def test_editor_checks_and_shows_any_body(visit, broker, target, db, page, console):
    visit(has_clock=True)
    target.script = lambda request: Reply(
        422, "Land ungültig".encode("latin-1"), {"Content-Type": "text/plain; charset=ISO-8859-1"}
    )
    bodies = {
        "mixed": b"<a>\r\n<b>one\ntwo XX\r\nthree\rfour</b>\n</a>",
        "broken": b'{"country": "XX",}',
        "long": b'{"text": "' + b"ab, " * 90_000 + b'XX"}',
        "latin": b'<?xml version="1.0" encoding="ISO-8859-1"?><a>XX</a>',
        "huge": b"line\n" * 500_000 + b"XX\n" + b"line\n" * 1000,
    }
    broker.publish([Message(body, key) for key, body in bodies.items()])
    ids = {key: db.wait_for_group(key, state="blocked").head_message_id for key in bodies}

    def save(key):
        press(page, "Review the change")
        expect(page.locator("mark")).to_have_text(["XX", "DE"])
        press(page, "Save only")
        expect(page.get_by_text("Edited")).to_be_visible()
        assert db.messages(key)[0].payload_bytes == bodies[key].replace(b"XX", b"DE")

    for key in ("mixed", "long"):
        begin_fix(page, console, key)
        save(key)
    expect(page.get_by_role("region", name="Why it is parked")).to_contain_text("Land ungültig")

    begin_fix(page, console, "broken")
    refused(page, "Review the change", "Correct that first.")
    edit(page, '"DE"', "“DE”")
    expect(dialog(page)).to_contain_text("The character “ (U+201C) in line 1")
    edit(page, "“DE”", '"DE"')
    page.get_by_label("Save it all the same").check()
    save("broken")

    begin_fix(page, console, "latin", new="5 €")
    press(page, "Review the change")
    refused(page, "Save only", 'the character "€" (U+20AC)')
    page.keyboard.press("Escape")
    press(page, "Discard")

    db.execute("select siding.fix_text(%s, 'XX', 'DE')", ids["huge"])
    db.execute("select siding.fix_text(%s, e'one\\n', e'one\\r\\n')", ids["mixed"])
    for key, marks in (("huge", ["XX", "DE"]), ("mixed", ["LF", "CR LF"])):
        open_group(page, console, key)
        page.get_by_role("button", name="Show the change").first.click()
        expect(page.locator("mark")).to_have_text(marks)
        press(page, "Close")

    assert page.evaluate(Path(__file__).with_name("edit_trials.js").read_text()) == []
