"""The features of training texts with their own counts taken out, which is exact because counts subtract."""

import math

from tallybayes.columns.base import ONE, Features
from tallybayes.columns.text import features, selection, weights
from tallybayes.columns.text.cells import COUNT, MASS, SIZE, SLOT, START, fetch_ahead, mass_of, row_scale, strength
from tallybayes.columns.text.features import BANDS, BASES
from tallybayes.jit import Flags, Floats, Ids, Ints, inlined, kernel, prefetch, step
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
def _remaining(cells: Ints, start: int, end: int, added: Ints, link: int, left: Ints) -> int:
    """Copy a term's cells to `left`, less what the group added. Returns how many aren't empty."""
    size = 0
    for cell in range(start, end):
        slot, count, mass = cells[cell, SLOT], cells[cell, COUNT], cells[cell, MASS]
        while link and added[link, SLOT] <= slot:
            if added[link, SLOT] == slot:
                count, mass = count - added[link, COUNT], mass - added[link, MASS]
            link = added[link, NEXT]
        left[size, SLOT], left[size, COUNT], left[size, MASS] = slot, count, max(mass, 0)
        size += count > 0
    return size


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

    Scratch: heads (n_terms,) zeros, left as it was; added (1 + a group's terms times labels, 4); left (slots, 3);
    rest and ratios (slots,); sizes (BANDS,).
    """
    counting, alpha, multilabel = int(setup[weights.COUNTING]), setup[weights.ALPHA], setup[weights.MULTILABEL] != 0
    classes, total, target = len(masses) - multilabel, bounds[len(bounds) - 1], 0
    for group in range(len(groups) - 1):
        free, rows_left = 1, setup[weights.TOTAL_ROWS]
        for slot in range(len(masses)):
            rest[slot] = masses[slot]
        for row in range(groups[group], groups[group + 1]):
            scale, weight = row_scale(times, bounds[row], bounds[row + 1], counting), learnt[row]
            rows_left -= weight
            for slot in slots[row]:
                for index in range(bounds[row], bounds[row + 1] if slot >= 0 and weight > 0 else 0):
                    mass = mass_of(times[index], scale, weight, counting)
                    free = _note(heads, added, free, ids[index], slot, int(weight * ONE), mass)
                    rest[slot] -= mass
        features.fill_ratios(rest, classes, rows_left, ratios)

        for row in range(groups[group], groups[group + 1]):
            if not scored[row]:
                continue
            mine, length, found = out[target], 0.0, 0
            for band in range(BANDS):
                sizes[band] = 0.0
            for index in range(bounds[row], bounds[row + 1]):
                fetch_ahead(blocks, cells, ids, index, total)
                if index + 8 < total:
                    prefetch(known, ids[index + 8])
                term = ids[index]
                start = blocks[term, START]
                size = _remaining(cells, start, start + blocks[term, SIZE], added, heads[term], left)
                factor = 1.0
                if size and len(factors):
                    factor = _factor_without(known[term], factors[term], left[:size], rule, setup, by_slot)
                if size == 0 or factor == 0:
                    length += times[index]
                    continue
                labelled, count, mass_sum, squares = size - multilabel, 0, 0.0, 0.0
                for cell in range(labelled):
                    z = left[cell, MASS] * ratios[left[cell, SLOT]]
                    count, mass_sum, squares = count + left[cell, COUNT], mass_sum + z, squares + z * z
                count = left[labelled, COUNT] if multilabel else count
                x = strength(times[index], counting)
                length, found, x = length + x * x, found + 1, x * weights.boost_of(factor, count, setup)
                pure = features.purity(mass_sum, squares, classes)
                view, band = features.group_of(known[term], count)
                sizes[band] += x * features.VIEW_WEIGHTS[view]
                at = first + (view * BANDS + band) * BASES
                for cell in range(size):
                    slot = left[cell, SLOT]
                    z = left[cell, MASS] * ratios[slot]
                    if cell < labelled:
                        its = (
                            features.label_purity(left[cell, MASS], left[labelled, MASS], alpha) if multilabel else pure
                        )
                        one, two, three = features.measures(z, mass_sum, its, alpha)
                    else:
                        one, two, three = features.background_measures(z, pure, alpha)
                        at, x = first + features.BACKGROUND_FEATURES + band * BASES, x * features.VIEW_WEIGHTS[view]
                    mine[slot, at] += x * one
                    mine[slot, at + 1] += x * two
                    mine[slot, at + 2] += x * three
            shrink = weights.shrinkage(length)
            for slot in range(len(masses)):
                own = mine[slot, first:]
                offset = math.log(ratios[slot] * ONE) if slot < classes else 0.0
                for band in range(BANDS):
                    own[features.SIZE_FEATURES + band] = sizes[band] * offset
                for feature in range(len(units)):
                    own[feature] *= units[feature] * shrink
            shares[target] += weights.known_share(found)
            target += 1

        for index in range(bounds[groups[group]], bounds[groups[group + 1]]):
            heads[ids[index]] = 0
