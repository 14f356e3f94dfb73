"""Photographs every page of the console: light, dark and narrow. docs/console.png is light-group.png."""

import json

from playwright.sync_api import expect

from harness import wait_for_value
from harness.console import log_in, open_browser

LOOKS = {
    "light": {"viewport": {"width": 1200, "height": 800}},
    "dark": {"viewport": {"width": 1200, "height": 800}, "color_scheme": "dark"},
    "narrow": {"viewport": {"width": 375, "height": 720}},
}
TYPOS = ["Germny", "Germny", "Frnace", "Germny", "Japn"]
# The demo has no past, so the charts are given a made-up hour.
PAST = """
    insert into siding._minutes
    select id, date_trunc('minute', now()) - n * interval '1 minute', 40 + 15 * sin(n / 6.0) + n % 7, 0,
           greatest(300 - 40 * abs(n - 25), n % 4), greatest(15 - n / 3, 0)
    from siding._routes, generate_series(0, 60) n
    on conflict (route_id, minute) do update set parked = excluded.parked"""


def park_some(stage):
    keys = [f"customer-{1040 + n}" for n in range(len(TYPOS))]
    lines = [{"article": "A-220", "quantity": 3}]
    for key, typo in zip(keys, TYPOS, strict=True):
        stage.publish((key, 1, typo), (key, 2, "Germany"), (key, 3, "Germany"), lines=lines)
    wait_for_value(stage.db.groups, dict.fromkeys(keys, ("blocked", 3)))
    stage.db.execute("select siding.hold('orders', %s, 'account under review')", keys[-1])
    stage.db.execute(PAST)
    return keys[0]


def take_pictures(stage, password, folder):
    key = park_some(stage)
    folder.mkdir(parents=True, exist_ok=True)
    for look, options in LOOKS.items():
        with open_browser(**options) as page:
            walk(
                page, stage.console_url, password, key, lambda name, look=look: folder / f"{look}-{name}.png"
            )


def walk(page, url, password, key, path_of):
    def picture(name, shows):
        expect(page.get_by_text(shows).first).to_be_visible()
        page.screenshot(path=path_of(name), full_page=name == "group" and page.viewport_size["width"] < 600)

    page.goto(url)
    picture("login", "Use your own database login")
    log_in(page, url, "clerk", password)
    picture("overview", "Parked messages")
    page.goto(f"{url}#reasons")
    picture("reasons", "counted together")
    page.get_by_role("button", name="Skip", exact=True).first.click()
    picture("confirmation", "will not be sent")
    page.keyboard.press("Escape")
    for name, shows in (
        ("groups", "Export as CSV"),
        ("history", "All done"),
        ("groups?search=x-", "No group"),
    ):
        page.goto(f"{url}#{name}")
        picture(name.replace("?search=x-", "-empty"), shows)
    page.goto(f"{url}#group?route=orders&key={key}")
    picture("group", "Blocking")
    page.get_by_role("button", name="Fix").click()
    box = page.get_by_role("textbox", name="Body")
    text = box.input_value()
    box.fill(text.replace(json.dumps(TYPOS[0]), "Germany"))
    picture("editor", "not valid JSON")
    box.fill(text.replace(TYPOS[0], "Germany"))
    page.get_by_role("button", name="Review the change").click()
    picture("difference", "keeps its place")
