"""The textbook's formulas for numbers: a Gaussian for each class, or amounts that the columns share."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from tallybayes.columns import suspects
from tallybayes.columns.base import ONE, Arrays, Features, Holdout, Prior, Recipe, Targets
from tallybayes.columns.levels.column import BLANK_WORDS, CountedColumn, Line, contrasted
from tallybayes.columns.levels.counts import Counts, moved, spread
from tallybayes.columns.number import keys
from tallybayes.columns.number.options import Number
from tallybayes.columns.number.reading import number_of, read_numbers, shown
from tallybayes.errors import InputError
from tallybayes.jit import Floats, Ids, Ints

VARIANCE_FLOOR = 1e-9  # as a share of the column's own variance
_LARGEST = 1e100
_MOST_VALUES = 512
_RUN_ROWS = 1 << 16


class Moments(Counts):
    """Counts of rounded values, with what the rounding lost: the sums of (x - top) and of its square.

    Nothing large is ever subtracted from anything else, so forgetting an outlier leaves no trace of it.
    """

    def __init__(self, n_slots: int) -> None:
        super().__init__(n_slots, _MOST_VALUES)
        self.lost: Floats = np.zeros((1, n_slots, 2))

    def tops(self) -> Floats:
        return np.append(keys.tops(self.keys, self.shift), 0.0)

    def count_numbers(self, numbers: Floats, targets: Targets) -> None:
        distinct, codes = keys.distinct_keys(self, numbers)
        rows = self.count(distinct, codes, targets)[codes]
        if self.shift:
            gaps, flat = np.nan_to_num(numbers - self.tops()[rows]), self.lost.reshape(-1)
            for slots in targets.slots.T:
                cells, weighted = 2 * (rows * self.table.shape[1] + slots), gaps * targets.weights * (slots >= 0)
                np.add.at(flat, cells, weighted)
                np.add.at(flat, cells + 1, weighted * gaps)

    def about(self, centres: Any) -> Floats:
        """(rows, slots, 2): the sums of (x - centre) and of its square, for a centre in each row or one for all."""
        rows, steps = self.table / ONE, (self.tops() - centres)[:, None]
        steps[-1] = 0.0
        first, second = self.lost[:, :, 0], self.lost[:, :, 1]
        return np.stack([first + rows * steps, second + (2 * first + rows * steps) * steps], axis=2)

    def move_slots(self, slots: Ids, n_slots: int) -> None:
        super().move_slots(slots, n_slots)
        self.lost = moved(self.lost, slots, n_slots)

    def arrays(self) -> Arrays:
        return {**super().arrays(), "lost": self.lost}

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        self.lost = np.array(arrays["lost"], np.float64, order="C")
        if self.lost.shape != (*self.table.shape, 2) or not np.isfinite(self.lost).all():
            raise ValueError("a column's sums are out of shape")

    def _absorb(self, other: Self, rows: Ints, slots: Ids, sign: int) -> None:
        super()._absorb(other, rows, slots, sign)
        np.add.at(self.lost, (rows[:, None], slots), sign * other.about(self.tops()[rows]))
        self.lost[self.table == 0] = 0.0

    def _take(self, rows: Ints) -> None:
        super()._take(rows)
        self.lost = self.lost[rows]

    def _spread(self, rows: Ints, size: int) -> None:
        super()._spread(rows, size)
        self.lost = spread(self.lost, rows, size)

    def _pool(self, starts: Ints, shift: int) -> None:
        self.lost = np.add.reduceat(
            self.about(np.append(keys.tops(self.keys >> shift - self.shift, shift), 0.0)), starts
        )
        super()._pool(starts, shift)


class CurveColumn(CountedColumn):
    """Each slot scores a parabola in the value. Only the textbook variants have one, so there is nothing to tune."""

    kind = "number"
    options: Number
    counts: Moments
    derived = ("curve",)

    def __init__(self, name: str, options: Number, variant: str, n_slots: int) -> None:
        super().__init__(name, options, variant, n_slots)
        self.counts = Moments(n_slots)

    @cached_property
    def curve(self) -> tuple[float, Floats]:
        """A centre, and the (3, slots) factors of 1, d and d ** 2, where d is the value less the centre."""
        return self.fitted()

    @abstractmethod
    def fitted(self) -> tuple[float, Floats]: ...

    def read(self, values: Any) -> Floats:
        numbers = read_numbers(values, self.name)
        if len(numbers):
            self.check(float(np.fmin.reduce(numbers)))
            self.check(float(np.fmax.reduce(numbers)))
        return numbers

    def check(self, number: float) -> None:
        if abs(number) > _LARGEST:
            raise InputError(
                f"The column {self.name!r} holds {number:g}, which is infinity or too large for the variant "
                f"{self.variant!r}. Leave the cell blank, or use the variant 'auto'."
            )

    def join(self, parts: Sequence[Floats]) -> Floats:
        return np.concatenate(parts)

    def hash_rows(self, data: Floats) -> Ints:
        return keys.keys_of(data)

    def count(self, data: Floats, targets: Targets, threads: int) -> None:
        for start in range(0, len(data), _RUN_ROWS):
            self.counts.count_numbers(data[start : start + _RUN_ROWS], targets[start : start + _RUN_ROWS])

    def advice(self) -> list[str]:
        return suspects.advice_on_copy(self.name, self.counts.table[:-1])

    def score(self, data: Floats, scores: Floats, known: Floats, threads: int) -> None:
        (centre, factors), is_present = self.curve, ~np.isnan(data)
        distances = np.where(is_present, data - centre, 0.0)
        for slot, (level, slope, bend) in enumerate(factors.T.tolist()):
            scores[:, slot] += level * is_present + (slope + bend * distances) * distances
        known += is_present

    def score_one(self, value: Any, scores: Floats) -> float:
        self.check(number := number_of(value, self.name))
        if number != number:
            return 0.0
        centre, (levels, slopes, bends) = self.curve
        scores += levels + (slopes + bends * (number - centre)) * (number - centre)
        return 1.0

    def describe(self, value: Any) -> tuple[str, str]:
        number = number_of(value, self.name)
        return BLANK_WORDS if number != number else (f" = {shown(number)}", f" = {shown(number)}")

    def lines(self) -> list[Line]:
        (centre, (levels, slopes, bends)), rows = self.curve, self.counts.table / ONE
        return [
            Line("curve", "any value", rows[:-1].sum(axis=0), levels, True, -np.inf, np.inf, centre, slopes, bends),
            Line("blank", "(blank)", rows[-1], 0 * levels, False),
        ]

    def cases(self) -> tuple[Floats, Floats]:
        """The rows and the scores at each value that was counted, and at a blank; both (values + 1, slots)."""
        scores, values = np.zeros(self.counts.table.shape), np.append(self.counts.tops()[:-1], np.nan)
        self.score(values, scores, np.zeros(len(values)), 1)
        return self.counts.table / ONE, scores

    def summary(self) -> dict[str, Any]:
        return {"values": len(self.counts.keys)}

    def built_in(self, recipe: Recipe) -> Floats:
        return np.empty(0)

    def prior(self, recipe: Recipe) -> Prior:
        return Prior(np.empty((0, 0)), np.empty(0, bool))

    def held_out(self, data: Floats, holdout: Holdout, features: Features, first: int, known: Floats) -> None:
        known += ~np.isnan(data[holdout.scored])


class GaussianColumn(CurveColumn):
    def fitted(self) -> tuple[float, Floats]:
        counts, everyone = self.counts, slice(-1, None) if self.recipe.multilabel else slice(None)
        rows = counts.table[:-1].sum(axis=0) / ONE
        if not len(counts.keys):
            return 0.0, np.zeros((3, len(rows)))
        total, rough = rows[everyone].sum(), float(counts.tops()[len(counts.keys) // 2])
        centre = rough + counts.about(rough)[:, everyone, 0].sum() / total
        firsts, seconds = counts.about(centre).sum(axis=0).T
        overall = seconds[everyone].sum() / total
        if not overall > max(1e-14 * abs(centre), 1e-40) ** 2:  # a constant says nothing
            return centre, np.zeros((3, len(rows)))

        def parabolas(rows: Floats, firsts: Floats, seconds: Floats) -> Floats:
            sizes = np.where(rows > 0, rows, np.nan)  # a class that was always blank gets the whole column's curve
            means = np.nan_to_num(firsts / sizes)
            variances = (
                np.maximum(np.nan_to_num(seconds / sizes - means**2, nan=overall), 0.0) + VARIANCE_FLOOR * overall
            )
            return np.array(
                [-0.5 * (np.log(variances / overall) + means**2 / variances), means / variances, -0.5 / variances]
            )

        sums = rows, firsts, seconds
        return centre, contrasted(parabolas, self.recipe, *sums) if self.recipe.multilabel else parabolas(*sums)


class AmountColumn(CurveColumn):
    """A count of something, like a word's in a text: the table's amounts together make one multinomial."""

    def check(self, number: float) -> None:
        super().check(number)
        if number < 0:
            raise InputError(
                f"Negative values in data: the column {self.name!r} holds {shown(number)}, and the variant "
                f"{self.variant!r} reads numbers as counts. Use 'auto' or 'gaussian', or give the column bins."
            )

    def weigh(self, recipe: Recipe, mix: Floats) -> Floats | None:
        recipe.shared.setdefault("amounts", {})[self.name] = self
        recipe.shared.pop("total amounts", None)
        return super().weigh(recipe, mix)

    def amounts(self) -> Floats:
        return np.maximum(self.counts.about(0.0)[:, :, 0].sum(axis=0), 0.0)

    def fitted(self) -> tuple[float, Floats]:
        shared, alpha = self.recipe.shared, self.recipe.textbook_alpha
        columns = shared["amounts"]
        if "total amounts" not in shared:
            shared["total amounts"] = sum(columns[name].amounts() for name in sorted(columns))

        def likelihoods(own: Floats, total: Floats) -> Floats:
            return np.log(np.maximum(own, 0.0) + alpha) - np.log(np.maximum(total, 0.0) + alpha * len(columns))

        slopes = contrasted(likelihoods, self.recipe, self.amounts(), shared["total amounts"])
        return 0.0, np.array([0 * slopes, slopes, 0 * slopes])
