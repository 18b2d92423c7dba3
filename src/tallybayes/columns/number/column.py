"""A column of numbers, scored by intervals. It counts the values themselves, so the intervals can follow the data."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from tallybayes.columns import suspects
from tallybayes.columns.base import ONE, Arrays, Column, Features, Holdout, Targets
from tallybayes.columns.levels.column import BLANK_WORDS, LevelColumn, Line, add_scores, in_runs
from tallybayes.columns.levels.counts import BLANK, Counts, spread
from tallybayes.columns.levels.features import BELL, BLANKS, CAUTIOUS, NARROW, OWN, TREND, WIDE
from tallybayes.columns.number import keys
from tallybayes.columns.number.intervals import Intervals, Ladder, cut, places_of
from tallybayes.columns.number.options import Number
from tallybayes.columns.number.reading import number_of, read_numbers, shown
from tallybayes.jit import Flags, Floats, Ints

_TEXTBOOK_BINS = 10
_BLANKS = {BLANKS: (0.7, 0.5, True)}
_BINNED = {OWN: (0.15, 0.5, True), NARROW: (0.35, 0.6, True), WIDE: (0.5, 0.7, True), **_BLANKS}
_CHOSEN_BINS = {OWN: (0.4, 0.6, True), CAUTIOUS: (0.4, 1.0, True), TREND: (0.2, 0.5, True), **_BLANKS}
_GAUSSIAN = {BELL: (1.0, 1.0, True), **_BLANKS}
# The trend alone may turn negative, which lets a column correct another that it goes with.
BELIEFS = {
    OWN: (0.03, 0.5, True), NARROW: (0.1, 0.6, True), WIDE: (0.2, 0.7, True), TREND: (0.25, 2.0, False),
    BELL: (0.3, 0.6, True), **_BLANKS,
}  # fmt: skip


def number_column(name: str, options: Number, variant: str, n_slots: int) -> Column:
    """Intervals, unless the variant and the options call for one of the textbook's curves."""
    is_binned = options.method == "bins" or options.bins or options.edges or options.monotone
    if variant == "auto" or is_binned or (options.method is None and variant in ("categorical", "bernoulli")):
        return NumberColumn(name, options, variant, n_slots)
    from tallybayes.columns.number.curves import AmountColumn, GaussianColumn

    is_gaussian = "gaussian" in (variant, options.method)
    return (GaussianColumn if is_gaussian else AmountColumn)(name, options, variant, n_slots)


