"""How fast the console's pages load on a large error table, and what a busy clerk costs delivery."""

import statistics
import time
from contextlib import closing

from harness import route, wait_for
from harness.console import Console, log_in, open_browser
from harness.siding import Siding

from .lab import Lab
from .recorder import Recorder
from .views import REPEATS, fill

TARGET_MS = 500
CLICK_EVERY_S = 3
PAGES = {
    "overview": "overview",
    "failure reasons": "reasons",
    "groups": "groups",
    "groups, largest first": "groups?sort=largest",
    "groups, by name": "groups?sort=key",
    "groups, a search": "groups?search=er-7777",
    "groups, page 200": "groups?page=200",
    "a small group": "group?route=orders&key=customer-77",
    "the huge group": "group?route=orders&key=huge",
    "groups, of a variant": "groups?reason=HTTP 422: %23 breaks rule A in plant 100",
    "history": "history",
    "history, an old page": "history?before=100",
    "history, a typed key": "history?key=Customer-77%20",
    "history, a person": "history?actor=Clerk",
    "history, an action": "history?action=pause",
    "history, up to a day": "history?to=2020-01-01",
}
CLICKS = [
    ("routes", {}),
    ("reasons", {}),
    ("groups", {"limit": 51}),
    ("messages", {"route": "orders", "key": "huge"}),
]
ROUTES = {
    "a 20 ms target": {"delay_ms": 20},
    "the same, 256 in flight": {"delay_ms": 20, "concurrency": 256},
    "an instant target": {},
}
TOPIC_SCALE = 15
LOAD = """async (address) => {
    const main = document.querySelector("main");
    const started = performance.now();
    await new Promise((resolve) => {
        new MutationObserver(resolve).observe(main, { childList: true });
        location.hash = address;
    });
    await new Promise(requestAnimationFrame);
    if (main.querySelector("[role=alert]")) throw new Error(main.textContent);
    return performance.now() - started;
}"""


def add_options(_options):
    """It takes the sizes of `views` and of `race`."""


def mistake_in(_arguments):
    return None


def time_pages(console, password):
    print(f"{'page':<26}{'ms':>8}{'target':>8}")
    with open_browser() as page:
        log_in(page, console.url + "#nowhere", "clerk", password)
        for name, address in PAGES.items():
            median = statistics.median(
                page.evaluate(LOAD, f"{address}{'&' if '?' in address else '?'}n={n}") for n in range(REPEATS)
            )
            verdict = "  missed" if median > TARGET_MS else ""
            print(f"{name:<26}{median:>8.0f}{TARGET_MS:>8}{verdict}", flush=True)


def kept_beside_clerk(lab, database, delay_ms=0, concurrency=None):
    """Returns the route's rate in periods without a click and with one.

    They alternate within one run, so that a swing in the machine's speed falls on both alike. The clerk has
    no browser, which would be on her own machine.
    """
    console, topic = Console(), lab.topic(TOPIC_SCALE)
    with Recorder(delay_ms) as target, closing(Siding(database)) as siding:
        source = topic.source(consumer_group=topic.consumer_group)
        database.execute("delete from siding._inputs")  # or a change of both its ends would be refused
        siding.start(route(source, target, retry=None, concurrency=concurrency), admin=console.settings())
        console.wait().log_in("clerk", database.address.password)
        wait_for(lambda: target.accepted_count() > len(topic.published) // 20, "the route to warm up")

        def rate_of_period(click):
            started, before = time.monotonic(), target.accepted_count()
            if click and console.get(click[0], **click[1]).status != 200:
                raise SystemExit(f"error: the console refused {click[0]}")
            time.sleep(max(started + CLICK_EVERY_S - time.monotonic(), 0))
            return (target.accepted_count() - before) / (time.monotonic() - started)

        pairs = []
        for click in CLICKS * 2:
            pair = rate_of_period(None), rate_of_period(click)
            if target.accepted_count() >= len(topic.published):
                break
            pairs.append(pair)
        if len(pairs) < len(CLICKS):
            raise SystemExit("error: the topic ran out; raise --messages")
    return [statistics.mean(each) for each in zip(*pairs, strict=True)]


def run(arguments):
    print(
        f"The table of `views`. Times are from the click to the page, the median of {REPEATS}.\n", flush=True
    )
    console = Console()
    with Lab(arguments) as lab, closing(lab.new_database()) as database:
        fill(database, arguments.parked_groups, arguments.huge_group)
        with closing(Siding(database)) as siding:
            siding.configure(
                route({"inbox": {}}, {"http": {"url": "http://127.0.0.1:1/"}}), admin=console.settings()
            )
            siding.spawn("console")
            time_pages(console.wait(), database.address.password)

        print(f"\nA route's rate, alone and while a clerk opens a page every {CLICK_EVERY_S} s:")
        for name, options in ROUTES.items():
            alone, beside = kept_beside_clerk(lab, database, **options)
            print(f"{name:<26}{alone:>10,.0f}{beside:>10,.0f}{beside / alone:>8.2f}", flush=True)
