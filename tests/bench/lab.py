"""The servers that all contenders share, each started when it is first needed, and their filled topics."""

import secrets
import subprocess
from contextlib import closing
from functools import cached_property
from pathlib import Path

from harness import many_orders
from harness.database import Database
from harness.kafka import Kafka, KafkaBroker
from harness.postgres import Postgres
from harness.rabbitmq import RabbitMQ
from harness.scratch import new_folder
from harness.server import provided

BODY_BYTES = 256
PARTITIONS = 16
# As on a server of its own. fsync and synchronous_commit stay on.
POSTGRES_SETTINGS = {"shared_buffers": "2GB", "max_wal_size": "16GB"}


class Lab:
    def __init__(self, cleanup, arguments):
        self.cleanup = cleanup
        self.arguments = arguments
        self.kept = {}

    def _started(self, server):
        return self.cleanup.enter_context(closing(server)).start()

    @cached_property
    def postgres(self):
        return self._started(Postgres(POSTGRES_SETTINGS))

    @cached_property
    def kafka(self):
        return self._started(Kafka())

    @cached_property
    def rabbitmq(self):
        return self._started(RabbitMQ())

    @cached_property
    def observer(self):
        return self.cleanup.enter_context(closing(self.new_database()))

    @cached_property
    def class_path(self):
        jars, classes = f"{provided('SIDING_PEER_JARS')}/*", new_folder("peers")
        compiler = provided("SIDING_JAVA").resolve().with_name("javac")
        sources = Path(__file__).with_name("peers").glob("*.java")
        subprocess.run(
            [compiler, "-proc:none", "-Xlint:all,-path", "-Werror", "-cp", jars, "-d", classes, *sources],
            check=True,
        )
        return f"{classes}:{jars}"

    def new_database(self):
        return Database(self.postgres.address)

    def new_topic(self):
        topic = KafkaBroker(self.kafka.address)
        topic.stream = topic.add_stream(partitions=PARTITIONS)
        return topic

    def orders(self, scale=1, groups=None):
        groups = groups or self.arguments.groups
        return many_orders(
            groups, max(int(self.arguments.messages * scale) // groups, 1), size_bytes=BODY_BYTES, id=None
        )

    def topic(self, scale=1, groups=None):
        """One that is filled once, with a consumer group that has yet to read it."""
        if (scale, groups) not in self.kept:
            self.kept[scale, groups] = self.new_topic()
            self.kept[scale, groups].publish(self.orders(scale, groups))
        topic = self.kept[scale, groups]
        topic.consumer_group = f"bench-{secrets.token_hex(6)}"
        return topic