class NumberColumn(LevelColumn):
    kind = "number"
    options: Number
    derived = (*LevelColumn.derived, "intervals", "_levels", "_scores", "_lists")

    def __init__(self, name: str, options: Number, variant: str, n_slots: int) -> None:
        super().__init__(name, options, variant, n_slots)
        self.counts = Counts(n_slots, keys.MOST_VALUES)
        is_switch = variant == "bernoulli" and not (options.method or options.bins)
        edges = options.edges or ((0.0,) if is_switch else None)
        self._edges = None if edges is None else np.array(edges, float)  # given edges: their intervals are the keys

    def read(self, values: Any) -> Floats:
        return read_numbers(values, self.name)

    def join(self, parts: Sequence[Floats]) -> Floats:
        return np.concatenate(parts)

    def hash_rows(self, data: Floats) -> Ints:
        return keys.keys_of(data)

    def count(self, data: Floats, targets: Targets, threads: int) -> None:
        if self._edges is None:
            keys.count_numbers(self.counts, data, targets)
            return
        met, codes = np.unique(Ladder(self._edges).locate(data), return_inverse=True)
        self.counts.count(
            np.where(met > len(self._edges), BLANK, met.astype(np.int64)), codes.astype(np.int32), targets
        )

    def advice(self) -> list[str]:
        return suspects.advice_on_copy(self.name, self.counts.table[:-1])

    def beliefs(self) -> dict[int, tuple[float, float, bool]]:
        options = self.options
        if options.bins or options.edges:
            return _CHOSEN_BINS
        beliefs = {None: BELIEFS, "gaussian": _GAUSSIAN, "bins": _BINNED}[options.method]
        if options.monotone:  # a sum of rising curves rises only if no weight is negative
            return {feature: (mean, spread, True) for feature, (mean, spread, _) in beliefs.items()}
        return beliefs

    @cached_property
    def intervals(self) -> Intervals:
        counts = self.counts
        if self._edges is not None:
            table = spread(counts.table, np.append(counts.keys << counts.shift, -1), len(self._edges) + 2)
            sizes = self._sizes(table[:-1])
            return Intervals(self._edges, table, places_of(np.arange(len(sizes), dtype=float), sizes))
        bins = self.options.bins or (None if self.variant == "auto" else _TEXTBOOK_BINS)
        bottoms, tops = keys.bottoms(counts.keys, counts.shift), keys.tops(counts.keys, counts.shift)
        return cut(bottoms, tops, self._sizes(counts.table[:-1]), counts.table, bins)

    def _sizes(self, table: Ints) -> Floats:
        return (table[:, -1] if self.recipe.multilabel else table @ np.ones(table.shape[1], np.int64)) / ONE

    @cached_property
    def _levels(self) -> tuple[Features, Flags]:
        return self.level_features(self.intervals.counts, self.intervals.places)

    @cached_property
    def _scores(self) -> tuple[Floats, Flags]:
        """For each interval, and then for a blank."""
        counts = self.intervals.counts
        if self.variant == "auto":
            level_features, is_known = self._levels
            table = self.mixed(self._monotone(level_features) if self.options.monotone else level_features)
        else:
            table, is_known = self.textbook(counts, len(counts) - 1)
            is_known[:-1] = is_known.any()
            table = self._monotone(table[:, :, None])[:, :, 0] if self.options.monotone else table
        return np.where(is_known[:, None], table, 0.0), is_known

    def _monotone(self, curves: np.ndarray) -> Floats:
        """The nearest curves, (intervals + 1, slots, any), in which each slot's lead on the one before goes one way."""
        from scipy.optimize import isotonic_regression

        sizes, is_rising = self._sizes(self.intervals.counts[:-1]) + 1e-6, self.options.monotone == "rising"
        result = curves.astype(float)
        leads = result[:-1] if self.recipe.multilabel else np.diff(result[:-1], axis=1, prepend=result[:-1, :1])
        for slot, curve in np.ndindex(leads.shape[1:]):
            leads[:, slot, curve] = isotonic_regression(leads[:, slot, curve], weights=sizes, increasing=is_rising).x
        result[:-1] = leads if self.recipe.multilabel else np.cumsum(leads, axis=1)
        return result

    def score(self, data: Floats, scores: Floats, known: Floats, threads: int) -> None:
        ladder, (table, is_known) = self.intervals.ladder, self._scores

        def score_run(run: slice) -> None:
            add_scores(ladder.locate(data[run]), table, is_known, scores[run], known[run])

        in_runs(len(data), score_run, threads)

    @cached_property
    def _lists(self) -> tuple[list[float], list[Floats], list[float]]:
        table, is_known = self._scores
        return self.intervals.edges.tolist(), list(table), is_known.astype(float).tolist()

    def score_one(self, value: Any, scores: Floats) -> float:
        number = value if type(value) is float else number_of(value, self.name)
        edges, table, known = self._lists
        interval = bisect_left(edges, number) if number == number else -1
        scores += table[interval]
        return known[interval]

    def describe(self, value: Any) -> tuple[str, str]:
        number = number_of(value, self.name)
        if number != number:
            return BLANK_WORDS
        english, chinese = self.intervals.words(bisect_left(self._lists[0], number))
        return f" = {shown(number)} ({english})", f" = {shown(number)}（{chinese}）"

    def held_out(self, data: Floats, holdout: Holdout, out: Features, first: int, known: Floats) -> None:
        intervals = self.intervals
        codes = intervals.ladder.locate(data)
        known += self.fill(codes, intervals.counts, intervals.places, holdout, out, first)
        if self.options.monotone:  # held-out curves move as the whole tally's do when they are made monotone
            curves = self._levels[0]
            out[:, :, first : first + len(self.mix)] += (self._monotone(curves) - curves)[codes[holdout.scored]]

    def lines(self) -> list[Line]:
        (table, is_known), rows = self._scores, self.intervals.counts / ONE
        bounds = pairwise([-np.inf, *self.intervals.edges.tolist(), np.inf])
        lines = [
            Line("interval", self.intervals.words(at)[0], rows[at], table[at], bool(is_known[at]), low, high)
            for at, (low, high) in enumerate(bounds)
        ]
        return [*lines, Line("blank", "(blank)", rows[-1], table[-1], bool(is_known[-1]))]

    def summary(self) -> dict[str, Any]:
        return {"values": len(self.counts.keys)}

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        met = self.counts.keys << self.counts.shift
        if self._edges is not None and not ((met >= 0) & (met <= len(self._edges))).all():
            raise ValueError("a column's counts don't match its edges")
