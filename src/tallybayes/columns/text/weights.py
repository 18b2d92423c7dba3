"""A term's weights, as one function of its cells, the class totals and the mix; and the scores that they add up to.

In every variant, weight(term, slot) = common(term) + scale(term) * offset(slot) + lift(term, slot), where the lift
is 0 unless the term has a cell for that slot. So scoring is as sparse as the tally. A term's weights are derived
when a text first needs them and cached until the tally changes, so learning a row rebuilds nothing.
"""

import math
from typing import Any

import numpy as np

from tallybayes.columns.base import ONE
from tallybayes.columns.text import cell, features
from tallybayes.columns.text.cell import COUNT, MASS, SIZE, SLOT, SLOT_SHIFT, START
from tallybayes.columns.text.cells import NORMALISED, strength
from tallybayes.intrinsics import fibonacci_hash, prefetch
from tallybayes.jit import Flags, Floats, Ids, Ints, inlined, kernel, step
from tallybayes.text import keys

AUTO, MULTINOMIAL, COMPLEMENT, BERNOULLI = range(4)
FORMULAS = {"auto": AUTO, "multinomial": MULTINOMIAL, "complement": COMPLEMENT, "bernoulli": BERNOULLI}

# `setup` holds these numbers, and `by_slot` these rows.
FORMULA, ALPHA, COUNTING, MULTILABEL, IDF, COLUMNS, TOTAL_ROWS, EPOCH, FREE = range(9)
SETUP_SIZE = 9
ROWS, RATIO, OFFSET = range(3)

# The cache: places[term] is (epoch + position in `cached`) << 16 | form. An entry from before the epoch is stale.
# A form is UNKNOWN; DENSE, for a weight per slot; or the number of (slot, lift) pairs after a common and a scale.
UNKNOWN, DENSE = 0, 0xFFFF
WORDS_PER_TERM = WORDS_PER_CELL = 6  # upper bounds, for sizing `cached`
TWIN_BITS = 12
_SLACK = 10.0  # terms; about those of two words
_MOST_UNKNOWN = 10.0  # for each known term
_FADE = 4.0  # a text with so many known terms counts as half known


@inlined
def inverse_frequency(count: int, total_rows: float) -> float:
    return 1.0 + np.log((1.0 + total_rows) / (1.0 + count / ONE))


@inlined
def boost_of(factor: float, count: int, setup: Floats) -> float:
    """What a term's evidence is multiplied by. The tuned model scales IDF to about 1, where the mix expects it."""
    if not setup[IDF]:
        return factor
    idf = inverse_frequency(count, setup[TOTAL_ROWS])
    return factor * (idf / (1.0 + 0.5 * math.log(1.0 + setup[TOTAL_ROWS])) if setup[FORMULA] == AUTO else idf)


@inlined
def known_share(known_terms: Any) -> Any:
    return known_terms / (known_terms + _FADE)


@inlined
def shrinkage(squares: Any, unknown: Any) -> Any:
    """What the tuned model multiplies a text's evidence by, from its known terms' squared strengths and the others.

    The slack keeps a lone word from seeming decisive, and the cap keeps padding from drowning what is known.
    """
    return 1.0 / np.sqrt(squares + np.minimum(unknown, _MOST_UNKNOWN * (squares + _SLACK)) + _SLACK)


@kernel
def prepare(rows: Floats, masses: Ints, terms: int, mix: Floats, setup: Floats, by_slot: Floats, units: Floats) -> None:
    """Derive what depends on the class totals alone, and drop the cached weights.

    masses : (slots,); the total mass of the `terms` terms in use
    units  : (2, features); receives each feature's scale, and that times its weight in the mix
    """
    setup[EPOCH] += setup[FREE] + 1
    setup[FREE] = 0
    multilabel, alpha = setup[MULTILABEL] != 0, setup[ALPHA]
    classes, total_rows, total_mass = len(rows) - multilabel, 0.0, 0.0
    for slot in range(classes if multilabel else 0, len(rows)):
        total_rows += rows[slot]
        total_mass += masses[slot] / ONE
    setup[TOTAL_ROWS] = total_rows
    if setup[FORMULA] == AUTO:
        features.fill_ratios(masses, classes, total_rows, by_slot[RATIO])
        features.fill_units(classes, total_mass / total_rows, int(setup[COLUMNS]), units[0])
        for feature in range(len(mix)):
            units[1, feature] = units[0, feature] * mix[feature]
    for slot in range(len(rows)):
        own = math.log(masses[slot] / ONE + alpha * max(terms, 1))
        others = math.log(max(total_mass - masses[slot] / ONE, 0.0) + alpha * max(terms, 1))
        if slot == classes:
            offset = 0.0
        elif setup[FORMULA] == AUTO:
            offset = math.log(by_slot[RATIO, slot] * ONE)
        elif setup[FORMULA] == BERNOULLI:
            offset = -math.log(rows[slot] + alpha)
        elif multilabel:
            offset = others - own
        else:
            offset = -own if setup[FORMULA] == MULTINOMIAL else others
        by_slot[ROWS, slot], by_slot[OFFSET, slot] = rows[slot], offset


