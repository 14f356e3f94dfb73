"""A RabbitMQ node, and a test's queues on it."""

import contextlib
import secrets
import shutil
import socket
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import amqp

from .broker import Broker
from .ports import HOST, free_port, is_listening
from .server import Server, provided
from .waiting import DEADLINE_S, wait_for

_CONFIRM_WINDOW = 5000
_DETS_SAVED_FLAG = slice(8, 12)  # in the header of an Erlang table file


@dataclass(frozen=True)
class RabbitMQAddress:
    port: int
    password: str
    user: str = "siding"

    def url(self, port=None):
        return f"amqp://{self.user}:{self.password}@{HOST}:{port or self.port}/%2F"

    @contextlib.contextmanager
    def channel(self):
        # py-amqp otherwise gives up on a broker that reads nothing for a second, as a busy one may.
        patient = {socket.TCP_USER_TIMEOUT: 0}
        with amqp.Connection(
            f"{HOST}:{self.port}", self.user, self.password, socket_settings=patient
        ) as connection:
            yield connection.channel()


class RabbitMQ(Server):
    """The distribution's RabbitMQ, or with `version=4` conda-forge's. `settings` go into rabbitmq.conf."""

    name = "rabbitmq"

    def __init__(self, settings=None, version=None):
        super().__init__()
        self.address = RabbitMQAddress(self.port, secrets.token_hex(12))
        if version == 4:
            prefix = provided("SIDING_RABBITMQ4_PREFIX")
            self._scripts, self._erlang = prefix / "lib/rabbitmq/sbin", prefix / "bin"
        else:
            self._scripts, self._erlang = Path("/usr/lib/rabbitmq/bin"), Path("/usr/bin")
        self._epmd_port, self._distribution_port, self._tool_port = free_port(), free_port(), free_port()
        self._version = version
        self._epmd = None
        settings = {
            "listeners.tcp.1": f"{HOST}:{self.port}",
            "default_user": self.address.user,
            "default_pass": self.address.password,
            "log.console": "true",
            "log.console.level": "warning",
            "log.file": "false",
            **(settings or {}),
        }
        (self.folder / "rabbitmq.conf").write_text("".join(f"{k} = {v}\n" for k, v in settings.items()))
        (self.folder / "enabled_plugins").write_text("[rabbitmq_consistent_hash_exchange].\n")

    def environment(self):
        loopback_only = "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}"
        return {
            **super().environment(),
            "PATH": f"{self._erlang}:/usr/bin:/bin",
            "ERL_EPMD_ADDRESS": HOST,
            "ERL_EPMD_PORT": str(self._epmd_port),
            "RABBITMQ_NODENAME": self._node_name,
            "RABBITMQ_DIST_PORT": str(self._distribution_port),
            "RABBITMQ_CTL_DIST_PORT_MIN": str(self._tool_port),
            "RABBITMQ_CTL_DIST_PORT_MAX": str(self._tool_port),
            "RABBITMQ_CTL_ERL_ARGS": loopback_only,
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": f"{loopback_only} +stbt u",
            "RABBITMQ_CONF_ENV_FILE": str(self.folder / "rabbitmq-env.conf"),
            "RABBITMQ_CONFIG_FILE": str(self.folder / "rabbitmq.conf"),
            "RABBITMQ_CONFIG_FILES": str(self.folder / "conf.d"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(self.folder / "advanced.config"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(self.folder / "enabled_plugins"),
            "RABBITMQ_MNESIA_BASE": str(self.folder / "data"),
            "RABBITMQ_LOG_BASE": str(self.folder / "log"),
        }

    def command(self):
        return [self._scripts / "rabbitmq-server"]

    def start(self):
        # Left to Erlang, the port mapper would become a daemon that nothing stops.
        if not is_listening(self._epmd_port):
            self._epmd = self.spawn([self._erlang / "epmd"], "epmd.log")
            wait_for(lambda: is_listening(self._epmd_port), "Erlang's port mapper")
        return super().start()

    def add_node(self):
        """A further node of this one's cluster, yet to be started. It uses this one's port mapper."""
        node = RabbitMQ({"cluster_formation.classic_config.nodes.1": self._node_name}, self._version)
        node.address = replace(self.address, port=node.port)
        node._epmd_port = self._epmd_port
        shutil.copy(self.folder / ".erlang.cookie", node.folder)
        return node

    @property
    def _node_name(self):
        return f"siding{self.port}@localhost"

    def is_ready(self):
        try:
            with self.address.channel():
                return True
        except (OSError, amqp.AMQPError):
            return False

    def kill(self):
        if self.child.status is None:
            wait_for(self._has_saved_queue_names, "RabbitMQ to save the names of its quorum queues")
        super().kill()
        wait_for(lambda: not is_listening(self._distribution_port), "the Erlang node to end")

    def _has_saved_queue_names(self):
        """A node killed just after a quorum queue was declared comes back without its confirmed messages."""
        tables = self.folder.glob("data/*/quorum/*/names.dets")
        return all(table.read_bytes()[_DETS_SAVED_FLAG] == b"\0\0\0\1" for table in tables)

    def control(self, *arguments):
        """Runs rabbitmqctl and returns what it printed."""
        return self.run_tool(self._scripts / "rabbitmqctl", "--silent", *arguments)

    def prepare_log_stall(self):
        """Returns a context, to enter once, in which no quorum queue can write to its log.

        A channel then holds acks back once 32 are on their way. Files open and close the context, because
        starting rabbitmqctl takes seconds on a busy machine.
        """
        begin, begun, end = (self.folder / f"stall-{secrets.token_hex(4)}" for _ in range(3))
        self.control(
            "eval",
            f"""Await = fun Await(File) ->
                    case filelib:is_file(File) of true -> ok; false -> timer:sleep(5), Await(File) end end,
                spawn(fun() ->
                    Await("{begin}"), sys:suspend(ra_log_wal, infinity), file:write_file("{begun}", ""),
                    Await("{end}"), sys:resume(ra_log_wal) end).""",
        )

        @contextlib.contextmanager
        def stalled():
            begin.touch()
            wait_for(begun.exists, "RabbitMQ to stall its log")
            yield
            end.touch()

        return stalled()

    def close(self):
        if self._epmd:
            self._epmd.kill()
        super().close()


class RabbitMQBroker(Broker):
    """Each queue stands behind a fanout exchange of the same name, so that any routing key reaches it."""

    def __init__(self, address, kind):
        self.kind = kind
        self._received = defaultdict(list)
        super().__init__(address)

    def source(self, streams=None, **options):
        url = self.address.url(self.port_for_siding)
        if self.kind == "classic":
            options.setdefault("recovery_wait", "0s")
        return {"rabbitmq": {"url": url, "queues": streams or [self.stream], **options}}

    def target(self, **options):
        """A route's `target`, publishing to the default stream's exchange. None leaves a key out."""
        settings = {"url": self.address.url(self.port_for_siding), "exchange": self.stream, **options}
        return {"rabbitmq": {key: value for key, value in settings.items() if value is not None}}

    def received(self, stream=None):
        """Every message that the queue has had by now, in order. It takes them out."""
        messages = self._received[stream or self.stream]
        with self.address.channel() as channel:
            channel.auto_decode = False
            while message := channel.basic_get(stream or self.stream, no_ack=True):
                message.body = bytes(message.body or b"")
                messages.append(message)
        return list(messages)

    def create(self, stream, arguments=None):
        defaults = {"x-queue-type": self.kind}
        if self.kind == "quorum":
            defaults["x-delivery-limit"] = 1_000_000
        with self.address.channel() as channel:
            channel.exchange_declare(stream, "fanout", durable=True, auto_delete=False)
            arguments = {**defaults, **(arguments or {})}
            arguments = {name: value for name, value in arguments.items() if value is not None}
            channel.queue_declare(stream, durable=True, auto_delete=False, arguments=arguments)
            channel.queue_bind(stream, stream)

    def spread_by_key(self, queues):
        """Puts a consistent-hash exchange before the queues. Returns its name, to publish to as a stream."""
        exchange = f"{self.name}-hash"
        with self.address.channel() as channel:
            channel.exchange_declare(exchange, "x-consistent-hash", durable=True, auto_delete=True)
            for queue in queues:
                channel.queue_bind(queue, exchange, "10")
        return exchange

    def delete(self, stream):
        with self.address.channel() as channel:
            channel.queue_delete(stream)
            channel.exchange_delete(stream)

    def _publish(self, messages, stream):
        """Tries again for as long as a quorum queue turns the channel away, which enqueues nothing.

        After a crash of RabbitMQ 3.10, a quorum queue's process can die at its first delivery, because it
        finds only a part of its recovered log. Its supervisor starts it again. But a channel registers with
        the queue at its first publish: one that does so as the process dies ends in 541 INTERNAL_ERROR, and
        one that does so just after gets a nack. So the first message goes alone.
        """
        first_count = 1 if self.kind == "quorum" else 0
        refusals = []

        def has_published():
            is_registered = False
            try:
                with self.address.channel() as channel:
                    publisher = _Publisher(channel, stream)
                    publisher.publish(messages[:first_count])
                    is_registered = True
                    publisher.publish(messages[first_count:])
            except (amqp.InternalError, _RefusalError) as error:
                if is_registered:
                    raise
                refusals.append(error)
            return is_registered

        wait_for(has_published, lambda: f"the queue to take a message: {refusals[-3:]}")

    def _inspect(self, stream):
        with self.address.channel() as channel:
            return channel.queue_declare(stream or self.stream, passive=True)

    def backlog(self, stream=None):
        """Ready messages. Unacknowledged ones count only once their consumer has gone."""
        return self._inspect(stream).message_count

    def consumer_count(self, stream=None):
        return self._inspect(stream).consumer_count


class _RefusalError(RuntimeError):
    pass


class _Publisher:
    def __init__(self, channel, exchange):
        self._channel, self._exchange = channel, exchange
        self._last_tag = 0
        self._unconfirmed = set()
        channel.events["basic_ack"].add(self._on_ack)
        channel.events["basic_nack"].add(self._on_nack)
        channel.confirm_select()

    def _on_ack(self, tag, multiple):
        self._unconfirmed -= {each for each in self._unconfirmed if each <= tag} if multiple else {tag}

    def _on_nack(self, tag, _multiple):
        raise _RefusalError(f"RabbitMQ refused message {tag}")

    def publish(self, messages):
        """Returns once the broker has confirmed them all."""
        for count, message in enumerate(messages, 1):
            self._last_tag += 1
            self._unconfirmed.add(self._last_tag)
            self._channel.basic_publish(_to_amqp(message), self._exchange, message.key or "")
            if count % _CONFIRM_WINDOW == 0 or count == len(messages):
                while self._unconfirmed:
                    self._channel.connection.drain_events(timeout=DEADLINE_S)


def _to_amqp(message):
    return amqp.Message(
        message.body,
        delivery_mode=2,
        message_id=message.id,
        content_type=message.content_type,
        application_headers=message.headers or None,
        **message.properties,
    )
