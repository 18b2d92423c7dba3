"""Cutting a column's values into intervals, from their counts and without a look at the labels."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from tallybayes.columns.number.reading import shown
from tallybayes.intrinsics import LANES, count_below
from tallybayes.jit import Floats, Ids, Ints, kernel

_QUANTILES, _STEPS = 32, 16
_MOST_EXACT, _ROWS_A_VALUE = 256, 8  # values that are few, and repeat so often, each get an interval
_FENCE = 1.0  # in widths of the middle nine tenths
# Edges keep just clear of round fractions, so that no value falls on one and rounding can't change its side.
_NUDGE = 1e-7
_NORMAL_RANKS = np.linspace(0.0005, 0.9995, 1000)
_NORMAL_SCORES = np.array([NormalDist().inv_cdf(rank) for rank in _NORMAL_RANKS.tolist()])


@dataclass
class Intervals:
    """Interval i holds edges[i - 1] < x <= edges[i]. Blanks come after the last."""

    edges: Floats
    counts: Ints  # (intervals + 1, slots)
    places: Floats  # (3, intervals); see levels/features.py

    @cached_property
    def ladder(self) -> "Ladder":
        return Ladder(self.edges)

    def words(self, interval: int) -> tuple[str, str]:
        """In English and in Chinese."""
        edges = self.edges[max(interval - 2, 0) : interval + 2].tolist()
        digits = next((n for n in range(6, 17) if len({shown(edge, n) for edge in edges}) == len(edges)), 17)
        low = _plain(self.edges[interval - 1], digits) if interval else None
        high = _plain(self.edges[interval], digits) if interval < len(self.edges) else None
        return between(low, high)


def between(low: str | None, high: str | None, up_to: str = "不高于") -> tuple[str, str]:
    if low and high:
        return f"{low} to {high}", f"{low} 至 {high}"
    if low or high:
        return (f"above {low}", f"高于 {low}") if low else (f"up to {high}", f"{up_to} {high}")
    return "any value", "任意值"


def _plain(edge: float, digits: int) -> str:
    return shown(float(shown(edge, digits)), max(digits, 15))


class Ladder:
    """Sorted edges, for searching LANES of them at a time: each rung holds the last of every LANES on the next."""

    def __init__(self, edges: Floats) -> None:
        self.blank, depth = len(edges) + 1, 1
        while LANES**depth <= len(edges):
            depth += 1
        last = np.full(LANES**depth, np.inf)
        last[: len(edges)] = edges
        self.rungs = np.concatenate([last[LANES**below - 1 :: LANES**below] for below in reversed(range(depth))])

    def locate(self, numbers: Floats) -> Ids:
        """Each number's interval."""
        codes = np.empty(len(numbers), np.int32)
        _locate(np.ascontiguousarray(numbers), self.rungs, self.blank, codes)
        return codes


@kernel
def _locate(numbers: Floats, rungs: Floats, blank: int, codes: Ids) -> None:
    """Many searches take each step together, so that none waits for its last."""
    for start in range(0, len(numbers), 512):
        some, below, first = numbers[start : start + 512], codes[start : start + 512], LANES
        for row in range(len(some)):
            below[row] = count_below(rungs, 0, some[row])
        while first < len(rungs):
            for row in range(len(some)):
                below[row] = LANES * below[row] + count_below(rungs, first + LANES * below[row], some[row])
            first = LANES * first + LANES
        for row in range(len(some)):
            below[row] = below[row] if some[row] == some[row] else blank


def cut(bottoms: Floats, tops: Floats, rows: Floats, counts: Ints, bins: int | None) -> Intervals:
    """From the sorted values, each known to lie between a bottom and a top. With no `bins`, as finely as is useful."""
    if not len(rows):
        return Intervals(np.empty(0), np.concatenate([0 * counts, counts]), np.zeros((3, 1)))
    shares = np.cumsum(rows) / rows.sum()
    values = _fenced(bottoms / 2 + tops / 2, shares)
    if len(rows) <= (bins or _QUANTILES) or (not bins and len(rows) <= min(_MOST_EXACT, rows.sum() / _ROWS_A_VALUE)):
        starts = np.arange(len(rows))
    else:
        # A value goes where its middle row would, so one that many rows share has an interval to itself.
        middles = shares - rows / rows.sum() / 2
        is_start = np.diff(np.floor(middles * (bins or _QUANTILES) - _NUDGE)) != 0
        if not bins:  # even steps as well, for the tails and the gaps
            is_heavy = rows * _QUANTILES > rows.sum()
            is_start |= (np.diff(np.floor(values * (_STEPS - 1e-3))) != 0) | is_heavy[1:] | is_heavy[:-1]
        starts = np.flatnonzero(np.append(True, is_start))
    below, above = tops[starts[1:] - 1], bottoms[starts[1:]]
    edges = np.minimum(below + (above - below) * (0.5 + _NUDGE), np.maximum(np.nextafter(above, -np.inf), below))
    sizes = np.add.reduceat(rows, starts)
    means = np.add.reduceat(rows * values, starts) / sizes
    return Intervals(edges, np.add.reduceat(counts, np.append(starts, len(rows))), places_of(means, sizes))


def _fenced(values: Floats, shares: Floats) -> Floats:
    """From 0 to 1, with outliers drawn in to a fence."""
    low, high = values[np.searchsorted(shares, (0.05 + _NUDGE, 0.95 + _NUDGE))]
    if high > low:
        values = np.clip(values, low - _FENCE * (high - low), high + _FENCE * (high - low))
    return (values - values[0]) / (values[-1] - values[0] or 1.0)


def places_of(means: Floats, sizes: Floats) -> Floats:
    shares = sizes / (sizes.sum() or 1.0)
    ranks = np.cumsum(shares) - shares / 2
    places = np.array([ranks, means, np.interp(ranks, _NORMAL_RANKS, _NORMAL_SCORES)])
    places[1:] -= (places[1:] * shares).sum(axis=1, keepdims=True)
    spreads = np.sqrt((places[1:] ** 2 * shares).sum(axis=1, keepdims=True))
    places[1:] /= np.where(spreads > 1e-12, spreads, 1.0)
    return places
