"""The textbook variants on a table give scikit-learn's probabilities."""

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB

from tallybayes import NaiveBayes

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(3, size=3000)
WEIGHTS = RANDOM.choice([0.5, 1, 2], 3000)
COUNTS = RANDOM.binomial(4, 0.15 + np.outer(LABELS, [0.1, 0.02, 0.2]))
AMOUNTS = COUNTS * RANDOM.random(COUNTS.shape)


def as_file(matrix):
    return pa.table({f"x{at}": [repr(cell) for cell in column.tolist()] for at, column in enumerate(matrix.T)})


@pytest.mark.parametrize(
    ("variant", "peer", "matrix"),
    [
        ("multinomial", MultinomialNB(alpha=0.5), AMOUNTS),
        ("complement", ComplementNB(alpha=0.5), AMOUNTS),
        ("bernoulli", BernoulliNB(alpha=0.5), AMOUNTS),
        ("categorical", CategoricalNB(alpha=0.5), np.minimum(COUNTS, 2)),
        ("gaussian", GaussianNB(), AMOUNTS - 1),
        ("gaussian", GaussianNB(), AMOUNTS + 1e6),
    ],
)
def test_a_file_of_numbers(variant, peer, matrix):
    model = NaiveBayes(variant, alpha=0.5).fit(as_file(matrix), LABELS, WEIGHTS)

    assert_allclose(
        model.predict_proba(as_file(matrix)), peer.fit(matrix, LABELS, WEIGHTS).predict_proba(matrix), atol=1e-6
    )


def test_numbers_and_categories_multiply():
    codes = np.minimum(COUNTS[:, :1], 2)
    table = {"size": AMOUNTS[:, 2], "colour": np.array(["red", "green", "blue"])[codes[:, 0]]}
    numbers, colours = GaussianNB().fit(AMOUNTS[:, 2:], LABELS), CategoricalNB().fit(codes, LABELS)
    scores = numbers.predict_joint_log_proba(AMOUNTS[:, 2:]) + colours.predict_joint_log_proba(codes)

    expected = softmax(scores - colours.class_log_prior_, axis=1)
    assert_allclose(NaiveBayes("gaussian").fit(table, LABELS).predict_proba(table), expected, atol=1e-6)


@pytest.mark.parametrize(("variant", "peer"), [("gaussian", GaussianNB()), ("multinomial", MultinomialNB())])
def test_each_of_several_labels_stands_against_the_rest(variant, peer):
    marks = np.column_stack([LABELS == 0, LABELS < 2, LABELS == 1])
    expected = np.column_stack([peer.fit(AMOUNTS, mark).predict_proba(AMOUNTS)[:, 1] for mark in marks.T])

    assert_allclose(
        NaiveBayes(variant).fit(as_file(AMOUNTS), marks).predict_proba(as_file(AMOUNTS)), expected, atol=1e-5
    )
