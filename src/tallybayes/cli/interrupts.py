"""Ctrl-C, which must end a command soon even while another thread compiles or counts."""

import os
import signal
import sys
import threading
from typing import Any

INTERRUPTED = 130
_SECONDS_TO_TIDY = 1.5
_SHOW_CURSOR = b"\x1b[?25h\n"


def end_promptly() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, _interrupt)


def end_at_leisure() -> None:
    """For a command that has its own way to stop."""
    if signal.getsignal(signal.SIGINT) is _interrupt:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _interrupt(*_: Any) -> None:
    timer = threading.Timer(_SECONDS_TO_TIDY, _leave)
    timer.daemon = True
    timer.start()
    raise KeyboardInterrupt


def _leave() -> None:
    """Safe at any moment, since files are replaced whole."""
    if sys.stderr.isatty():
        os.write(2, _SHOW_CURSOR)  # a progress bar hides it
    os._exit(INTERRUPTED)
