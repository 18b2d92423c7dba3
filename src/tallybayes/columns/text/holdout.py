"""The features of training texts with their own counts taken out, which is exact because counts subtract."""

import math
from typing import Any

import numpy as np

from tallybayes.columns.base import ONE, Features
from tallybayes.columns.text import features, selection, weights
from tallybayes.columns.text.cell import COUNT, MASS, SIZE, SLOT, START, fetch_ahead, find_cell, unpack
from tallybayes.columns.text.cells import mass_of, row_scale, strength
from tallybayes.columns.text.features import BANDS, BASES
from tallybayes.intrinsics import prefetch
from tallybayes.jit import Flags, Floats, Ids, Ints, inlined, kernel, step
from tallybayes.text import keys

# What a group added to the tally: for each term, a chain of cells, linked by NEXT and sorted by slot.
NEXT = 3


@inlined
def _note(heads: Ids, added: Ints, free: int, term: int, slot: int, count: int, mass: int) -> int:
    before, link = 0, heads[term] + 0
    while link and added[link, SLOT] < slot:
        before, link = link, added[link, NEXT]
    if link and added[link, SLOT] == slot:
        added[link, COUNT] += count
        added[link, MASS] += mass
        return free
    added[free, SLOT], added[free, COUNT], added[free, MASS], added[free, NEXT] = slot, count, mass, link
    if before:
        added[before, NEXT] = free
    else:
        heads[term] = free
    return free + 1


@inlined
def _remaining(cells: Ints, start: int, size: int, added: Ints, link: int, left: Ints) -> int:
    """Copy a term's cells to `left`, less what the group added. Returns how many aren't empty."""
    unpack(cells, start, size, left)
    filled = size
    while link:
        at = find_cell(cells, start, size, added[link, SLOT]) - start
        if at < size and left[at, SLOT] == added[link, SLOT]:
            count = max(left[at, COUNT] - added[link, COUNT], 0)
            left[at, COUNT], left[at, MASS] = count, max(left[at, MASS] - added[link, MASS], 0) * (count > 0)
            filled -= count == 0
        link = added[link, NEXT]
    return filled


@inlined
def _add_three(out: Features, slot: Any, at: int, x: float, measured: tuple[float, float, float]) -> None:
    out[slot, np.uint64(at)] += x * measured[0]
    out[slot, np.uint64(at + 1)] += x * measured[1]
    out[slot, np.uint64(at + 2)] += x * measured[2]


@step
def _factor_without(key: int, factor: float, left: Ints, rule: Floats, setup: Floats, by_slot: Floats) -> float:
    """A term's factor had the group not been there to vouch for it."""
    if key >> keys.VIEW_SHIFT == keys.KEYWORD:
        return factor
    multilabel, total_rows = setup[weights.MULTILABEL] != 0, setup[weights.TOTAL_ROWS]
    rows, merit = selection.merit(left, by_slot[weights.ROWS], multilabel, total_rows, int(rule[0]))
    return 1.0 if rule[1] <= rows <= rule[2] and (merit > rule[3] or (merit == rule[3] and factor > 0)) else 0.0


