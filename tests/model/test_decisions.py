import re

import numpy as np
import pytest
from corpora import tagged, topics
from sklearn.metrics import precision_recall_fscore_support

from tallybayes import InputError, NaiveBayes, load
from tallybayes.model import Examples

TEXTS, LABELS = topics(60, seed=1, shares=(3, 2, 1))


def figures(model, label, texts, labels):
    predicted = [label in np.atleast_1d(given) for given in model.predict(texts)]
    truth = [label in np.atleast_1d(given) for given in labels]
    return dict(
        zip(("precision", "recall"), precision_recall_fscore_support(truth, predicted, average="binary"), strict=False)
    )


@pytest.mark.parametrize(("target", "value"), [("precision", 0.95), ("recall", 0.9)])
@pytest.mark.parametrize(
    ("options", "shares", "rows"),
    [
        ({}, (3, 1), None),
        ({}, (3, 1), "learnt"),
        ({}, (3, 1), "new"),
        ({}, (1,) * 9, None),
        ({"class_weight": "balanced"}, (3, 1), None),
        ({"refine": True}, (3, 1), None),
        ({"variant": "multinomial"}, (3, 1), "learnt"),
    ],
    ids=repr,
)
def test_a_threshold_holds_on_new_rows(options, shares, rows, target, value):
    train, other, test = (topics(2500, seed=seed, shares=shares, signal=0.25) for seed in range(3))
    model = NaiveBayes(**options).fit(*train)
    before = model.model_.tally.stored()[1]["0/masses"], model.predict_proba(TEXTS)

    threshold = model.choose_threshold("c1", *{None: (), "learnt": train, "new": other}[rows], **{target: value})

    found = figures(model, "c1", *test)
    assert getattr(threshold, target) >= value
    assert found[target] > value - 0.03
    assert found == pytest.approx({"precision": threshold.precision, "recall": threshold.recall}, abs=0.1)
    assert np.array_equal(model.model_.tally.stored()[1]["0/masses"], before[0])
    assert model.predict_proba(TEXTS) == pytest.approx(before[1])


def test_the_rows_that_tuned_a_model_give_the_threshold_that_its_fit_would(tmp_path):
    train = topics(400, signal=0.3)
    model = NaiveBayes().fit(*train)
    model.save(tmp_path / "m.tally")

    later = load(tmp_path / "m.tally").choose_threshold("c1", *train, precision=0.9)

    assert later.probability == pytest.approx(model.choose_threshold("c1", precision=0.9).probability)


@pytest.mark.filterwarnings("ignore:The pruned model")
def test_a_threshold_outlasts_retuning_and_pruning_but_its_figures_do_not():
    model = NaiveBayes().fit(*topics(400, signal=0.3))
    chosen = model.choose_threshold("c1", precision=0.9)

    for changed in (model.prune(max_terms=50), model.retune(*topics(200, seed=1))):
        (rule,) = changed.info()["thresholds"]
        assert (rule["probability"], rule["precision"], rule["recall"]) == (chosen.probability, None, None)


@pytest.mark.parametrize("given", [False, True])
def test_each_of_several_labels_has_its_own_threshold(given):
    train, test = tagged(1500), tagged(1500, seed=7)
    model = NaiveBayes().fit(*train)

    model.choose_threshold("c0", *train if given else (), precision=0.98)
    model.choose_threshold("c1", *train if given else (), recall=0.98)

    assert figures(model, "c0", *test)["precision"] > 0.96
    assert figures(model, "c1", *test)["recall"] > 0.96


@pytest.mark.parametrize("target", ["precision", "recall"])
def test_a_refusal_says_what_the_rows_support(three_topics, target):
    with pytest.raises(InputError, match=f"can't show a {target} of 99.9%") as refusal:
        three_topics.choose_threshold("c2", **{target: 0.999})
    supported = float(re.search(r"at most ([\d.]+)%", str(refusal.value))[1]) / 100

    assert three_topics.info()["thresholds"] == []
    assert getattr(three_topics.choose_threshold("c2", **{target: supported}), target) >= supported
    with pytest.raises(InputError):
        three_topics.choose_threshold("c2", **{target: supported + 0.002})


def test_held_out_scores_end_when_the_model_changes(three_topics):
    with pytest.raises(InputError, match="Give labelled rows"):
        three_topics.learn_one("a", "c0").choose_threshold("c0", precision=0.6)


@pytest.mark.filterwarnings("ignore:The pruned model")
@pytest.mark.parametrize("kind", ["refined", "pruned"])
def test_a_model_that_cannot_leave_rows_out_needs_new_ones(kind):
    (texts, labels), (new_texts, new_labels) = topics(1000), topics(500, seed=1)
    model = NaiveBayes(refine=kind == "refined").fit(texts, labels)
    if kind == "pruned":
        model = model.prune(max_terms=3000)
        with pytest.raises(InputError, match="hasn't seen"):
            model.retune(texts, labels)

    with pytest.raises(InputError, match="hasn't seen"):
        model.choose_threshold("c0", texts, labels, precision=0.9)
    model.choose_threshold("c0", new_texts + texts[:25], new_labels + labels[:25], precision=0.9)  # a few repeats

    assert figures(model, "c0", *topics(1000, seed=2))["precision"] > 0.87


