"""Timing of calls and of whole processes."""

import gc
import json
import os
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

from benchmarks import ROOT

REPEATS = 3
ENOUGH_SECONDS = 10
# Without cached bytecode, a process would mostly time Python compiling its imports.
BYTECODE = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(ROOT / "build" / "bytecode")}


def fresh(texts: Iterable[str]) -> list[str]:
    """New copies: a str keeps its UTF-8 form once asked for it, which would flatter every run but the first."""
    return [text.encode().decode() for text in texts]


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    gc.collect()
    start = perf_counter()
    result = call(*arguments)
    return perf_counter() - start, result


def best_of(measure: Callable[[], tuple[float, Any]]) -> tuple[float, Any]:
    """The least seconds of a few runs, and the last result. Long runs are steady, so they aren't repeated."""
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < ENOUGH_SECONDS:
        seconds, result = measure()
        times.append(seconds)
    return min(times), result


def best_on(texts: Sequence[str], call: Callable[[list[str]], Any]) -> tuple[float, Any]:
    return best_of(lambda: timed(call, fresh(texts)))


def microseconds_each(call: Callable[[Any], Any], inputs: Iterable[Any]) -> list[float]:
    """One call per input, so that no input is served from a cache."""
    times = []
    for value in inputs:
        start = perf_counter()
        call(value)
        times.append((perf_counter() - start) * 1e6)
    return times


def median_microseconds(call: Callable[[str], Any], texts: Sequence[str]) -> float:
    return median(microseconds_each(call, fresh(texts)))


class Process(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


def process(*command: object, **environment: str) -> Process:
    finished = subprocess.run(
        [sys.executable, "-m", "benchmarks.stopwatch", *map(str, command)],
        cwd=ROOT,
        env=os.environ | BYTECODE | environment,
        stdout=subprocess.PIPE,
        check=True,
    )
    return Process(*json.loads(finished.stdout))


def command_line(*arguments: object, **environment: str) -> Process:
    """Run the `tallybayes` command."""
    return process(Path(sysconfig.get_path("scripts")) / "tallybayes", *arguments, **environment)


def job(function: Callable[..., None], *arguments: object, **environment: str) -> Process:
    """Run a function of jobs.py in a process of its own. Its arguments arrive as strings."""
    return process(sys.executable, "-m", function.__module__, function.__name__, *arguments, **environment)
