"""A program that cleans up after its parent, however the parent ends.

It reads "watch PID SIGNAL" and "forget PID" lines. When its input closes, it signals the process groups
that are still watched and removes the folders given as its arguments.
"""

import os
import shutil
import signal
import sys
import time

GRACE_S = 3


def signal_group(pid, number):
    try:
        os.killpg(pid, number)
    except ProcessLookupError:
        return False
    return True


def main(folders):
    watched = {}
    for line in sys.stdin:
        verb, pid, *number = line.split()
        if verb == "watch":
            watched[int(pid)] = int(number[0])
        else:
            watched.pop(int(pid), None)

    for pid, number in watched.items():
        signal_group(pid, number)
        signal_group(pid, signal.SIGCONT)
    deadline = time.monotonic() + GRACE_S
    while (left := [pid for pid in watched if signal_group(pid, 0)]) and time.monotonic() < deadline:
        time.sleep(0.02)
    for pid in left:
        signal_group(pid, signal.SIGKILL)
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1:])
