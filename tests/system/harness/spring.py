"""Dead letters as Spring Kafka writes them: by the real thing, or put together for the odd cases."""

import contextlib
import struct
from pathlib import Path

from .ports import HOST
from .scratch import Child, new_folder
from .server import provided

_PROGRAM = Path(__file__).parents[1] / "spring" / "FailingOrders.java"


def add_topic(broker, name, partitions=1):
    broker.create(name, partitions=partitions)
    broker.streams.append(name)
    return name


@contextlib.contextmanager
def failing_orders(broker, retried, recovered):
    """Runs the program on these two topics, after making their retry and dead-letter topics."""
    for topic in (retried, recovered):
        add_topic(broker, f"{topic}-retry")
        add_topic(broker, f"{topic}-dlt")
    folder = new_folder("spring")
    command = [
        provided("SIDING_JAVA"),
        *("-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"),
        f"-Djava.io.tmpdir={folder}",
        *(f"-Dbrokers={HOST}:{broker.port}", f"-Dretried={retried}", f"-Drecovered={recovered}"),
        *("-cp", provided("SIDING_SPRING_JARS") / "*"),
        _PROGRAM,
    ]
    program = Child(command, folder / "log")
    try:
        yield program
    finally:
        program.kill()


def dead(message, topic, offset, partition=0, timestamp_ms=1000, error="no such customer", group="billing"):
    """Adds the headers of Spring's recoverer to a message."""
    fields = {
        "original-topic": topic,
        "original-partition": struct.pack(">i", partition),
        "original-offset": struct.pack(">q", offset),
        "original-timestamp": struct.pack(">q", timestamp_ms),
        "original-consumer-group": group,
        "exception-fqcn": "java.lang.IllegalStateException",
        "exception-message": error,
    }
    message.headers = message.headers | {f"kafka_dlt-{name}": value for name, value in fields.items()}
    return message
