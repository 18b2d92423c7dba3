"""Law 7: the kernels that count, weigh and hold out agree with slow, obvious references."""

import itertools
import random

import numpy as np
import pytest
from corpora import LABELS, columns, draw_text, labelled_texts, topics
from hypothesis import given
from references import model as reference

from tallybayes import NaiveBayes, Text
from tallybayes.columns.base import ONE, Holdout
from tallybayes.model import Examples
from tallybayes.model.ledger import Ledger


def counted(model):
    """{(a term's tokens, label): (rows, mass)}, from the model's cells."""
    column, labels = model.model_.tally.columns["text"], [*model.classes_.tolist(), reference.EVERY_ROW]
    sizes = column.cells.sizes(len(column.vocabulary))
    return {
        (column.vocabulary.tokens(term, ()), labels[slot]): (count / ONE, mass / ONE)
        for term in np.flatnonzero(sizes)
        for slot, count, mass in column.cells.listed(np.array([term])).tolist()
    }


def assert_counts(rows, variant, counts, **views):
    model = NaiveBayes(variant, tune=False, columns=Text(counts=counts, **views)).fit(*columns(rows))
    cells = reference.count(rows, rich=variant == "auto", counts=counts, **views)
    expected = {(tokens, label): cell for (_, tokens), own in cells.items() for label, cell in own.items()}

    found = counted(model)

    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[key] for key in expected], list(expected.values()), rtol=1e-3)


@pytest.mark.parametrize("variant", ["auto", "multinomial"])
@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize(
    ("counts", "ngram_range", "length"),
    [("binary", (1, 2), False), ("raw", (1, 1), True), ("sublinear", (2, 4), False), ("raw", (3, 5), True)],
)
def test_terms_and_counts(variant, multilabel, counts, ngram_range, length):
    rng = random.Random(0)
    rows = [
        (draw_text(rng, most), rng.choices(LABELS, k=row % 4) if multilabel else rng.choice(LABELS), weight)
        for row, (most, weight) in enumerate([(4, 1), (12, 2), (60, 0.3)] * 15)
    ]

    assert_counts(rows, variant, counts, ngram_range=ngram_range, length=length)


@given(rows=labelled_texts())
def test_counts_of_any_rows(rows):
    assert_counts(rows, "auto", "binary")


def with_mix(model, seed=0):
    """The text column, weighed with a random mix in which every feature counts."""
    column, recipe = model.model_.tally.columns["text"], model.model_.weights.recipe
    column.weigh(recipe, np.random.default_rng(seed).normal(size=len(column.built_in(recipe))))
    return column


def scored(column, texts):
    scores, known = np.zeros((len(texts), len(column.cells.masses))), np.zeros(len(texts))
    column.score(column.read(texts), scores, known, 1)
    return scores, known


@pytest.mark.parametrize("classes", [2, 3, 30])  # sums in registers, dense weights and sparse ones
def test_the_weights_of_auto(classes):
    rng = random.Random(classes)
    texts, labels = topics(200, shares=range(3, classes + 3), length=5, signal=0.4)
    rows = [(f"{text} of {draw_text(rng, 2)}", label, 1) for text, label in zip(texts, labels, strict=True)]
    model = NaiveBayes(tune=False).fit(*columns(rows))
    column, probes = with_mix(model), [rows[0][0], f"{texts[1]} of qq qq 12 meetings", "", "qq"]

    expected = [reference.auto_evidence(rows, text, model.classes_, column.scorer.units[1]) for text in probes]

    np.testing.assert_allclose(scored(column, probes)[0], expected, atol=2e-3)


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("options", [Text(), Text(counts="sublinear", length=True), Text(min_df=2, max_df=9)], ids=repr)
def test_holding_rows_out_equals_fitting_without_them(multilabel, options):
    rng = random.Random(1)
    texts, labels = topics(40, shares=(2, 1, 1), length=4, signal=0.6, own_words=8)
    labels = [[label, "other"][: row % 3] for row, label in enumerate(labels)] if multilabel else labels
    rows = [(f"{t} {draw_text(rng, 3)}", y, rng.choice([1, 2, 0.5])) for t, y in zip(texts, labels, strict=True)]
    rows[3] = rows[2]
    model = NaiveBayes(tune=False, columns=options).fit(*columns(rows))
    column, groups = with_mix(model), [0, 1, 2, 5, 6, 10]
    batch = model.model_.tally.read(Examples(*columns(rows))).under(model.model_.classes)[: groups[-1]]
    units = column.scorer.units[0]
    features, known = np.zeros((len(batch), len(column.cells.masses), len(units)), np.float32), np.zeros(len(batch))

    holdout = Holdout(batch.targets, np.array(groups), np.ones(len(batch), bool))
    column.held_out(batch.data["text"], holdout, features, 0, known)

    for start, end in itertools.pairwise(groups):
        without = with_mix(NaiveBayes(tune=False, columns=options).fit(*columns(rows[:start] + rows[end:])))
        scores, shares = scored(without, [text for text, *_ in rows[start:end]])
        assert np.abs(scores).max() > 0.1
        np.testing.assert_allclose(features[start:end] / units @ without.scorer.units[1], scores, atol=1e-4)
        np.testing.assert_allclose(known[start:end], shares)


def test_a_full_ledger_stays_bounded_and_never_loses_a_row(monkeypatch):
    monkeypatch.setattr("tallybayes.model.ledger.MOST_ENTRIES", 64)
    signatures = np.random.default_rng(0).integers(-(2**63), 2**63, 500)
    whole, pieces, part = Ledger(), Ledger(), Ledger()
    whole.note(signatures, np.ones(500))
    for some in np.split(signatures[::-1], 5):
        part = Ledger()
        part.note(some, np.ones(100))
        part.arrays()
        pieces.add(part, 1)

    assert len(whole.arrays()["counts"]) <= 64
    assert {name: array[:].tolist() for name, array in pieces.arrays().items()} == {
        name: array[:].tolist() for name, array in whole.arrays().items()
    }
    assert (whole.held(signatures) >= 1).all()
    assert whole.holds(part)
    assert not part.holds(whole)
