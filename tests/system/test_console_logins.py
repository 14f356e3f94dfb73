"""A browser's tabs share one login, and a person can always end it."""

import pytest
from playwright.sync_api import expect

from harness import route
from harness.clerk import press
from harness.console import log_in, new_clerk


@pytest.fixture
def url(siding, target, console):
    siding.install(route({"inbox": {}}, target), admin=console.settings())
    siding.spawn("console")
    return console.wait().url


def log_in_again(tab, name, password):
    press(tab, "Log out")
    expect(tab.get_by_text("Use your own database login")).to_be_visible()
    log_in(tab, tab.url, name, password)


def test_tab_goes_on_after_a_new_login_in_another_but_never_as_somebody_else(url, db, page):
    anna, bert = new_clerk(db), new_clerk(db)
    log_in(page, url, *anna)
    press(page, "Pause")
    page.get_by_label("Note").fill("typed before")
    other = page.context.new_page()
    other.goto(url + "#history")
    log_in_again(other, *anna)

    press(page.get_by_role("dialog"), "Pause")
    press(page, "Resume")
    log_in_again(other, *bert)
    press(page.get_by_role("dialog"), "Resume")
    expect(page.get_by_text(f"Another tab has logged in as {bert[0]}")).to_be_visible()
    assert db.value("select state from siding.routes") == "paused"
    log_in_again(other, *anna)

    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    assert db.rows("select actor, action, note from siding.history where action <> 'grant' order by id") == [
        (anna[0], "pause", "typed before"),
        (anna[0], "resume", None),
    ]


def test_person_whose_last_grant_is_revoked_is_told_so_and_can_log_out(url, db, page):
    name, password = new_clerk(db)
    log_in(page, url, name, password)
    db.execute("select siding.revoke_route('orders', %s)", name)
    page.reload()
    expect(page.get_by_text("Your login has no route to see")).to_be_visible()
    expect(page.get_by_role("banner")).to_contain_text(name)
    press(page, "Log out")
    expect(page.get_by_text("Use your own database login")).to_be_visible()
    assert page.context.cookies() == []
