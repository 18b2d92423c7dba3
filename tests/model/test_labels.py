import enum

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from corpora import MAIL_LABELS, MAIL_TEXTS

from tallybayes import InputError, NaiveBayes, load

TEXTS = ["win cash", "lunch at noon", "free cash", "lunch today"]


def fit(labels, **options):
    return NaiveBayes("multinomial", **options).fit(TEXTS, labels)


def typed(labels):
    return [(type(label), label) for label in labels]


@pytest.mark.parametrize(
    "pair",
    [
        ("001", "1"),
        ("NA", "true"),
        ("体育", "\ud800"),
        ("a\0", "a"),
        (7, -1),
        (True, False),
        (2.0, 1.0),
        (2**63 + 1, 1),
    ],
    ids=ascii,
)
def test_labels_come_back_as_given_also_after_saving(pair, tmp_path):
    model = fit(pair * 2)
    model.save(tmp_path / "m.tally")

    for twin in (model, load(tmp_path / "m.tally")):
        assert typed(twin.classes_.tolist()) == typed(sorted(pair))
        assert typed(twin.predict(TEXTS[:2]).tolist()) == typed(pair)
        assert typed(map(twin.predict_one, TEXTS[:2])) == typed(pair)
        assert typed(twin.explain(text).label for text in TEXTS[:2]) == typed(pair)


@pytest.mark.parametrize(
    "container",
    [
        tuple, np.array, pd.Series, pd.Categorical, pl.Series, pa.array, pd.DataFrame,
        lambda y: np.array(y)[:, None],
        lambda y: pa.table({"y": y}),
        lambda y: pa.chunked_array([y[:1], y[1:]]),
        lambda y: pa.array([y[1], *y])[1:],
        lambda y: pd.Series(y).convert_dtypes(),
    ],
)  # fmt: skip
@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize("labels", [["b", "a", "b", "a"], [70_000, 3, 70_000, 3], [True, False, True, False]])
def test_any_container_of_labels_gives_the_same_model(container, labels):
    assert fit(container(labels)).model_.to_bytes() == fit(labels).model_.to_bytes()


def test_members_of_an_enum_are_their_values():
    kind = enum.StrEnum("kind", "spam ham")

    assert typed(fit([kind.spam, kind.ham] * 2).classes_.tolist()) == typed(["ham", "spam"])


def test_classes_and_words_may_come_in_any_batch():
    model = NaiveBayes().partial_fit(["win cash"], ["spam"]).partial_fit(["lunch"], ["ham"]).learn_one("比分", "体育")

    assert model.classes_.tolist() == ["ham", "spam", "体育"]
    assert model.predict(["cash", "lunch", "比分"]).tolist() == ["spam", "ham", "体育"]


@pytest.mark.parametrize(
    ("known", "later"), [("spam", "spam "), (1, "1"), (1, " 1.0"), (1, 1.0), ("1", 1), ("1", 1.0), (True, "TRUE")]
)
def test_a_later_label_is_matched_to_its_class(known, later):
    model = fit([known] * 4).partial_fit(["a"], [later]).learn_one("b", later).forget(["a"], [later])

    assert typed(model.classes_.tolist()) == typed([known])
    assert model.info()["rows"] == 5


@pytest.mark.parametrize(
    ("known", "later"), [("spam", "Spam"), ("a b", "a  b"), ("spam", "spam."), ("spam", "ｓｐａｍ"), ("1", "1.0")]
)
def test_a_near_miss_is_refused_with_both_spellings(known, later):
    model = fit([known] * 4)

    for learn in (lambda: model.partial_fit(["a"], [later]), lambda: model.learn_one("a", later)):
        with pytest.raises(InputError) as refusal:
            learn()
        assert repr(known) in str(refusal.value)
        assert repr(later) in str(refusal.value)


@pytest.mark.parametrize(("known", "later"), [(1, "one"), (True, 2)])
def test_a_label_of_another_type_is_refused(known, later):
    with pytest.raises(InputError, match=f"{later!r} isn't of type {type(known).__name__}"):
        fit([known] * 4).partial_fit(["a"], [later])


def test_a_near_miss_is_refused_in_merging():
    with pytest.raises(InputError, match="'spam' and 'Spam'"):
        fit(["spam"] * 4).merge(fit(["Spam"] * 4))


