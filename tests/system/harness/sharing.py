"""The servers that all tests share. pytest's main process starts each when a worker first asks for it."""

import atexit
import threading
from collections import defaultdict
from multiprocessing.connection import Client, Listener

from .kafka import Kafka
from .postgres import Postgres
from .rabbitmq import RabbitMQ
from .scratch import new_folder


class _SharedPostgres(Postgres):
    """No test crashes it, and each makes and drops a database, which is hundreds of files."""

    in_memory = True

    def __init__(self):
        super().__init__({"fsync": "off", "full_page_writes": "off"})


_SERVERS = {
    "postgres": _SharedPostgres,
    "kafka": Kafka,
    "rabbitmq": RabbitMQ,
    "rabbitmq4": lambda: RabbitMQ(version=4),
}


class SharedServers:
    def __init__(self):
        self._locks = defaultdict(threading.Lock)
        self._answers = {}
        self.socket_path = str(new_folder("sharing") / "socket")
        self._listener = Listener(self.socket_path)
        atexit.register(self._listener.close)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while True:
            threading.Thread(target=self._answer, args=[self._listener.accept()], daemon=True).start()

    def _answer(self, connection):
        with connection:
            name = connection.recv()
            with self._locks[name]:
                if name not in self._answers:
                    try:
                        self._answers[name] = _SERVERS[name]().start().address
                    except Exception as error:
                        self._answers[name] = RuntimeError(f"{name} did not start: {error}")
            connection.send(self._answers[name])


def shared_address(socket_path, name):
    with Client(socket_path) as connection:
        connection.send(name)
        answer = connection.recv()
    if isinstance(answer, Exception):
        raise answer
    return answer
