"""Saying why a command takes its time: progress through the inputs, and the compiling on a first run."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from subprocess import DEVNULL
from typing import TYPE_CHECKING, Any, TypeVar

from tallybayes.cli import console

if TYPE_CHECKING:
    from tallybayes.readers import Source

Item = TypeVar("Item")
Tracker = Callable[[Iterable[Item]], Iterator[Item]]
SECONDS_BETWEEN_LINES = 10


@contextmanager
def compiling_all_at_once() -> Iterator[None]:
    """If a kernel isn't in numba's cache, explain the wait, and have a second process compile all the others."""
    from numba.core import event

    companions = []

    class Announcer(event.Listener):
        has_spoken = False

        def on_start(self, started: Any) -> None:
            if self.has_spoken:
                return
            self.has_spoken = True
            if started.data["dispatcher"].stats.cache_path is None:
                console.note("Compiling, as on every run. Set NUMBA_CACHE_DIR to a folder that can keep the result.")
                return
            console.note("Compiling for this machine. It takes some seconds, and later runs reuse the result.")
            # -P keeps modules in the current folder from standing in for ours.
            command = [sys.executable, "-P", "-m", "tallybayes.precompile"]
            companions.append(subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL))

        def on_end(self, _: Any) -> None:
            pass

    try:
        with event.install_listener("numba:compile", Announcer()):
            yield
        for companion in companions:
            if companion.poll() is None:
                console.note("This command is done. Compiling for the others, so that they needn't.")
            companion.wait()
    finally:
        for companion in companions:
            companion.terminate()
            companion.wait()


@contextmanager
def progress(
    doing: str, sources: Sequence["Source"], then: str = "Finishing", *, quiet: bool = False
) -> Iterator[Tracker[Any]]:
    """A function that passes batches through while it shows how much of `sources` is read, and afterwards `then`."""
    sizes = [source.total_bytes for source in sources]
    total = None if None in sizes else sum(filter(None, sizes))
    with (_bar if sys.stderr.isatty() and not quiet else _lines)(doing, total) as update:

        def tracked(batches: Iterable[Item]) -> Iterator[Item]:
            for batch in batches:
                yield batch
                update(doing, sum(source.bytes_read for source in sources))
            update(then, total or 0)

        yield tracked


@contextmanager
def _bar(doing: str, total: int | None) -> Iterator[Callable[[str, int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4)
    with bar:
        task = bar.add_task(doing, total=total and total + 1)  # never quite finished, so that its clock runs on
        yield lambda stage, done: bar.update(task, description=stage, completed=done)


@contextmanager
def _lines(doing: str, total: int | None) -> Iterator[Callable[[str, int], None]]:
    """For a log: an occasional line."""
    last = time.monotonic()

    def update(stage: str, done: int) -> None:
        nonlocal last
        if time.monotonic() - last >= SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            console.say(f"{stage}: {done / total:.0%} read" if total else f"{stage}...")

    yield update
