"""Matrices that break other classifiers, and how "auto" takes them."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from matrix_samples import FORMS, TEXTBOOK, counts, model_of
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB, MultinomialNB

from tallybayes import InputError, Matrix, NaiveBayes


def test_a_negative_value_is_refused_by_its_column_unless_the_variant_takes_it():
    table = pd.DataFrame({"visits": [1, 2, 3, 4], "balance": [5, -1, 2, 0]})
    for rows, name in [(table, "balance"), (table.to_numpy(), "x1"), (sparse.csr_array(table), "x1")]:
        with pytest.raises(InputError, match=f"'{name}' holds -1 in row 1"):
            NaiveBayes("multinomial").fit(rows, [0, 1, 0, 1])
        assert np.isfinite(NaiveBayes().fit(rows, [0, 1, 0, 1]).predict_log_proba(rows)).all()


@pytest.mark.parametrize("variant", ["bernoulli", "gaussian", "auto"])
def test_a_huge_sparse_matrix_stays_sparse(variant):
    labels = np.arange(20_000) % 2
    columns = np.column_stack([labels, np.random.default_rng(0).integers(2, 300_000, len(labels))]).ravel()
    rows = sparse.csr_array((np.ones(40_000), columns, np.arange(0, 40_001, 2)), shape=(20_000, 300_000))
    tracemalloc.start()
    accuracy = NaiveBayes(variant).fit(rows, labels).score(rows, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert accuracy == 1
    assert peak < 200e6  # unpacked, it is 48 GB


def test_a_tally_too_large_to_hold_is_refused():
    with pytest.raises(InputError, match="past the limit"):
        NaiveBayes("multinomial").fit(sparse.eye_array(40, 1 << 25), np.arange(40))


@pytest.mark.parametrize("form", FORMS)
def test_a_constant_column_a_blank_one_and_a_class_of_one_row(form):
    matrix, labels = counts()
    matrix[:, 0], matrix[:, 1], labels[0] = 0.1, np.nan, 7
    probabilities = model_of(form).fit(matrix, labels).predict_proba(counts(seed=1)[0])

    assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("form", ["gaussian", "dense"])
def test_the_scale_and_origin_of_a_column_do_not_matter(form):
    matrix, labels = counts()
    expected = model_of(form, tune=False).fit(matrix, labels).predict_proba(matrix)
    matrix[:, 0] *= 1e9
    matrix[:, 1] += 1e9
    with_constant = np.column_stack([matrix, np.full(len(matrix), 0.1)]) if form == "gaussian" else matrix

    for rows in (matrix, sparse.csr_array(matrix), with_constant):
        assert_allclose(model_of(form, tune=False).fit(rows, labels).predict_proba(rows), expected, atol=1e-5)


@pytest.mark.parametrize("variant", ["multinomial", "complement", "bernoulli", "categorical"])
def test_no_smoothing_and_a_row_impossible_in_every_class(variant):
    model = NaiveBayes(variant, alpha=0).fit([[1, 0], [0, 1]], ["a", "b"])

    assert_allclose(model.predict_proba([[1, 1], [1, 0]]), [[0.5, 0.5], [1, 0]], atol=1e-12)


def test_levels_are_the_values_that_were_seen():
    matrix, labels = counts(rows=100, width=2)
    expected = NaiveBayes("categorical").fit(matrix, labels).predict_proba([[np.nan, 1], [2, 1]])
    model = NaiveBayes("categorical").fit(matrix * [-1e9, 2.5], labels)

    assert_allclose(model.predict_proba([[77, 2.5], [-2e9, 2.5]]), expected)
    assert [piece.text for piece in model.explain([77, 2.5]).unknown] == ["x0 = 77"]


def test_a_level_first_met_late_in_a_long_matrix():
    matrix, labels = counts(rows=20_000, width=2)
    matrix[-1] = 9, -9
    model = NaiveBayes("categorical").fit(matrix, labels)

    assert [levels.tolist() for levels in model.categories_] == [[0, 1, 2, 3, 9], [-9, 0, 1, 2, 3]]
    assert [table.sum() for table in model.category_count_] == [20_000, 20_000]


@pytest.mark.parametrize("variant", ["auto", *TEXTBOOK])
def test_columns_match_by_name_or_else_by_position(variant):
    matrix, labels = counts(width=3)
    table = pd.DataFrame(matrix, columns=[*"abc"])
    named, numbered = NaiveBayes(variant).fit(table, labels), NaiveBayes(variant).fit(matrix, labels)

    for rows in (table[[*"cab"]].assign(extra="x"), table.astype(str), matrix):
        assert_allclose(named.predict_proba(rows), named.predict_proba(table))
    assert_allclose(numbered.predict_proba(table), numbered.predict_proba(matrix))
    backwards = dict(zip(["x2", "x1", "x0"], matrix[0, ::-1], strict=True))
    assert_allclose(numbered.predict_proba([backwards]), numbered.predict_proba(matrix[:1]))
    assert numbered.explain(backwards).probability == pytest.approx(numbered.predict_proba(matrix[:1]).max())
    assert named.predict_one(table.iloc[1]) == named.predict_one(matrix[1]) == named.predict(table)[1]
    assert named.predict(table[:0]).shape == numbered.predict([]).shape == (0,)
    with pytest.raises(InputError, match="no column 'b'"):
        named.predict(table[[*"ac"]])
    with pytest.raises(InputError, match=r"has 4 features.* expecting 3"):
        numbered.predict(np.ones((1, 4)))


@pytest.mark.parametrize("container", [list, np.array, lambda rows: np.array(rows, object)])
def test_rows_of_strings_are_a_table(container):
    rows = container([["sunny", "hot"], ["sunny", "mild"], ["rain", "mild"], ["rain", "mild"]])
    model = NaiveBayes("categorical").fit(rows, ["no", "no", "yes", "yes"])

    assert_allclose(model.predict_proba([["rain", "hot"]]), [[2 / 5, 3 / 5]])  # 1/4 * 2/4 against 3/4 * 1/4
    assert model.predict_one(["rain", "mild"]) == "yes"


def test_a_masked_cell_is_blank():
    matrix, labels = counts(blanks=0.2)
    masked = np.ma.masked_equal(np.nan_to_num(matrix, nan=-999), -999)

    assert_array_equal(*(NaiveBayes("gaussian").fit(rows, labels).theta_ for rows in (masked, matrix)))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([1.5, 2.5], "Reshape your data"),
        (np.ones((2, 2, 2)), "two dimensions"),
        ([[1, 2], [3]], "different lengths"),
        ([[1, np.inf], [3, 4]], "'x1' holds inf in row 0"),
        (sparse.csr_array(([1.0], [5], [0, 1, 1]), shape=(2, 2)), "outside its shape"),
    ],
)
def test_refusals(rows, message):
    with pytest.raises(InputError, match=message):
        NaiveBayes("gaussian").fit(rows, [0, 1])


def test_a_matrix_is_not_one_column_of_a_table():
    with pytest.raises(InputError, match="whole table"):
        NaiveBayes("gaussian", columns={"a": Matrix()}).fit({"a": [1.0, 2.0]}, [0, 1])


def test_a_narrow_matrix_is_a_table_of_numbers():
    matrix, labels = counts(width=3)
    for rows in (matrix, sparse.csr_array(matrix)):
        columns = NaiveBayes().fit(rows, labels).info()["columns"]

        assert [(column["name"], column["kind"]) for column in columns] == [(f"x{at}", "number") for at in range(3)]


def repeating_columns(is_sparse):
    """Each column comes ten times, so a textbook variant is ten times too sure."""
    random, labels = np.random.default_rng(0), np.arange(2000) % 3
    if is_sparse:
        cells = random.poisson(random.uniform(0.02, 0.25, (3, 60))[labels])
    else:
        cells = random.normal(random.normal(100, 0.25, (3, 30))[labels])
    return np.tile(cells, 10), labels


@pytest.mark.parametrize(("form", "peer"), [("sparse", MultinomialNB), ("dense", GaussianNB)])
def test_auto_is_calibrated_on_a_wide_matrix(form, peer):
    matrix, labels = repeating_columns(form == "sparse")
    model = NaiveBayes().fit(matrix[:1000], labels[:1000])
    probabilities, accuracy = model.predict_proba(matrix[1000:]), model.score(matrix[1000:], labels[1000:])
    textbook = peer().fit(matrix[:1000], labels[:1000]).predict_proba(matrix[1000:])

    assert model.model_.tally.options == {"(matrix)": Matrix(form=form, width=matrix.shape[1])}
    assert log_loss(labels[1000:], probabilities) < 0.5 * log_loss(labels[1000:], textbook)
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)
    assert model.estimated_accuracy_ == pytest.approx(accuracy, abs=0.05)


@pytest.mark.parametrize("form", ["sparse", "dense"])
def test_auto_claims_no_skill_on_noise(form):
    random = np.random.default_rng(0)
    matrices = random.normal(size=(8, 300, 500)) * (random.random((8, 300, 500)) < (0.1 if form == "sparse" else 1))
    estimates = [NaiveBayes().fit(matrix, np.arange(300) % 2).estimated_accuracy_ for matrix in matrices]

    assert np.mean(estimates) == pytest.approx(0.5, abs=0.06)


def test_auto_reads_the_signs_of_a_sparse_matrix():
    labels = np.arange(400) % 2
    matrix = (np.random.default_rng(0).random((400, 200)) < 0.05) * (2.0 * labels[:, None] - 1)

    assert NaiveBayes().fit(sparse.csr_array(matrix[:300]), labels[:300]).score(matrix[300:], labels[300:]) == 1


def test_a_pandas_column_keeps_its_declared_type():
    table = pd.DataFrame({"zone": pd.Categorical([1, 2, 3] * 10), "age": pd.array([30, None] * 15, "Int64")})
    table["mixed"] = pd.Categorical([1, "a"] * 15)
    table["day"] = pd.date_range("2024-01-01", periods=30)
    columns = NaiveBayes().fit(table, np.arange(30) // 15).info()["columns"]

    assert [column["kind"] for column in columns] == ["category", "number", "category", "date"]


@pytest.mark.parametrize(
    ("options", "own"),
    [({"binarize": 1}, "bernoulli"), ({"norm": True}, "complement"), ({"var_smoothing": 0.1}, "gaussian")],
)
def test_an_option_of_another_variant_is_refused(options, own):
    matrix, labels = np.array([[0.0, 2.0], [3.0, 1.0]]), ["a", "b"]

    assert NaiveBayes(own, columns=Matrix(**options)).fit(matrix, labels).predict(matrix).tolist() == labels
    with pytest.raises(InputError, match=f"no use for {next(iter(options))}.*{own}"):
        NaiveBayes("multinomial", columns=Matrix(**options)).fit(matrix, labels)


def test_verdicts_hold_every_probability_when_asked():
    matrix = np.array([[0.0, 2.0], [3.0, 1.0]])
    model = NaiveBayes("multinomial").fit(matrix, ["a", "b"])

    assert model.decide(matrix).probabilities is None
    assert model.decide(matrix, probabilities=True).probabilities.tolist() == model.predict_proba(matrix).tolist()
