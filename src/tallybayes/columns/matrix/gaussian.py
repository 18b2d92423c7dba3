"""The Gaussian variant: a bell curve for each column in each class."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tallybayes.columns.base import Arrays, Recipe, Targets
from tallybayes.columns.matrix import moments, sums
from tallybayes.columns.matrix.column import MatrixColumn, checked
from tallybayes.columns.matrix.moments import MEAN, SEEN
from tallybayes.columns.matrix.options import Matrix
from tallybayes.columns.matrix.rows import Rows, read_matrix
from tallybayes.jit import Floats, Ids, Ints, inlined, kernel

CENTRE, SHARPNESS, PEAK = range(3)
_FARTHEST = 1e200  # keeps scores finite
_LEAST_SMOOTHING = 1e-24
_FAR_FROM_ZERO = 1e4


@inlined
def _height(value: float, centre: float, sharpness: float, peak: float) -> float:
    return peak - min(sharpness * (value - centre) * (value - centre), _FARTHEST)


@kernel
def _add_heights(values: Floats, columns: Ids, spans: Ints, curves: Floats, limits: Floats, scores: Floats) -> None:
    """Add each stored cell's height on its column's curves. In a sparse matrix, add that less the height of 0."""
    sides = curves.shape[2]
    for row in range(len(spans)):
        start, own, first, second = spans[row, 0], scores[row], 0.0, 0.0
        for index in range(start, spans[row, 1]):
            column = np.uint64(columns[np.uint64(index)] + 0 if len(columns) else index - start)
            value, low, high = values[np.uint64(index)], limits[column, 0], limits[column, 1]
            centre, sharpness, peak = curves[column, CENTRE], curves[column, SHARPNESS], curves[column, PEAK]
            for side in range(sides if len(columns) else 0):
                own[side] -= _height(min(max(0.0, low), high), centre[side], sharpness[side], peak[side])
            if value != value:
                continue
            value = min(max(value, low), high)
            if sides == 2:  # sums in registers
                first += _height(value, centre[0], sharpness[0], peak[0])
                second += _height(value, centre[1], sharpness[1], peak[1])
            else:
                for side in range(sides):
                    own[side] += _height(value, centre[side], sharpness[side], peak[side])
        if sides == 2:
            own[0], own[1] = own[0] + first, own[1] + second


@dataclass(slots=True)
class Curves:
    """A cell x scores peak - sharpness * (x - centre)^2 on each side, once it is brought within its column's limits."""

    table: Floats  # (columns, 3, sides)
    limits: Floats  # (columns, 2)
    _for_sparse: "tuple[Ints, Curves, Floats, Floats] | None" = None

    @classmethod
    def of(cls, centres: Floats, sharpness: Floats, peaks: Floats, limits: Floats) -> "Curves":
        """From tables of (sides, columns)."""
        return cls(np.ascontiguousarray(np.array([centres, sharpness, peaks]).transpose(2, 0, 1)), limits)

    def heights(self, values: Floats) -> Floats:
        """(columns, sides) for one value of each column: NaN for a blank."""
        gaps = np.clip(values, *self.limits.T)[:, None] - self.table[:, CENTRE]
        with np.errstate(over="ignore"):
            return self.table[:, PEAK] - np.minimum(self.table[:, SHARPNESS] * gaps * gaps, _FARTHEST)

    def add_scores(self, rows: Rows, scores: Floats, threads: int) -> None:
        table = self.table
        if rows.is_sparse:
            far, far_curves, table, at_zero = self._for_sparse = self._for_sparse or self._split()
            scores += at_zero
            if len(far):
                some = read_matrix(rows.matrix()[:, far])
                some.each_run(
                    lambda run: far_curves.add_scores(read_matrix(some[run].array()), scores[run], 1),
                    threads,
                    unpacked=True,
                )
        rows.each_run(
            lambda run: _add_heights(rows.values, rows.columns, rows.spans[run], table, self.limits, scores[run]),
            threads,
        )

    def _split(self) -> "tuple[Ints, Curves, Floats, Floats]":
        """A sparse row starts from the score of all zeros, save in columns where that would drown the digits."""
        at_zero = self.heights(np.zeros(len(self.table)))
        far = np.flatnonzero(at_zero.min(axis=1) < -_FAR_FROM_ZERO)
        near = self.table.copy() if len(far) else self.table
        near[far], at_zero[far] = 0.0, 0.0
        return far, Curves(self.table[far], self.limits[far]), near, at_zero.sum(axis=0)


