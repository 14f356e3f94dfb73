"""A proxy that ends TLS in front of PostgreSQL, and writes the largest records that TLS allows.

PostgreSQL itself writes at most 8 KiB a record, which libpq always reads whole. Connection poolers and
cloud proxies write up to 16 KiB.
"""

import asyncio

from .proxy import REQUESTS, Proxy

RECORD_BYTES = 16384
_SSL_REQUEST_BYTES = 8
_GATHER_S = 0.01


class TlsProxy(Proxy):
    """`context` is a server's ssl.SSLContext. Clients need `sslmode=require gssencmode=disable`."""

    def __init__(self, server_port, context):
        super().__init__(server_port)
        self.large_record_count = 0  # of those over 8 KiB
        self._context = context

    async def _serve(self, client_reader, client_writer):
        try:
            await client_reader.readexactly(_SSL_REQUEST_BYTES)
            client_writer.write(b"S")
            await client_writer.start_tls(self._context)
        except (OSError, asyncio.IncompleteReadError):
            client_writer.transport.abort()
        else:
            await super()._serve(client_reader, client_writer)

    async def _pump(self, link, direction, reader, writer):
        if direction == REQUESTS:
            await super()._pump(link, direction, reader, writer)
        else:
            await self._pass_replies(reader, writer)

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
