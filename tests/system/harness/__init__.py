"""What a system test imports. The fixtures are in fixtures.py; docs/contributing.md has an example."""

# ruff: noqa: E402, F401

import os

import pytest

pytest.register_assert_rewrite("harness.judge", "harness.siding")

from .judge import Verdict, judge, most_at_once
from .messages import Message, many_orders, order, orders
from .siding import INBOX, NOWHERE, route
from .target import HANG_UP, HOLD, OK, Reply
from .waiting import wait_for, wait_for_value

# The kinds that the `broker` fixture runs a test on. A test's own mark replaces that of its file.
on_kafka = pytest.mark.brokers("kafka")
on_classic = pytest.mark.brokers("classic")
on_rabbitmq = pytest.mark.brokers("classic", "quorum")
on_quorum = pytest.mark.brokers("quorum", soak=["quorum4"])
on_each_source = pytest.mark.brokers("kafka", "classic")
on_each_broker = pytest.mark.brokers("kafka", "classic", "quorum")
needs_current_librdkafka = pytest.mark.skipif(
    "SIDING_CURRENT_BINARY" not in os.environ, reason="`./dev soak` builds it, with micromamba"
)
