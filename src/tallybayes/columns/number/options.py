"""`Number`: how a column of numbers is turned into evidence."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any

from tallybayes.columns.options import brief, check_title, whole_number
from tallybayes.errors import InputError, listed

METHODS = ("gaussian", "bins")
DIRECTIONS = ("rising", "falling")
MOST_BINS = 1_000


@dataclass(frozen=True, kw_only=True)
class Number:
    """A column of numbers. docs/tables.md explains each option.

    method   : "gaussian" or "bins"; by default the variant decides, and "auto" blends both
    bins     : at most so many intervals, with about as many rows in each
    edges    : the intervals' edges, rising; a value on an edge belongs to the interval below it
    monotone : "rising" or "falling": as the value grows, the evidence for a later class in `classes_` does only that
    title    : the column's name in explanations
    """

    method: str | None = None
    bins: int | None = None
    edges: Iterable[float] | None = None
    monotone: str | None = None
    title: str | None = None

    def __post_init__(self) -> None:
        for name, choices in (("method", METHODS), ("monotone", DIRECTIONS)):
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"{name} can't be {getattr(self, name)!r}. Choose from: {listed(choices)}.")
        if self.bins is not None:
            object.__setattr__(self, "bins", whole_number("bins", self.bins, 2, MOST_BINS))
        if self.edges is not None:
            object.__setattr__(self, "edges", _edges(self.edges))
        if self.bins and self.edges:
            raise InputError("Both bins and edges are given. Give the number of intervals, or their edges.")
        if self.method == "gaussian" and (self.bins or self.edges or self.monotone):
            raise InputError("A Gaussian has no intervals and no one direction. Leave out bins, edges and monotone.")
        check_title(self.title)

    def __repr__(self) -> str:
        return brief(self)


def _edges(given: Any) -> tuple[float, ...]:
    values = list(given) if isinstance(given, Iterable) else []
    is_rising = all(isinstance(edge, Real) and edge == edge for edge in values) and all(
        a < b for a, b in pairwise(values)
    )
    edges = tuple(float(edge) for edge in values if math.isfinite(edge)) if is_rising else ()
    if not 0 < len(edges) < MOST_BINS:
        raise InputError(f"edges is {given!r:.80}. Give up to {MOST_BINS - 1} rising numbers, as in [12, 24, 36].")
    return edges
