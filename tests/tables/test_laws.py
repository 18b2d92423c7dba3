"""The laws of the design, for each kind of column and for a table that mixes them."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tallybayes import Category, Date, InputError, NaiveBayes, Number, Text, load

pytestmark = pytest.mark.filterwarnings("ignore:.*share their counts")
CELLS = {"amount": Number(), "months": Number(), "home": Category(), "phone": Category(), "opened": Date()}
SETUPS = {
    "number": ("auto", {"amount": Number()}),
    "options": ("auto", {"amount": Number(edges=[1, 2, 5]), "months": Number(monotone="rising", bins=5)}),
    "category": ("auto", {"home": Category()}),
    "hashed": ("auto", {"months": Category(max_levels=4)}),
    "date": ("auto", {"opened": Date()}),
    "mixed": ("auto", CELLS | {"note": Text()}),
    **{variant: (variant, CELLS) for variant in ("gaussian", "categorical", "complement", "bernoulli")},
    "multinomial": ("multinomial", CELLS | {"note": Text()}),
}


@pytest.fixture(params=[(name, many) for name in SETUPS for many in ("one label", "labels")], ids="-".join)
def case(request, loans):
    name, many = request.param
    variant, columns = SETUPS[name]

    def make(**options):
        return NaiveBayes(variant, columns=columns, **options)

    labels = loans.tags if many == "labels" else loans.labels
    return SimpleNamespace(make=make, rows=loans.only(columns), labels=labels, variant=variant, many=many == "labels")


def assert_same_tally(one, other):
    for name, column in one._model.tally.columns.items():
        mine, theirs = column.arrays(), other._model.tally.columns[name].arrays()
        assert mine.keys() == theirs.keys()
        for key, array in mine.items():
            assert_allclose(array, theirs[key], atol=1e-9) if key == "lost" else assert_array_equal(array, theirs[key])


def test_order_batches_and_merging_give_the_same_tally(case, fresh):
    rows, labels = case.rows, case.labels
    whole = case.make(tune=False, n_jobs=2).fit(rows, labels)
    backwards = case.make(tune=False, n_jobs=1).partial_fit(rows[:300:-1], labels[:300:-1])
    for row in range(300, 290, -1):
        backwards.learn_one(rows[row], labels[row])
    backwards.partial_fit(rows[:291], labels[:291])
    merged = case.make(tune=False).fit(rows[:2], labels[:2]).merge(case.make(tune=False).fit(rows[2:], labels[2:]))

    for other in (backwards, merged):
        assert_same_tally(whole, other)
        assert_allclose(other.predict_proba(fresh), whole.predict_proba(fresh), atol=1e-9)


def test_forgetting_restores_the_model(case, fresh):
    model, before = case.make().fit(case.rows, case.labels), case.make().fit(case.rows, case.labels)
    rows = [row | {"months": 7} for row in fresh]
    labels = [["new"] if case.many else "new"] * len(rows)
    weights = np.linspace(0.1, 3, len(rows))
    model.partial_fit(rows, labels, sample_weight=weights).predict(fresh)
    model.forget(rows, labels, weights)

    assert_same_tally(model, before)
    assert_allclose(model.predict_proba(fresh), before.predict_proba(fresh), atol=1e-9)


def test_evidence_adds_up(case, fresh):
    model = case.make().fit(case.rows, case.labels)
    first, second = model.classes_[:2]
    for row, scores in zip(fresh, model.predict_joint_log_proba(fresh), strict=True):
        why = model.explain(row, first, None if case.many else second)
        expected = scores[0] if case.many else scores[0] - scores[1]
        for pieces in (why.evidence, why.phrases):
            assert why.baseline + sum(piece.weight for piece in pieces) == pytest.approx(expected, abs=1e-6, rel=1e-9)


def test_a_row_scores_alike_everywhere(case, fresh, tmp_path):
    model = case.make().fit(case.rows, case.labels)
    together = model.predict_proba(fresh)
    model.save(tmp_path / "m.tally")

    assert np.isfinite(together).all()
    assert case.many or np.allclose(together.sum(axis=1), 1)
    for copy in (load(tmp_path / "m.tally"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict_proba(fresh), together)
        assert copy.scorecard() == model.scorecard()
    for row, expected in zip(fresh, together, strict=True):
        assert_allclose(model.predict_proba([row])[0], expected, atol=1e-12)
        assert_allclose(model._model.decide_one(row, probabilities=True).probabilities[0], expected, atol=1e-12)


def test_a_failed_call_changes_nothing(case, fresh):
    model = case.make().fit(case.rows, case.labels)
    before = model._model.to_bytes()
    with pytest.raises(InputError, match="never learnt"):
        model.forget([case.rows[0], fresh[-2] | {"months": 99}], case.labels[:2])
    with pytest.raises(InputError):
        model.partial_fit([case.rows[0], dict.fromkeys(case.rows[0], object())], case.labels[:2])

    assert model._model.to_bytes() == before


def test_a_row_with_nothing_known_gets_the_priors(loans):
    model = NaiveBayes().fit(loans.only(["months", "home", "note"]), loans.labels)
    chances = model.predict_proba([{"months": None, "home": "boat", "note": ""}])[0]

    assert_allclose(chances, np.bincount(loans.codes) / len(loans.codes))


def test_the_tuned_model_is_the_same_in_any_order_and_on_any_threads(loans):
    forwards = NaiveBayes(n_jobs=1).fit(loans.rows, loans.labels)
    backwards = NaiveBayes(n_jobs=2).fit(loans.rows[::-1], loans.labels[::-1])

    assert forwards._model.to_bytes() == backwards._model.to_bytes()


@pytest.mark.parametrize("variant", ["auto", "gaussian"])
def test_rounded_numbers_add_up_in_any_order(variant):
    random = np.random.default_rng(1)
    labels = random.integers(2, size=20_000)
    values = random.normal(labels) * 10.0 ** random.integers(-2, 3, len(labels))

    def fitted(rows):
        return NaiveBayes(variant, columns={"x": Number()}, tune=False).fit(
            [{"x": x} for x in values[rows]], labels[rows]
        )

    whole, merged = (
        fitted(slice(None)),
        fitted(slice(100)).merge(fitted(slice(100, 9000))).merge(fitted(slice(9000, None))),
    )
    assert whole.info()["columns"][0]["values"] <= 4096
    assert_same_tally(whole, merged)
    whole.forget([{"x": x} for x in values[:100]], labels[:100])
    rest, probe = fitted(slice(100, None)), [{"x": x} for x in values[:50]]
    assert_allclose(whole.predict_proba(probe), rest.predict_proba(probe), atol=1e-9)


def test_forgetting_an_outlier_leaves_no_trace_in_a_gaussian():
    random = np.random.default_rng(2)
    labels = random.integers(2, size=2000)
    rows = [{"x": x, "kind": "a"} for x in random.normal(labels)]
    model = NaiveBayes("gaussian").fit(rows, labels)
    before = model.predict_proba(rows)
    model.learn_one({"x": 1.234e30, "kind": "a"}, 1).forget([{"x": 1.234e30, "kind": "a"}], [1])

    assert_allclose(model.predict_proba(rows), before, atol=1e-9)
