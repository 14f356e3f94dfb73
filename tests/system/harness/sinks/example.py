"""The server for engine/connectors/example."""

import asyncio
import contextlib

import pytest

from ..loop import background_loop, on_loop
from ..ports import HOST, free_port
from . import Arrival, Sink


class ExampleSink(Sink):
    has_headers = False

    def __init__(self, fixture):
        if '"example"' not in fixture("siding").command("generate", "schema").output:
            pytest.skip("only a build with SIDING_TESTS has the example connector")
        self.peer = self
        self.port = self.port_for_siding = free_port()
        self._accepted = []
        fixture("cleanup").callback(background_loop().call_soon_threadsafe, self._listen().close)

    @on_loop
    async def _listen(self):
        return await asyncio.start_server(self._serve, HOST, self.port)

    async def _serve(self, reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.IncompleteReadError):
            body = await reader.readexactly(int(await reader.readuntil(b"\n")))
            is_spoilt = body.endswith(b"spoilt")
            if not is_spoilt:
                self._accepted.append(Arrival(body))
            writer.write(b"it is spoilt\n" if is_spoilt else b"OK\n")

    def target(self, **options):
        return {"example": {"address": f"{HOST}:{self.port_for_siding}", **options}}

    def spoil(self, body):
        return body + b"spoilt"

    def arrivals(self):
        return list(self._accepted)


SINK = ExampleSink
