import numpy as np
import pytest
from sklearn import metrics

from tallybayes import InputError, NaiveBayes
from tallybayes.evaluation import calibration_error, evaluate, log_loss, precision_recall_curve, roc_curve

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.choice(["a", "b", "c"], 500)
SCORES = (RANDOM.random(500) + 0.3 * (LABELS == "b")).round(2)


@pytest.mark.parametrize("weights", [None, RANDOM.integers(0, 3, 500)])
def test_the_curves_are_scikit_learns(weights):
    theirs = {"y_true": LABELS == "b", "y_score": SCORES, "sample_weight": weights}
    curve = precision_recall_curve(LABELS, SCORES, "b", sample_weight=weights)
    for mine, expected in zip(
        (curve.precision, curve.recall, curve.thresholds), metrics.precision_recall_curve(**theirs), strict=True
    ):
        assert mine[::-1] == pytest.approx(expected[: len(mine)])
    assert curve.average_precision == pytest.approx(metrics.average_precision_score(**theirs))

    curve = roc_curve(LABELS, SCORES, "b", sample_weight=weights)
    assert curve.false_alarm_rate == pytest.approx(metrics.roc_curve(**theirs, drop_intermediate=False)[0][1:])
    assert curve.auc == pytest.approx(metrics.roc_auc_score(**theirs))


def test_log_loss_is_scikit_learns_in_any_order_of_columns():
    probabilities = np.random.default_rng(1).dirichlet([1, 1, 1], 500)
    expected = metrics.log_loss(LABELS, probabilities)
    assert log_loss(LABELS, probabilities) == pytest.approx(expected)
    assert log_loss(LABELS, probabilities[:, ::-1], ["c", "b", "a"]) == pytest.approx(expected)


def test_calibration_error_by_hand():
    # Four rows at 90% of which half are right, and one at 60% that is right.
    probabilities = [[0.9, 0.1]] * 4 + [[0.4, 0.6]]
    assert calibration_error([0, 0, 1, 1, 1], probabilities) == pytest.approx((4 * 0.4 + 0.4) / 5)


def test_evaluate_agrees(texts, tagged):
    for make in (texts, tagged):
        model, (rows, labels) = NaiveBayes().fit(*make(200)), make(200, seed=1)
        result, given = evaluate(model, rows, labels), (labels, model.predict_proba(rows), model.classes_)
        assert (log_loss(*given), calibration_error(*given)) == pytest.approx(
            (result.log_loss, result.calibration_error)
        )


def test_bad_input_is_named():
    for call, cause in [
        (lambda: roc_curve(LABELS, SCORES, "d"), "no class 'd'"),
        (lambda: roc_curve(LABELS, np.ones((500, 3)), "a"), "the column of 'a'"),
        (lambda: roc_curve(["a"], [0.5], "a"), "rows without"),
        (lambda: log_loss(LABELS, np.ones((500, 2))), "name the columns"),
        (lambda: log_loss([0, 1], [[2, -1], [0, 1]]), "from 0 to 1"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
