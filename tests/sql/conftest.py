import pytest

from harness import route


@pytest.fixture
def migrated(siding, db):
    """A database made by `siding migrate`, with the one route "orders". Neither of its peers is contacted."""
    source = {"kafka": {"brokers": "127.0.0.1:1", "topics": ["orders"]}}
    siding.install(route(source, {"http": {"url": "http://127.0.0.1:1/orders"}}))
    return db
