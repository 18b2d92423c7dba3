"""A column whose every value falls in one level, and scores what that level does."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from tallybayes.columns.base import ONE, Arrays, Column, Evidence, Features, Findings, Holdout, Prior, Recipe, Targets
from tallybayes.columns.levels import features
from tallybayes.columns.levels.counts import Counts
from tallybayes.jit import Flags, Floats, Ids, Ints, kernel
from tallybayes.threads import share

_MANY_COLUMNS = 64  # past this, a column has one weight in the mix, which keeps tuning quick
_RUN_ROWS = 1 << 15
_SHARED_SPREAD = 0.3  # of a column's weights, all together


@dataclass(slots=True)
class Line:
    """One line of a scorecard. A value at distance d from `centre` scores scores + slopes * d + curves * d ** 2."""

    kind: str
    value: str
    rows: Floats  # (slots,), like the other arrays
    scores: Floats
    known: bool = True
    low: float | None = None
    high: float | None = None
    centre: float | None = None
    slopes: Floats | None = None
    curves: Floats | None = None
    part: str | None = None  # of a date


@kernel
def _add_scores(codes: Ids, table: Floats, is_known: Flags, scores: Floats, known: Floats) -> None:
    if table.shape[1] == 2:  # an inner loop over so few slots costs more to start than to run
        for row in range(len(codes)):
            code = np.uint32(codes[row])
            first, second = scores[row, 0] + table[code, 0], scores[row, 1] + table[code, 1]
            scores[row, 0], scores[row, 1], known[row] = first, second, known[row] + is_known[code]
        return
    for row in range(len(codes)):
        known[row] += is_known[np.uint32(codes[row])]
        for slot in range(table.shape[1]):
            scores[row, slot] += table[np.uint32(codes[row]), slot]


def add_scores(codes: Ids, table: Floats, is_known: Flags, scores: Floats, known: Floats) -> None:
    _add_scores(np.ascontiguousarray(codes), table, is_known, scores, known)


def in_runs(rows: int, work: Any, threads: int) -> None:
    """Call `work` with slices that together cover the rows."""
    if rows <= _RUN_ROWS:
        work(slice(None))
        return

    def work_on(runs: Iterator[slice]) -> None:
        for run in runs:
            work(run)

    share([slice(start, start + _RUN_ROWS) for start in range(0, rows, _RUN_ROWS)], work_on, threads)


class CountedColumn(Column):
    """A column whose tally is a `Counts`. What is derived from it is a cached property, dropped by `weigh`."""

    counts: Counts
    derived: ClassVar[tuple[str, ...]] = ()

    def add(self, other: Self, slots: Ids, sign: int) -> None:
        self.counts.add(other.counts, slots, sign)

    def can_add(self, other: Self, slots: Ids, sign: int) -> bool:
        return sign > 0 or self.counts.holds(other.counts, slots)  # the limit on total weight keeps sums in range

    def move_slots(self, slots: Ids, n_slots: int) -> None:
        self.counts.move_slots(slots, n_slots)

    def weigh(self, recipe: Recipe, mix: Floats) -> Floats | None:
        self.recipe, self.mix = recipe, mix
        for name in self.derived:
            self.__dict__.pop(name, None)
        return None

    def arrays(self) -> Arrays:
        return self.counts.arrays()

    def restore(self, arrays: Arrays) -> None:
        self.counts.restore(arrays)

    @abstractmethod
    def lines(self) -> list[Line]:
        """This column's part of the scorecard."""

    @abstractmethod
    def describe(self, value: Any) -> tuple[str, str]:
        """What follows the column's name in a reason, in English and in Chinese."""

    def explain(self, value: Any, slot: int, against: int) -> Findings:
        scores = np.zeros(len(self.recipe.rows))
        is_known = self.score_one(value, scores)
        title, (english, chinese) = self.options.title or self.name, self.describe(value)
        found = [Evidence(self.name, title + english, float(scores[slot] - scores[against]), (), title + chinese)]
        return Findings(found, list(found)) if is_known else Findings([], [], found)


BLANK_WORDS = " is blank", " 为空"


