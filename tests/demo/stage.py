"""What the demo runs on: PostgreSQL, RabbitMQ, a sample order service, and Siding with config/demo.yaml."""

import json
import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from harness import Reply, order
from harness.database import Database
from harness.ports import HOST, free_port
from harness.postgres import Postgres
from harness.rabbitmq import RabbitMQ, RabbitMQBroker
from harness.scratch import REPOSITORY
from harness.siding import Siding
from harness.target import Target

QUEUE = "orders"
COUNTRIES = ("France", "Germany", "Japan")


def order_service(request):
    """Accepts an order for a country that it knows."""
    try:
        country = json.loads(request.body)["country"]
    except (ValueError, KeyError, TypeError):
        return Reply(400, b"an order is a JSON object with a country")
    return Reply(201) if country in COUNTRIES else Reply(422, f"unknown country: {country}".encode())


class Stage:
    def __init__(self, cleanup):
        self.postgres = cleanup.enter_context(closing(Postgres()))
        self.rabbitmq = cleanup.enter_context(closing(RabbitMQ()))
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda server: server.start(), [self.postgres, self.rabbitmq]))
        self.db = cleanup.enter_context(closing(Database(self.postgres.address, name="shop")))
        self.broker = RabbitMQBroker(self.rabbitmq.address, "classic")
        self.broker.create(QUEUE)
        self.target = Target().start()
        self.target.script = order_service
        self.variables = {
            "SIDING_CONFIG": str(REPOSITORY / "config/demo.yaml"),
            "DEMO_CONSOLE": f"{HOST}:{free_port()}",
            "DEMO_DATABASE_URL": self.db.url,
            "DEMO_RABBITMQ_URL": self.rabbitmq.address.url(),
            "DEMO_TARGET_URL": self.target.url,
        }
        self.siding = cleanup.enter_context(closing(Siding(self.db)))
        self.variables["STATE_DIRECTORY"] = str(self.siding.state)
        self.siding.environment.update(self.variables)

    def publish(self, *orders, **extra):
        """Each order is (customer, number, country). Returns the messages."""
        messages = [
            order(customer, n, extra={"country": country, **extra}) for customer, n, country in orders
        ]
        self.broker.publish(messages, QUEUE)
        return messages

    @property
    def console_url(self):
        return f"http://{self.variables['DEMO_CONSOLE']}/"

    def add_clerk(self):
        """Returns the password of the login `clerk`."""
        password = secrets.token_hex(6)
        self.db.execute(f"create role clerk login password '{password}'")
        self.db.execute("select siding.grant_route('orders', 'clerk', 'operator')")
        return password

    def psql(self, statement):
        command = [self.postgres.programs / "psql", "-X", "--pset=footer=off", "-c", statement, self.db.url]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
