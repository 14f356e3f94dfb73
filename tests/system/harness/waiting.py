"""Waiting for a condition, with a deadline."""

import time

DEADLINE_S = 45

# Called on every poll. One that raises ends the wait early: a crashed process will never meet a condition.
watchdogs = []


def is_failed_check(exception_info):
    """For a module's `__tracebackhide__`: pytest then points at the test's line, unless the harness broke."""
    return exception_info is not None and exception_info.errisinstance(AssertionError)


def wait_for(condition, what, within_s=DEADLINE_S):
    """Returns the first true result of `condition`. `what` is text, or a function that gives text."""
    __tracebackhide__ = True
    deadline = time.monotonic() + within_s
    pause_s = 0.005
    while not (result := condition()):
        for watchdog in list(watchdogs):
            watchdog()
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {within_s} s for {what() if callable(what) else what}")
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.5, 0.1)
    return result


def wait_for_value(read, expected, within_s=DEADLINE_S):
    """Waits until `read()` equals `expected`."""
    __tracebackhide__ = True
    wait_for(lambda: read() == expected, lambda: f"{expected!r}, but found {read()!r}", within_s)
