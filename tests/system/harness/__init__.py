"""What a system test imports. The fixtures are in fixtures.py; docs/contributing.md has an example."""

# ruff: noqa: E402, F401

import pytest

pytest.register_assert_rewrite("harness.judge", "harness.siding", "harness.target")

from .judge import Verdict, judge, most_at_once
from .marks import on_classic, on_each_source, on_kafka, on_rabbitmq
from .messages import Message, many_orders, order, orders
from .siding import INBOX, NOWHERE, route
from .target import HANG_UP, HOLD, OK, Reply
from .waiting import wait_for, wait_for_value
