"""The bend: strong evidence counts for less where a text's words repeat each other."""

import random
from dataclasses import replace

import numpy as np
import pytest
from corpora import tagged, topics

from tallybayes import NaiveBayes, load
from tallybayes.columns.totals import add_up


def echoing(rows, seed):
    """Texts whose telling words come in bursts, and some of whose labels are wrong."""
    rng, (texts, labels) = random.Random(seed), topics(rows, seed=seed, shares=(1,) * 8, length=30, signal=0.12)
    loud = [" ".join(f"{label}x{rng.randrange(40)}" for _ in range(rng.choice([0, 0, 25]))) for label in labels]
    labels = [label if rng.random() < 0.95 else f"c{rng.randrange(8)}" for label in labels]
    return [f"{text} {echo}" for text, echo in zip(texts, loud, strict=True)], labels


def log_loss(model, texts, labels):
    return -model.predict_log_proba(texts)[np.arange(len(texts)), np.searchsorted(model.classes_, labels)].mean()


@pytest.mark.parametrize("bend", [(0.0, 0.0), (0.7, 0.4)])
def test_adding_up(bend):
    evidence, (baseline, bias) = np.random.default_rng(0).normal(size=(2, 2, 5)) * 4
    known, scores = np.array([0.25, 3.0]), evidence.copy()
    tuned = evidence + np.minimum(known, 1)[:, None] * bias
    factors = np.exp(bend[0]) * (1 + (tuned.max(axis=1) - tuned.mean(axis=1)) ** 2) ** (-bend[1] / 2)

    assert add_up(scores, known, baseline, bias, np.array(bend)) == pytest.approx(factors[-1])
    assert scores == pytest.approx(baseline + factors[:, None] * tuned)


def test_tuning_bends_where_words_echo_and_hardly_where_they_are_independent():
    model, test = NaiveBayes().fit(*echoing(3000, 0)), echoing(2000, 1)
    straight = NaiveBayes.wrapping(model.model_.copy())
    straight.model_.state.mix = replace(model.model_.state.mix, bend=None)
    independent = NaiveBayes().fit(*topics(3000, shares=(1,) * 8, length=30, signal=0.12))

    assert independent.model_.weights.bend[1] + 0.2 < model.model_.weights.bend[1] < 1
    assert log_loss(model, *test) < 0.95 * log_loss(straight, *test)


def test_more_evidence_for_a_class_always_makes_it_likelier():
    scores = np.column_stack([np.linspace(-300, 300, 2001), np.zeros(2001)])

    add_up(scores, np.ones(2001), np.zeros(2), np.zeros(2), np.array([0.0, 0.85]))

    assert (np.diff(scores[:, 0] - scores[:, 1]) > 0).all()


def test_other_priors_move_the_log_odds_by_just_their_ratio():
    model, texts = NaiveBayes().fit(*topics(600)), topics(20, seed=1)[0]

    even, skewed = (model.predict_log_proba(texts, priors=priors) @ [1, -1] for priors in ([0.5, 0.5], [0.9, 0.1]))

    assert model.model_.weights.bend.any()
    assert skewed - even == pytest.approx(np.log(9))


def test_only_a_self_tuning_model_of_texts_bends():
    texts, labels = topics(300)
    table = {"body": texts, "size": [len(text) % 7 for text in texts]}
    models = [
        NaiveBayes().fit(table, labels),
        NaiveBayes("multinomial").fit(texts, labels),
        NaiveBayes().fit(*tagged(300)),
    ]

    assert not any(model.model_.weights.bend.any() for model in models)


def test_a_bent_models_scorecard_promises_no_points_that_a_row_may_scale():
    card = NaiveBayes().fit(*topics(300)).scorecard().to_pylist()

    assert [line["kind"] for line in card if line["points"] is not None] == ["baseline"]


def test_a_model_of_version_1_stays_straight_until_it_is_tuned_again(request, tmp_path):
    old = load(request.config.rootpath / "tests/fixtures/format-1/tuned.tally")
    texts, labels = ["发票 请开", "win cash", "到货了吗"] * 4, old.classes_.tolist()[:3] * 4
    old.partial_fit(texts, labels).save(tmp_path / "m.tally")

    assert not load(tmp_path / "m.tally").model_.weights.bend.any()
    assert old.retune(texts, labels).model_.state.mix.bend is not None
