"""Marks that say where a test runs."""

import os

import pytest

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
