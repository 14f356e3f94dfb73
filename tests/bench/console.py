"""How fast the console's pages load on a large error table, and what a busy clerk costs delivery."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

from harness import many_orders, route
from harness.console import Console, log_in, open_browser
from harness.database import Database
from harness.kafka import Kafka, KafkaBroker
from harness.postgres import Postgres
from harness.siding import Siding

from .nginx import Nginx
from .views import REPEATS, fill

TARGET_MS = 500
CLICK_EVERY_S = 2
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
    """It takes the sizes of `views` and of `rate`."""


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


def delivery_rate(siding, nginx, broker, count, number, is_browsed):
    console, done = Console(), Event()
    broker.consumer_group += "x"
    healthy = route(broker, {"http": {"url": nginx.url}}, f"healthy-{number}-{is_browsed:d}", retry=None)
    siding.install(healthy, admin=console.settings())
    with ThreadPoolExecutor() as pool:
        clerks = []

        def start():
            process = siding.run()
            if is_browsed:
                console.wait().log_in("clerk", siding.database.address.password)
                clerks.append(pool.submit(browse, console, done))
            return process

        try:
            process, rate = nginx.measure(start, count)
        finally:
            done.set()
    for clerk in clerks:
        clerk.result()
    process.stop()
    return rate


def run(arguments):
    print(
        f"The table of `views`. Times are from the click to the page, the median of {REPEATS}.\n", flush=True
    )
    with closing(Postgres()) as postgres:
        database = Database(postgres.start().address)
        fill(database, arguments)
        siding, console = Siding(database), Console()
        siding.configure(
            route({"inbox": {}}, {"http": {"url": "http://127.0.0.1:1/"}}), admin=console.settings()
        )
        process = siding.spawn("console")
        time_pages(console.wait(), database.address.password)
        process.stop()

        print(f"\nAnother route's rate, alone and while a clerk opens a page every {CLICK_EVERY_S} s:")
        with closing(Nginx()) as nginx, closing(Kafka()) as kafka:
            nginx.start()
            broker = KafkaBroker(kafka.start().address)
            messages = many_orders(arguments.groups, arguments.messages // arguments.groups, size_bytes=256)
            broker.publish(messages)
            for number in range(arguments.rounds):
                alone, beside = (
                    delivery_rate(siding, nginx, broker, len(messages), number, each)
                    for each in (False, True)
                )
                print(f"{alone:>10,.0f}{beside:>10,.0f}{beside / alone:>8.2f}", flush=True)
        database.close()
