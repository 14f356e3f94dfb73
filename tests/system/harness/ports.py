"""Loopback ports that stay ours, even while the server on one is being restarted."""

import random
import socket

HOST = "127.0.0.1"

# Below the range that Linux gives to outgoing connections.
_CANDIDATES = range(10000, 32000)

# A name in the abstract socket namespace keeps other test processes off a port until this one ends.
_reservations = []


def free_port():
    while True:
        port = random.SystemRandom().choice(_CANDIDATES)
        reservation = socket.socket(socket.AF_UNIX)
        try:
            reservation.bind(f"\0siding-test-port-{port}")
            with socket.socket() as probe:
                probe.bind((HOST, port))
        except OSError:
            reservation.close()
            continue
        _reservations.append(reservation)
        return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
