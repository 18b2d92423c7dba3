"""Each column's mean and spread in each slot, as a tally that adds and subtracts (Chan, Golub and LeVeque's update).

Moments are an array of (3, slots, columns).
"""

import numpy as np

from tallybayes.columns.base import ONE, Targets
from tallybayes.columns.matrix import sums
from tallybayes.columns.matrix.rows import Rows
from tallybayes.jit import Floats, Ids, Ints, kernel

SEEN, MEAN, SQUARES = range(3)  # the weight of the cells that aren't blank; their mean; their squared distances from it
_ROUNDING = 1e-13


@kernel
def _add_distances(
    values: Floats, columns: Ids, spans: Ints, slots: Ids, weights: Floats, centres: Floats, totals: Floats
) -> None:
    """totals[:, slot, column] += weight * (1, x - centre, (x - centre)^2), over the stored cells; a blank has no x."""
    for row in range(len(spans)):
        own, places, weight = (
            values[spans[row, 0] : spans[row, 1]],
            columns[spans[row, 0] : spans[row, 1]],
            weights[row],
        )
        for slot in slots[row]:
            if slot < 0:
                continue
            centre, stored, first, second = centres[slot], totals[0, slot], totals[1, slot], totals[2, slot]
            for index in range(len(places)):
                at = np.uint32(places[index])
                distance = own[index] - centre[at] if own[index] == own[index] else 0.0
                stored[at] += weight
                first[at] += weight * distance
                second[at] += weight * distance * distance
            for index in range(0 if len(columns) else len(own)):
                distance = own[index] - centre[index] if own[index] == own[index] else 0.0
                first[index] += weight * distance
                second[index] += weight * distance * distance


def moments_of(rows: Rows, targets: Targets, n_slots: int) -> Floats:
    """In two passes, the second of which corrects the first one's rounding: a constant column has no spread at all."""
    moments, totals = np.zeros((2, 3, n_slots, rows.width))
    seen, means, squares = moments
    weights = targets.counts(n_slots)[:, None] / ONE
    sums.add_rows(rows, targets, sums.IS_BLANK, seen)
    np.subtract(weights, seen, out=seen)
    sums.add_rows(rows, targets, sums.VALUE, means)
    divisors = np.maximum(seen, 1 / ONE)
    means /= divisors
    _add_distances(rows.values, rows.columns, rows.spans, targets.slots, targets.weights, means, totals)
    if rows.is_sparse:
        zeros = weights - totals[0]
        totals[1] -= zeros * means
        totals[2] += zeros * means**2
    corrections = totals[1] / divisors
    means += corrections
    squares[:] = sums.less(totals[2], corrections * totals[1])
    return moments.copy()


def plus(one: Floats, other: Floats) -> Floats:
    seen, gap = one[SEEN] + other[SEEN], other[MEAN] - one[MEAN]
    share = other[SEEN] / np.maximum(seen, 1 / ONE)
    return np.stack([seen, one[MEAN] + gap * share, one[SQUARES] + other[SQUARES] + gap * gap * share * one[SEEN]])


def minus(whole: Floats, part: Floats) -> Floats:
    """What is only rounding becomes exactly 0, so that a column which is left constant is seen to be."""
    seen = np.maximum(whole[SEEN] - part[SEEN], 0.0)
    gap, share = whole[MEAN] - part[MEAN], part[SEEN] / np.maximum(seen, 1 / ONE)
    means = whole[MEAN] + gap * share
    error = _ROUNDING * (np.abs(whole[MEAN]) + np.abs(part[MEAN])) * share
    squares = sums.less(whole[SQUARES], part[SQUARES] + gap * gap * share * whole[SEEN])
    squares[squares <= error * np.abs(gap) * whole[SEEN] / 100] = 0.0
    return np.stack([seen, np.where(np.abs(means) <= error, 0.0, means), squares]) * (seen > 0)


def pooled(moments: Floats) -> Floats:
    """The moments of all the slots' rows together, (3, columns)."""
    seen = moments[SEEN].sum(axis=0)
    means = (moments[SEEN] * moments[MEAN]).sum(axis=0) / np.maximum(seen, 1 / ONE)
    return np.stack([seen, means, (moments[SQUARES] + moments[SEEN] * (moments[MEAN] - means) ** 2).sum(axis=0)])


def variances(moments: Floats) -> Floats:
    return moments[SQUARES] / np.maximum(moments[SEEN], 1 / ONE)


def varies(overall: Floats) -> np.ndarray:
    """Which columns aren't constant, to within the rounding of their mean."""
    return variances(overall) > np.maximum((_ROUNDING / 10 * overall[MEAN]) ** 2, 1e-280)
