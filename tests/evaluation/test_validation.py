import json

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from tallybayes import InputError, NaiveBayes, Text
from tallybayes.errors import DataWarning
from tallybayes.evaluation import cross_validate, learning_curve, sweep_alpha
from tallybayes.model import Examples

WORDS_ONLY = NaiveBayes("multinomial", columns=Text(ngram_range=(1, 1)))


def refitted(model, rows, labels, fold, *, in_time_order=False, **per_row):
    """Each row's probabilities from a fresh fit without its fold."""
    rows, labels = pd.DataFrame(rows if isinstance(rows, dict) else {"text": rows}), pd.Series(labels)
    found = np.full((len(rows), len(labels.explode().dropna().unique())), np.nan)
    for number in range(fold.max() + 1):
        train = fold < number if in_time_order else fold != number
        fresh = clone(model).fit(rows[train], labels[train], **{name: part[train] for name, part in per_row.items()})
        found[fold == number] = fresh.predict_proba(rows[fold == number])
    return found


@pytest.mark.parametrize(
    "options", [{}, {"refine": True}, {"variant": "complement"}, {"variant": "bernoulli"}], ids=str
)
def test_subtracting_equals_refitting(texts, options):
    model, (rows, labels) = NaiveBayes(**options), texts(300)
    result = cross_validate(model, rows, labels)
    assert result.probabilities == pytest.approx(refitted(model, rows, labels, result.fold), abs=1e-6)
    assert result.accuracy == pytest.approx(np.mean(np.array(result.predictions) == labels))
    assert result.accuracy == pytest.approx(np.average(result.fold_accuracies, weights=np.bincount(result.fold)))
    assert json.loads(json.dumps(result.to_dict()))["fold_accuracies"] == result.fold_accuracies


def test_tables_and_several_labels_equal_refitting(loans, tagged):
    for rows, labels in (loans(300), tagged(300)):
        result = cross_validate(None, rows, labels, folds=3)
        assert result.probabilities == pytest.approx(refitted(NaiveBayes(), rows, labels, result.fold), abs=1e-5)


def test_groups_stay_whole_and_tuning_honours_them(texts):
    (rows, labels), groups = texts(300), np.random.default_rng(0).integers(25, size=300)
    weights = np.random.default_rng(1).integers(0, 3, 300)
    result = cross_validate(None, rows, labels, groups=groups, sample_weight=weights)
    expected = refitted(NaiveBayes(), rows, labels, result.fold, groups=groups, sample_weight=weights)
    assert all(len(set(result.fold[(groups == group) & (weights > 0)])) == 1 for group in range(25))
    assert ((result.fold == -1) == (weights == 0)).all()
    assert result.probabilities == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_time_order_learns_only_from_the_past(texts):
    rows, labels = texts(302)
    result = cross_validate(None, rows, labels, folds=4, in_time_order=True)
    splits = model_selection.TimeSeriesSplit(4).split(rows)
    assert [np.flatnonzero(result.fold == fold).tolist() for fold in range(4)] == [test.tolist() for _, test in splits]
    expected = refitted(NaiveBayes(), rows, labels, result.fold, in_time_order=True)
    assert result.probabilities == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_copies_with_random_labels_show_no_skill(texts):
    rows, labels = texts(300, 2, signal=0)
    result = cross_validate(None, [*rows, *rows, *(f"{row} again" for row in rows)], labels * 3)
    assert result.accuracy < 0.6
    assert np.ptp(np.bincount(result.fold)) <= 6


@pytest.mark.parametrize("ending", ["", " number {}"])
def test_a_template_that_fills_a_class_is_spread_over_the_folds(ending):
    starts = ["claim your free prize before midnight", "see you at the meeting tomorrow morning"]
    rows = [(start + ending).format(number) for number in range(30) for start in starts]
    assert cross_validate(None, rows, ["spam", "ham"] * 30).accuracy == 1


def test_classes_are_spread_evenly_and_a_lone_row_is_an_error(texts):
    rows, labels = texts(200, 2)
    result = cross_validate(None, [*rows, "all alone"], [*labels, "a lone one"])
    assert np.ptp(np.bincount(result.fold[:-1][np.array(labels) == "c0"])) <= 1
    assert result.probabilities[-1, 0] == 0 == result.classes[0].recall


