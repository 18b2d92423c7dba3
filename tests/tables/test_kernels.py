"""Each kernel against a slow, obvious reference."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from tallybayes import Category, Number
from tallybayes.columns.base import ONE, Holdout, Recipe, Targets
from tallybayes.columns.kinds import make_column
from tallybayes.columns.levels.column import add_scores
from tallybayes.columns.levels.counts import BLANK, Counts, distinct, numbered
from tallybayes.columns.number import keys
from tallybayes.columns.number.intervals import Ladder

KEYS = st.lists(st.integers(-(2**63) + 1, 2**63 - 1) | st.integers(-9, 9), min_size=1, max_size=40)


@given(KEYS)
def test_numbering(values):
    order = list(dict.fromkeys(values))
    codes, firsts = numbered(np.array(values))

    assert codes.tolist() == [order.index(value) for value in values]
    assert firsts.tolist() == [values.index(value) for value in order]
    assert distinct(np.array(values), len(order) - 1) is None


@given(KEYS, st.integers(2, 8))
def test_counts_drop_just_enough_bits(values, most):
    counts = Counts(1, most)
    for value in [*values, BLANK]:
        counts.count(np.array([value]), np.zeros(1, np.int32), Targets(np.zeros((1, 1), np.int32), np.ones(1)))
    shift = next(bits for bits in range(64) if len({value >> bits for value in values}) <= most)

    assert counts.shift == shift
    assert dict(zip(counts.keys.tolist(), counts.table[:-1, 0] / ONE, strict=True)) == Counter(
        v >> shift for v in values
    )
    assert counts.table[-1, 0] == ONE


@given(st.lists(st.floats(-1e300, 1e300), min_size=1), st.integers(1, 52))
def test_keys_keep_numbers_and_their_order(values, shift):
    numbers = np.sort(values)
    found = keys.keys_of(numbers)

    assert (found[1:] >= found[:-1]).all()
    assert keys.tops(found, 0).tolist() == numbers.tolist()
    assert (keys.bottoms(found >> shift, shift) < numbers).all()
    assert (numbers <= keys.tops(found >> shift, shift)).all()


@given(st.lists(st.floats() | st.sampled_from([0.0, 1.0, 2.0])), st.sets(st.integers(-20, 20)))
def test_locating(values, edges):
    expected = [len(edges) + 1 if math.isnan(value) else sum(edge < value for edge in edges) for value in values * 50]

    assert Ladder(np.array(sorted(edges), float)).locate(np.array(values * 50, float)).tolist() == expected


@pytest.mark.parametrize("count", [7, 8, 63, 64, 65, 512, 5000])
def test_locating_among_many_edges(count):
    edges, numbers = np.arange(count, dtype=float), np.arange(-1, count + 1, 0.5)

    assert Ladder(edges).locate(numbers).tolist() == np.searchsorted(edges, numbers).tolist()


@pytest.mark.parametrize("slots", [1, 2, 3, 9])
def test_adding_scores(slots):
    random = np.random.default_rng(0)
    table, codes, is_known = random.random((5, slots)), random.integers(5, size=30, dtype=np.int32), np.arange(5) > 1
    scores, known = np.ones((30, slots)), np.ones(30)
    add_scores(codes, table, is_known, scores, known)

    assert_allclose(scores, 1 + table[codes])
    assert_allclose(known, 1 + is_known[codes])


def lift(some, whole, smoothing=0.5):
    return np.log((some + smoothing) / (some.sum() * whole / whole.sum() + smoothing))


def category_features(level, counts):
    present, everyone = counts[:-1].sum(axis=0), counts.sum(axis=0)
    if level == len(counts) - 1:
        return [0 * present, 0 * present, lift(counts[-1], everyone)]
    if not counts[level].any():
        return [0 * present] * 3
    return [lift(counts[level], present), lift(counts[level], present, 8), lift(present, everyone)]


def number_features(level, counts, places):
    own, _, blanks = category_features(level, counts)
    if level == len(counts) - 1:
        return [own] * 5 + [blanks]
    (ranks, values, scores), table = places, counts[:-1]
    rows = table.sum(axis=0)
    near = [lift(np.maximum(1 - ((ranks - ranks[level]) / reach) ** 2, 0) ** 2 @ table, rows) for reach in (0.1, 0.3)]

    def moments(x):
        middle = x @ table.sum(axis=1) / rows.sum()
        within = (table * (x[:, None] - x @ table / rows) ** 2).sum()
        return middle, (x @ table + middle) / (rows + 1), (within + 1) / (rows.sum() + 1) + 0.02

    middle, means, pooled = moments(scores)
    trend = stats.norm.logpdf(scores[level], means, pooled**0.5) - stats.norm.logpdf(scores[level], middle, pooled**0.5)
    _, means, pooled = moments(values)
    variances = ((table * (values[:, None] - means) ** 2).sum(axis=0) + 4 * pooled) / (rows + 4) + 0.02
    bell = stats.t.logpdf(values[level], 30, means, variances**0.5) - stats.t.logpdf(0, 30)
    return [lift(table[level], rows), *near, trend, bell, lift(rows, counts.sum(axis=0))]


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("options", [Number(), Category()], ids=repr)
def test_held_out_features_are_those_of_a_tally_without_the_group(options, multilabel):
    random, size = np.random.default_rng(3), 240
    labels = random.integers(3, size=size, dtype=np.int32)
    values = np.where(random.random(size) < labels / 4, np.nan, random.poisson(20 + 5 * labels))
    slots = np.column_stack([np.full(size, 3, np.int32), labels]) if multilabel else labels[:, None]
    targets = Targets(slots, random.choice([1.0, 1.0, 1.0, 0.5, 2.0], size))
    column = make_column("x", options, "auto", 3 + multilabel)
    data = column.read(values)
    column.count(data, targets, 1)
    recipe = Recipe("auto", None, targets.counts(3 + multilabel) / ONE, multilabel, 1)
    column.weigh(recipe, mix := column.built_in(recipe))
    groups, scored = np.r_[0:150, 150:241:6], random.random(size) < 0.9
    found = np.zeros((scored.sum(), 3 + multilabel, 1 + len(mix)), np.float32)
    column.held_out(data, Holdout(targets, groups, scored), found, 1, np.zeros(len(found)))

    is_number = isinstance(options, Number)
    levels = column.intervals.ladder.locate(values) if is_number else np.unique(values, return_inverse=True)[1]
    group_of = np.searchsorted(groups, np.arange(size), "right")
    for row, features in zip(np.flatnonzero(scored), found, strict=True):
        counts, kept = np.zeros((levels.max() + 1, 3)), group_of != group_of[row]
        np.add.at(counts, (levels[kept], labels[kept]), targets.weights[kept])

        def reference(table, level=levels[row]):
            return np.array(
                number_features(level, table, column.intervals.places) if is_number else category_features(level, table)
            )

        if multilabel:
            pairs = [np.column_stack([own, counts.sum(axis=1) - own]) for own in counts.T]
            expected = [*(reference(pair) @ [1, -1] for pair in pairs), 0 * mix]
        else:
            expected = reference(counts).T
        assert_allclose(features[:, 1:], expected, atol=1e-5)
        assert not features[:, 0].any()
