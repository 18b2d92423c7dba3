"""The categorical variant: each distinct value of a column is a level of it."""

from typing import Any, Self

import numpy as np

from tallybayes.columns.base import Arrays, Recipe, Targets
from tallybayes.columns.matrix import sums
from tallybayes.columns.matrix.column import checked
from tallybayes.columns.matrix.counts import SummedColumn
from tallybayes.columns.matrix.options import Matrix
from tallybayes.columns.matrix.rows import Rows
from tallybayes.jit import Floats, Ids, Ints, kernel

_FIRST_CELLS = 1 << 12  # these meet most levels, which spares sorting the rest


@kernel
def _find_levels(block: Floats, levels: Floats, starts: Ints, ids: Ids, found: Floats) -> int:
    """Look up the cells of a dense block, flattened; `found` is 1 for a level, else 0. Returns how many are new."""
    width, new = len(starts) - 1, 0
    for first in range(0, len(block), width):
        for column in range(width):
            cell = np.uint64(first + column)
            value, at, end = block[cell], starts[column], starts[column + 1]
            guess = at + int(value) if 0 <= value < end - at else end
            if guess < end and levels[np.uint64(guess)] == value:  # levels are usually 0, 1, 2...
                ids[cell], found[cell] = guess, 1.0
                continue
            size = end - at
            while size > 0:
                at += size - (size >> 1) if levels[at + (size >> 1)] < value else 0
                size >>= 1
            is_level = at < end and levels[at] == value
            ids[cell], found[cell] = at if is_level else 0, is_level
            new += not is_level and value == value
    return new


class LevelColumn(SummedColumn):
    """The sums have a column for each level. Column j's levels are levels[starts[j]:starts[j + 1]], sorted."""

    def __init__(self, name: str, options: Matrix, variant: str, n_slots: int) -> None:
        super().__init__(name, options, variant, n_slots)
        self._set_levels(np.empty(0, complex))
        self.sums = np.zeros((1, n_slots, 0))

    def _set_levels(self, keys: np.ndarray) -> None:
        """A key is column + 1j * level, since NumPy sorts and searches complex numbers as pairs."""
        self.keys, self.levels = keys, keys.imag.copy()
        self.starts = np.searchsorted(keys.real, np.arange(self.width + 1))

    def _admit(self, keys: np.ndarray) -> None:
        keys = np.union1d(self.keys, keys)
        if len(keys) > len(self.keys):
            table = np.zeros((*self.sums.shape[:2], len(keys)))
            table[:, :, np.searchsorted(keys, self.keys)] = self.sums
            self.sums = table
            self._set_levels(keys)

    def _one_hot(self, block: Floats) -> tuple[Rows, int]:
        """A dense block as sparse rows over the levels, and how many of its cells hold new ones."""
        flat, ids, found = block.reshape(-1).view(), np.empty(block.size, np.int32), np.empty(block.size)
        flat.flags.writeable = False
        new = _find_levels(flat, self.levels, self.starts, ids, found)
        ids.flags.writeable = found.flags.writeable = False
        spans = np.arange(len(block))[:, None] * self.width + np.array([0, self.width * bool(len(self.keys))])
        return Rows(found, ids, spans, len(self.keys), True, 0), new

    def _new_keys(self, block: Floats, hot: Rows) -> np.ndarray:
        cells = np.flatnonzero((hot.values == 0) & ~np.isnan(block.ravel()))
        return cells % self.width + 1j * (block.ravel()[cells] + 0.0)

    def count(self, data: Rows, targets: Targets, threads: int) -> None:
        first = data[: _FIRST_CELLS // self.width + 1].array()
        self._admit(self._new_keys(first, self._one_hot(first)[0]))
        waiting, keys = [], []
        for run in data.runs(unpacked=True):
            hot, new = self._one_hot(block := data[run].array())
            if new:  # the levels are admitted all at once, since each time moves the whole table
                waiting.append(run)
                keys.append(np.unique(self._new_keys(block, hot)))
            else:
                sums.add_rows(hot, targets[run], sums.VALUE, self.sums[0])
        if waiting:
            self._admit(np.concatenate(keys))
        for run in waiting:
            sums.add_rows(self._one_hot(data[run].array())[0], targets[run], sums.VALUE, self.sums[0])

    def _cells(self, other: Self, slots: Ids) -> tuple[slice, Ids, np.ndarray]:
        """Where the other's sums lie among ours."""
        return slice(None), slots[:, None], np.searchsorted(self.keys, other.keys)

    def add(self, other: Self, slots: Ids, sign: int) -> None:
        self._admit(other.keys)
        cells = self._cells(other, slots)
        self.sums[cells] = self.sums[cells] + other.sums if sign > 0 else sums.less(self.sums[cells], other.sums)
        if not (in_use := self.sums.any(axis=(0, 1))).all():
            self.sums = np.ascontiguousarray(self.sums[:, :, in_use])
            self._set_levels(self.keys[in_use])

    def can_add(self, other: Self, slots: Ids, sign: int) -> bool:
        return sign > 0 or (
            bool(np.isin(other.keys, self.keys).all()) and sums.covers(self.sums[self._cells(other, slots)], other.sums)
        )

    def weigh(self, recipe: Recipe, mix: Floats) -> None:
        self.multilabel = recipe.multilabel
        counts = np.add(self.by_side(self.sums[0]).T, recipe.textbook_alpha, order="C")
        sizes = np.diff(self.starts)
        totals = np.add.reduceat(counts, self.starts[:-1][sizes > 0]) if len(counts) else counts
        self.weights = np.log(counts) - np.repeat(np.log(totals), sizes[sizes > 0], axis=0)

    def add_scores(self, rows: Rows, sides: Floats, known: Floats, threads: int) -> None:
        def add_run(run: slice) -> None:
            sums.add_products(self._one_hot(rows[run].array())[0], sums.VALUE, self.weights, sides[run], 1)

        rows.each_run(add_run, threads, unpacked=True)
        known += 1

    def itemise(self, row: Rows) -> tuple[np.ndarray, Floats, Floats]:
        values = row.array()[0]
        hot = self._one_hot(values[None])[0]
        scores = np.full((self.width, self.weights.shape[1]), np.nan)
        scores[hot.values > 0] = self.weights[hot.columns[hot.values > 0]]
        return np.arange(self.width), values, scores

    def attributes(self) -> dict[str, Any]:
        def by_column(table: Floats) -> list[Floats]:
            return np.split(table.copy(), self.starts[1:-1], axis=-1)

        return {
            "categories_": lambda: by_column(self.levels),
            "n_categories_": lambda: np.diff(self.starts),
            "category_count_": lambda: by_column(self.sums[0]),
            "feature_log_prob_": lambda: by_column(self.weights.T),
        }

    def arrays(self) -> Arrays:
        return {"sizes": np.diff(self.starts), "levels": self.levels, **super().arrays()}

    def restore(self, arrays: Arrays) -> None:
        sizes = checked(arrays["sizes"], (self.width,)).astype(np.int64)
        levels = checked(arrays["levels"], (int(sizes.sum()),), signed=True)
        keys = np.repeat(np.arange(self.width), sizes) + 1j * levels
        if not np.array_equal(keys, np.unique(keys)):
            raise ValueError("a matrix's levels are out of order")
        self._set_levels(keys)
        self.sums = np.zeros((*self.sums.shape[:2], len(keys)))
        super().restore(arrays)
