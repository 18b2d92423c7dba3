"""A linear SVM for each class, on terms scaled by their log-count ratios (after Wang and Manning's NBSVM)."""

from dataclasses import dataclass

import numpy as np

from tallybayes.columns.base import Features
from tallybayes.intrinsics import high_bits, scramble
from tallybayes.jit import Flags, Floats, Ids, Ints, kernel

_COST = 2.0
_SMOOTHING = 2.0
_FLOOR = 0.15  # the least squared scale, so that a term which is as common in all classes can still correct others
_TOLERANCE, _MOST_PASSES = 0.1, 40


@dataclass(slots=True)
class Rows:
    """Row r has the values values[bounds[r]:bounds[r + 1]], for the terms beside them in `ids`."""

    ids: Ids
    values: Features
    bounds: Ints
    known: Floats  # (rows,): what the intercept is multiplied by


@kernel
def count_terms(ids: Ids, bounds: Ints, weights: Floats, counts: Features) -> None:
    for row in range(len(weights)):
        for index in range(bounds[row], bounds[row + 1] if weights[row] else 0):
            counts[ids[index]] += weights[row]


@kernel
def _descend(
    ids: Ids, values: Features, bounds: Ints, known: Floats, signs: Floats, costs: Floats, squares: Features,
    duals: Floats, norms: Floats, order: Ints, weights: Features,
) -> float:  # fmt: skip
    """Dual coordinate descent on the squared hinge (Hsieh et al., 2008), from these duals. Returns the intercept.

    squares : (terms,); the square of each term's scale
    weights : (terms,) zeros; receives the weights of the unscaled values
    Scratch: norms (rows,) zeros, and order (rows,).
    """
    intercept, rows, seed = 0.0, 0, 1
    for row in range(len(signs)):
        order[rows], rows = row, rows + (costs[row] > 0)
        duals[row] *= costs[row] > 0
        for index in range(bounds[row], bounds[row + 1] if duals[row] else 0):
            weights[ids[index]] += duals[row] * signs[row] * values[index] * squares[ids[index]]
        intercept += duals[row] * signs[row] * known[row]
    active = rows
    for _ in range(_MOST_PASSES):
        worst, at, was_whole = 0.0, 0, active == rows
        while at < active:
            seed = scramble(seed + 1)
            other = at + high_bits(seed, 16) % (active - at)
            row, order[other] = order[other], order[at]
            order[at], margin = row, intercept * known[row]
            for index in range(bounds[row], bounds[row + 1]):
                margin += weights[np.uint32(ids[index])] * values[index]
            slope = signs[row] * margin - 1 + duals[row] / (2 * costs[row])
            if duals[row] == 0 and slope >= 0:  # beyond the margin: set aside until the others settle
                active -= 1
                order[at], order[active] = order[active], row
                continue
            if norms[row] == 0:
                norms[row] = known[row] ** 2 + 1 / (2 * costs[row])
                for index in range(bounds[row], bounds[row + 1]):
                    norms[row] += values[index] ** 2 * squares[ids[index]]
            step = max(-slope / norms[row], -duals[row])
            duals[row], worst, at = duals[row] + step, max(worst, abs(slope)), at + 1
            for index in range(bounds[row], bounds[row + 1]):
                term = np.uint32(ids[index])
                weights[term] += np.float32(step * signs[row]) * values[index] * squares[term]
            intercept += step * signs[row] * known[row]
        if worst < _TOLERANCE:
            if was_whole:
                break
            active = rows
    return intercept


@kernel
def margins(ids: Ids, values: Features, bounds: Ints, rows: Ints, weights: Features, out: Floats) -> None:
    for at in range(len(rows)):
        for index in range(bounds[rows[at]], bounds[rows[at] + 1]):
            out[at] += weights[ids[index]] * values[index]


def train(rows: Rows, is_own: Flags, weights: Floats, counts: Features, duals: Floats) -> tuple[Features, float]:
    """One class against the rest: each term's weight, and the intercept. Rows of weight 0 are left out.

    counts : (terms,); the weight of the rows that hold each term
    duals  : (rows,); where to start, updated in place
    """
    own = np.zeros_like(counts)
    count_terms(rows.ids, rows.bounds, weights * is_own, own)
    size, others = float(weights[is_own].sum()), float(weights[~is_own].sum())
    share = (float(own.sum()) + 1) / (float(counts.sum()) + 2)
    inside, outside = own / np.float32(2 * share), (counts - own) / np.float32(2 - 2 * share)
    ratios = np.log((inside + _SMOOTHING) / (np.maximum(outside, 0) + _SMOOTHING))
    squares = ((ratios**2 + _FLOOR) * (counts > 0)).astype(np.float32)
    costs = _COST * weights * np.where(is_own, max((others + 1) / (size + 1), 1.0) ** 0.5, 1.0)
    fitted = np.zeros_like(counts)
    intercept = _descend(
        rows.ids, rows.values, rows.bounds, rows.known, np.where(is_own, 1.0, -1.0), costs, squares, duals,
        np.zeros(len(duals)), np.empty(len(duals), np.int64), fitted,
    )  # fmt: skip
    return fitted, intercept
