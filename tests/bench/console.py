"""How fast the console's pages load on a large error table, and what a busy clerk costs delivery."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from threading import Event

from harness import route
from harness.console import Console, log_in, open_browser
from harness.siding import Siding

from .lab import Lab
from .recorder import Recorder
from .timing import measure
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
    "history": "history",
}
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
            print(
                f"{name:<26}{median:>8.0f}{TARGET_MS:>8}{'  missed' if median > TARGET_MS else ''}",
                flush=True,
            )


def browse(console, done):
    """What a clerk's clicks ask for, without a browser, which would be on her own machine."""
    clicks = [
        ("routes", {}),
        ("reasons", {}),
        ("groups", {"limit": 51}),
        ("messages", {"route": "orders", "key": "huge"}),
    ]
    while True:
        for question, fields in clicks:
            started = time.monotonic()
            if console.get(question, **fields).status != 200:
                raise SystemExit(f"error: the console refused {question}")
            if done.wait(CLICK_EVERY_S - (time.monotonic() - started)):
                return


def rate_beside(lab, database, is_browsed):
    console, done, topic = Console(), Event(), lab.topic(3)
    with closing(Recorder()) as target, closing(Siding(database)) as siding, ThreadPoolExecutor() as pool:
        source = topic.source(consumer_group=topic.consumer_group)
        process = siding.start(route(source, target, retry=None), admin=console.settings())
        console.wait().log_in("clerk", database.address.password)
        if not is_browsed:
            done.set()
        clerk = pool.submit(browse, console, done)
        try:
            result = measure(lab, process, target.accepted_count, len(topic.published))
        finally:
            done.set()
        clerk.result()
    return result.rate


def run(arguments):
    print(
        f"The table of `views`. Times are from the click to the page, the median of {REPEATS}.\n", flush=True
    )
    with ExitStack() as cleanup:
        lab, console = Lab(cleanup, arguments), Console()
        database = cleanup.enter_context(closing(lab.new_database()))
        fill(database, arguments.parked_groups, arguments.huge_group)
        with closing(Siding(database)) as siding:
            siding.configure(
                route({"inbox": {}}, {"http": {"url": "http://127.0.0.1:1/"}}), admin=console.settings()
            )
            siding.spawn("console")
            time_pages(console.wait(), database.address.password)

        print(f"\nThe route's rate, alone and while a clerk opens a page every {CLICK_EVERY_S} s:")
        for _ in range(arguments.rounds):
            alone, beside = (rate_beside(lab, database, is_browsed) for is_browsed in (False, True))
            print(f"{alone:>10,.0f}{beside:>10,.0f}{beside / alone:>8.2f}", flush=True)