@pytest.mark.parametrize("container", [list, np.array])
@pytest.mark.parametrize("label", [0.37, np.inf])
def test_a_number_to_predict_is_refused(container, label):
    with pytest.raises(InputError, match="a number to predict"):
        fit(container([1, label, 0, 1]))


@pytest.mark.parametrize(
    "labels",
    [["a", "b", blank, "a"] for blank in (None, np.nan, pd.NA, "", "  ")]
    + [np.array([0, 1, np.nan, 1]), pa.array(["a", "b", None, "a"]), pd.Series([0, 1, None, 1], dtype="Int64")],
)
def test_a_row_with_no_label_is_named(labels):
    with pytest.raises(InputError, match="Row 2 has no label"):
        fit(labels)


@pytest.mark.parametrize(
    "labels", [None, "abab", ["a"], [b"a"] * 4, ["a", ["b"], "a", "b"], [["a"], "b", [], []], np.full((4, 2), 2)]
)
def test_other_bad_labels_are_refused(labels):
    with pytest.raises(InputError):
        fit(labels)


@pytest.mark.parametrize("label", [0.5, np.nan, None, "eggs"])
def test_asking_about_a_class_that_is_not_there_is_refused(label):
    with pytest.raises(InputError):
        fit(["0", "1"] * 2).set_threshold(label, 0.5)


@pytest.mark.parametrize("variant", ["auto", "multinomial", "complement", "bernoulli"])
def test_one_class_is_predicted_for_everything(variant):
    model = NaiveBayes(variant).fit(TEXTS, ["only"] * 4)

    assert model.predict_proba(["cash", ""]).tolist() == [[1], [1]]
    assert (model.predict_one("qq"), model.explain("cash").against) == ("only", None)


LISTS = [[0, 2], [1], [0], []]
MATRIX = np.array([[1, 0, 1, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]])


@pytest.mark.parametrize("container", [np.array, np.ndarray.tolist, scipy.sparse.csr_array, pd.DataFrame])
def test_an_indicator_matrix_comes_back_as_one_with_its_unused_columns(container):
    model, listed = fit(container(MATRIX)), fit(LISTS)

    assert model.classes_.tolist() == [0, 1, 2, 3]
    assert model.predict_proba(TEXTS).tolist() == [[*row, 0] for row in listed.predict_proba(TEXTS).tolist()]
    assert [np.flatnonzero(row).tolist() for row in model.predict(TEXTS)] == listed.predict(TEXTS)
    assert model.predict_one(TEXTS[0]) == model.predict(TEXTS)[0].tolist()


def test_labels_in_any_order_or_given_twice_are_the_same_labels():
    model = fit([(2, 0, 2), {1}, np.array([0]), []])

    assert model.model_.to_bytes() == fit(pa.array(LISTS)).model_.to_bytes()
    assert model.forget(TEXTS[:1], [[0, 2]]).classes_.tolist() == [0, 1]


def test_the_labels_0_and_1_are_not_taken_for_a_row_of_a_matrix():
    model = fit(LISTS).learn_one("both", [0, 1]).partial_fit(["both"], [[1, 0]])

    assert model.info()["class_rows"] == [4, 3, 1]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (LISTS, [0]),
        ([0, 1, 0, 1], [[0]]),
        (LISTS, MATRIX[:1]),
        (MATRIX, MATRIX[:1, :3]),
        (MATRIX, [[4]]),
        (MATRIX, [[-1]]),
    ],
)
def test_labels_in_another_form_are_refused(first, later):
    with pytest.raises(InputError):
        fit(first).partial_fit(["a"], later)


@pytest.mark.parametrize("labels", [MAIL_LABELS, [[label] for label in MAIL_LABELS]])
def test_an_empty_batch_changes_nothing(labels):
    model = NaiveBayes().fit(MAIL_TEXTS, labels)
    stored = model.model_.to_bytes()

    assert model.partial_fit([], []).forget([], []).model_.to_bytes() == stored


def test_a_stream_of_several_labels_may_start_with_a_row_that_has_none():
    model = NaiveBayes().learn_one("hello", []).learn_one("cash", [7]).learn_one("lunch", [])

    assert model.predict(["cash", "lunch"]) == [[7], []]
    assert model.info()["rows"] == 3
