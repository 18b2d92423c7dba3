"""Timings of tasks at several sizes, each beside a peer's and the cost of reading the input, and their gaps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import log10
from operator import attrgetter
from time import perf_counter
from typing import Any

from benchmarks import markdown
from benchmarks.markdown import at_most, figure

PEER_SECONDS = 60
SLACK_SECONDS = 0.001
REPEATS, ENOUGH_SECONDS = 5, 0.2
SHOWN = 12
SKIPPED = "skipped"


@dataclass(frozen=True)
class Timing:
    task: str
    size: int
    ours: float
    peer: float | str | None = None  # seconds, SKIPPED, or None if there is no equivalent
    reading: float | None = None
    is_held: bool = True  # to being no slower than the peer; a fit that also tunes is not

    @property
    def name(self) -> str:
        return f"{self.task}, {self.size:,}"


def seconds(call: Callable[..., Any], *arguments: Any) -> float:
    """The best of a few runs. A run of over ENOUGH_SECONDS is not repeated."""
    return seconds_in_turn(lambda: call(*arguments))[0]


def seconds_in_turn(*calls: Callable[[], Any]) -> list[float]:
    """As `seconds`, for calls that each depend on the one before."""
    rounds: list[list[float]] = []
    while len(rounds) < REPEATS and sum(map(sum, rounds)) < ENOUGH_SECONDS * len(calls):
        rounds.append([])
        for call in calls:
            start = perf_counter()
            call()
            rounds[-1].append(perf_counter() - start)
    return [min(times) for times in zip(*rounds, strict=True)]


def is_too_slow(measured: dict[int, float], size: int) -> bool:
    """Whether the line through the two largest sizes so far passes PEER_SECONDS at `size`."""
    if len(measured) < 2:
        return False
    (small, quick), (large, slow) = sorted(measured.items())[-2:]
    return slow + (slow - quick) * (size - large) / (large - small) > PEER_SECONDS


def growths(timings: Iterable[Timing]) -> dict[Timing, float]:
    """The factor in time for each tenfold of input, since the size before."""
    return {
        large: (large.ours / small.ours) ** (1 / log10(large.size / small.size))
        for _, sizes in groupby(sorted(timings, key=attrgetter("task", "size")), attrgetter("task"))
        for small, large in pairwise(sizes)
    }


def _cell(value: float | str | None, scale: float = 1) -> str:
    return figure(value * scale) if isinstance(value, float) else value or ""


def show(timings: list[Timing], unit: str, peer: str) -> None:
    order, growth = list(dict.fromkeys(one.task for one in timings)), growths(timings)
    lines = [
        [
            one.task,
            f"{one.size:,}",
            *(_cell(value, 1e3) for value in (one.ours, one.peer, one.reading)),
            figure(one.peer / one.ours) if isinstance(one.peer, float) else "",
            _cell(growth.get(one)),
        ]
        for one in sorted(timings, key=lambda one: (order.index(one.task), one.size))
    ]
    markdown.table(["Task", unit, "ms", f"{peer}, ms", "Reading, ms", "Times as fast", "Growth a tenfold"], lines)
    rank(timings, 3)


def rank(timings: list[Timing], count: int = SHOWN) -> None:
    """The largest gaps of each sort, and the targets on them."""
    compared = [one for one in timings if isinstance(one.peer, float)]
    to_peer = {one: one.ours / (float(one.peer or 0) + SLACK_SECONDS) for one in compared if one.is_held}
    to_reading = {one: one.ours / (one.reading + SLACK_SECONDS) for one in timings if one.reading is not None}
    growth = growths(timings)

    def worst(gaps: dict[Timing, float]) -> list[tuple[Timing, float]]:
        return sorted(gaps.items(), key=lambda gap: -gap[1])[:count]

    markdown.targets(
        *(at_most(f"{one.name}: time over scikit-learn's plus 1 ms", gap, 1) for one, gap in worst(to_peer)),
        *(at_most(f"{one.name}: growth a tenfold", gap, 12) for one, gap in worst(growth)),
        *([f"{one.name}: time over reading's plus 1 ms", figure(gap), "", ""] for one, gap in worst(to_reading)),
    )
