"""The laws of the model, for every way of reading a matrix."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matrix_samples import FORMS, counts, model_of, shuffled_csr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from tallybayes import InputError, load

pytestmark = pytest.mark.parametrize("form", FORMS)
seeded = settings(max_examples=8)


@st.composite
def samples(draw):
    """Rows with blanks and fractions, their labels, and where to cut them in two."""
    rows, classes = draw(st.integers(4, 60)), draw(st.integers(2, 4))
    matrix, labels = counts(rows, draw(st.integers(1, 9)), classes, draw(st.integers(0, 99)), blanks=0.1)
    return matrix * 0.7, labels, draw(st.integers(1, rows - 1))


def assert_same_scores(one, other, matrix):
    assert_array_equal(one.classes_, other.classes_)
    assert_allclose(one.predict_joint_log_proba(matrix), other.predict_joint_log_proba(matrix), rtol=1e-9, atol=1e-9)


@seeded
@given(sample=samples())
def test_order_batches_storage_and_merging_give_one_model(form, sample):
    matrix, labels, cut = sample
    whole = model_of(form, tune=False).fit(matrix, labels)
    head = model_of(form, tune=False).fit(matrix[:cut], labels[:cut])
    tail = model_of(form, tune=False).fit(shuffled_csr(matrix[cut:]), labels[cut:])
    singly = model_of(form, tune=False)
    for row, label in zip(matrix[::-1], labels[::-1], strict=True):
        singly.learn_one(row, label)

    assert_same_scores(head.merge(tail), whole, matrix)
    assert_same_scores(tail.partial_fit(matrix[:cut], labels[:cut]), whole, matrix)
    assert_same_scores(singly, whole, matrix)


def test_threads_change_no_byte(form):
    matrix, labels = counts(rows=3000, width=110)
    one, two = (model_of(form, n_jobs=threads).fit(matrix * 0.7, labels) for threads in (1, 2))

    assert one.model_.to_bytes() == two.model_.to_bytes()
    assert_array_equal(one.predict_proba(matrix), two.predict_proba(matrix))


@seeded
@given(sample=samples())
def test_forgetting_undoes_learning(form, sample):
    matrix, labels, cut = sample
    model = model_of(form, tune=False).fit(matrix, labels).forget(shuffled_csr(matrix[cut:]), labels[cut:])

    assert_same_scores(model, model_of(form, tune=False).fit(matrix[:cut], labels[:cut]), matrix)


@pytest.mark.parametrize("several", [False, True])
def test_an_explanation_adds_up(form, several):
    matrix, labels = counts(blanks=0.1)
    model = model_of(form).fit(
        matrix, [["a", "b"][: label + 1] if label else ["c"] for label in labels] if several else labels
    )
    unseen = matrix[:6] * [1, 1, 9, 1, 1, 1, 1, 1, 1]
    for row, logs in zip(unseen, model.predict_log_proba(unseen), strict=True):
        for given_as in (row, shuffled_csr(row[None])):
            why = model.explain(given_as, label="b") if several else model.explain(given_as, label=1, against=2)
            against = np.log(-np.expm1(logs[1])) if several else logs[2]

            assert why.baseline + sum(piece.weight for piece in why.evidence) == pytest.approx(
                logs[1] - against, abs=1e-6
            )


def test_a_row_scores_the_same_every_way(form, tmp_path):
    matrix, labels = counts(blanks=0.1)
    model = model_of(form).fit(matrix, labels)
    expected = model.predict_proba(matrix)
    model.save(tmp_path / "m.tally")

    assert_array_equal(load(tmp_path / "m.tally").predict_proba(matrix), expected)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(matrix), expected)
    assert_allclose(model.predict_proba(shuffled_csr(matrix)), expected, atol=1e-10)
    assert_allclose([model.predict_proba(row[None])[0] for row in matrix], expected, atol=1e-10)
    for rows in (matrix, matrix.tolist(), sparse.csr_array(matrix), sparse.csr_matrix(matrix)):
        assert [model.predict_one(row) for row in rows] == expected.argmax(axis=1).tolist()


def test_probabilities_are_finite_and_a_blank_row_gets_the_priors(form):
    matrix, labels = counts(rows=100)
    model = model_of(form).fit(matrix * 1e-90, labels)
    probabilities = model.predict_proba(np.array([[1e99] * 9, [0] * 9, [np.nan] * 9]))

    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(probabilities[2], model.class_prior_)


def test_a_call_that_fails_changes_nothing(form):
    matrix, labels = counts()
    model = model_of(form).fit(matrix, labels)
    before, spoilt = model.model_.to_bytes(), matrix.copy()
    spoilt[-1, -1] = np.inf

    for call, rows, given_labels in [
        (model.partial_fit, spoilt, labels + 5),
        (model.partial_fit, matrix[:, 1:], labels),
        (model.forget, matrix[:1], labels[1:2]),
        (model.forget, matrix[:1, ::-1], labels[:1]),
    ]:
        with pytest.raises(InputError):
            call(rows, given_labels)
        assert model.model_.to_bytes() == before