class GaussianColumn(MatrixColumn):
    def __init__(self, name: str, options: Matrix, variant: str, n_slots: int) -> None:
        super().__init__(name, options, variant, n_slots)
        self.moments: Floats = np.zeros((3, n_slots, self.width))

    def count(self, data: Rows, targets: Targets, threads: int) -> None:
        counted = moments.moments_of(data, targets, self.moments.shape[1])
        self.moments = moments.plus(self.moments, counted) if self.moments[SEEN].any() else counted

    def add(self, other: Self, slots: Ids, sign: int) -> None:
        self.moments[:, slots] = (moments.plus if sign > 0 else moments.minus)(self.moments[:, slots], other.moments)

    def can_add(self, other: Self, slots: Ids, sign: int) -> bool:
        return sign > 0 or sums.covers(self.moments[SEEN, slots], other.moments[SEEN])

    def move_slots(self, slots: Ids, n_slots: int) -> None:
        self.check_size(n_slots)
        self.moments = sums.moved(self.moments, slots, n_slots)

    def by_side(self, by_slot: Floats) -> tuple[Floats, Floats]:
        """The moments of each side, and of all rows."""
        if not self.multilabel:
            return by_slot, moments.pooled(by_slot)
        others = moments.minus(by_slot[:, -1:], by_slot[:, :-1])
        return np.concatenate([by_slot[:, :-1], others], axis=1), by_slot[:, -1]

    def weigh(self, recipe: Recipe, mix: Floats) -> None:
        self.multilabel = recipe.multilabel
        means, variances, varies = self._bells()
        variances = np.where(varies, variances, 1.0)
        limits = np.tile([-np.inf, np.inf], (self.width, 1))
        self.curves = Curves.of(means, varies * 0.5 / variances, varies * -0.5 * np.log(2 * np.pi * variances), limits)

    def _bells(self) -> tuple[Floats, Floats, np.ndarray]:
        """Means and variances, (sides, columns), and which columns vary. A side of only blanks has all rows'."""
        sides, overall = self.by_side(self.moments)
        is_seen, spread = sides[SEEN] > 0, moments.variances(overall)
        floors = max(self.options.var_smoothing, _LEAST_SMOOTHING) * (
            spread.max() if self.options.shared_floor else spread
        )
        variances = np.where(is_seen, moments.variances(sides), spread) + floors
        return np.where(is_seen, sides[MEAN], overall[MEAN]), variances, moments.varies(overall)

    def add_scores(self, rows: Rows, sides: Floats, known: Floats, threads: int) -> None:
        self.curves.add_scores(rows, sides, threads)
        known += 1

    def itemise(self, row: Rows) -> tuple[np.ndarray, Floats, Floats]:
        values = row.array()[0]
        return np.arange(self.width), values, self.curves.heights(values)

    def attributes(self) -> dict[str, Any]:
        return {"theta_": lambda: self._bells()[0], "var_": lambda: self._bells()[1]}

    def arrays(self) -> Arrays:
        return dict(zip(("seen", "means", "squares"), self.moments, strict=True))

    def restore(self, arrays: Arrays) -> None:
        shape = self.moments.shape[1:]
        self.moments = np.stack([checked(arrays[name], shape, signed=name == "means") for name in self.arrays()])
