"""A loopback TCP proxy that cuts or stalls connections, one direction at a time if asked."""

import asyncio

from .loop import background_loop, on_loop
from .ports import HOST, free_port

REQUESTS = "requests"  # from the client to the server
REPLIES = "replies"
BOTH = (REQUESTS, REPLIES)


class _Link:
    """One client's connection, and ours to the server."""

    def __init__(self, stalled):
        self.writers = []
        self.flowing = {direction: asyncio.Event() for direction in BOTH}
        for direction in set(BOTH) - stalled:
            self.flowing[direction].set()

    def stall(self, directions):
        for direction in directions:
            self.flowing[direction].clear()

    def resume(self):
        for event in self.flowing.values():
            event.set()

    def cut(self):
        for writer in self.writers:
            writer.transport.abort()
        self.resume()


class Proxy:
    """Stalled bytes, and a stalled end of stream, wait here: `resume` delivers them and `cut` loses them."""

    def __init__(self, server_port):
        self.port = free_port()
        self.server_port = server_port
        self.rewrite = None  # (old, new): bytes to replace in replies
        self.connection_count = 0  # of all that were ever accepted
        self.stalled_bytes = dict.fromkeys(BOTH, 0)  # grows when a stall first holds something back
        self._links = {}  # each with its task, of which the loop keeps only a weak reference
        self._stalled = set()
        self._trap = None
        self._listener = None

    @on_loop
    async def start(self):
        self._listener = await asyncio.start_server(self._serve, HOST, self.port)
        return self

    @on_loop
    async def stop(self):
        """Cuts every connection and refuses new ones, until `start`."""
        self._listener.close()
        self._cut()

    @on_loop
    async def cut(self):
        """Closes every open connection. New ones work."""
        self._cut()

    @on_loop
    async def stall(self, *directions, new_connections=True):
        """Stops the flow, both ways by default. With `new_connections=False` the open ones go half-open."""
        for link in self._links:
            link.stall(directions or BOTH)
        if new_connections:
            self._stalled.update(directions or BOTH)

    @on_loop
    async def stall_at(self, pattern, *directions):
        """Stalls the next connection whose client sends `pattern`, from those bytes on, and only that one.

        With REPLIES alone, the server acts on the request and the client never hears of it.
        """
        self._trap = (pattern, directions or BOTH)

    @on_loop
    async def resume(self):
        self._stalled.clear()
        for link in self._links:
            link.resume()

    def _cut(self):
        self._stalled.clear()
        for link in self._links:
            link.cut()

    async def _serve(self, client_reader, client_writer):
        self.connection_count += 1
        link = _Link(self._stalled)
        link.writers.append(client_writer)
        self._links[link] = asyncio.current_task(background_loop())
        try:
            server_reader, server_writer = await asyncio.open_connection(HOST, self.server_port)
            link.writers.append(server_writer)
            await asyncio.gather(
                self._pump(link, REQUESTS, client_reader, server_writer),
                self._pump(link, REPLIES, server_reader, client_writer),
            )
        except OSError:
            link.cut()
        finally:
            del self._links[link]

    async def _pump(self, link, direction, reader, writer):
        try:
            while data := await reader.read(1 << 18):
                if direction == REQUESTS and self._trap and self._trap[0] in data:
                    link.stall(self._trap[1])
                    self._trap = None
                if direction == REPLIES and self.rewrite:
                    data = data.replace(*self.rewrite)
                if not link.flowing[direction].is_set():
                    self.stalled_bytes[direction] += len(data)
                    await link.flowing[direction].wait()
                if writer.is_closing():
                    break
                writer.write(data)
                await writer.drain()
        except OSError:
            pass  # A reset is passed on like an orderly close.
        await link.flowing[direction].wait()
        writer.close()
