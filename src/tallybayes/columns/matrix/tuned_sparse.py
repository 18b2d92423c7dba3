"""The "auto" variant for a matrix that is mostly zeros: a row is read as a text, whose words are its other cells.

A cell gives a term for its column and sign, and may give one for its column and rough size. All the rest is a text
column's work, so the tally is sparse and exact, and the tuning is the same.
"""

from typing import Any, Self, cast

import numpy as np
from scipy.sparse import csr_array

from tallybayes.columns.base import Arrays, Features, Findings, Holdout, Prior, Recipe, Targets
from tallybayes.columns.matrix.column import MatrixColumn
from tallybayes.columns.matrix.options import Matrix
from tallybayes.columns.matrix.rows import Rows, read_matrix
from tallybayes.columns.text.column import TextColumn
from tallybayes.columns.text.weights import shrinkage
from tallybayes.intrinsics import high_bits
from tallybayes.jit import Floats, Ids, Ints, kernel
from tallybayes.text import keys
from tallybayes.text.analyzer import Workspace, workspace
from tallybayes.text.options import Text
from tallybayes.text.vocabulary import Vocabulary

_TERMS_A_CELL = 2  # at most
# Smaller values have no size: in TF-IDF they swell in new texts, whose unknown words have been dropped.
_SIZED = 0.5
_NO_SPELLINGS = np.zeros(0, np.int64)


@kernel
def _name_cells(values: Floats, bits: Ints, columns: Ids, spans: Ints, wanted: Ints, bounds: Ints) -> None:
    count = bounds[0] = 0
    for row in range(len(spans)):
        for index in range(spans[row, 0], spans[row, 1]):
            if abs(values[index]) > 0:
                column = columns[index] + 1 if len(columns) else index - spans[row, 0] + 1
                wanted[count] = keys.WORD << keys.VIEW_SHIFT | column << 1 | high_bits(bits[index], 63)
                wanted[count + 1] = keys.SHAPE << keys.VIEW_SHIFT | column << 13 | high_bits(bits[index], 51)
                count += 1 + (abs(values[index]) > _SIZED and values[index] != 1)
        bounds[row + 1] = count


class _CellAnalyzer:
    """Stands in for a text column's analyzer."""

    def scan(self, rows: Rows, work: Workspace) -> None:
        work.hold_terms(_TERMS_A_CELL * int(rows.sizes().sum()))
        work.bounds = np.empty(len(rows) + 1, np.int64)
        _name_cells(rows.values, rows.values.view(np.int64), rows.columns, rows.spans, work.wanted, work.bounds)

    def find_terms(self, vocabulary: Vocabulary, work: Workspace, *, learn: bool = False) -> None:
        work.ids[: work.bounds[-1]] = vocabulary.resolve(work.wanted[: work.bounds[-1]], _NO_SPELLINGS, learn=learn)

    def look_up(self, rows: Rows, vocabulary: Vocabulary, work: Workspace) -> None:
        self.scan(rows, work)
        self.find_terms(vocabulary, work)
        work.drop_repeats(vocabulary)


class TunedSparseColumn(MatrixColumn):
    restores_narrow = True

    def __init__(self, name: str, options: Matrix, variant: str, n_slots: int) -> None:
        self.text: Any = cast(Any, TextColumn(name, Text(), variant, n_slots))  # its data is Rows, not Texts
        self.analyzer = _CellAnalyzer()
        self.text.analyzer = self.analyzer
        super().__init__(name, options, variant, n_slots)

    @property
    def exact(self) -> bool:
        return self.text.exact

    @exact.setter
    def exact(self, value: bool) -> None:
        self.text.exact = value

    def count(self, data: Rows, targets: Targets, threads: int) -> None:
        self.text.count(data, targets, threads)

    def can_count(self, data: Rows, weights: Floats) -> bool:
        return self.text.can_count(data, weights)

    def add(self, other: Self, slots: Ids, sign: int) -> None:
        self.text.add(other.text, slots, sign)

    def can_add(self, other: Self, slots: Ids, sign: int) -> bool:
        return self.text.can_add(other.text, slots, sign)

    def move_slots(self, slots: Ids, n_slots: int) -> None:
        self.text.move_slots(slots, n_slots)

    def weigh(self, recipe: Recipe, mix: Floats) -> Floats | None:
        return self.text.weigh(recipe, mix)

    def score(self, data: Rows, scores: Floats, known: Floats, threads: int) -> None:
        self.text.score(data, scores, known, threads)

    def explain(self, value: Any, slot: int, against: int) -> Findings:
        columns, values = self.read(value).cells()
        columns, values = columns[np.abs(values) > 0], values[np.abs(values) > 0]
        one_a_row = csr_array((values, columns, np.arange(len(values) + 1)), shape=(len(values), self.width))
        with workspace() as work:
            self.analyzer.scan(read_matrix(one_a_row), work)
            self.analyzer.find_terms(self.text.vocabulary, work)
            ids, starts = work.ids[: work.bounds[-1]].copy(), work.bounds[:-1]
        contrasts, is_known = self.text.contrasts(ids, slot, against)
        weights = np.add.reduceat(contrasts, starts) * shrinkage(is_known.sum(), (~is_known).sum())
        return self.findings(columns, values, np.where(is_known[starts], weights, np.nan))

    def built_in(self, recipe: Recipe) -> Floats:
        return self.text.built_in(recipe)

    def prior(self, recipe: Recipe) -> Prior:
        return self.text.prior(recipe)

    def held_out(self, data: Rows, holdout: Holdout, features: Features, first: int, known: Floats) -> None:
        self.text.held_out(data, holdout, features, first, known)

    def arrays(self) -> Arrays:
        return self.text.arrays()

    def restore(self, arrays: Arrays) -> None:
        self.text.restore(arrays)
