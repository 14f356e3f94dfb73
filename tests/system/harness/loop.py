"""One background event loop, on which the target and the proxies serve while a test waits."""

import asyncio
import functools
import threading


@functools.cache
def background_loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="harness-loop", daemon=True).start()
    return loop


def on_loop(function):
    """Makes a coroutine function a plain one, which runs on the background loop and waits for the result."""

    @functools.wraps(function)
    def call(*arguments, **options):
        return asyncio.run_coroutine_threadsafe(function(*arguments, **options), background_loop()).result(30)

    return call