@step
def _tuned(key: int, own: Ints, count: int, setup: Floats, by_slot: Floats, mix: Floats, lifts: Floats) -> float:
    """Fill in the lifts of a term's cells. Returns its scale; its common is 0."""
    labelled = len(own) - (setup[MULTILABEL] != 0)
    total = squares = 0.0
    for at in range(labelled):
        z = own[at, MASS] * by_slot[RATIO, own[at, SLOT]]
        total, squares = total + z, squares + z * z
    pure = features.purity(total, squares, by_slot.shape[1] - (setup[MULTILABEL] != 0))
    view, band = features.group_of(key, count)
    for at in range(len(own)):
        z = own[at, MASS] * by_slot[RATIO, own[at, SLOT]]
        if at < labelled:
            mine = (
                features.label_purity(own[at, MASS], own[labelled, MASS], setup[ALPHA]) if setup[MULTILABEL] else pure
            )
            first, second, third = features.measures(z, total, mine, setup[ALPHA])
            feature, unit = (view * features.BANDS + band) * features.BASES, 1.0
        else:
            first, second, third = features.background_measures(z, pure, setup[ALPHA])
            feature, unit = features.BACKGROUND_FEATURES + band * features.BASES, features.VIEW_WEIGHTS[view]
        lifts[at] = unit * (first * mix[feature] + second * mix[feature + 1] + third * mix[feature + 2])
    return features.VIEW_WEIGHTS[view] * mix[features.SIZE_FEATURES + band]


@step
def _textbook(own: Ints, count: int, mass: int, setup: Floats, by_slot: Floats, lifts: Floats) -> float:
    """Fill in the lifts of a term's cells. Returns its common; its scale is 1."""
    alpha, formula, multilabel = setup[ALPHA], setup[FORMULA], setup[MULTILABEL] != 0
    unit = boost_of(1.0, count, setup) / ONE
    absent = math.log(alpha)
    elsewhere = math.log(mass * unit + alpha) if multilabel or formula == COMPLEMENT else 0.0
    for at in range(len(own)):
        lift = 0.0
        if formula == BERNOULLI:
            present, rows = own[at, COUNT] / ONE, by_slot[ROWS, own[at, SLOT]]
            lift = math.log(present + alpha) - math.log(max(rows - present, 0.0) + alpha)
            lift -= absent + by_slot[OFFSET, own[at, SLOT]]
        else:
            if multilabel or formula == MULTINOMIAL:
                lift += math.log(own[at, MASS] * unit + alpha) - absent
            if multilabel or formula == COMPLEMENT:
                lift += elsewhere - math.log(max(mass - own[at, MASS], 0) * unit + alpha)
        lifts[at] = lift
    if multilabel:  # each label against the rows without it; the last slot then scores 0
        lifts[len(own) - 1] = elsewhere - absent
        return absent - elsewhere
    return -elsewhere if formula == COMPLEMENT else absent


@kernel
def derive(
    ids: Ids, known: Ints, blocks: Ids, cells: Ints, fix_blocks: Ids, fixes: Ints, factors: Floats, setup: Floats,
    by_slot: Floats, units: Floats, lifts: Floats, unpacked: Ints, twins: Ints, places: Ints, cached: Floats,
) -> None:  # fmt: skip
    """Cache the weights of those of these terms that lack them.

    fixes   : the cells of a refined column's correction; `fix_blocks` may end before the last term
    factors : (n_terms,), what each term's evidence is multiplied by, with 0 for a term not in use; or empty
    twins   : (2 ** TWIN_BITS, 3); a lossy table of (cell, view, place). Most terms have one cell, and share their
              weights with many others
    Scratch: lifts (slots,), and unpacked (slots, 3).
    """
    epoch, free, slots = int(setup[EPOCH]), int(setup[FREE]), by_slot.shape[1]
    for index in range(len(ids)):
        term = np.uint32(ids[np.uint64(index)])
        prefetch(places, ids[np.uint64(min(index + 24, len(ids) - 1))])
        if places[term] >> 16 >= epoch:
            continue
        cell.fetch_ahead(blocks, cells, ids, index, len(ids), 0)
        start, size = blocks[term, START] + 0, blocks[term, SIZE] + 0
        factor = factors[term] if len(factors) else 1.0
        if size == 0 or factor == 0:
            places[term] = epoch << 16 | UNKNOWN
            continue
        fix, fixed = (fix_blocks[term, START] + 0, fix_blocks[term, SIZE] + 0) if term < len(fix_blocks) else (0, 0)
        pairs, only, view = size + fixed, cells[np.uint64(start)], known[term] >> keys.VIEW_SHIFT
        is_dense = slots <= WORDS_PER_TERM + WORDS_PER_CELL * pairs  # a vector sum then beats scattered ones
        places[term] = epoch + free << 16 | (DENSE if is_dense else pairs)
        if (pairs == 1) & (factor == 1) & cell.is_narrow(only):
            twin = twins[np.uint64(fibonacci_hash(only ^ view << 40, TWIN_BITS))]
            if (twin[0] == only) & (twin[1] == view) & (twin[2] >> 16 >= epoch):
                places[term] = twin[2]
                continue
            twin[0], twin[1], twin[2] = only, view, places[term]
        own = unpacked[:size]
        cell.unpack(cells, start, size, own)
        count = mass = 0
        for at in range(size - 1 if setup[MULTILABEL] else 0, size):
            count, mass = count + own[at, COUNT], mass + own[at, MASS]
        common, scale, boost = 0.0, 1.0, boost_of(factor, count, setup)
        if setup[FORMULA] == AUTO:
            scale = _tuned(known[term], own, count, setup, by_slot, units[1], lifts)
        else:
            common = _textbook(own, count, mass, setup, by_slot, lifts)
        if is_dense:
            for slot in range(slots):
                cached[free + slot] = boost * (common + scale * by_slot[OFFSET, slot])
        else:
            cached[free], cached[free + 1] = boost * common, boost * scale
        for pair in range(pairs):
            if pair < len(own):
                slot, lift = own[pair, SLOT], boost * lifts[pair]
            else:
                word = fixes[fix + pair - size]
                slot, lift = word >> SLOT_SHIFT, cell.counts_of(word, fixes)[1] / ONE * units[1, features.CORRECTION]
            if is_dense:
                cached[free + slot] += lift
            else:
                cached[free + 2 + 2 * pair], cached[free + 3 + 2 * pair] = slot, lift
        free += slots if is_dense else 2 + 2 * pairs
    setup[FREE] = free


