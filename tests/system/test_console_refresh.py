"""A page that is left open stays true, and stays as the person has arranged it."""

from playwright.sync_api import expect

from harness import on_classic, order, route, wait_for_value
from harness.clerk import refresh_until
from harness.console import log_in

SELECTION = "getSelection().toString()"


@on_classic
def test_overview_goes_on_refreshing_under_a_selection_and_after_trouble(visit, db, page, intercept):
    proxy = intercept(db)
    visit(has_clock=True)
    page.get_by_role("heading", name="orders").select_text()
    db.execute("select siding.pause('orders')")
    refresh_until(page, page.get_by_role("button", name="Resume"))
    assert page.evaluate(SELECTION).strip() == "orders"

    proxy.stop()
    refresh_until(page, page.get_by_text("may no longer be true. The database is away"))
    assert page.evaluate(SELECTION).strip() == "orders"
    page.get_by_role("link", name="Last 24 hours").click()
    with page.expect_response(lambda answer: "api/routes" in answer.url):
        page.get_by_role("button", name="Try again").click()
    db.execute("select siding.resume('orders')")
    proxy.start()
    refresh_until(page, page.get_by_role("button", name="Pause"))
    expect(page.get_by_text("may no longer be true")).to_have_count(0)


def test_overview_puts_trouble_first_and_moves_no_route_unasked(siding, target, db, console, page):
    siding.start(*(route({"inbox": {}}, target, name) for name in "abc"), admin=console.settings())
    wait_for_value(lambda: db.column("select state from siding.routes"), ["running"] * 3)
    db.execute("select siding.pause('b')")
    page.clock.install()
    log_in(page, console.wait().url, db.address.user, db.address.password)
    names = page.get_by_role("heading", level=2)
    expect(names).to_have_text(["b", "a", "c"])
    place = names.first.bounding_box()

    target.script = lambda request: 422
    db.execute("select siding.enqueue('c', 'A', '{}')")
    refresh_until(page, page.get_by_text("1 group needs a person"))
    expect(names).to_have_text(["b", "a", "c"])
    assert names.first.bounding_box() == place
    page.get_by_role("button", name="Show trouble first").click()
    expect(names).to_have_text(["c", "b", "a"])
    expect(page.get_by_role("button", name="Show trouble first")).to_have_count(0)


@on_classic
def test_refresh_keeps_tab_selection_scroll_focus_and_typing(visit, broker, db, page, console):
    page.set_viewport_size({"width": 1000, "height": 400})
    visit(has_clock=True, at="#group?route=orders&key=A")
    broker.publish([order("A", 1, extra={"country": "XX", "lines": list(range(400))})])
    db.wait_for_group("A", state="blocked")
    refresh_until(page, page.get_by_role("region", name="Body"))
    body = page.get_by_role("region", name="Body")
    page.get_by_role("button", name="Hex").click()
    page.get_by_text("Where it came from").click()
    body.focus()
    body.evaluate("(body) => { getSelection().selectAllChildren(body); body.scrollTop = 200 }")
    arrangement = f"""(body) => [body.scrollTop, scrollY > 0, {SELECTION}, body === document.activeElement,
        document.querySelector("details").open, document.querySelector("[aria-pressed=true]").textContent]"""
    before = body.evaluate(arrangement)
    assert before[:2] + before[3:] == [200, True, True, True, "Hex"]

    broker.publish([order("A", 2)])
    refresh_until(page, page.get_by_role("listitem").nth(1))
    assert body.evaluate(arrangement) == before
    page.get_by_role("button", name="Skip all").click()
    expect(page.get_by_role("dialog")).to_contain_text("2 messages")
    page.keyboard.press("Escape")

    page.goto(console.url + "#groups?sort=newest")
    page.get_by_label("Search").fill("half typ")
    page.get_by_role("cell", name="orders").evaluate("(cell) => getSelection().selectAllChildren(cell)")
    broker.publish([order("B", 1, extra={"country": "XX"})])
    refresh_until(page, page.get_by_role("link", name="B", exact=True))
    assert page.evaluate("getSelection().anchorNode.closest('tr').querySelector('a').textContent") == "A"
    expect(page.get_by_label("Search")).to_have_value("half typ")
    page.get_by_label("Search").press("Enter")
    expect(page.get_by_text("No group matches")).to_be_visible()