COSTS = np.array([[0, 1, 1], [1, 0, 1], [20, 20, 0]])
DECISIONS = {
    "none": (lambda model: model, lambda p: p.argmax(axis=1)),
    "cleared": (lambda model: model.set_costs(COSTS).clear_decision(), lambda p: p.argmax(axis=1)),
    "low threshold": (
        lambda model: model.set_costs(COSTS).set_threshold("c2", 0.1),
        lambda p: np.where(p[:, 2] >= 0.1, 2, p[:, :2].argmax(axis=1)),
    ),
    "high threshold": (
        lambda model: model.set_threshold("c2", 0.1).set_threshold("c0", 0.9),
        lambda p: np.where(p[:, 0] >= 0.9, 0, 1 + p[:, 1:].argmax(axis=1)),
    ),
    "costs": (lambda model: model.set_threshold("c0", 0).set_costs(COSTS), lambda p: (p @ COSTS).argmin(axis=1)),
    "costs by pair": (
        lambda model: model.set_costs({("c2", "c0"): 20, ("c2", "c1"): 20}),
        lambda p: (p @ COSTS).argmin(axis=1),
    ),
}


@pytest.mark.parametrize("name", DECISIONS)
def test_everything_follows_the_stored_decision(three_topics, name, tmp_path):
    decide, rule = DECISIONS[name]
    three_topics.predict_one("warms the quick way")
    probabilities = three_topics.predict_proba(TEXTS)
    slots = rule(probabilities)
    labels, sure = three_topics.classes_[slots].tolist(), probabilities[np.arange(len(TEXTS)), slots]
    decide(three_topics).abstain_below(0.6).save(tmp_path / "m.tally")

    assert (slots != probabilities.argmax(axis=1)).any() == (name not in ("none", "cleared"))
    assert 0 < (sure < 0.6).sum() < len(TEXTS)
    for model in (three_topics, load(tmp_path / "m.tally")):
        verdicts, reasons = model.decide(TEXTS), [model.explain(text) for text in TEXTS]
        assert model.predict(TEXTS).tolist() == verdicts.labels.tolist() == labels
        assert [model.predict_one(text) for text in TEXTS] == [why.label for why in reasons] == labels
        assert verdicts.probability == pytest.approx(sure)
        assert verdicts.abstained.tolist() == [why.abstained for why in reasons] == (sure < 0.6).tolist()
        assert model.score(TEXTS, LABELS) == np.mean(np.array(labels) == LABELS)
        assert model.predict_proba(TEXTS) == pytest.approx(probabilities)


def test_everything_follows_the_thresholds_of_several_labels(tmp_path):
    texts, labels = tagged(40, seed=3)
    NaiveBayes().fit(*tagged(200)).set_threshold("c0", 0).set_threshold("c1", 1).save(tmp_path / "m.tally")
    model = load(tmp_path / "m.tally")

    predicted = model.predict(texts)

    assert all("c0" in given and "c1" not in given for given in predicted)
    assert [model.predict_one(text) for text in texts] == model.decide(texts).labels == predicted
    assert all(model.explain(text).label in given for text, given in zip(texts, predicted, strict=True))
    assert model.score(texts, predicted) == 1 > model.score(texts, labels)


def test_a_decision_outlasts_a_new_class(three_topics):
    three_topics.set_threshold("c2", 0).learn_one("goal", "a new first class")

    assert set(three_topics.predict(TEXTS)) == {"c2"}


@pytest.mark.parametrize("top", [1, 2, 9])
def test_the_top_labels_are_the_likeliest(three_topics, top):
    probabilities = three_topics.predict_proba(TEXTS).tolist()

    expected = [
        sorted(zip(three_topics.classes_, row, strict=True), key=lambda p: -p[1])[:top] for row in probabilities
    ]

    assert three_topics.decide(TEXTS, top=top).top == expected


def test_many_rows_are_decided_in_blocks(three_topics, monkeypatch):
    whole = three_topics.decide(TEXTS, top=2)
    monkeypatch.setattr("tallybayes.model.weights._BLOCK_SCORES", 21)

    in_blocks = three_topics.decide(TEXTS, top=2)

    assert (in_blocks.labels.tolist(), in_blocks.top) == (whole.labels.tolist(), whole.top)


def test_a_stream_is_scored_as_its_rows_are(three_topics):
    batches = [Examples(TEXTS[:7], LABELS[:7]), Examples([], []), Examples(TEXTS[7:], LABELS[7:])]

    assert three_topics.model_.accuracy(batches) == three_topics.score(TEXTS, LABELS)


def test_a_score_weighs_its_rows_and_counts_an_unknown_class_as_wrong(mails):
    assert mails.score(["free cash", "free cash"], ["spam", "eggs"], sample_weight=[3, 1]) == 0.75


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.choose_threshold("c0"),
        lambda model: model.choose_threshold("c0", precision=0.9, recall=0.9),
        lambda model: model.choose_threshold("c0", precision=95),
        lambda model: model.choose_threshold("c9", precision=0.9),
        lambda model: model.choose_threshold("c0", ["a"], ["c1"], precision=0.5),
        lambda model: model.set_threshold("c0", np.nan),
        lambda model: model.set_costs([[0, 1], [1, 0]]),
        lambda model: model.set_costs([[0, 1, 1], [1, 0], [1]]),
        lambda model: model.set_costs({("c0", "c1"): np.inf}),
        lambda model: model.set_costs({"c0": 2}),
        lambda model: model.abstain_below(60),
        lambda model: model.decide(["a"], top=-1),
    ],
)
def test_a_bad_rule_is_refused(three_topics, call):
    with pytest.raises(InputError):
        call(three_topics)
