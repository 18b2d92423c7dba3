"""`Vectorizer`, against scikit-learn's vectorizers given the same tokens."""

import pickle
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import estimator_checks

from tallybayes import InputError, NaiveBayes, Vectorizer, tokenize


def texts(count, seed=0):
    draw = random.Random(seed)
    words = ["".join(draw.choices("abcdefgh", k=draw.randint(1, 11))) for _ in range(300)]
    weights = [1 / rank for rank in range(1, 301)]
    return [" ".join(draw.choices(words, weights, k=draw.randint(0, 30))) for _ in range(count)]


TRAIN, UNSEEN = texts(2000), texts(1000) + texts(50, seed=1)


def by_name(vectorizer, matrix):
    return matrix[:, np.argsort(vectorizer.get_feature_names_out())]


@pytest.mark.parametrize(
    ("ours", "peer", "theirs"),
    [
        ({}, CountVectorizer, {}),
        ({"counts": "binary", "ngram_range": (2, 3)}, CountVectorizer, {"binary": True, "ngram_range": (2, 3)}),
        ({"min_df": 3, "max_df": 0.2}, CountVectorizer, {"min_df": 3, "max_df": 0.2}),
        ({"idf": True}, TfidfVectorizer, {}),
        ({"idf": True, "counts": "sublinear", "norm": None}, TfidfVectorizer, {"sublinear_tf": True, "norm": None}),
        ({"norm": "l1", "dtype": np.float32}, TfidfVectorizer, {"norm": "l1", "use_idf": False, "dtype": np.float32}),
    ],
)
def test_values_and_names_are_scikit_learns(ours, peer, theirs):
    vectorizer = Vectorizer(**ours)
    reference = peer(tokenizer=tokenize, token_pattern=None, **{"ngram_range": (1, 2)} | theirs)
    pairs = [(vectorizer.fit_transform(TRAIN), reference.fit_transform(TRAIN))]
    pairs.append((vectorizer.transform(UNSEEN), reference.transform(UNSEEN)))

    assert sorted(vectorizer.vocabulary_) == reference.get_feature_names_out().tolist()
    for found, expected in pairs:
        assert (type(found), found.dtype, found.nnz) == (type(expected), expected.dtype, expected.nnz)
        assert abs(by_name(vectorizer, found) - expected).max() < 1e-6


def test_threads_and_pickling_change_no_column():
    one = Vectorizer(max_features=500, n_jobs=1).fit(TRAIN)
    other = Vectorizer(max_features=500, n_jobs=2).fit(TRAIN)
    restored = pickle.loads(pickle.dumps(one))

    for same in (other, restored):
        assert_array_equal(same.get_feature_names_out(), one.get_feature_names_out())
        assert (same.transform(UNSEEN) != one.transform(UNSEEN)).nnz == 0


def test_max_features_keeps_the_terms_in_most_rows():
    vectorizer = Vectorizer(ngram_range=(1, 1), max_features=2).fit(["a a a a b c", "b c", "c d"])

    assert set(vectorizer.vocabulary_) == {"b", "c"}


def test_chinese_stop_words_and_ready_tokens():
    assert set(Vectorizer(stop_words=["the"]).fit(["發票 the iPhone"]).vocabulary_) >= {"发", "发票", "iphone"}
    assert "the" not in Vectorizer(stop_words="english").fit(["the cat"]).vocabulary_
    assert set(Vectorizer().fit([["发", "票"], ["发票"]]).vocabulary_) == {"发", "票", "发 票", "发票"}


@pytest.mark.parametrize(
    "container", [iter, tuple, np.array, pd.Series, pa.array, lambda rows: pd.DataFrame({"note": rows})]
)
def test_any_column_of_texts(container):
    rows = ["win cash", None, "", "win win"]
    vectorizer = Vectorizer(ngram_range=(1, 1))
    matrix = vectorizer.fit_transform(container(rows))

    assert by_name(vectorizer, matrix).toarray().tolist() == [[1, 1], [0, 0], [0, 0], [0, 2]]


def test_no_rows_a_refit_and_the_way_back():
    vectorizer = Vectorizer(ngram_range=(1, 1), idf=True).fit(["a b"])
    assert set(vectorizer.vocabulary_) == {"a", "b"}
    matrix = vectorizer.fit_transform(["c", "c d"])

    assert vectorizer.transform([]).shape == (0, 2)
    assert_allclose(vectorizer.idf_[vectorizer.vocabulary_["d"]], 1 + np.log(3 / 2))
    assert [set(terms) for terms in vectorizer.inverse_transform(matrix)] == [{"c"}, {"c", "d"}]


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({}, "one string", "list of rows"),
        ({}, ["", None], "texts hold none"),
        ({}, [], "texts hold none"),
        ({}, {"a": ["x"], "b": ["y"]}, "one column"),
        ({"min_df": 5}, ["a"], "min_df"),
        ({"norm": "max"}, ["a"], "norm"),
        ({"idf": True, "dtype": int}, ["a"], "dtype"),
    ],
)
def test_refusals(options, rows, message):
    vectorizer = Vectorizer(**options)
    with pytest.raises(InputError, match=message):
        vectorizer.fit(rows)
    with pytest.raises(NotFittedError):
        vectorizer.transform(["a"])


def test_feeds_other_models():
    table = pd.DataFrame({"note": ["win cash", "lunch at noon", "cash prize", "noon meeting"], "size": [1, 2, 1, 2]})
    labels = ["spam", "ham", "spam", "ham"]
    columns = ColumnTransformer([("words", Vectorizer(idf=True), "note")], remainder="passthrough")

    for model in (LinearSVC(), NaiveBayes(), NaiveBayes("complement")):
        assert make_pipeline(clone(columns), model).fit(table, labels).predict(table).tolist() == labels
    assert "words__win cash" in columns.fit(table).get_feature_names_out()


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_transformers_unfitted",
    ],
)
def test_the_checks_that_need_no_matrix(check):
    """`check_estimator` itself has only matrices to offer, so it passes over any transformer of texts."""
    getattr(estimator_checks, check)("Vectorizer", Vectorizer())
