"""The pytest plugin: the fixtures, and the hooks that they need."""

import contextlib
import fcntl
import os
import shutil
import time
import zlib
from pathlib import Path

import pytest

from . import waiting
from .certificates import Authority
from .console import Console, log_in, new_clerk, open_browser
from .database import Database
from .kafka import Kafka, KafkaBroker
from .marks import on_each_broker
from .messages import orders
from .notices import Chat
from .postgres import PgBouncer, Postgres
from .proxy import Proxy
from .rabbitmq import RabbitMQ, RabbitMQBroker
from .server import provided
from .sharing import SharedServers, shared_address
from .siding import INBOX, NOWHERE, Siding, route
from .target import Reply, Target

_SOCKET_PATH = pytest.StashKey[str]()
_LOG_TAIL_CHARACTERS = 5000


def pytest_configure(config):
    is_worker = hasattr(config, "workerinput")
    config.stash[_SOCKET_PATH] = config.workerinput["servers"] if is_worker else SharedServers().socket_path


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["servers"] = node.config.stash[_SOCKET_PATH]


def pytest_generate_tests(metafunc):
    chosen = any("broker" in mark.args[0] for mark in metafunc.definition.iter_markers("parametrize"))
    if "broker" in metafunc.fixturenames and not chosen:
        mark = metafunc.definition.get_closest_marker("brokers", on_each_broker.mark)
        slow = [pytest.param(kind, marks=pytest.mark.soak) for kind in mark.kwargs.get("soak", [])]
        metafunc.parametrize("broker", [*mark.args, *slow], indirect=True)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Workers take one test at a time. The files are mixed, so that those that compute run beside those that
    wait. Heavy tests come last, because a worker is idle until its heavy test has a turn."""
    items.sort(
        key=lambda item: (item.get_closest_marker("heavy") is not None, zlib.crc32(item.nodeid.encode()))
    )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item):
    """A heavy test has one of two turns to itself, and others share both. The wait is outside the timeout."""
    folder = Path(item.config.stash[_SOCKET_PATH]).parent
    is_heavy = item.get_closest_marker("heavy") is not None
    with open(folder / "turn1", "a") as first, open(folder / "turn2", "a") as second:
        if is_heavy and not item.get_closest_marker("soak"):
            while not (_takes(first) or _takes(second)):
                time.sleep(0.2)
        else:
            for turn in (first, second):
                fcntl.flock(turn, fcntl.LOCK_EX if is_heavy else fcntl.LOCK_SH)
        return (yield)


def _takes(turn):
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    siding = (getattr(item, "funcargs", None) or {}).get("siding")
    if report.failed and siding and siding.folder.exists():
        for process in siding.processes[-6:]:
            report.sections.append((f"{process}: {process.status}", process.printed[-_LOG_TAIL_CHARACTERS:]))
    return report


def pytest_terminal_summary(terminalreporter):
    """Prints what tests have added to their `user_properties` as "measured"."""
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for name, text in getattr(report, "user_properties", []):
            if name == "measured":
                terminalreporter.write_line(text)


def _skip_if_unavailable(kind):
    if kind.endswith("4") and "SIDING_RABBITMQ4_PREFIX" not in os.environ:
        pytest.skip("RabbitMQ 4 is installed by `./dev soak`, with micromamba")


def _broker_on(address, kind):
    return KafkaBroker(address) if kind == "kafka" else RabbitMQBroker(address, kind.removesuffix("4"))


@pytest.fixture
def cleanup():
    """An ExitStack that unwinds after Siding has been stopped."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def shared(pytestconfig):
    """shared("postgres") gives the address of a shared server, which tests must not stop."""
    return lambda name: shared_address(pytestconfig.stash[_SOCKET_PATH], name)


@pytest.fixture(scope="session")
def template(shared):
    """A migrated database with no route. Copying it is far quicker than migrating."""
    database = Database(shared("postgres"))
    with contextlib.closing(Siding(database)) as installation:
        installation.install(route(INBOX, NOWHERE))
    database.execute("truncate siding._routes restart identity cascade")
    database.close()
    yield database.name
    database.drop()


@pytest.fixture
def new_db(shared, cleanup):
    """new_db() gives a further database, which is empty unless it has a `template`."""

    def create(template=None):
        database = Database(shared("postgres"), template=template)
        cleanup.callback(database.drop)
        return database

    return create


@pytest.fixture
def db(request, new_db):
    """A fresh database. It has the schema already, unless the test is marked `bare`."""
    is_bare = request.node.get_closest_marker("bare")
    return new_db(None if is_bare else request.getfixturevalue("template"))


