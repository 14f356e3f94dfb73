"""What a clerk does in the console's pages."""

from playwright.sync_api import expect

from .waiting import wait_for_value


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def confirm(page, name, label=None):
    press(page, name)
    press(page.get_by_role("dialog"), label or name)
    expect(page.get_by_role("dialog")).to_have_count(0)


def open_group(page, console, key):
    expect(page.locator("form[aria-busy=true]")).to_have_count(0)  # a page cannot be left during an action
    page.goto(f"{console.url}#group?route=orders&key={key}")
    expect(page.get_by_role("heading", level=1)).to_have_text(key)


def refresh_until(page, locator):
    """Lets time pass on the page's clock. The page is left alone otherwise."""
    wait_for_value(lambda: page.clock.fast_forward(15_000) or locator.count(), 1)


def edit(page, old, new):
    box = page.get_by_role("textbox", name="Body")
    assert old in box.input_value()
    box.fill(box.input_value().replace(old, new))


def begin_fix(page, console, key, old="XX", new="DE"):
    """Edits the body of the group's first message, and leaves the editor open."""
    open_group(page, console, key)
    press(page, "Fix")
    edit(page, old, new)
