"""The two passes that variants share: rows into sums by class, and rows times weights."""

from typing import Any

import numpy as np

from tallybayes.columns.base import Targets
from tallybayes.columns.matrix.rows import BLANK, Rows
from tallybayes.intrinsics import prefetch
from tallybayes.jit import Floats, Ids, Ints, inlined, kernel

# What to measure of a cell x, given a level: x itself (0 for a blank), whether x > level, or whether it is blank.
VALUE, ABOVE, IS_BLANK = range(3)
_CANCELLED = 1e-12


@inlined
def _measure(value: float, what: int, level: float) -> float:
    if what == VALUE:
        return value if value == value else 0.0
    return 1.0 if (value > level if what == ABOVE else value != value) else 0.0


@kernel
def _add_rows(
    values: Floats, columns: Ids, spans: Ints, slots: Ids, weights: Floats, what: int, level: float, sums: Floats
) -> None:
    for row in range(len(spans)):
        own, places, weight = (
            values[spans[row, 0] : spans[row, 1]],
            columns[spans[row, 0] : spans[row, 1]],
            weights[row],
        )
        for slot in slots[row]:
            if slot < 0:
                continue
            target = sums[slot]
            for index in range(len(places)):
                target[np.uint32(places[index])] += weight * _measure(own[index], what, level)
            for index in range(0 if len(columns) else len(own)):
                target[index] += weight * _measure(own[index], what, level)


def add_rows(rows: Rows, targets: Targets, what: int, sums: Floats, level: float = 0.0) -> None:
    """sums[slot, column] += weight * measure, over the stored cells. One thread adds, so the last bits never vary."""
    if what != IS_BLANK or rows.holds & BLANK:
        _add_rows(rows.values, rows.columns, rows.spans, targets.slots, targets.weights, what, level, sums)


@kernel
def _add_products(
    values: Floats, columns: Ids, spans: Ints, what: int, level: float, weights: Floats, scores: Floats
) -> None:
    sides = weights.shape[1]
    for row in range(len(spans)):
        own, first, second = scores[row], 0.0, 0.0
        for index in range(spans[row, 0], spans[row, 1]):
            if index + 12 < len(columns):
                prefetch(weights, columns[index + 12] * sides)
                prefetch(weights, columns[index + 12] * sides + sides - 1)
            x, theirs = _measure(values[np.uint64(index)], what, level), weights[np.uint32(columns[np.uint64(index)])]
            if sides == 2:  # sums in registers
                first, second = first + x * theirs[0], second + x * theirs[1]
            else:
                for side in range(sides):
                    own[side] += x * theirs[side]
        if sides == 2:
            own[0], own[1] = own[0] + first, own[1] + second


def measured(values: Floats, what: int, level: float = 0.0) -> Floats:
    if what == VALUE:
        return np.where(np.isnan(values), 0.0, values)
    return (values > level if what == ABOVE else np.isnan(values)).astype(float)


def add_products(rows: Rows, what: int, weights: Floats, scores: Floats, threads: int, level: float = 0.0) -> None:
    """scores[row] += the sum of measure * weights[column], over the stored cells. Weights are (columns, sides)."""
    if what == IS_BLANK and not rows.holds & BLANK:
        return

    dense: Any = None if rows.is_sparse else rows.matrix()

    def add_run(run: slice) -> None:
        if rows.is_sparse:
            _add_products(rows.values, rows.columns, rows.spans[run], what, level, weights, scores[run])
        else:
            is_plain = what == VALUE and not rows.holds & BLANK
            scores[run] += (dense[run] if is_plain else measured(dense[run], what, level)) @ weights

    rows.each_run(add_run, threads)


def less(whole: Floats, part: Floats) -> Floats:
    """whole - part, for sums of numbers that aren't negative: exactly 0 where only rounding is left."""
    rest = whole - part
    rest[rest <= _CANCELLED * whole] = 0.0
    return rest


def covers(whole: Floats, part: Floats) -> bool:
    return bool((whole >= part * (1 - 1e-6)).all())


def moved(by_slot: Floats, slots: Ids, n_slots: int) -> Floats:
    """A table whose second axis from the end is slots, with slot s at slots[s]."""
    table = np.zeros((*by_slot.shape[:-2], n_slots, by_slot.shape[-1]))
    table[..., slots[slots >= 0], :] = by_slot[..., slots >= 0, :]
    return table