@kernel
def held_out_features(
    ids: Ids, times: Ids, bounds: Ints, slots: Ids, learnt: Floats, groups: Ints, scored: Flags, known: Ints,
    blocks: Ids, cells: Ints, masses: Ints, factors: Floats, rule: Floats, setup: Floats, by_slot: Floats,
    units: Floats, heads: Ids, added: Ints, left: Ints, rest: Ints, ratios: Floats, sizes: Floats, out: Features,
    first: int, shares: Floats,
) -> None:  # fmt: skip
    """Fill out[scored row, slot, first:], and add each scored row's known share to `shares`.

    Scratch: heads (n_terms,) zeros, left as it was; added (2 + a group's terms times labels, 4); left (slots, 3);
    rest and ratios (slots,); sizes (BANDS,).
    """
    counting, alpha, multilabel = int(setup[weights.COUNTING]), setup[weights.ALPHA], setup[weights.MULTILABEL] != 0
    classes, total, target = len(masses) - multilabel, bounds[len(bounds) - 1], 0
    for group in range(len(groups) - 1):
        free, rows_left, scale, weight = 1, setup[weights.TOTAL_ROWS], 0.0, 0.0
        for slot in range(len(masses)):
            rest[slot] = masses[slot]
        # Most groups are one row with one label, whose own share of each term needs no table.
        is_alone = groups[group + 1] - groups[group] == 1 and not multilabel
        for row in range(groups[group], groups[group + 1]):
            scale, weight = row_scale(times, bounds[row], bounds[row + 1], counting), learnt[row]
            rows_left -= weight
            for slot in slots[row]:
                for index in range(bounds[row], bounds[row + 1] if slot >= 0 and weight > 0 else 0):
                    mass = mass_of(times[np.uint64(index)], scale, weight, counting)
                    if not is_alone:
                        free = _note(heads, added, free, ids[index], slot, int(weight * ONE), mass)
                    rest[slot] -= mass
        features.fill_ratios(rest, classes, rows_left, ratios)

        for row in range(groups[group], groups[group + 1]):
            if not scored[row]:
                continue
            mine, length, found, unknown = out[target], 0.0, 0, 0
            for band in range(BANDS):
                sizes[band] = 0.0
            for index in range(bounds[row], bounds[row + 1]):
                fetch_ahead(blocks, cells, ids, index, total, 0)
                prefetch(known, ids[np.uint64(min(index + 12, total - 1))])
                term, repeats, link = np.uint32(ids[np.uint64(index)]), times[np.uint64(index)], 1
                if is_alone:
                    added[1, SLOT], added[1, COUNT], added[1, NEXT] = slots[row, 0], int(weight * ONE), 0
                    added[1, MASS] = mass_of(repeats, scale, weight, counting)
                else:
                    link = heads[term]
                size, factor = blocks[term, SIZE] + 0, 1.0
                filled = _remaining(cells, blocks[term, START] + 0, size, added, link, left)
                if filled and len(factors):
                    factor = _factor_without(known[term], factors[term], left[:size], rule, setup, by_slot)
                if filled == 0 or factor == 0:
                    unknown += repeats
                    continue
                labelled, count, mass_sum, squares = size - multilabel, 0, 0.0, 0.0
                for at in range(labelled):
                    cell = np.uint64(at)
                    z = left[cell, MASS] * ratios[np.uint64(left[cell, SLOT])]
                    count, mass_sum, squares = count + left[cell, COUNT], mass_sum + z, squares + z * z
                count = left[labelled, COUNT] if multilabel else count
                x = strength(repeats, counting)
                length, found, x = length + x * x, found + 1, x * weights.boost_of(factor, count, setup)
                pure = features.purity(mass_sum, squares, classes)
                view, band = features.group_of(known[term], count)
                sizes[band] += x * features.VIEW_WEIGHTS[view]
                for at in range(labelled):
                    place, mass = np.uint64(left[np.uint64(at), SLOT]), left[np.uint64(at), MASS]
                    its = features.label_purity(mass, left[labelled, MASS], alpha) if multilabel else pure
                    measured = features.measures(mass * ratios[place], mass_sum, its, alpha)
                    _add_three(mine, place, first + (view * BANDS + band) * BASES, x, measured)
                if multilabel:
                    measured = features.background_measures(left[labelled, MASS] * ratios[classes], pure, alpha)
                    at = first + features.BACKGROUND_FEATURES + band * BASES
                    _add_three(mine, np.uint64(classes), at, x * features.VIEW_WEIGHTS[view], measured)
            shrink = weights.shrinkage(length, unknown)
            for slot in range(len(masses)):
                own = mine[slot, first:]
                offset = math.log(ratios[slot] * ONE) if slot < classes else 0.0
                for band in range(BANDS):
                    own[features.SIZE_FEATURES + band] = sizes[band] * offset
                for feature in range(len(units)):
                    own[feature] *= units[feature] * shrink
            shares[target] += weights.known_share(found)
            target += 1

        for index in range(bounds[groups[group]], 0 if is_alone else bounds[groups[group + 1]]):
            heads[ids[index]] = 0
