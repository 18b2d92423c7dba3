"""The ways in which tuning on a model's own rows can go wrong. No test pins the mix itself."""

import random

import numpy as np
import pytest
from corpora import tagged, topics
from sklearn.metrics import f1_score, log_loss
from sklearn.preprocessing import MultiLabelBinarizer

from tallybayes import InputError, NaiveBayes

SHARES = (3, 2, 1)
TEST = topics(2000, seed=99, shares=SHARES)
BOTH = pytest.mark.parametrize("refine", [False, True])


def loss(model):
    return log_loss(TEST[1], model.predict_proba(TEST[0]))


def overconfidence(model):
    return model.predict_proba(TEST[0]).max(axis=1).mean() - model.score(*TEST)


@BOTH
def test_it_is_calibrated_and_knows_its_accuracy(refine):
    train = topics(2000, shares=SHARES)
    model, textbook = NaiveBayes(refine=refine).fit(*train), NaiveBayes("multinomial").fit(*train)

    assert abs(overconfidence(model)) < 0.03
    assert model.estimated_accuracy_ == pytest.approx(model.score(*TEST), abs=0.03)
    assert loss(model) < min(loss(textbook), loss(NaiveBayes(tune=False).fit(*train)))
    assert model.score(*TEST) > textbook.score(*TEST)


@BOTH
def test_few_rows_do_no_worse_than_the_textbook(refine):
    test = topics(500, seed=99, shares=SHARES, signal=0.4)
    trains = [topics(50, seed=seed, shares=SHARES, signal=0.4) for seed in range(8)]

    tuned, plain = (
        np.mean([f1_score(test[1], model.fit(*train).predict(test[0]), average="macro") for train in trains])
        for model in (NaiveBayes(refine=refine), NaiveBayes("multinomial"))
    )

    assert tuned > plain


@pytest.mark.parametrize("first", [1, 50])
def test_a_mix_from_few_rows_does_not_go_stale(first):
    texts, labels = topics(3000, shares=SHARES)
    fresh = NaiveBayes().fit(texts, labels)

    grown = NaiveBayes().fit(texts[:first], labels[:first]).partial_fit(texts[first:], labels[first:])

    assert grown.score(*TEST) > fresh.score(*TEST) - 0.03
    assert overconfidence(grown) < 0.03
    assert loss(grown) < loss(NaiveBayes(tune=False).fit(texts, labels)) + 0.03
    assert grown.retune(texts, labels).model_.to_bytes() == fresh.model_.to_bytes()


@pytest.mark.parametrize("weights", [[5, 0], [1, 1], [0.1, 0.3]])
def test_a_row_is_held_out_whole_whatever_weight_it_was_learnt_with(weights):
    texts, labels = topics(600, shares=SHARES)
    model = NaiveBayes().fit(texts * 2, labels * 2, sample_weight=np.repeat(weights, 600))

    assert model.retune(texts, labels).estimated_accuracy_ == pytest.approx(model.score(*TEST), abs=0.06)
    with pytest.raises(InputError, match="can't show a precision"):
        model.choose_threshold("c0", texts, labels, precision=0.995)


def test_retuning_on_new_rows_counts_nothing(three_topics):
    rows = three_topics.info()["rows"]

    three_topics.retune(*topics(1500, seed=5, shares=SHARES))

    assert three_topics.info()["rows"] == rows
    assert three_topics.estimated_accuracy_ == pytest.approx(three_topics.score(*TEST), abs=0.04)


@BOTH
@pytest.mark.parametrize("changed_words", [0, 1])
def test_copies_do_not_vouch_for_each_other(changed_words, refine):
    rng, copies = random.Random(0), []
    for text, label in zip(*topics(600, shares=SHARES, length=20, signal=0.1), strict=True):
        for _ in range(rng.randint(1, 5)):
            words = text.split()
            for _ in range(changed_words):
                words[rng.randrange(20)] = str(rng.randrange(1000))
            copies.append((" ".join(words), label))

    model = NaiveBayes(refine=refine).fit(*zip(*copies, strict=True))

    truth = model.score(*topics(2000, seed=99, shares=SHARES, length=20, signal=0.1))
    assert truth < 0.85
    assert model.estimated_accuracy_ == pytest.approx(truth, abs=0.06)


