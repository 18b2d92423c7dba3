import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from tallybayes import InputError, NaiveBayes
from tallybayes.evaluation import evaluate
from tallybayes.model import Examples


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_figures_are_scikit_learns(texts, classes, weighted):
    model, (rows, labels) = NaiveBayes().fit(*texts(400, classes)), texts(500, classes, seed=1)
    weights = np.random.default_rng(0).integers(0, 4, 500) / 2 if weighted else None
    given, probabilities, alike = model.predict(rows), model.predict_proba(rows), {"sample_weight": weights}
    result = evaluate(model, rows, labels, **alike)

    assert result.accuracy == pytest.approx(metrics.accuracy_score(labels, given, **alike))
    assert result.macro_f1 == pytest.approx(metrics.f1_score(labels, given, average="macro", **alike))
    assert result.log_loss == pytest.approx(metrics.log_loss(labels, probabilities, **alike))
    ranked = probabilities[:, 1] if classes == 2 else probabilities
    assert result.auc == pytest.approx(metrics.roc_auc_score(labels, ranked, multi_class="ovr", **alike), abs=2e-4)
    assert result.confusion_matrix() == pytest.approx(metrics.confusion_matrix(labels, given, **alike))
    per_class = [(one.precision, one.recall, one.f1, one.rows) for one in result.classes]
    assert (
        pytest.approx(np.array(metrics.precision_recall_fscore_support(labels, given, **alike)))
        == np.array(per_class).T
    )


def test_intervals_agree_with_scipy_and_with_resampling(texts):
    model, (rows, labels) = NaiveBayes().fit(*texts(400, 2)), texts(500, 2, seed=1)
    result = evaluate(model, rows, labels)
    first = result.classes[0]
    wilson = binomtest(first.false_alarms, 500 - first.rows).proportion_ci(method="wilson")
    assert first.false_alarm_interval == pytest.approx(wilson, abs=1e-6)

    truth, scores = np.array(labels) == "c1", model.predict_proba(rows)[:, 1]
    draws = np.random.default_rng(0).integers(500, size=(200, 500))
    resampled = np.quantile([metrics.roc_auc_score(truth[draw], scores[draw]) for draw in draws], [0.025, 0.975])
    assert result.auc_interval == pytest.approx(resampled, abs=0.012)


def test_the_auc_still_ranks_rows_whose_probability_rounds_to_one(texts):
    model, (rows, labels) = NaiveBayes("multinomial").fit(*texts(300, 3)), texts(200, 3, seed=1)
    rows = [" ".join([row] * 60) for row in rows]
    joint = model.predict_joint_log_proba(rows)
    exact = metrics.roc_auc_score(np.array(labels) == "c0", joint[:, 0] - np.logaddexp(joint[:, 1], joint[:, 2]))
    assert (model.predict_proba(rows) == 1).sum() > 50
    assert evaluate(model, rows, labels).classes[0].auc == pytest.approx(exact, abs=5e-4)


def test_batches_give_the_same_as_one_table_and_groups_as_their_own_rows(texts):
    model, (rows, labels) = NaiveBayes().fit(*texts(300)), texts(300, seed=1)
    groups = ["north", "south", None] * 100
    whole = evaluate(model, rows, labels, by=groups)
    stream = (Examples(rows[at : at + 7], labels[at : at + 7], groups=groups[at : at + 7]) for at in range(0, 300, 7))
    streamed, south = evaluate(model.model_, stream), evaluate(model, rows[1::3], labels[1::3])

    assert streamed.format() == whole.format()
    assert whole.groups["south"].confusion == south.confusion
    assert whole.groups["south"].auc == pytest.approx(south.auc, abs=1e-3)
    assert [group["group"] for group in json.loads(json.dumps(whole.to_dict()))["groups"]] == [None, "north", "south"]


def test_a_file_or_a_frame_names_its_columns(texts, tmp_path):
    rows, labels = texts(200)
    frame = pd.DataFrame({"text": rows, "kind": labels, "shop": ["a", "b"] * 100})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    model = NaiveBayes().fit(*texts(200, seed=1))
    expected = evaluate(model, rows, labels, by=frame["shop"]).to_dict()
    assert evaluate(model, frame, "kind", by="shop").to_dict() == expected
    assert evaluate(model, tmp_path / "rows.csv", "kind", by="shop").to_dict() == expected
    assert not evaluate(model, str(tmp_path / "rows.csv"), "kind").groups


def test_it_follows_the_stored_decision(texts):
    model, (rows, labels) = NaiveBayes().fit(*texts(300, 2)), texts(300, 2, seed=1)
    plain = evaluate(model, rows, labels)
    assert plain.coverage is plain.mean_cost is None

    model.set_costs({("c0", "c1"): 5}).abstain_below(0.7)
    result, verdicts, labels = evaluate(model, rows, labels), model.decide(rows), np.array(labels)
    is_right = verdicts.labels == labels
    assert result.accuracy == pytest.approx(is_right.mean()) != plain.accuracy
    assert result.coverage == pytest.approx(1 - verdicts.abstained.mean())
    assert result.answered_accuracy == pytest.approx(is_right[~verdicts.abstained].mean())
    assert result.mean_cost == pytest.approx((~is_right * np.where(labels == "c0", 5, 1)).mean())


def test_labels_that_the_model_lacks_are_errors(texts):
    model, (rows, labels) = NaiveBayes().fit(*texts(300, 2)), texts(300, 3, seed=1)
    result = evaluate(model, rows, labels)
    assert result.accuracy == pytest.approx(metrics.accuracy_score(labels, model.predict(rows)))
    assert result.macro_f1 == pytest.approx(metrics.f1_score(labels, model.predict(rows), average="macro"))
    assert result.unknown_labels == ["c2"]
    assert "no class 'c2'" in result.format()


def test_several_labels_a_row(tagged):
    model, (rows, tags) = NaiveBayes().fit(*tagged(400)), tagged(300, seed=1)
    tags[0] = [*model.predict(rows[:1])[0], "new"]
    binarizer = MultiLabelBinarizer().fit(tags)
    truth, given = binarizer.transform(tags), binarizer.transform(model.predict(rows))
    result = evaluate(model, rows, tags)
    assert result.accuracy == pytest.approx(metrics.accuracy_score(truth, given))
    assert result.micro_f1 == pytest.approx(metrics.f1_score(truth, given, average="micro"))
    assert result.macro_f1 == pytest.approx(metrics.f1_score(truth, given, average="macro"))
    assert result.auc == pytest.approx(metrics.roc_auc_score(truth[:, 1:], model.predict_proba(rows)), abs=2e-4)
    assert "micro-F1" in result.format()


def test_labels_print_as_text():
    labels = ["\x1b[2J<b>", "垃圾"]
    result = evaluate(NaiveBayes().fit(["a", "b"], labels), ["a", "b"], labels)
    assert "\x1b" not in result.format()
    assert "<b>" not in result._repr_html_()


def test_bad_input_is_named(texts):
    rows, labels = texts(600)
    model = NaiveBayes(tune=False).fit(rows, labels)
    for call, cause in [
        (lambda: evaluate(NaiveBayes(), rows, labels), "Call fit first"),
        (lambda: evaluate(model, rows), "no labels"),
        (lambda: evaluate(model, []), "no labelled rows"),
        (lambda: evaluate(model, rows, labels, by=[1]), "one group for each row"),
        (lambda: evaluate(model, rows, labels, by=range(600)), "fewer values"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
