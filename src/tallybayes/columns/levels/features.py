"""What the self-tuning model measures of a level: a category, or an interval of a number. See docs/tables.md.

One function gives the features of a level from the counts. Scoring calls it on the whole tally, and tuning on the
tally less a row's own group, so the two can't drift apart.
"""

import math

import numpy as np

from tallybayes.columns.base import ONE, Features
from tallybayes.jit import Flags, Floats, Ids, Ints, inlined, kernel, step

FEATURES = 7
OWN, CAUTIOUS, BLANKS, NARROW, WIDE, TREND, BELL = range(FEATURES)

# Where an interval lies: the share of rows below its middle, its standardised value, and its normal score.
RANK, VALUE, SCORE = range(3)
NO_PLACES = np.zeros((3, 0))

# A class's sums, as seen from one level.
SUMS = 10
_OWN, _PRESENT, _STATE, _ALL, _NARROW, _WIDE, _VALUES, _VALUE_SQUARES, _SCORES, _SCORE_SQUARES = range(SUMS)

# These were chosen by cross-validation on the training rows of 22 tables.
SMOOTHING, _CAUTION = 0.5, 16
_NARROW_REACH, _WIDE_REACH = 0.1, 0.3  # as shares of the rows
_LEAST_VARIANCE = 0.02  # of the whole column's
_POOLED_ROWS = 4  # a class's variance starts from the pooled one, as if from so many rows
_FREEDOM = 30  # Student's curve, so that a far value isn't endless evidence


@inlined
def _nearness(distance: float, reach: float) -> float:
    return max(0.0, 1.0 - (distance / reach) ** 2) ** 2


@step
def _gather(level: int, counts: Ints, present: Ints, places: Floats, sums: Floats) -> None:
    blank = len(counts) - 1
    for slot in range(len(present)):
        own = sums[slot]
        for index in range(SUMS):
            own[index] = 0.0
        held, empty = max(present[slot], 0) / ONE, max(counts[blank, slot], 0) / ONE
        own[_STATE], own[_ALL] = empty if level == blank else held, held + empty
        if level != blank:
            own[_OWN], own[_PRESENT] = max(counts[level, slot], 0) / ONE, held
    for other in range(places.shape[1] if level != blank else 0):
        distance = places[RANK, other] - places[RANK, level]
        narrow, wide = _nearness(distance, _NARROW_REACH), _nearness(distance, _WIDE_REACH)
        value, score = places[VALUE, other], places[SCORE, other]
        for slot in range(len(present)):
            own, rows = sums[slot], max(counts[other, slot], 0) / ONE
            own[_NARROW] += rows * narrow
            own[_WIDE] += rows * wide
            own[_VALUES] += rows * value
            own[_VALUE_SQUARES] += rows * value * value
            own[_SCORES] += rows * score
            own[_SCORE_SQUARES] += rows * score * score


@step
def _lifts(sums: Floats, part: int, whole: int, smoothing: float, out: Floats, feature: int) -> None:
    """log((seen + smoothing) / (expected + smoothing)), where the expected rows are those of an indifferent class."""
    parts = wholes = 0.0
    for slot in range(len(sums)):
        parts, wholes = parts + sums[slot, part], wholes + sums[slot, whole]
    for slot in range(len(sums)):
        expected = parts / wholes * sums[slot, whole] if wholes > 0 else 0.0
        out[slot, feature] = math.log((sums[slot, part] + smoothing) / (expected + smoothing))


@step
def _spread(sums: Floats, first: int) -> tuple[float, float]:
    """The mean of all rows, and their variance within a class, drawn towards 1 while they are few."""
    rows = total = within = 0.0
    for slot in range(len(sums)):
        own = sums[slot]
        rows, total = rows + own[_PRESENT], total + own[first]
        within += own[first + 1] - own[first] ** 2 / max(own[_PRESENT], 1e-9)
    return total / max(rows, 1e-9), (max(within, 0.0) + 1.0) / (rows + 1.0) + _LEAST_VARIANCE


@step
def _curves(sums: Floats, value: float, score: float, out: Floats) -> None:
    """Log likelihoods: of the score under normal curves of one width, and of the value under each class's own."""
    (middle, pooled), (value_middle, value_pooled) = _spread(sums, _SCORES), _spread(sums, _VALUES)
    for slot in range(len(sums)):
        own, rows = sums[slot], sums[slot, _PRESENT]
        mean = (own[_SCORES] + middle) / (rows + 1)
        out[slot, TREND] = (mean - middle) * (score - 0.5 * (mean + middle)) / pooled
        mean = (own[_VALUES] + value_middle) / (rows + 1)
        scatter = max(own[_VALUE_SQUARES] - 2 * mean * own[_VALUES] + rows * mean * mean, 0.0)
        variance = (scatter + _POOLED_ROWS * value_pooled) / (rows + _POOLED_ROWS) + _LEAST_VARIANCE
        tail = math.log(1.0 + (value - mean) ** 2 / (_FREEDOM * variance))
        out[slot, BELL] = -0.5 * (math.log(variance) + (_FREEDOM + 1) * tail)


