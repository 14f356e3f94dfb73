"""A proxy that ends TLS in front of PostgreSQL, and writes the largest records that TLS allows.

PostgreSQL itself writes at most 8 KiB a record, which libpq always reads whole. Connection poolers and
cloud proxies write up to 16 KiB.
"""

import asyncio

from .loop import background_loop, on_loop
from .ports import HOST, free_port

RECORD_BYTES = 16384
_SSL_REQUEST_BYTES = 8
_GATHER_S = 0.01


class TlsProxy:
    """`context` is a server's ssl.SSLContext. Clients need `sslmode=require gssencmode=disable`."""

    def __init__(self, server_port, context):
        self.port = free_port()
        self.large_record_count = 0  # of those over 8 KiB
        self._server_port = server_port
        self._context = context
        self._tasks = set()  # the loop keeps only weak references
        self._listener = None

    @on_loop
    async def start(self):
        self._listener = await asyncio.start_server(self._serve, HOST, self.port)
        return self

    @on_loop
    async def stop(self):
        self._listener.close()

    async def _serve(self, client_reader, client_writer):
        task = asyncio.current_task(background_loop())
        self._tasks.add(task)
        try:
            await client_reader.readexactly(_SSL_REQUEST_BYTES)
            client_writer.write(b"S")
            await client_writer.start_tls(self._context)
            server_reader, server_writer = await asyncio.open_connection(HOST, self._server_port)
            await asyncio.gather(
                self._pass_requests(client_reader, server_writer),
                self._pass_replies(server_reader, client_writer),
            )
        except (OSError, asyncio.IncompleteReadError):
            client_writer.transport.abort()
        finally:
            self._tasks.remove(task)

    async def _pass_requests(self, reader, writer):
        try:
            while data := await reader.read(1 << 18):
                writer.write(data)
                await writer.drain()
        finally:
            writer.close()

    async def _pass_replies(self, reader, writer):
        """Gathers an answer, and cuts it so that its last record is a full one."""
        try:
            while data := await reader.read(1):
                await asyncio.sleep(_GATHER_S)
                data += await _buffered(reader)
                start = len(data) % RECORD_BYTES
                records = [data[at : at + RECORD_BYTES] for at in range(start, len(data), RECORD_BYTES)]
                for record in filter(None, [data[:start], *records]):
                    self.large_record_count += len(record) > RECORD_BYTES // 2
                    writer.write(record)
                await writer.drain()
        finally:
            writer.close()


async def _buffered(reader):
    try:
        return await asyncio.wait_for(reader.read(1 << 20), _GATHER_S)
    except TimeoutError:
        return b""
