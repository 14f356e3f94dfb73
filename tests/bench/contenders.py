"""Starts each contender on a source and a target. Leaving its `with` stops it."""

from contextlib import AbstractContextManager

from harness import route
from harness.ports import HOST
from harness.scratch import Child, new_folder
from harness.server import provided
from harness.siding import Siding

from .lab import PARTITIONS

# The collector with the best throughput, and a heap that is roomy without being a quarter of the machine.
JAVA_OPTIONS = ["-XX:+UseParallelGC", "-Xmx512m", "-Dorg.slf4j.simpleLogger.defaultLogLevel=off"]


class OurSide(AbstractContextManager):
    def __init__(self, lab, source, target, concurrency=None, database=None, **options):
        self.database = database or lab.new_database()
        self._owns_database = database is None
        if source.kind == "kafka":
            source = source.source(
                consumer_group=source.consumer_group,
                properties={"session.timeout.ms": "6000", "heartbeat.interval.ms": "1000"},
            )
        settings = route(source, target, retry=None, concurrency=concurrency, **options)
        if database and database.value("select to_regclass('siding._inputs') is not null"):
            database.execute("delete from siding._inputs")  # or a change of both its ends would be refused
        self.siding = Siding(self.database).install(settings)

    def start(self):
        return self.siding.run()

    def __exit__(self, *_):
        self.siding.close()
        if self._owns_database:
            self.database.drop()


class Peer(AbstractContextManager):
    """`program` is a class of peers/ and its argument."""

    def __init__(self, program, lab, source, target, concurrency=64, **more):
        properties = {
            "brokers": f"{HOST}:{source.port}",
            "topic": source.stream,
            "partitions": PARTITIONS,
            "group": source.consumer_group,
            "url": target.url,
            "concurrency": concurrency,
            **more,
        }
        self._command = [
            provided("SIDING_JAVA"),
            *JAVA_OPTIONS,
            *(f"-D{name}={value}" for name, value in properties.items()),
            *("-cp", lab.class_path, *program.split()),
        ]
        self._process = None

    def start(self):
        self._process = Child(self._command, new_folder("peer") / "log")
        return self._process

    def __exit__(self, *_):
        self._process.kill()