@step
def _compare(level: int, sums: Floats, places: Floats, smoothing: float, out: Floats) -> None:
    for slot in range(len(sums)):
        for feature in range(FEATURES):
            out[slot, feature] = 0.0
    _lifts(sums, _OWN, _PRESENT, smoothing, out, OWN)
    _lifts(sums, _OWN, _PRESENT, smoothing * _CAUTION, out, CAUTIOUS)
    _lifts(sums, _STATE, _ALL, smoothing, out, BLANKS)
    if level < places.shape[1]:
        _lifts(sums, _NARROW, _PRESENT, smoothing, out, NARROW)
        _lifts(sums, _WIDE, _PRESENT, smoothing, out, WIDE)
        _curves(sums, places[VALUE, level], places[SCORE, level], out)


@step
def _measure(
    level: int, counts: Ints, present: Ints, places: Floats, smoothing: float, multilabel: bool, sums: Floats,
    out: Floats,
) -> bool:  # fmt: skip
    """Fill out[:slots], and say whether the tally knows the level. Both scratch arrays have two rows to spare."""
    slots, seen = len(present), 0.0
    _gather(level, counts, present, places, sums)
    for slot in range(slots):
        seen += sums[slot, _STATE if level < places.shape[1] or level == len(counts) - 1 else _OWN]
    if not multilabel:
        _compare(level, sums[:slots], places, smoothing, out)
        return seen > 0
    for slot in range(slots - 1):  # each label meets the rows without it, and the last slot scores nothing
        for index in range(SUMS):
            rest, is_signed = sums[slots - 1, index] - sums[slot, index], (index == _VALUES) | (index == _SCORES)
            sums[slots, index], sums[slots + 1, index] = sums[slot, index], rest if is_signed else max(rest, 0.0)
        _compare(level, sums[slots:], places, smoothing, out[slots:])
        for feature in range(FEATURES):
            out[slot, feature] = out[slots, feature] - out[slots + 1, feature]
    return seen > 0


@step
def _leave_out(
    codes: Ids, slots: Ids, learnt: Floats, start: int, end: int, sign: int, counts: Ints, present: Ints
) -> None:
    for row in range(start, end):
        amount = sign * int(learnt[row] * ONE)
        for slot in slots[row]:
            if slot >= 0:
                counts[codes[row], slot] -= amount
                present[slot] -= amount * (codes[row] != len(counts) - 1)


@kernel
def fill_features(
    codes: Ids, slots: Ids, learnt: Floats, groups: Ints, scored: Flags, counts: Ints, present: Ints, places: Floats,
    smoothing: float, multilabel: bool, blanks_tell: bool, blend: Floats, sums: Floats, raw: Floats, earlier: Ids,
    out: Features, first: int, known: Flags,
) -> None:  # fmt: skip
    """Fill out[scored row, slot, first:] with features @ blend, and `known`, with each row's group left out.

    codes   : each row's level, a row of counts (levels + 1, slots), whose last row counts blanks
    present : (slots,); all the rows that aren't blank. It and `counts` are changed, and put back
    places  : (3, levels) for a number, NO_PLACES for a category
    Scratch: sums (slots + 2, SUMS) and raw (slots + 2, FEATURES), zeros; earlier (levels + 1, slots), all -1.
    """
    target, width = 0, blend.shape[1]
    for group in range(len(groups) - 1):
        start, end = groups[group], groups[group + 1]
        # Lone rows of one level and class have the same features.
        is_usual = end - start == 1 and learnt[start] == 1 and scored[start] and slots.shape[1] == 1
        if is_usual and earlier[codes[start], slots[start, 0]] >= 0:
            source = earlier[codes[start], slots[start, 0]]
            for slot in range(len(present)):
                for column in range(first, first + width):
                    out[target, slot, column] = out[source, slot, column]
            known[target], target = known[source], target + 1
            continue
        if is_usual:
            earlier[codes[start], slots[start, 0]] = target
        _leave_out(codes, slots, learnt, start, end, 1, counts, present)
        for row in range(start, end):
            if scored[row]:
                is_known = _measure(codes[row], counts, present, places, smoothing, multilabel, sums, raw)
                known[target] = is_known and (blanks_tell or codes[row] != len(counts) - 1)
                for slot in range(len(present) if known[target] else 0):
                    for column in range(width):
                        total = 0.0
                        for feature in range(FEATURES):
                            total += raw[slot, feature] * blend[feature, column] * (blanks_tell or feature != BLANKS)
                        out[target, slot, first + column] = total
                target += 1
        _leave_out(codes, slots, learnt, start, end, -1, counts, present)