class LevelColumn(CountedColumn):
    derived: ClassVar[tuple[str, ...]] = ("present", "blanks_tell")
    heeds_blanks = True

    @abstractmethod
    def beliefs(self) -> dict[int, tuple[float, float, bool]]:
        """The features in use: each one's built-in weight, its spread, and whether it is held at 0 or above."""

    @cached_property
    def present(self) -> Ints:
        """The rows in each slot that aren't blank."""
        return (self.recipe.rows * ONE).astype(np.int64) - self.counts.table[-1]

    @cached_property
    def blanks_tell(self) -> bool:
        """Whether being blank differs between the classes by more than chance would have it."""
        blanks, rows = self.counts.table[-1] / ONE, self.recipe.rows
        if self.variant != "auto" or not (self.heeds_blanks and blanks.any()):
            return False
        if not self.recipe.multilabel:
            return _is_beyond_chance(blanks, rows)
        return any(
            _is_beyond_chance(np.array([some, blanks[-1] - some]), np.array([all_, rows[-1] - all_]))
            for some, all_ in zip(blanks[:-1], rows[:-1], strict=True)
        )

    def blend(self, recipe: Recipe) -> Floats:
        """(FEATURES, features in the mix): what each of the mix's weights multiplies."""
        beliefs = self.beliefs()
        chosen = np.eye(features.FEATURES)[:, list(beliefs)]
        if recipe.columns > _MANY_COLUMNS:
            return chosen @ np.array([[mean] for mean, _, _ in beliefs.values()])
        return np.ascontiguousarray(chosen)

    def built_in(self, recipe: Recipe) -> Floats:
        means = [1.0] if recipe.columns > _MANY_COLUMNS else [mean for mean, _, _ in self.beliefs().values()]
        return np.array(means) * _voice(recipe.columns)

    def prior(self, recipe: Recipe) -> Prior:
        mean, voice = self.built_in(recipe), _voice(recipe.columns)
        if recipe.columns > _MANY_COLUMNS:
            return Prior(np.array([[voice**2]]), np.ones(1, bool))
        _, spreads, non_negative = map(np.array, zip(*self.beliefs().values(), strict=True))
        return Prior(np.diag((spreads * voice) ** 2) + _SHARED_SPREAD**2 * np.outer(mean, mean), non_negative)

    def fill(self, codes: Ids, counts: Ints, places: Floats, holdout: Holdout, out: np.ndarray, first: int) -> Flags:
        """`features.fill_features` for rows whose levels are counts[codes]. Returns which scored rows are known."""
        recipe, slots, known = self.recipe, counts.shape[1], np.zeros(len(out), bool)
        features.fill_features(
            np.ascontiguousarray(codes), np.ascontiguousarray(holdout.targets.slots), holdout.targets.weights,
            holdout.groups, holdout.scored, counts.copy(), self.present.copy(), places,
            recipe.alpha or features.SMOOTHING, recipe.multilabel, self.blanks_tell, self.blend(recipe),
            np.zeros((slots + 2, features.SUMS)), np.zeros((slots + 2, features.FEATURES)),
            np.full(counts.shape, -1, np.int32), out, first, known,
        )  # fmt: skip
        return known

    def level_features(self, counts: Ints, places: Floats) -> tuple[Features, Flags]:
        """The features of each row of counts, with nothing left out: (levels + 1, slots, features in the mix)."""
        size = len(counts)
        nothing = Holdout(
            Targets(np.zeros((size, 1), np.int32), np.zeros(size)), np.array([0, size]), np.ones(size, bool)
        )
        out = np.zeros((*counts.shape, len(self.mix)), np.float32)
        return out, self.fill(np.arange(size, dtype=np.int32), counts, places, nothing, out, 0)

    def mixed(self, level_features: np.ndarray) -> Floats:
        return (level_features * self.mix).sum(axis=2)  # unlike a matrix product, the same for one level as for many

    def textbook(self, counts: Ints, levels: int) -> tuple[Floats, Flags]:
        """log((count + alpha) / (the class's rows + alpha * levels)) for each row of counts; blanks are skipped."""
        alpha, rows, present = self.recipe.textbook_alpha, counts / ONE, self.present / ONE

        def likelihoods(some: Floats, all_: Floats) -> Floats:
            return np.log(np.maximum(some, 0.0) + alpha) - np.log(np.maximum(all_, 0.0) + alpha * max(levels, 1))

        table = contrasted(likelihoods, self.recipe, rows, present)
        return table, np.append(counts[:-1].any(axis=1), False)


def contrasted(likelihoods: Any, recipe: Recipe, *sums: Floats) -> Floats:
    """Scores from a function of sums by slot, set against the other rows where the recipe asks for that."""
    if recipe.multilabel:
        table = likelihoods(*sums) - likelihoods(*(own[..., -1:] - own for own in sums))
        table[..., -1] = 0.0
        return table
    if recipe.variant == "complement":
        return -likelihoods(*(own.sum(axis=-1, keepdims=True) - own for own in sums))
    return likelihoods(*sums)


def _voice(columns: int) -> float:
    """Columns repeat each other, so each says less the more there are."""
    return min(1.0, math.sqrt(2 / columns))


def _is_beyond_chance(blanks: Floats, rows: Floats) -> bool:
    """A G-test at about one in two hundred."""
    seen = np.array([blanks, rows - blanks])
    expected = np.outer(seen.sum(axis=1), rows) / rows.sum()
    statistic, freedom = 2 * seen[seen > 0] @ np.log(seen[seen > 0] / expected[seen > 0]), len(rows) - 1
    return bool(statistic > freedom + 3 * math.sqrt(2 * freedom) + 2.5)
