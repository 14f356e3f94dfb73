"""Apache Kafka as one KRaft node, and a test's topics on it."""

import base64
import functools
import logging
import struct
import uuid
from dataclasses import dataclass

from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
    OffsetSpec,
)

from .broker import Broker
from .kafka_stamps import fetch_stamps
from .ports import HOST, free_port
from .server import Server, provided
from .waiting import DEADLINE_S, wait_for

_CLIENT_LOG = logging.getLogger("kafka-client")
_CLIENT_LOG.addHandler(logging.NullHandler())
_MESSAGE_BYTES_MAX = 32 << 20


@dataclass(frozen=True)
class KafkaAddress:
    port: int

    def client_settings(self, **more):
        return {"bootstrap.servers": f"{HOST}:{self.port}", "logger": _CLIENT_LOG, **more}


class Kafka(Server):
    name = "kafka"

    def __init__(self, settings=None, protocols=()):
        """Each of `protocols`, such as "SASL_SSL", gets a further listener, in `ports`."""
        super().__init__()
        self.address = KafkaAddress(self.port)
        self.ports = {"PLAINTEXT": self.port, **{name: free_port() for name in protocols}}
        listeners = ",".join(f"{name}://{HOST}:{port}" for name, port in self.ports.items())
        controller = f"{HOST}:{free_port()}"
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,"
            + ",".join(f"{name}:{name}" for name in self.ports),
            "log.dirs": self.folder / "data",
            "auto.create.topics.enable": "false",
            "message.max.bytes": _MESSAGE_BYTES_MAX,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "log.cleaner.backoff.ms": 500,
            "log.cleaner.dedupe.buffer.size": 16 << 20,
            "log.segment.delete.delay.ms": 1000,
            **(settings or {}),
        }
        self._config = self.folder / "server.properties"
        self._config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self.run_tool(
            *self._java("kafka.tools.StorageTool"), "format", f"--cluster-id={cluster}", "-c", self._config
        )

    def _java(self, main_class):
        return [
            provided("SIDING_JAVA"),
            *("-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"),
            f"-Djava.io.tmpdir={self.folder}",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            *("-cp", provided("SIDING_KAFKA_JARS") / "*"),
            main_class,
        ]

    def command(self):
        return [*self._java("kafka.Kafka"), self._config]

    def is_ready(self):
        """Ready once it coordinates consumer groups, which is later than it listens."""
        if not super().is_ready():
            return False
        consumer = Consumer(self.address.client_settings(**{"group.id": "readiness"}))
        try:
            consumer.committed([TopicPartition("readiness", 0)], timeout=2)
        except KafkaException:
            return False
        finally:
            consumer.close()
        return True


def _patiently(question):
    """Asks again with a new client, because an old one keeps its leader epochs over a restart."""

    @functools.wraps(question)
    def ask(broker, *arguments, **options):
        errors = []

        def attempt():
            try:
                return question(broker, *arguments, **options)
            except KafkaException as error:
                errors.append(error)
                broker.admin = AdminClient(broker.address.client_settings())
                return None

        return wait_for(attempt, lambda: f"Kafka to answer: {errors[-1]}")

    return ask


class _Reader:
    """Follows a topic from its start, in no consumer group."""

    def __init__(self, address, partitions):
        settings = {"group.id": "reader", "enable.auto.commit": False, "fetch.wait.max.ms": 50}
        self.consumer = Consumer(address.client_settings(**settings))
        self.consumer.assign([TopicPartition(each.topic, each.partition, 0) for each in partitions])
        self._records = []

    def read(self, count):
        def has_all():
            self._records += [each for each in self.consumer.consume(10_000, 0) if not each.error()]
            return len(self._records) >= count

        wait_for(has_all, f"{count} records")
        return list(self._records)


