"""Learning more, forgetting, merging, pruning and the limits on them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from corpora import MAIL_LABELS, MAIL_TEXTS, tagged, topics
from sklearn.exceptions import NotFittedError

from tallybayes import InputError, NaiveBayes, Text, limits, load
from tallybayes.columns.text import weights
from tallybayes.errors import DataWarning
from tallybayes.model import Examples, Model, Settings


def content(model):
    return model.model_.to_bytes()


def terms_in(model):
    return model.info()["columns"][0]["terms"]


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError):
        NaiveBayes().predict(["a"])


def test_a_stream_of_batches_gives_the_model_of_one_batch(monkeypatch):
    monkeypatch.setattr("tallybayes.model.sample.BYTES", 50_000)  # so that tuning has only a sample of the rows
    texts, labels = topics(900, shares=(8, 3, 1))
    batches = (Examples(texts[at : at + 70], labels[at : at + 70]) for at in reversed(range(0, 900, 70)))

    assert Model.fit(Settings(), batches).to_bytes() == content(NaiveBayes().fit(texts, labels))


@pytest.mark.parametrize(
    ("texts", "labels", "weights"),
    [
        (["cash now"], ["spam"], None),  # though every one of its terms was learnt
        ([MAIL_TEXTS[0].lower()], ["spam"], None),
        ([MAIL_TEXTS[0]], ["ham"], None),
        ([MAIL_TEXTS[0]], ["eggs"], None),
        ([MAIL_TEXTS[0]] * 2, ["spam"] * 2, None),
        ([MAIL_TEXTS[0]], ["spam"], [1.5]),
        ([""], ["spam"], None),
    ],
)
def test_a_row_that_was_never_learnt_is_not_forgotten(texts, labels, weights):
    model = NaiveBayes("multinomial").fit([*MAIL_TEXTS, "win cash now"], [*MAIL_LABELS, "spam"])
    stored = content(model)

    with pytest.raises(InputError, match="never learnt"):
        model.forget([MAIL_TEXTS[1], *texts], ["spam", *labels], weights and [1, *weights])

    assert content(model) == stored


def test_a_refusal_keeps_the_held_out_scores(three_topics):
    with pytest.raises(InputError):
        three_topics.forget(["qq"], ["c0"])
    with pytest.raises(InputError):
        three_topics.learn_one("qq", "c0", 1e12)

    assert three_topics.choose_threshold("c0", precision=0.6).precision >= 0.6


@pytest.mark.parametrize("options", [Text(), Text(ngram_range=(2, 3))])
@pytest.mark.parametrize("variant", ["auto", "multinomial"])
def test_what_is_forgotten_leaves_the_file(variant, options, tmp_path):
    secrets, path = ["zanzibarquixote", "jxqvk", "鑫", "grievance"], tmp_path / "m.tally"
    text = " ".join(secrets[:3])
    model = NaiveBayes(variant, columns=options).fit([*MAIL_TEXTS, text], [*MAIL_LABELS, secrets[3]])
    model.set_threshold(secrets[3], 0.5).save(path)
    assert all(secret.encode() in path.read_bytes() for secret in secrets)

    load(path).forget([text], [secrets[3]]).save(path)

    assert not any(secret.encode()[:5] in path.read_bytes() for secret in secrets)


def test_a_rule_about_a_forgotten_class_goes_with_it(mails):
    mails.learn_one("goal", "sport").set_threshold("sport", 0.0).forget(["goal"], ["sport"])

    assert mails.learn_one("goal", "sport").info()["thresholds"] == []


def test_a_model_may_forget_everything_and_start_again(mails, tmp_path):
    mails.forget(MAIL_TEXTS, MAIL_LABELS).save(tmp_path / "m.tally")
    emptied = load(tmp_path / "m.tally")

    assert (emptied.info()["rows"], terms_in(emptied), emptied.classes_.tolist()) == (0, 0, [])
    with pytest.raises(InputError, match="no labelled rows"):
        emptied.predict_one("cash")
    assert emptied.learn_one("goal", "sport").predict_one("cash") == "sport"


def test_relabelling_equals_having_learnt_the_right_label():
    wrong = NaiveBayes(tune=False).fit(MAIL_TEXTS, ["typo", *MAIL_LABELS[1:]])

    wrong.relabel(MAIL_TEXTS[:1], ["typo"], ["spam"])

    assert content(wrong) == content(NaiveBayes(tune=False).fit(MAIL_TEXTS, MAIL_LABELS))


@pytest.mark.parametrize("new", ["Ham", 0.5])
def test_relabelling_is_one_step(mails, new):
    mails.learn_one("goal", "sport")
    stored = content(mails)

    with pytest.raises(InputError):
        mails.relabel(["goal"], ["sport"], [new])

    assert content(mails) == stored


def test_relabelling_may_respell_a_class():
    model = NaiveBayes().fit(["cash", "lunch"], ["Spam", "ham"]).relabel(["cash"], ["Spam"], ["spam"])

    assert model.classes_.tolist() == ["ham", "spam"]


def test_info_counts_the_rows_since_tuning_and_since_a_threshold(mails):
    mails.learn_one("a", "ham").set_threshold("spam", 0.9).partial_fit(["b", "c"], ["ham", "ham"])

    assert (mails.info()["rows_since_tuning"], mails.info()["thresholds"][0]["rows_since"]) == (3, 2)
    assert mails.forget(MAIL_TEXTS[1:], MAIL_LABELS[1:]).info()["rows_since_tuning"] == 0
    assert mails.retune(["a"], ["ham"]).learn_one("d", "ham").info()["rows_since_tuning"] == 1


def test_merging_makes_a_new_model_with_the_receivers_decision(mails):
    other = NaiveBayes().fit(["goal", "cash"], ["sport", "spam"]).abstain_below(0.9)
    before = content(mails.set_threshold("spam", 0.7)), content(other)

    both = mails.merge(other).learn_one("free goal", "sport")

    assert (content(mails), content(other)) == before
    assert (both.info()["class_rows"], both.info()["abstain_below"]) == ([6, 5, 2], 0)
    assert both.info()["thresholds"][0]["probability"] == 0.7
    assert mails.merge(mails).info()["class_rows"] == [12, 8]


@pytest.mark.parametrize(
    ("options", "difference"),
    [
        ({"variant": "multinomial"}, "variant: 'auto' against 'multinomial'"),
        ({"alpha": 0.5}, "alpha: None against 0.5"),
        ({"priors": "uniform"}, "priors"),
        ({"class_weight": {"spam": 2}}, "class_weight"),
        ({"columns": Text(ngram_range=(1, 3))}, r"ngram_range of column 'text': \(1, 2\) against \(1, 3\)"),
        ({"columns": Text(stop_words="english")}, "stop_words"),
        ({"columns": Text(simplify=False)}, "simplify"),
        ({"columns": Text(max_df=1)}, "max_df of column 'text': 1.0 against 1"),
        ({"refine": True}, "refined"),
    ],
)
def test_merging_names_a_difference_in_options(mails, options, difference):
    with pytest.raises(InputError, match=difference):
        mails.merge(NaiveBayes(**options).fit(MAIL_TEXTS, MAIL_LABELS))


@pytest.mark.parametrize(
    ("rows", "labels", "difference"),
    [(["a"], [1], "type of label"), (["a"], [["ham"]], "form of labels"), ({"body": ["a"]}, ["ham"], "'body'")],
)
def test_merging_names_a_difference_in_data(mails, rows, labels, difference):
    with pytest.raises(InputError, match=difference):
        mails.merge(NaiveBayes(columns=Text()).fit(rows, labels))


def test_the_order_of_a_dict_is_no_difference():
    one, other = (
        NaiveBayes(priors=priors).fit(MAIL_TEXTS, MAIL_LABELS)
        for priors in ({"ham": 0.7, "spam": 0.3}, {"spam": 0.3, "ham": 0.7})
    )

    assert one.merge(other).info()["rows"] == 20


def test_a_refined_model_says_that_it_cannot_forget():
    with pytest.raises(InputError, match="refined model can't forget"):
        NaiveBayes(refine=True).fit(MAIL_TEXTS, MAIL_LABELS).forget(MAIL_TEXTS[:1], MAIL_LABELS[:1])


def test_a_prediction_after_learning_derives_only_the_weights_of_its_own_terms():
    model = NaiveBayes(tune=False).fit(*topics(2000))

    model.learn_one("win cash", "c0").predict(["win"])

    scorer = model.model_.tally.columns["text"].scorer
    assert 0 < scorer.setup[weights.FREE] < 50 < terms_in(model) / 1000


def test_predicting_leaves_the_estimator_unchanged(mails):
    before = dict(vars(mails)), content(mails)

    mails.predict(["qq"]), mails.predict_one("qq zz"), mails.explain("qq"), mails.top_terms("spam")

    assert (vars(mails), content(mails)) == before


def test_threads_may_predict_while_another_learns(three_topics):
    model, (texts, labels), done = three_topics, topics(60, seed=1, shares=(1, 1, 1, 1)), threading.Event()
    twin = NaiveBayes.wrapping(model.model_.copy())
    states = [twin.predict_proba(texts[:1])[0]]
    states += [
        twin.learn_one(text, label).predict_proba(texts[:1])[0] for text, label in zip(texts, labels, strict=True)
    ]

    def watch(ask):
        seen = [ask()]
        while not done.wait(0.001):
            seen.append(ask())
        return seen

    with ThreadPoolExecutor() as pool:
        asks = [
            lambda: model.predict_proba(texts * 20)[0].max(),
            lambda: model.explain(texts[0]).probability,
            lambda: model.model_.decide_one(texts[0]).probability[0],
        ]
        watchers = [pool.submit(watch, ask) for ask in asks]
        try:
            for row, (text, label) in enumerate(zip(texts, labels, strict=True)):
                model.learn_one(text, label) if row % 3 else model.partial_fit([text], [label])
                done.wait(0.002)
        finally:
            done.set()

    seen = np.concatenate([watcher.result() for watcher in watchers])
    assert np.abs(seen[:, None] - [state.max() for state in states]).min(axis=1).max() < 1e-9
    assert content(model) == content(twin)


def test_threads_that_learn_at_once_all_count():
    texts, labels = topics(200, shares=(1, 1, 1))
    model = NaiveBayes(tune=False).fit(texts[:1], labels[:1])

    def learn(row):
        model.learn_one(texts[row], labels[row]) if row % 2 else model.partial_fit([texts[row]], [labels[row]])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(learn, range(1, 200)))

    assert content(model) == content(NaiveBayes(tune=False).fit(texts, labels))


# Slim models


def pruned(model, **size):
    with pytest.warns(DataWarning, match="can't forget"):
        return model.prune(**size)


@pytest.mark.parametrize("by", ["mutual_information", "chi2"])
@pytest.mark.parametrize("options", [{}, {"variant": "multinomial"}, {"refine": True}], ids=repr)
def test_pruning_keeps_the_terms_that_tell(options, by):
    model, test = NaiveBayes(**options).fit(*topics(1500)), topics(1000, seed=1)
    stored = content(model)

    slim = pruned(model, max_terms=400, by=by)

    assert terms_in(slim) == 400 < terms_in(model) / 20
    assert slim.score(*test) > model.score(*test) - 0.03
    assert content(model) == stored


@pytest.mark.parametrize("tune", [True, False])
def test_a_pruned_model_is_about_as_sure_as_it_is_right(tune):
    train, test = (topics(2000, seed=seed, shares=(1,) * 6, length=40, signal=0.12) for seed in (0, 1))

    slim = pruned(NaiveBayes(tune=tune).fit(*train), max_terms=60)

    assert slim.predict_proba(test[0]).max(axis=1).mean() == pytest.approx(slim.score(*test), abs=0.1)


def test_pruning_makes_up_for_each_of_several_labels():
    whole, (texts, tags) = NaiveBayes().fit(*tagged(1000)), tagged(1000, seed=1)
    slim, as_it_was = (pruned(whole, max_terms=60) for _ in range(2))
    as_it_was.model_.state.mix = whole.model_.state.mix
    truth = [[label in own for label in whole.classes_] for own in tags]

    errors = [np.mean((model.predict_proba(texts) - truth) ** 2) for model in (slim, as_it_was)]

    assert errors[0] < errors[1]


def test_pruning_a_textbook_model_equals_selecting_its_terms():
    train, probes = topics(300), topics(20, seed=1)[0]
    selecting = NaiveBayes("multinomial", columns=Text(max_features=50, select="chi2")).fit(*train)

    slim = pruned(NaiveBayes("multinomial").fit(*train), max_terms=50, by="chi2")

    assert slim.predict_proba(probes) == pytest.approx(selecting.predict_proba(probes))


def test_a_pruned_model_fits_its_size_and_says_what_it_cannot_do(tmp_path):
    texts, labels = tagged(300)
    pruned(NaiveBayes().fit(texts, labels), max_bytes=10_000).save(tmp_path / "m.tally")
    slim = load(tmp_path / "m.tally")

    assert 7_000 < (tmp_path / "m.tally").stat().st_size <= 10_000
    assert (slim.info()["exact"], slim.estimated_accuracy_) == (False, None)
    assert slim.learn_one("goal", ["sport"]).explain("goal", "sport").evidence[0].weight > 0
    with pytest.raises(InputError, match="pruned"):
        slim.forget(texts[:1], labels[:1])
    assert not NaiveBayes().fit(texts, labels).merge(slim).info()["exact"]


@pytest.mark.parametrize("size", [{}, {"max_terms": 0}, {"max_bytes": 100}, {"max_terms": 5, "by": "luck"}])
def test_pruning_refuses_what_it_cannot_do(mails, size):
    with pytest.raises(InputError):
        mails.prune(**size)


# Limits


@pytest.mark.parametrize("one_by_one", [False, True])
def test_a_vocabulary_keeps_to_its_budget(one_by_one):
    texts, labels = topics(400, signal=0.4)
    model = NaiveBayes(columns=Text(max_terms=2000))

    with pytest.warns(DataWarning, match="budget of 2,000 terms"):
        for some in [*zip(texts, labels, strict=True)] if one_by_one else [(texts, labels)]:
            model.learn_one(*some) if one_by_one else model.fit(*some)
            assert terms_in(model) <= 2000

    assert not model.info()["exact"]
    assert model.score(*topics(300, seed=1, signal=0.4)) > 0.9


def test_a_budget_keeps_some_terms_when_all_are_as_rare():
    with pytest.warns(DataWarning, match="budget"):
        model = NaiveBayes("multinomial", columns=Text(max_terms=100)).fit([f"w{n}" for n in range(200)], [0, 1] * 100)

    assert terms_in(model) == 50


def test_a_text_past_the_limit_is_refused(mails):
    text = " " * (limits.TEXT_BYTES + 1)

    for call in (
        lambda: mails.predict(["a", text]),
        lambda: mails.predict_one(text),
        lambda: mails.learn_one(text, "ham"),
    ):
        with pytest.raises(InputError, match="past the limit of 64 MB"):
            call()


def test_too_many_classes_or_columns_are_refused():
    many = limits.CLASSES + 1

    with pytest.raises(InputError, match="20,001 classes, past the limit"):
        NaiveBayes().fit(["a"] * many * 3, np.arange(many * 3) // 3)
    with pytest.raises(InputError, match="20,001 columns, past the limit"):
        NaiveBayes().fit(["a", "b"], np.eye(2, many))
    with pytest.raises(InputError, match="10,001 columns, past the limit"):
        NaiveBayes().fit({str(name): ["a"] for name in range(limits.COLUMNS + 1)}, ["x"])


def test_a_class_for_nearly_each_row_is_questioned():
    with pytest.warns(DataWarning, match="nearly one for each row"):
        NaiveBayes("multinomial").fit(["a"] * 100, range(100))
    with pytest.raises(InputError, match="nearly one for each row"):
        NaiveBayes().fit(["a"] * 3000, range(3000))


@pytest.mark.filterwarnings("error")
def test_many_labels_of_a_multi_label_model_are_not_questioned():
    assert len(NaiveBayes("multinomial").fit(["a"] * 2100, [[row] for row in range(2100)]).classes_) == 2100


def test_classes_that_a_model_has_are_not_questioned_again():
    model = NaiveBayes("multinomial").fit(["a"] * 7500, np.arange(7500) // 3)

    assert model.partial_fit(["b"] * 2500, range(2500)).forget(["a"] * 2500, range(2500)).info()["rows"] == 7500


@pytest.mark.parametrize(("variant", "weight"), [("auto", 1e10), ("multinomial", 1e9), ("bernoulli", 1e12)])
def test_counts_never_overflow(variant, weight):
    texts = [" ".join(f"w{n}" for n in range(2000)), "w1"]

    with pytest.raises(InputError, match="Scale the weights down"):
        NaiveBayes(variant).fit(texts, [0, 1], sample_weight=[weight, 1])