@inlined
def _fetch_weights(cached: Floats, place: int, epoch: int, slots: int) -> None:
    """Start loading a term's entry: all of a short one, and enough of a long one for the processor to go on."""
    first, last = (place >> 16) - epoch, min(2 * (place & 0xFFFF) + 1, slots - 1, 24)
    prefetch(cached, first)
    prefetch(cached, first + last)
    if slots > 9:
        prefetch(cached, first + min(last, 8))
        prefetch(cached, first + min(last, 16))


@kernel
def add_scores(
    ids: Ids, times: Ids, bounds: Ints, setup: Floats, by_slot: Floats, places: Ints, cached: Floats, sums: Floats,
    scores: Floats, known: Floats,
) -> None:  # fmt: skip
    """Add each row's evidence to scores, (rows, slots), and its known share to `known`. Its terms are all cached.

    The tuned model divides the evidence by the text's length, in which unknown terms count too.
    sums : (slots,); scratch
    """
    epoch, counting, slots, total = int(setup[EPOCH]), int(setup[COUNTING]), len(sums), bounds[len(bounds) - 1]
    for row in range(len(bounds) - 1):
        for slot in range(slots):
            sums[slot] = 0.0
        common = scale = length = first = second = 0.0
        found = unknown = 0
        for index in range(bounds[row], bounds[row + 1]):
            if index + 48 < total:
                prefetch(places, ids[np.uint64(index + 48)])
                _fetch_weights(cached, places[np.uint32(ids[np.uint64(index + 20)])], epoch, slots)
            place = places[np.uint32(ids[np.uint64(index)])]
            form, at = place & 0xFFFF, np.uint64((place >> 16) - epoch)
            if form == UNKNOWN:
                unknown += times[index]
                continue
            x = strength(times[index], counting)
            length, found = length + x * x, found + 1
            if slots == 2:  # sums in registers
                first, second = first + x * cached[at], second + x * cached[at + np.uint64(1)]
            elif form == DENSE:
                for slot in range(slots):
                    sums[np.uint64(slot)] += x * cached[at + np.uint64(slot)]
            else:
                common, scale = common + x * cached[at], scale + x * cached[at + np.uint64(1)]
                for pair in range(2, 2 * form + 2, 2):
                    sums[np.uint64(int(cached[at + np.uint64(pair)]))] += x * cached[at + np.uint64(pair + 1)]
        if slots == 2:
            sums[0], sums[1] = first, second
        shrink = shrinkage(length, unknown) if counting & NORMALISED else 1.0
        for slot in range(slots):
            scores[row, slot] += shrink * (sums[slot] + common + scale * by_slot[OFFSET, slot])
        known[row] += known_share(found)


def term_contrasts(
    ids: Ids, slot: int, against: int, setup: Floats, by_slot: Floats, places: Ints, cached: Floats
) -> tuple[Floats, Flags]:
    """For each cached term: its weight in `slot` less that in `against`, and whether it is known."""
    contrasts, known = np.zeros(len(ids)), np.zeros(len(ids))
    for start in range(0, len(ids), 4096):
        some = ids[start : start + 4096]
        scores = np.zeros((len(some), by_slot.shape[1]))
        # Each term is scored as a text of its own, so that there is one way to read the cache.
        add_scores(
            some, np.ones_like(some), np.arange(len(some) + 1), setup, by_slot, places, cached, scores[0].copy(),
            scores, known[start : start + 4096],
        )  # fmt: skip
        contrasts[start : start + 4096] = scores[:, slot] - scores[:, against]
    return contrasts / (shrinkage(1.0, 0) if int(setup[COUNTING]) & NORMALISED else 1.0), known > 0