class KafkaBroker(Broker):
    kind = "kafka"

    def __init__(self, address):
        self.admin = AdminClient(address.client_settings())
        self._partition_counts = {}
        self._readers = {}
        super().__init__(address)
        self.consumer_group = self.name

    def source(self, streams=None, **options):
        brokers = f"{HOST}:{self.port_for_siding}"
        topics = streams or [self.stream]
        return {"kafka": {"brokers": brokers, "topics": topics, "consumer_group": self.name, **options}}

    def target(self, **options):
        """A route's `target`, writing to the default stream."""
        return {"kafka": {"brokers": f"{HOST}:{self.port_for_siding}", "topic": self.stream, **options}}

    def received(self, stream=None):
        """Every record that the topic has by now, each partition's in order."""
        stream = stream or self.stream
        if stream not in self._readers:
            self._readers[stream] = _Reader(self.address, self._partitions(stream))
        return self._readers[stream].read(sum(self.end_offsets(stream).values()))

    def address_rewrite(self, proxy_port):
        """Kafka tells its clients where to connect next, so a proxy must put its own port in the replies."""
        return tuple(HOST.encode() + struct.pack(">i", port) for port in (self.port, proxy_port))

    def create(self, stream, partitions=3, config=None):
        topic = NewTopic(stream, partitions, replication_factor=1, config=config or {})
        self.admin.create_topics([topic])[stream].result(DEADLINE_S)
        self._wait_for_partitions(stream, partitions)

    def reconfigure(self, stream, config):
        entries = [ConfigEntry(*each, incremental_operation=AlterConfigOpType.SET) for each in config.items()]
        topic = ConfigResource(ConfigResource.Type.TOPIC, stream, incremental_configs=entries)
        self.admin.incremental_alter_configs([topic])[topic].result(DEADLINE_S)

    def add_partitions(self, total, stream=None):
        stream = stream or self.stream
        self.admin.create_partitions([NewPartitions(stream, total)])[stream].result(DEADLINE_S)
        self._wait_for_partitions(stream, total)

    def remove_records_before(self, offset):
        """Of the default stream's partition 0."""
        (answer,) = self.admin.delete_records([TopicPartition(self.stream, 0, offset)]).values()
        answer.result(DEADLINE_S)

    def move_group_to(self, offset, stamp=None, partition=0):
        """What kafka-consumer-groups --reset-offsets does to the default stream. It writes no `stamp`."""
        place = TopicPartition(self.stream, partition, offset, *([stamp] if stamp else []))
        wanted = ConsumerGroupTopicPartitions(self.consumer_group, [place])
        (answer,) = self.admin.alter_consumer_group_offsets([wanted]).values()
        assert not answer.result(DEADLINE_S).topic_partitions[0].error

    def segment(self, stream=None):
        """The one file of partition 0's log, on a server of the test's own."""
        (path,) = (self.server.folder / "data" / f"{stream or self.stream}-0").glob("*.log")
        return path

    def delete_group(self):
        (answer,) = self.admin.delete_consumer_groups([self.consumer_group]).values()
        answer.result(DEADLINE_S)

    def create_again(self, **options):
        """Deletes the default stream, and creates another of its name."""

        def created():
            try:
                self.create(self.stream, **options)
            except KafkaException:
                return False
            return True

        self.delete(self.stream)
        wait_for(created, "the topic to be created again")

    def delete(self, stream):
        if reader := self._readers.pop(stream, None):
            reader.consumer.close()
        if self._partition_counts.pop(stream, None):
            self.admin.delete_topics([stream])[stream].result(DEADLINE_S)

    def _wait_for_partitions(self, stream, count):
        def have_leaders():
            partitions = self.admin.list_topics(timeout=DEADLINE_S).topics.get(stream)
            return partitions and sum(each.leader >= 0 for each in partitions.partitions.values()) == count

        wait_for(have_leaders, f"the partitions of {stream}")
        self._partition_counts[stream] = count

    def producer(self, **settings):
        """A client of the test's own, for transactions and the like."""
        defaults = {
            "enable.idempotence": True,
            "message.max.bytes": _MESSAGE_BYTES_MAX,
            "retry.backoff.ms": 20,
        }
        return Producer(self.address.client_settings(**{**defaults, **settings}))

    def transact(self, messages, commit=True):
        """Publishes to the default stream's partition 0 in one transaction, whose marker takes an offset."""
        producer = self.producer(**{"transactional.id": self.name})
        producer.init_transactions(DEADLINE_S)
        producer.begin_transaction()
        for message in messages:
            producer.produce(self.stream, message.body, message.key, 0)
        producer.flush(DEADLINE_S)
        (producer.commit_transaction if commit else producer.abort_transaction)(DEADLINE_S)

    def _publish(self, messages, stream):
        failures = []
        producer = self.producer(
            **{"delivery.report.only.error": True, "on_delivery": lambda error, _: failures.append(error)}
        )
        producer.list_topics(stream, timeout=DEADLINE_S)
        for count, message in enumerate(messages, 1):
            headers = list(message.headers.items())
            if message.content_type:
                headers.append(("content-type", message.content_type))
            partition = -1 if message.partition is None else message.partition
            producer.produce(stream, message.body, message.key, partition, headers=headers)
            if count % 50_000 == 0:
                producer.flush(120)
        if producer.flush(120) or failures:
            raise RuntimeError(f"Kafka did not take every message: {failures[:3]}")

    def _partitions(self, stream):
        stream = stream or self.stream
        return [TopicPartition(stream, number) for number in range(self._partition_counts[stream])]

    @_patiently
    def end_offsets(self, stream=None):
        """{partition: the offset after its last record}"""
        answers = self.admin.list_offsets({each: OffsetSpec.latest() for each in self._partitions(stream)})
        return {each.partition: answer.result(DEADLINE_S).offset for each, answer in answers.items()}

    @_patiently
    def committed_offsets(self, stream=None, group=None):
        """{partition: the consumer group's offset, or 0 if it has none}"""
        question = ConsumerGroupTopicPartitions(group or self.consumer_group, self._partitions(stream))
        (answer,) = self.admin.list_consumer_group_offsets([question]).values()
        return {each.partition: max(each.offset, 0) for each in answer.result(DEADLINE_S).topic_partitions}

    @_patiently
    def stamps(self):
        """{partition: the text that was committed with the group's offset}"""
        count = self._partition_counts[self.stream]
        return fetch_stamps(self.address.port, self.consumer_group, self.stream, count)

    def backlog(self, stream=None):
        """The consumer group's lag."""
        return sum(self.end_offsets(stream).values()) - sum(self.committed_offsets(stream).values())
