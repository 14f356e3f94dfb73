"""A dialog says what its action will do, also to a retrying group, to (no key) and after a timeout."""

from playwright.sync_api import expect

from harness import HANG_UP, Message, on_classic, orders
from harness.clerk import edit, open_group, press

pytestmark = on_classic


def test_skip_without_the_tick_holds_and_says_what_may_have_arrived(visit, broker, target, db, page, console):
    visit(has_clock=True, retry={"backoff": "1h", "max_backoff": "1h", "immediate": 0})
    dialog = page.get_by_role("dialog")
    target.on("A1", HANG_UP)
    target.on("B1", 500)
    broker.publish(orders("A1 A2 B1 B2"))
    for key in "AB":
        db.wait_for_group(key, state="retrying", message_count=2)
    db.execute("select siding.pause('orders')")

    open_group(page, console, "A")
    press(page, "Fix")
    edit(page, "1", "7")
    press(page, "Review the change")
    expect(dialog).to_contain_text("the target may apply both")
    page.keyboard.press("Escape")
    press(page, "Discard")
    for name in ("Release", "Skip all"):
        press(page, name)
        expect(dialog).to_contain_text("1 message of these may already have arrived")
        press(page, "Cancel")
    press(page, "Skip")
    expect(dialog).to_contain_text("It may already have arrived")
    expect(dialog).to_contain_text("wait for the route to be resumed")
    page.get_by_label("Then send").uncheck()
    press(dialog, "Skip")
    expect(dialog).to_have_count(0)

    page.get_by_role("link", name="Failure reasons").click()
    page.get_by_role("row").filter(has_text="500").get_by_role("button", name="Skip").click()
    page.get_by_label("Then release").uncheck()
    expect(dialog).not_to_contain_text("arrived")
    press(dialog, "Skip 1 message")
    expect(dialog).to_have_count(0)
    assert db.groups() == {"A": ("held", 1), "B": ("held", 1)}


def test_questions_about_messages_without_a_key_count_them_and_promise_no_delivery(
    visit, broker, db, page, console
):
    visit(has_clock=True, group_by="json:/customer")
    dialog = page.get_by_role("dialog")
    broker.publish([Message(b'{"n": 1}'), Message(b'{"n": 2}'), Message(b'{"n": 3}'), Message(b"{broken")])
    db.wait_for_group("(no key)", state="blocked", message_count=4)

    page.get_by_role("link", name="Failure reasons").click()
    press(page, "Release")
    expect(dialog).to_contain_text("reads the 4 messages without a key again")
    expect(dialog).not_to_contain_text("send")
    press(page, "Cancel")
    press(page, "Skip")
    expect(dialog).to_have_accessible_name("Skip 3 messages in 1 group?")
    press(dialog, "Skip 3 messages")
    expect(page.get_by_role("row").filter(has_text="not valid JSON")).to_have_count(1)

    open_group(page, console, "(no key)")
    press(page, "Release")
    expect(dialog).to_contain_text(
        "Nothing is sent from this group. Siding reads the message without a key again."
    )
