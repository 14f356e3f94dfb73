"""What a system test imports. The fixtures are in fixtures.py; docs/contributing.md has an example."""

import os

import pytest

pytest.register_assert_rewrite("harness.judge", "harness.siding")

from .judge import Verdict, judge, most_at_once  # noqa: E402
from .messages import Message, many_orders, order, orders  # noqa: E402
from .siding import INBOX, route  # noqa: E402
from .target import HANG_UP, HOLD, OK, Reply  # noqa: E402
from .waiting import wait_for, wait_for_value  # noqa: E402

# Replaces the three kinds that the `broker` fixture runs a test on by default.
on_kafka = pytest.mark.parametrize("broker", ["kafka"], indirect=True)
on_classic = pytest.mark.parametrize("broker", ["classic"], indirect=True)
on_rabbitmq = pytest.mark.parametrize("broker", ["classic", "quorum"], indirect=True)
on_each_source = pytest.mark.parametrize("broker", ["kafka", "classic"], indirect=True)
needs_current_librdkafka = pytest.mark.skipif(
    "SIDING_CURRENT_BINARY" not in os.environ, reason="`./dev soak` builds it, with micromamba"
)

__all__ = [
    "HANG_UP",
    "HOLD",
    "INBOX",
    "OK",
    "Message",
    "Reply",
    "Verdict",
    "judge",
    "many_orders",
    "most_at_once",
    "needs_current_librdkafka",
    "on_classic",
    "on_each_source",
    "on_kafka",
    "on_rabbitmq",
    "order",
    "orders",
    "route",
    "wait_for",
    "wait_for_value",
]