@BOTH
@pytest.mark.parametrize("rows", [50, 400])
def test_random_labels_are_not_mistaken_for_skill(rows, refine):
    claims = [NaiveBayes(refine=refine).fit(*topics(rows, seed=s, signal=0)).estimated_accuracy_ for s in range(12)]

    assert np.mean(claims) < 0.54


@BOTH
def test_an_empty_text_gets_the_priors_however_skewed(refine):
    texts, labels = topics(1500, shares=(7, 1))

    model = NaiveBayes(refine=refine).fit(texts, labels)

    assert model.predict_proba(["", "qq"])[:, 1] == pytest.approx(labels.count("c1") / 1500)


def test_a_skewed_model_still_finds_the_rare_class():
    model = NaiveBayes().fit(*topics(3000, shares=(99, 1), signal=0.4))

    assert model.score(*topics(200, seed=1, shares=(0, 1), signal=0.4)) > 0.4


def test_a_class_first_met_after_tuning_is_found():
    texts, labels = topics(1500, shares=(1, 1, 1), signal=0.3)
    early, late = ([row for row in zip(texts, labels, strict=True) if (row[1] == "c2") == new] for new in (False, True))
    test = topics(600, seed=1, shares=(1, 1, 1), signal=0.3)

    model = NaiveBayes().fit(*zip(*early, strict=True)).partial_fit(*zip(*late, strict=True))

    assert model.score(*test) > NaiveBayes().fit(texts, labels).score(*test) - 0.03


@BOTH
def test_groups_are_held_out_together(refine):
    # Each author writes for one class and signs; nothing else tells the classes apart.
    authors = [row // 10 for row in range(600)]
    texts = [f"{text} author{author}" for text, author in zip(topics(600, signal=0)[0], authors, strict=True)]
    labels = [author % 2 for author in authors]

    assert NaiveBayes(refine=refine).fit(texts, labels).estimated_accuracy_ > 0.9
    assert NaiveBayes(refine=refine).fit(texts, labels, groups=authors).estimated_accuracy_ < 0.6


def test_a_group_is_the_same_in_any_container():
    train, groups = topics(100), [row // 5 for row in range(100)]
    forms = groups, np.array(groups), list(np.array(groups)), [np.int64(g) if g % 2 else g for g in groups]

    assert len({NaiveBayes().fit(*train, groups=form).model_.to_bytes() for form in forms}) == 1


@BOTH
def test_several_labels_are_each_calibrated(refine):
    (texts, labels), model = tagged(1000, seed=7), NaiveBayes(refine=refine).fit(*tagged(1000))
    binarizer = MultiLabelBinarizer().fit(labels)
    truth = binarizer.transform(labels)

    assert model.predict_proba(texts).mean(axis=0) == pytest.approx(truth.mean(axis=0), abs=0.03)
    assert f1_score(truth, binarizer.transform(model.predict(texts)), average="macro") > 0.8
    assert model.score(texts, labels) == np.mean([a == b for a, b in zip(model.predict(texts), labels, strict=True)])
    assert model.estimated_accuracy_ == pytest.approx(model.score(texts, labels), abs=0.05)


def test_only_a_tuned_model_has_an_estimate():
    train = topics(50)

    assert NaiveBayes(tune=False).fit(*train).estimated_accuracy_ is None
    assert NaiveBayes().partial_fit(*train).estimated_accuracy_ is None
    with pytest.raises(InputError, match="nothing to tune"):
        NaiveBayes("multinomial").fit(*train).retune(*train)
