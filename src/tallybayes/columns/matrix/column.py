"""What every form of matrix column shares: reading, refusing, and the wording of its reasons."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tallybayes import limits
from tallybayes.columns.base import Column, Evidence, Features, Findings, Holdout, Prior, Recipe
from tallybayes.columns.matrix.options import Matrix
from tallybayes.columns.matrix.rows import HUGE, NEGATIVE, Rows, join_rows, read_matrix
from tallybayes.columns.table import MATRIX, Table
from tallybayes.errors import InputError
from tallybayes.jit import Floats, Ints


class MatrixColumn(Column):
    """Weights have a *side* for each slot. With several labels a row, they have two for each label: its rows, and
    all the other rows."""

    kind = "matrix"
    options: Matrix
    takes_negatives = True

    def __init__(self, name: str, options: Matrix, variant: str, n_slots: int) -> None:
        super().__init__(name, options, variant, n_slots)
        if options.width is None or name != MATRIX:
            raise InputError(f"Matrix() reads a whole table, not the column {name!r}. Give columns=Matrix(...).")
        self.width = options.width
        self.multilabel = False

    def check_size(self, n_slots: int) -> None:
        if n_slots * self.width > limits.MATRIX_CELLS:
            raise InputError(
                f"{self.width:,} columns by {n_slots:,} classes is past the limit of {limits.MATRIX_CELLS:,} for "
                f"{self.variant!r}. Use fewer columns, or the variant 'auto' on a sparse matrix."
            )

    def read(self, values: Table) -> Rows:
        rows = read_matrix(values.as_matrix(self.options.names, self.width))
        if rows.holds & HUGE:
            row, column, value = rows.first(lambda values: np.abs(values) > limits.MATRIX_VALUE)
            raise InputError(
                f"Column {self.options.name_of(column)!r} holds {value:g} in row {row}: infinity, or a value too "
                f"large. Give numbers below {limits.MATRIX_VALUE:g}, or NaN for a blank."
            )
        if rows.holds & NEGATIVE and not self.takes_negatives:
            row, column, value = rows.first(lambda values: values < 0)
            raise InputError(
                f"Negative values in data can't be counts: column {self.options.name_of(column)!r} holds {value:g} "
                f"in row {row}. Use the variant 'auto' or 'gaussian' in place of {self.variant!r}."
            )
        return rows

    def join(self, parts: Sequence[Rows]) -> Rows:
        return join_rows(parts)

    def hash_rows(self, data: Rows) -> Ints:
        return data.hashes()

    def score(self, data: Rows, scores: Floats, known: Floats, threads: int) -> None:
        sides = np.zeros((len(data), 2 * (scores.shape[1] - 1))) if self.multilabel else scores
        self.add_scores(data, sides, known, threads)
        if self.multilabel:
            scores += self.by_slot(sides)

    def score_one(self, value: Table, scores: Floats) -> float:
        known = np.zeros(1)
        self.score(self.read(value), scores[None], known, 1)
        return float(known[0])

    def by_slot(self, by_side: Floats) -> Floats:
        """Along the last axis: each label against the other rows, and then 0 for the slot of all rows."""
        if not self.multilabel:
            return by_side
        own, others = np.split(by_side, 2, axis=-1)
        return np.concatenate([own - others, np.zeros((*own.shape[:-1], 1))], axis=-1)

    def add_scores(self, rows: Rows, sides: Floats, known: Floats, threads: int) -> None:
        """`score`, into (rows, sides)."""
        raise NotImplementedError

    def itemise(self, row: Rows) -> tuple[np.ndarray, Floats, Floats]:
        """One row's cells that may count: their columns, their values, and their scores, (cells, sides).

        A cell whose value was never seen has scores of NaN.
        """
        raise NotImplementedError

    def explain(self, value: Any, slot: int, against: int) -> Findings:
        columns, values, sides = self.itemise(self.read(value))
        scores = self.by_slot(sides)
        return self.findings(columns, values, scores[:, slot] - scores[:, against])

    def findings(self, columns: np.ndarray, values: Floats, weights: Floats) -> Findings:
        evidence, unknown = [], []
        for column, value, weight in zip(columns.tolist(), values.tolist(), weights.tolist(), strict=True):
            name = self.options.name_of(column)
            text = f"{name} = {value:.6g}" if value == value else f"{name} is blank"
            if weight != weight:
                unknown.append(Evidence(name, text, 0.0))
            elif weight:
                evidence.append(Evidence(name, text, weight))
        return Findings(evidence, list(evidence), unknown)

    def attributes(self) -> dict[str, Any]:
        """scikit-learn's fitted attributes that have a meaning here, as functions that make them."""
        return {}

    def summary(self) -> dict[str, Any]:
        return {"columns": self.width}

    # The textbook variants aren't tuned.

    def built_in(self, recipe: Recipe) -> Floats:
        return np.empty(0)

    def prior(self, recipe: Recipe) -> Prior:
        return Prior(np.empty((0, 0)), np.empty(0, bool))

    def held_out(self, data: Rows, holdout: Holdout, features: Features, first: int, known: Floats) -> None:
        return


def checked(table: np.ndarray, shape: tuple[int, ...], *, signed: bool = False) -> Floats:
    """A stored table as one that can be written to. Raises ValueError unless it is sound."""
    if table.shape != shape or not np.isfinite(table).all() or (not signed and table.min(initial=0) < 0):
        raise ValueError("a matrix's sums are out of shape")
    return np.array(table, float, order="C")