def test_batches_give_the_same_and_a_stored_decision_holds(texts):
    rows, labels = texts(200, 2)
    model = NaiveBayes().fit(rows, labels).set_threshold("c1", 0.9)
    before = model.model_.to_bytes()
    result = cross_validate(
        model.model_, (Examples(rows[at : at + 50], labels[at : at + 50]) for at in range(0, 200, 50))
    )
    assert result.to_dict() == cross_validate(model, rows, labels).to_dict()
    assert result.predictions == np.where(result.probabilities[:, 1] >= 0.9, "c1", "c0").tolist()
    assert model.model_.to_bytes() == before


def test_a_vocabulary_past_its_budget_is_counted_again(texts):
    with pytest.warns(DataWarning, match="budget"):
        result = cross_validate(NaiveBayes("multinomial", columns=Text(max_terms=500)), *texts(300, 2, signal=0.5))
    assert result.accuracy > 0.8


def test_the_sweep_equals_scikit_learns_grid_search(texts):
    (rows, labels), folds, alphas = texts(300), np.arange(300) % 5, [0.01, 0.3, 10]
    search = model_selection.GridSearchCV(
        make_pipeline(CountVectorizer(), MultinomialNB()),
        {"multinomialnb__alpha": alphas},
        cv=model_selection.PredefinedSplit(folds),
        scoring=["accuracy", "neg_log_loss"],
        refit="accuracy",
    ).fit(rows, labels)
    sweep = sweep_alpha(WORDS_ONLY, rows, labels, alphas=alphas, folds=folds)
    assert [result.accuracy for result in sweep.results] == pytest.approx(search.cv_results_["mean_test_accuracy"])
    assert [-result.log_loss for result in sweep.results] == pytest.approx(search.cv_results_["mean_test_neg_log_loss"])
    assert sweep.best == search.best_params_["multinomialnb__alpha"]


def test_the_sweep_tunes_again_for_each_alpha(texts):
    rows, labels = texts(200)
    swept = sweep_alpha(None, rows, labels, alphas=[0.01, 1], folds=2).results[1]
    assert swept.log_loss == pytest.approx(cross_validate(NaiveBayes(alpha=1), rows, labels, folds=2).log_loss)


def test_the_learning_curve_rises_to_the_cross_validated_figure(texts):
    rows, labels = texts(400)
    curve = learning_curve(None, rows, labels, shares=[1, 0.1], folds=4)
    assert curve.values == [30, 300]
    assert curve.results[0].accuracy < curve.results[1].accuracy - 0.05
    assert curve.results[1].log_loss == pytest.approx(cross_validate(None, rows, labels, folds=4).log_loss, abs=1e-6)


def test_the_learning_curve_in_time_order_learns_the_latest_rows(texts):
    rows, labels = texts(300)
    curve = learning_curve(WORDS_ONLY, rows, labels, shares=[0.5], folds=2, in_time_order=True)
    scores = [
        clone(WORDS_ONLY)
        .fit(rows[at // 2 : at], labels[at // 2 : at])
        .score(rows[at : at + 100], labels[at : at + 100])
        for at in (100, 200)
    ]
    assert curve.results[0].accuracy == pytest.approx(np.mean(scores))


def test_bad_input_is_named(texts):
    rows, labels = texts(20)
    for call, cause in [
        (lambda: cross_validate(rows, labels), "isn't a tallybayes model"),
        (lambda: cross_validate(None, rows, labels, folds=1), "at least 2"),
        (lambda: cross_validate(None, rows, labels, folds=[0, 1]), "each of the 20 rows"),
        (lambda: cross_validate(None, rows, labels, groups=[0, 1] * 10), "2 groups, too few"),
        (lambda: cross_validate(None, rows, labels, folds=20, in_time_order=True), "too few"),
        (lambda: cross_validate(None, rows * 5, range(100)), "not of ids"),
        (lambda: cross_validate(None, []), "no labelled rows"),
        (lambda: cross_validate(None, [Examples(rows, labels), Examples(["a"], ["C0"])]), "how they are written"),
        (lambda: sweep_alpha(None, rows, labels, alphas=[-1]), "alpha is -1"),
        (lambda: learning_curve(None, rows, labels, shares=[50]), "up to 1"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