@pytest.fixture
def new_broker(shared, cleanup):
    """new_broker(kind): "kafka", "classic" or "quorum"; "classic4" and "quorum4" are on RabbitMQ 4."""

    def create(kind):
        _skip_if_unavailable(kind)
        server = "kafka" if kind == "kafka" else "rabbitmq4" if kind.endswith("4") else "rabbitmq"
        broker = _broker_on(shared(server), kind)
        cleanup.callback(broker.drop)
        return broker

    return create


@pytest.fixture
def broker(request, new_broker):
    """A fresh topic or queue. A test runs on each kind, unless it is marked `on_kafka` or the like."""
    return new_broker(request.param)


@pytest.fixture
def new_target(cleanup):
    def create(tls=None):
        target = Target(tls).start()
        cleanup.callback(target.stop)
        return target

    return create


@pytest.fixture
def target(new_target):
    return new_target()


@pytest.fixture
def chat(new_target):
    return Chat(new_target())


@pytest.fixture
def inbound(siding):
    (siding.folder / "in").mkdir()
    return siding.folder / "in"


@pytest.fixture
def siding(db):
    """The binary, set to use `db`. A sanitizer's report or a crash fails the test."""
    installation = Siding(db)
    waiting.watchdogs.append(installation.check_for_crashes)
    yield installation
    waiting.watchdogs.remove(installation.check_for_crashes)
    installation.close()
    shutil.rmtree(installation.folder)


@pytest.fixture
def start_blocked(siding, broker, target, db):
    """start_blocked("A1 A2", 422, 200) starts a route and publishes these orders. The first gets these
    replies. Returns the process once its group is blocked with all its orders. `options` are the route's."""

    def start(labels, *replies, **options):
        target.on(labels.split()[0], *replies)
        process = siding.start(route(broker, target, **options))
        broker.publish(messages := orders(labels))
        groups = [each.group for each in messages]
        db.wait_for_group(groups[0], state="blocked", message_count=groups.count(groups[0]))
        return process

    return start


@pytest.fixture
def plain_siding(siding):
    """Makes `siding` run the optimised build: a sanitizer's own memory would drown any measurement."""
    siding.binary = provided("SIDING_PLAIN_BINARY")
    return siding


@pytest.fixture
def authority():
    return Authority()


@pytest.fixture
def console():
    """A client of a port to give to `admin`."""
    return Console()


@pytest.fixture
def page():
    with open_browser() as opened:
        yield opened


@pytest.fixture
def visit(siding, broker, target, db, console, page):
    """visit() starts a route whose target refuses what has XX in it, and logs in a clerk, whom it returns."""
    target.script = lambda request: Reply(422, b"country XX is unknown") if b"XX" in request.body else 200

    def start(level="operator", at="", has_clock=False, **options):
        siding.start(route(broker, target, **options), admin=console.settings())
        if has_clock:
            page.clock.install()
        clerk = new_clerk(db, level)
        log_in(page, console.wait().url + at, *clerk)
        return clerk

    return start


@pytest.fixture
def intercept(cleanup):
    """intercept(db), (broker) or (target) gives a Proxy, through which settings made afterwards lead."""

    def create(peer):
        proxy = Proxy(peer.port).start()
        cleanup.callback(proxy.stop)
        if isinstance(peer, KafkaBroker):
            proxy.rewrite = peer.address_rewrite(proxy.port)
        peer.port_for_siding = proxy.port
        return proxy

    return create


@pytest.fixture
def pgbouncer(db, cleanup):
    """Puts PgBouncer, in transaction mode, between Siding and `db`."""
    server = cleanup.enter_context(contextlib.closing(PgBouncer(db.address))).start()
    db.port_for_siding = server.port
    return server


@pytest.fixture
def own_db(siding, cleanup):
    """own_db(settings) moves Siding to a database on a server of its own, `.server`, to stop or kill."""

    def create(settings=None):
        server = cleanup.enter_context(contextlib.closing(Postgres(settings))).start()
        siding.database = cleanup.enter_context(contextlib.closing(Database(server.address)))
        siding.database.server = server
        return siding.database

    return create


@pytest.fixture
def own_broker(cleanup):
    """own_broker(kind, settings) gives a broker on a server of its own, `.server`, to stop or kill."""

    def create(kind, settings=None):
        _skip_if_unavailable(kind)
        server = Kafka(settings) if kind == "kafka" else RabbitMQ(settings, 4 if kind.endswith("4") else None)
        cleanup.callback(server.close)
        broker = _broker_on(server.start().address, kind)
        broker.server = server
        return broker

    return create
