"""The demo's output: in colour on a terminal, plain elsewhere."""

import os
import sys
import textwrap
import time

_ON_TERMINAL = sys.stdout.isatty()
_IN_COLOUR = _ON_TERMINAL and not os.environ.get("NO_COLOR")
_READING_PAUSE_S = 1.5

BOLD, RED, GREEN, CYAN = 1, 31, 32, 36


def paint(text, colour):
    return f"\x1b[{colour}m{text}\x1b[0m" if _IN_COLOUR else text


def heading(text):
    if _ON_TERMINAL:
        time.sleep(_READING_PAUSE_S)
    print(f"\n{paint(text, BOLD)}\n", flush=True)


def show(text):
    print(textwrap.indent(text.rstrip(), "   "), flush=True)


def transcript(prompt, command, output):
    show(paint(f"{prompt} {command}", CYAN))
    show(output)
