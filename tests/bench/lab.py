"""The servers that all contenders share, each started when it is first needed, and their filled topics."""

import secrets
import subprocess
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

from harness import many_orders
from harness.database import Database
from harness.kafka import Kafka, KafkaBroker
from harness.postgres import Postgres
from harness.rabbitmq import RabbitMQ
from harness.scratch import new_folder
from harness.server import provided

from .views import fill

BODY_BYTES = 256
PARTITIONS = 16
# As on a server of its own. fsync and synchronous_commit stay on.
POSTGRES_SETTINGS = {"shared_buffers": "2GB", "max_wal_size": "16GB"}


class Lab(ExitStack):
    """Leaving it stops the servers."""

    def __init__(self, arguments):
        super().__init__()
        self.arguments = arguments
        self._topics = {}

    def _owned(self, thing):
        return self.enter_context(closing(thing))

    @cached_property
    def postgres(self):
        return self._owned(Postgres(POSTGRES_SETTINGS)).start()

    @cached_property
    def kafka(self):
        return self._owned(Kafka()).start()

    @cached_property
    def rabbitmq(self):
        return self._owned(RabbitMQ()).start()

    @cached_property
    def observer(self):
        return self._owned(self.new_database())

    @cached_property
    def backlog(self):
        database = self._owned(self.new_database())
        fill(database, self.arguments.parked_groups, 1)
        return database

    @cached_property
    def class_path(self):
        jars, classes = f"{provided('SIDING_PEERS_JARS')}/*", new_folder("peers")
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
        if (scale, groups) not in self._topics:
            self._topics[scale, groups] = self.new_topic()
            self._topics[scale, groups].publish(self.orders(scale, groups))
        topic = self._topics[scale, groups]
        topic.consumer_group = f"bench-{secrets.token_hex(6)}"
        return topic
