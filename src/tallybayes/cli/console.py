"""Printing: results to standard output, all else to standard error, and users' text only ever as text."""

import json
import os
import re
import sys
from typing import Any

import click

# C0 and C1 controls, line separators, the marks that reorder a line, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    return _UNSAFE.sub(" ", str(text))


def styled(text: object, **style: Any) -> str:
    return click.style(printable(text), **style) if style else printable(text)


def show(line: str = "", *, err: bool = False) -> None:
    """Print a line whose parts have been through `styled`."""
    # The stream is named, since a progress bar stands in for standard error while it shows.
    click.echo(line, sys.stderr if err else sys.stdout, color=False if os.environ.get("NO_COLOR") else None)


def say(message: str, **style: Any) -> None:
    show(styled(message, **style), err=True)


def note(message: str) -> None:
    say(f"Note: {message}", fg="yellow")


def show_json(value: Any) -> None:
    lines = json.dumps(value, ensure_ascii=False, indent=2).split("\n")
    text = "".join(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n" for line in lines)
    sys.stdout.buffer.write(text.encode())


def figure(number: float) -> str:
    return f"{number:,.0f}" if number == int(number) else f"{number:,.2f}"


def counted(number: float, noun: str) -> str:
    return f"{figure(number)} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def file_size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"
