"""The textbook variants against scikit-learn's, which also stand as the reference for their kernels."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matrix_samples import TEXTBOOK, counts, shuffled_csr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import naive_bayes
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.multiclass import OneVsRestClassifier

from tallybayes import Matrix, NaiveBayes

PEERS = {variant: getattr(naive_bayes, f"{variant.title()}NB") for variant in TEXTBOOK}
ATTRIBUTES = {
    "multinomial": ("class_log_prior_", "feature_count_", "feature_log_prob_"),
    "complement": ("feature_count_", "feature_log_prob_"),
    "bernoulli": ("class_log_prior_", "feature_count_", "feature_log_prob_"),
    "gaussian": ("class_prior_", "theta_", "var_"),
    "categorical": ("class_log_prior_", "n_categories_", "category_count_", "feature_log_prob_"),
}


def frame(matrix):
    return pd.DataFrame(matrix, columns=[f"c{at}" for at in range(matrix.shape[1])])


CONTAINERS = {
    "array": np.asarray,
    "fortran float32": lambda matrix: np.asfortranarray(matrix, np.float32),
    "integers": lambda matrix: matrix.astype(np.uint8),
    "objects": lambda matrix: matrix.astype(object),
    "lists": np.ndarray.tolist,
    "unsorted csr": shuffled_csr,
    "csc": sparse.csc_matrix,
    "dok": sparse.dok_array,
    "pandas": frame,
    "pandas nullable": lambda matrix: frame(matrix).astype("Int64"),
    "pandas sparse": lambda matrix: frame(matrix).astype(pd.SparseDtype(float, 0)),
    "polars": lambda matrix: pl.from_pandas(frame(matrix)),
    "arrow": lambda matrix: pa.table(frame(matrix)),
    "arrow vectors": lambda matrix: pa.array(matrix.tolist()),
    "polars vectors": lambda matrix: pl.Series(matrix),
    "records": lambda matrix: frame(matrix).to_records(index=False),
    "dicts": lambda matrix: frame(matrix).to_dict("records"),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("variant", TEXTBOOK)
def test_probabilities_in_any_container(variant, container):
    matrix, labels = counts(rows=300)
    expected = PEERS[variant]().fit(matrix, labels).predict_proba(matrix)
    rows = CONTAINERS[container](matrix)

    assert_allclose(NaiveBayes(variant).fit(rows, labels).predict_proba(rows), expected, atol=1e-7)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("variant", TEXTBOOK)
def test_weights_smoothing_scores_and_attributes(variant, classes):
    matrix, labels = counts(rows=3000, width=120, classes=classes)  # several runs of rows
    weights = np.random.default_rng(0).uniform(0.1, 3, len(labels))
    options = {} if variant == "gaussian" else {"alpha": 0.3}
    ours = NaiveBayes(variant, **options).fit(matrix, labels, weights)
    theirs = PEERS[variant](**options).fit(matrix, labels, weights)
    uniform_prior = np.log(classes) * (variant == "complement")

    for rows in (matrix, sparse.csr_array(matrix)):
        assert_allclose(ours.predict_proba(rows), theirs.predict_proba(matrix), atol=1e-6)
        assert_allclose(
            ours.predict_joint_log_proba(rows) + uniform_prior, theirs.predict_joint_log_proba(matrix), 1e-7
        )
    for name in ("class_count_", *ATTRIBUTES[variant]):
        for mine, expected in zip(getattr(ours, name), getattr(theirs, name), strict=True):
            assert_allclose(mine, expected, rtol=1e-6, err_msg=name)


@pytest.mark.parametrize(
    ("variant", "options"), [("complement", {"norm": True}), ("bernoulli", {"binarize": 3.1})], ids=str
)
def test_options_of_a_variant(variant, options):
    matrix, labels = load_iris(return_X_y=True)
    ours = NaiveBayes(variant, columns=Matrix(**options)).fit(matrix, labels)

    assert_allclose(ours.predict_proba(matrix), PEERS[variant](**options).fit(matrix, labels).predict_proba(matrix))


def test_smoothing_of_variances_is_scikit_learns_on_standardised_columns():
    matrix, labels = load_iris(return_X_y=True)
    standardised = matrix / matrix.std(axis=0)
    expected = naive_bayes.GaussianNB(var_smoothing=0.1).fit(standardised, labels).predict_proba(standardised)
    ours = NaiveBayes("gaussian", columns=Matrix(var_smoothing=0.1)).fit(matrix, labels)

    assert_allclose(ours.predict_proba(matrix), expected, atol=1e-12)


def test_a_shared_floor_is_scikit_learns_on_columns_of_any_scale():
    matrix, labels = load_breast_cancer(return_X_y=True)
    ours = NaiveBayes("gaussian", columns=Matrix(shared_floor=True)).fit(matrix, labels)

    assert_allclose(ours.predict_proba(matrix), naive_bayes.GaussianNB().fit(matrix, labels).predict_proba(matrix))


@pytest.mark.parametrize("variant", ["multinomial", "bernoulli", "gaussian", "categorical"])
def test_priors(variant):
    matrix, labels = counts(rows=300)
    priors = [0.2, 0.7, 0.1]
    theirs = PEERS[variant](**{"priors" if variant == "gaussian" else "class_prior": priors}).fit(matrix, labels)
    ours = NaiveBayes(variant, priors=priors).fit(matrix, labels)

    assert_allclose(ours.predict_proba(matrix), theirs.predict_proba(matrix), atol=1e-7)


@pytest.mark.parametrize("variant", TEXTBOOK)
def test_several_labels_are_one_against_the_rest(variant):
    matrix, labels = counts(rows=300)
    marks = np.column_stack([labels == 0, labels > 0, np.arange(300) % 4 == 0]).astype(int)
    ours = NaiveBayes(variant, priors="uniform" if variant == "complement" else None).fit(matrix, marks)
    theirs = OneVsRestClassifier(PEERS[variant]()).fit(matrix, marks)

    assert_allclose(ours.predict_proba(matrix), theirs.predict_proba(matrix), atol=1e-4)  # our priors are smoothed
    assert_array_equal(ours.predict(matrix).shape, marks.shape)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("variant", ["bernoulli", "gaussian", "categorical"])
def test_each_column_learns_from_the_rows_where_it_is_not_blank(variant, form):
    matrix, labels = counts(rows=300, width=4, blanks=0.2)
    expected = np.zeros((300, 3))
    for column in matrix.T:
        filled = ~np.isnan(column)
        alone = PEERS[variant]().fit(column[filled, None], labels[filled])
        expected[filled] += alone.predict_joint_log_proba(column[filled, None]) - np.log(
            alone.class_count_ / filled.sum()
        )
    scores = NaiveBayes(variant).fit(form(matrix), labels).predict_joint_log_proba(form(matrix))

    assert_allclose(scores, expected + np.log(1 / 3), atol=1e-7)


def test_a_cell_that_is_stored_twice_is_one_cell():
    twice = sparse.csr_array(([1.0, 2.0, 1.0, 5.0], [1, 0, 1, 1], [0, 3, 4]), shape=(2, 2))

    assert NaiveBayes("bernoulli").fit(twice, [0, 1]).feature_count_.tolist() == [[1, 1], [0, 1]]
    assert twice.indices.tolist() == [1, 0, 1, 1]
