"""The textbook variants, against a case worked by hand and against scikit-learn on the same tokens."""

import itertools
import random

import numpy as np
import pytest
from corpora import CHINESE, tagged, topics
from scipy.stats import chi2_contingency
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import mutual_info_classif
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.preprocessing import MultiLabelBinarizer

from tallybayes import NaiveBayes, Text, tokenize

PEERS = {"multinomial": MultinomialNB, "complement": ComplementNB, "bernoulli": BernoulliNB}


def ten_mails(alpha):
    spam = [["免费", "中奖"], ["免费", "中奖"], ["免费"], ["中奖"], []]
    normal = [["免费", "会议"], ["中奖", "同学"], ["会议", "同学"], ["会议"], []]
    model = NaiveBayes("bernoulli", alpha=alpha, columns=Text(ngram_range=(1, 1)))
    return model.fit(spam + normal, ["spam"] * 5 + ["normal"] * 5)


def test_ten_mails_without_smoothing():
    model = ten_mails(0)

    assert model.classes_.tolist() == ["normal", "spam"]
    assert np.exp(model.predict_joint_log_proba([["免费", "中奖"]])[0]) == pytest.approx([0.0048, 0.18])
    assert model.predict_proba([["会议"]])[0] == pytest.approx([1, 0])


def test_ten_mails_with_smoothing():
    without, having = np.exp(ten_mails(1).predict_joint_log_proba([[], ["会议"]])[:, 1])

    assert having / (having + without) == pytest.approx(1 / 7)


@pytest.mark.parametrize("variant", PEERS)
def test_a_row_that_is_impossible_in_every_class_is_not_nan(variant):
    model = NaiveBayes(variant, alpha=0).fit(["win", "lunch"], ["spam", "ham"])

    assert model.predict_proba(["win lunch"])[0] == pytest.approx([0.5, 0.5])


def corpus(rows, seed, classes):
    rng = random.Random(seed)
    texts, labels = topics(rows, seed=seed, shares=range(2, classes + 2), signal=0.3, length=6, own_words=10)
    words = [word for word in CHINESE if "*" not in word]
    return [f"{text} {''.join(rng.choices(words, k=rng.randrange(4)))}" for text in texts], labels


def vectorizer(kind=CountVectorizer, ngram_range=(1, 2), **options):
    return kind(tokenizer=tokenize, token_pattern=None, lowercase=False, ngram_range=ngram_range, **options)


def assert_agree(model, peer, counter, classes=3, weights=None):
    (texts, labels), probes = corpus(300, 0, classes), [*corpus(60, 1, classes)[0], "", "qq"]
    model.fit(texts, labels, sample_weight=weights)
    peer.fit(counter.fit_transform(texts), labels, sample_weight=weights)

    assert model.classes_.tolist() == peer.classes_.tolist()
    np.testing.assert_allclose(model.predict_proba(probes), peer.predict_proba(counter.transform(probes)), atol=1e-6)
    # The complement variant's equal priors are a constant that scikit-learn leaves out.
    joint = model.predict_joint_log_proba(probes) + np.log(classes) * (model.variant == "complement")
    np.testing.assert_allclose(joint, peer.predict_joint_log_proba(counter.transform(probes)), atol=1e-4)


@pytest.mark.parametrize(("variant", "classes", "alpha"), list(itertools.product(PEERS, [2, 3, 25], [None, 0.01])))
def test_each_variant_agrees_with_scikit_learn(variant, classes, alpha):
    assert_agree(NaiveBayes(variant, alpha=alpha), PEERS[variant](alpha=alpha or 1), vectorizer(), classes)


@pytest.mark.parametrize("variant", PEERS)
@pytest.mark.parametrize(
    "options",
    [{"ngram_range": (1, 1)}, {"ngram_range": (2, 3)}, {"min_df": 3, "max_df": 20}, {"min_df": 0.01, "max_df": 0.1}],
    ids=repr,
)
def test_choosing_terms_agrees_with_scikit_learn(variant, options):
    assert_agree(NaiveBayes(variant, columns=Text(**options)), PEERS[variant](), vectorizer(**options))


@pytest.mark.parametrize("variant", ["multinomial", "complement"])
@pytest.mark.parametrize("counts", ["raw", "binary", "sublinear"])
@pytest.mark.parametrize("idf", [False, True])
def test_weighing_terms_agrees_with_scikit_learn(variant, counts, idf):
    counter = vectorizer(
        TfidfVectorizer, norm=None, use_idf=idf, binary=counts == "binary", sublinear_tf=counts == "sublinear"
    )

    assert_agree(NaiveBayes(variant, columns=Text(counts=counts, idf=idf)), PEERS[variant](), counter)


@pytest.mark.parametrize("variant", PEERS)
def test_sample_weights_agree_with_scikit_learn(variant):
    weights = np.random.default_rng(0).uniform(0.1, 5, 300)

    assert_agree(NaiveBayes(variant), PEERS[variant](), vectorizer(), weights=weights)


@pytest.mark.parametrize("variant", ["multinomial", "bernoulli"])
@pytest.mark.parametrize(
    ("priors", "theirs"), [("uniform", {"fit_prior": False}), ([0.7, 0.2, 0.1], {"class_prior": [0.7, 0.2, 0.1]})]
)
def test_priors_agree_with_scikit_learn(variant, priors, theirs):
    assert_agree(NaiveBayes(variant, priors=priors), PEERS[variant](**theirs), vectorizer())


@pytest.mark.parametrize("select", ["frequency", "mutual_information", "chi2"])
def test_the_best_terms_are_those_that_other_libraries_rank_first(select):
    (texts, labels), counter = corpus(300, 0, 3), vectorizer(binary=True, ngram_range=(1, 1), min_df=5)
    present, classes = counter.fit_transform(texts).toarray(), np.unique(labels, return_inverse=True)[1]
    if select == "chi2":
        tables = [np.bincount(3 * column + classes, minlength=6).reshape(2, 3) for column in present.T]
        merits = np.array([chi2_contingency(table).statistic for table in tables])
    else:
        merits = (
            present.sum(axis=0)
            if select == "frequency"
            else mutual_info_classif(present, labels, discrete_features=True)
        )
    ranked = np.sort(merits)[::-1]
    count = next(count for count in range(12, 40) if ranked[count - 1] > ranked[count] + 1e-9)
    counter = vectorizer(vocabulary=counter.get_feature_names_out()[merits > ranked[count]])
    options = Text(ngram_range=(1, 1), min_df=5, max_features=count, select=select)

    assert_agree(NaiveBayes("multinomial", columns=options), MultinomialNB(), counter)


def test_several_labels_agree_with_one_model_for_each():
    (texts, labels), probes, counter = tagged(200), tagged(40, seed=5)[0], vectorizer()
    marks = MultiLabelBinarizer().fit_transform(labels)
    peer = OneVsRestClassifier(MultinomialNB()).fit(counter.fit_transform(texts), marks)

    found = NaiveBayes("multinomial").fit(texts, labels).predict_proba(probes)

    np.testing.assert_allclose(found, peer.predict_proba(counter.transform(probes)), atol=1e-4)
