"""The multinomial, complement and Bernoulli variants, whose scores are linear in a row's cells."""

from typing import Any, Self

import numpy as np

from tallybayes.columns.base import Arrays, Recipe, Targets
from tallybayes.columns.matrix import sums
from tallybayes.columns.matrix.column import MatrixColumn, checked
from tallybayes.columns.matrix.options import Matrix
from tallybayes.columns.matrix.rows import BLANK, Rows
from tallybayes.errors import InputError
from tallybayes.jit import Floats, Ids


class SummedColumn(MatrixColumn):
    """A tally that is plain sums, (layers, slots, columns)."""

    layers = 1

    def __init__(self, name: str, options: Matrix, variant: str, n_slots: int) -> None:
        super().__init__(name, options, variant, n_slots)
        self.sums: Floats = np.zeros((self.layers, n_slots, self.width))

    def add(self, other: Self, slots: Ids, sign: int) -> None:
        mine = self.sums[:, slots]
        self.sums[:, slots] = mine + other.sums if sign > 0 else sums.less(mine, other.sums)

    def can_add(self, other: Self, slots: Ids, sign: int) -> bool:
        return sign > 0 or sums.covers(self.sums[:, slots], other.sums)

    def move_slots(self, slots: Ids, n_slots: int) -> None:
        self.check_size(n_slots)
        self.sums = sums.moved(self.sums, slots, n_slots)

    def by_side(self, by_slot: Floats) -> Floats:
        """Sums over each side's rows, from those over each slot's, along the first axis."""
        if not self.multilabel:
            return by_slot
        return np.concatenate([by_slot[:-1], sums.less(by_slot[-1:], by_slot[:-1])])

    def arrays(self) -> Arrays:
        places = np.flatnonzero(self.sums)
        return {"steps": np.diff(places, prepend=0), "sums": self.sums.ravel()[places]}

    def restore(self, arrays: Arrays) -> None:
        places = np.cumsum(arrays["steps"])
        if places.min(initial=0) < 0 or places.max(initial=-1) >= self.sums.size:
            raise ValueError("a matrix's sums are out of shape")
        self.check_size(self.sums.shape[1])
        self.sums = np.zeros(self.sums.shape)
        self.sums.ravel()[places] = checked(arrays["sums"], places.shape)


class CountColumn(SummedColumn):
    """Multinomial: weight = log((count + alpha) / the side's total). Complement: minus that, of the other classes."""

    takes_negatives = False

    def count(self, data: Rows, targets: Targets, threads: int) -> None:
        sums.add_rows(data, targets, sums.VALUE, self.sums[0])

    def weigh(self, recipe: Recipe, mix: Floats) -> None:
        self.multilabel = recipe.multilabel
        counts = self.by_side(self.sums[0])
        if self.variant == "complement" and self.multilabel:
            counts = np.roll(counts, len(counts) // 2, axis=0)
        elif self.variant == "complement":
            counts = counts.sum(axis=0) - counts
        totals = counts.sum(axis=1) + recipe.textbook_alpha * self.width
        self.weights = np.add(counts.T, recipe.textbook_alpha, order="C")
        np.log(self.weights, out=self.weights)
        if self.variant == "multinomial":
            self.weights -= np.log(totals)
            return
        np.subtract(np.log(totals), self.weights, out=self.weights)
        if self.options.norm:
            self.weights /= np.maximum(self.weights.sum(axis=0), 1e-300)

    def add_scores(self, rows: Rows, sides: Floats, known: Floats, threads: int) -> None:
        sums.add_products(rows, sums.VALUE, self.weights, sides, threads)
        known += 1

    def itemise(self, row: Rows) -> tuple[np.ndarray, Floats, Floats]:
        columns, values = row.cells()
        return columns, values, sums.measured(values, sums.VALUE)[:, None] * self.weights[columns]

    def attributes(self) -> dict[str, Any]:
        return {"feature_count_": lambda: self.sums[0].copy(), "feature_log_prob_": lambda: self.weights.T.copy()}


class PresenceColumn(SummedColumn):
    """Bernoulli. Every row starts from the score of one with nothing present, so only stored cells are visited."""

    layers = 2  # the rows where a column is present, and those where it is blank

    def read(self, values: Any) -> Rows:
        rows = super().read(values)
        if rows.is_sparse and self.options.binarize < 0:
            raise InputError(
                "With binarize below 0, every 0 of a sparse matrix is present. Raise it, or give an array."
            )
        return rows

    def count(self, data: Rows, targets: Targets, threads: int) -> None:
        sums.add_rows(data, targets, sums.ABOVE, self.sums[0], self.options.binarize)
        sums.add_rows(data, targets, sums.IS_BLANK, self.sums[1])

    def weigh(self, recipe: Recipe, mix: Floats) -> Floats:
        self.multilabel, self.alpha, self.rows = recipe.multilabel, recipe.textbook_alpha, recipe.rows
        self.weights, absent = self._logarithms()
        self.weights -= absent
        self._for_blanks: Floats | None = None
        return self.by_slot(np.ones(self.width) @ absent)

    def _logarithms(self) -> tuple[Floats, Floats]:
        """log P(present) and log P(absent), each (columns, sides), among the rows where the column isn't blank."""
        seen = self.by_side(self.rows)
        if self.sums[1].any():
            seen = np.maximum(seen - self.by_side(self.sums[1]).T, 0.0)
        present = self.by_side(self.sums[0]).T.copy()
        absent = seen - present
        np.maximum(absent, 0.0, out=absent)
        for counts in (present, absent):
            counts += self.alpha
            np.log(counts, out=counts)
            counts -= np.log(seen + 2 * self.alpha)
        return present, absent

    def for_blanks(self) -> Floats:
        """A blank takes back what its column's absence put in the baseline."""
        if self._for_blanks is None:
            self._for_blanks = -self._logarithms()[1]
        return self._for_blanks

    def add_scores(self, rows: Rows, sides: Floats, known: Floats, threads: int) -> None:
        sums.add_products(rows, sums.ABOVE, self.weights, sides, threads, self.options.binarize)
        if rows.holds & BLANK:
            sums.add_products(rows, sums.IS_BLANK, self.for_blanks(), sides, threads)
        known += 1

    def itemise(self, row: Rows) -> tuple[np.ndarray, Floats, Floats]:
        columns, values = row.cells()
        scores = (values > self.options.binarize)[:, None] * self.weights[columns]
        if row.holds & BLANK:
            scores += np.isnan(values)[:, None] * self.for_blanks()[columns]
        return columns, values, scores

    def attributes(self) -> dict[str, Any]:
        return {"feature_count_": lambda: self.sums[0].copy(), "feature_log_prob_": lambda: self._logarithms()[0].T}
