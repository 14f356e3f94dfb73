"""TLS and SASL, with each broker as source and as target. A server starts slowly, so each has one test."""

import contextlib
import shutil
import signal
from pathlib import Path

import pytest
from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion

from harness import orders, route, wait_for
from harness.certificates import Authority
from harness.kafka import Kafka, KafkaBroker
from harness.marks import needs_current_librdkafka
from harness.ports import HOST, free_port
from harness.server import provided

PASSWORD = "pa55word"
LOGIN_MODULE = "org.apache.kafka.common.security.{} required {};"


@pytest.fixture
def kafka(authority, cleanup):
    """A topic on a Kafka whose SSL listener wants a certificate, and whose SASL_SSL listener a login."""
    store = authority.folder / "store.pem"
    store.write_text("".join(Path(each).read_text() for each in authority.issue("kafka")))
    sasl = "listener.name.sasl_ssl"
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": store,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": authority.certificate,
        "listener.name.ssl.ssl.client.auth": "required",
        f"{sasl}.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        f"{sasl}.plain.sasl.jaas.config": LOGIN_MODULE.format(
            "plain.PlainLoginModule", f'user_siding="{PASSWORD}"'
        ),
        f"{sasl}.scram-sha-512.sasl.jaas.config": LOGIN_MODULE.format("scram.ScramLoginModule", ""),
    }
    server = cleanup.enter_context(contextlib.closing(Kafka(settings, ["SSL", "SASL_SSL"]))).start()
    broker = KafkaBroker(server.address)
    broker.server, broker.out = server, broker.add_stream()
    scram = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
    for done in broker.admin.alter_user_scram_credentials(
        [UserScramCredentialUpsertion("siding", scram, PASSWORD.encode())]
    ).values():
        done.result()
    return broker


def through(kafka, protocol, ca, **properties):
    """A route from one topic to the other, both by that listener."""
    kafka.port_for_siding = kafka.server.ports[protocol]
    properties = {name.replace("_", "."): value for name, value in properties.items()}
    properties |= {"security.protocol": protocol, "ssl.ca.location": ca}
    return route(kafka.source(properties=properties), kafka.target(topic=kafka.out, properties=properties))


def sasl(kafka, ca, mechanism, password=PASSWORD):
    return through(
        kafka, "SASL_SSL", ca, sasl_mechanism=mechanism, sasl_username="siding", sasl_password=password
    )


def carry(broker, label):
    broker.publish(orders(label))
    wait_for(lambda: len(broker.received(broker.out)) == len(broker.published), f"{label} at the target")


def check_scram(siding, kafka, authority):
    """Either it works, or `siding check` says that this librdkafka cannot. Returns which."""
    warning = siding.install(sasl(kafka, authority.certificate, "SCRAM-SHA-512")).command("check").log
    if "cannot log in to Kafka 4 with SCRAM" in warning:
        assert "needs librdkafka 2.6.1" in siding.command("check", "--connect", expect=1).log
        return False
    siding.command("check", "--connect")
    siding.run()
    carry(kafka, "S1")
    return True


def test_kafka_with_tls_and_sasl(siding, kafka, authority, db):
    certificate, key = authority.issue("siding")
    own = {"ssl_certificate_location": certificate, "ssl_key_location": key}
    process = siding.start(through(kafka, "SSL", authority.certificate, **own))
    carry(kafka, "A1")
    process.stop()

    stranger = siding.configure(through(kafka, "SSL", Authority().certificate, **own))
    assert "certificate verify failed" in stranger.command("check", "--connect", expect=1).log

    db.execute("select siding.drop_route('orders')")  # both of its ends move to another port
    secret = siding.folder / "password"
    secret.write_text("outdated")
    siding.configure(sasl(kafka, authority.certificate, "PLAIN", "${file:password}"))
    assert "uthentication" in siding.command("check", "--connect", expect=1).log
    process = siding.run().wait_for_log("uthentication")
    wait_for(lambda: db.rows("select from siding._source_faults where cause ~ 'uthentication'"), "the cause")
    secret.write_text(PASSWORD)
    process.signal(signal.SIGHUP)
    carry(kafka, "A2")
    process.stop()

    check_scram(siding, kafka, authority)
    assert not any(word in each.printed for each in siding.processes for word in (PASSWORD, "outdated"))


@pytest.mark.soak
@needs_current_librdkafka
def test_scram_works_with_a_current_librdkafka(siding, kafka, authority):
    siding.binary = provided("SIDING_CURRENT_BINARY")

    assert check_scram(siding, kafka, authority)


def test_rabbitmq_with_tls(siding, own_broker, authority):
    port, (certificate, key) = free_port(), authority.issue("rabbitmq")
    options = {"cacertfile": authority.certificate, "certfile": certificate, "keyfile": key}
    options |= {"verify": "verify_peer", "fail_if_no_peer_cert": "true"}
    settings = {"listeners.ssl.1": f"{HOST}:{port}", **{f"ssl_options.{k}": v for k, v in options.items()}}
    broker = own_broker("classic", {**settings, "listeners.ssl.2": f"127.0.0.2:{port}"})
    broker.out = broker.add_stream()
    own = dict(zip(("cert", "key"), authority.issue("siding"), strict=True))

    def secured(host=HOST, **tls):
        ends = {"url": broker.address.url(port).replace("amqp:", "amqps:").replace(HOST, host), "tls": tls}
        return route(broker.source(**ends), broker.target(exchange=broker.out, **ends))

    def refusal(*arguments, **tls):
        return siding.configure(secured(*arguments, **tls)).command("check", "--connect", expect=1).log

    assert "2 of 3 connections failed" in refusal(**own)
    assert "2 of 3 connections failed" in refusal(ca=authority.certificate)
    assert "verification failed" in refusal("127.0.0.2", ca=authority.certificate, **own)
    assert "hostname" in refusal("localhost", ca=authority.certificate, **own)

    trusted = siding.folder / "ca.pem"
    shutil.copy(Authority().certificate, trusted)
    process = siding.start(secured(ca="ca.pem", **own)).wait_for_log("source_failed")
    shutil.copy(authority.certificate, trusted)
    process.signal(signal.SIGHUP)
    carry(broker, "A1")
    process.stop()

    siding.environment["SSL_CERT_FILE"] = authority.certificate  # where OpenSSL finds the system's own
    siding.start(secured(**own))
    carry(broker, "A2")
