"""Priors, class weights and sample weights."""

import numpy as np
import pandas as pd
import pytest
from corpora import MAIL_LABELS, MAIL_TEXTS, topics

from tallybayes import InputError, NaiveBayes, load


def fit(variant="auto", weights=None, **options):
    return NaiveBayes(variant, **options).fit(MAIL_TEXTS, MAIL_LABELS, sample_weight=weights)


def priors_of(model, **options):
    return pytest.approx(model.predict_proba([""], **options)[0].tolist(), abs=1e-9)


@pytest.mark.parametrize("variant", ["auto", "multinomial", "complement"])
@pytest.mark.parametrize(
    ("options", "priors"),
    [
        ({"priors": "learnt"}, [0.6, 0.4]),
        ({"priors": "smoothed"}, [7 / 12, 5 / 12]),
        ({"priors": "uniform"}, [0.5, 0.5]),
        ({"priors": [0.9, 0.1]}, [0.9, 0.1]),
        ({"priors": np.array([1.0, 0.0])}, [1, 0]),
        ({"priors": {"spam": 0.1, "ham": 0.9}}, [0.9, 0.1]),
        ({"priors": pd.Series({"spam": 0.1, "ham": 0.9})}, [0.9, 0.1]),
        ({"class_weight": "balanced"}, [0.5, 0.5]),
        ({"priors": "learnt", "class_weight": {"spam": 6}}, [0.2, 0.8]),
        ({"priors": [0.9, 0.1], "class_weight": {"spam": 9, "ham": 1}}, [0.5, 0.5]),
    ],
)
def test_priors_are_in_force_also_after_saving(variant, options, priors, tmp_path):
    model = fit(variant, **options)
    model.save(tmp_path / "m.tally")

    assert priors == priors_of(model)
    assert priors == priors_of(load(tmp_path / "m.tally"))


def test_the_complement_variant_has_equal_priors_unless_asked():
    assert priors_of(fit("complement")) == [0.5, 0.5]


@pytest.mark.parametrize("variant", ["auto", "multinomial", "complement", "bernoulli"])
def test_priors_at_prediction_time_equal_training_with_them(variant):
    model = fit(variant, class_weight={"spam": 3})
    before = model.predict_proba(MAIL_TEXTS)

    found = model.predict_proba(MAIL_TEXTS, priors=[0.99, 0.01])

    assert found == pytest.approx(fit(variant, priors=[0.99, 0.01]).predict_proba(MAIL_TEXTS))
    assert set(model.predict(MAIL_TEXTS, priors={"ham": 1, "spam": 0})) == {"ham"}
    assert np.array_equal(model.predict_proba(MAIL_TEXTS), before)


def test_priors_hold_through_partial_fit():
    model = NaiveBayes(priors=[0.1, 0.9]).partial_fit(["lunch"], ["ham"], classes=["spam", "ham"])

    assert priors_of(model.learn_one("cash", "spam").learn_one("noon", "ham")) == [0.1, 0.9]
    for learn in (lambda: model.learn_one("goal", "sport"), lambda: model.partial_fit(["goal"], ["sport"])):
        with pytest.raises(InputError, match="no number for the classes 'sport'"):
            learn()


def test_priors_that_add_up_but_for_rounding_are_accepted():
    model = NaiveBayes(priors=[0.1] * 10).fit(MAIL_TEXTS, range(10))

    assert priors_of(model) == [0.1] * 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priors": [0.5, 0.6]}, "add up to 1.1"),
        ({"priors": [1.0]}, "1 priors for 2 classes"),
        ({"priors": [1.5, -0.5]}, "holds -0.5"),
        ({"priors": [np.nan, 1]}, "holds nan"),
        ({"priors": np.array(1.0)}, "a share for each class"),
        ({"priors": "flat"}, "'uniform'"),
        ({"priors": {"ham": 0.5, "spma": 0.5}}, "'spam', but for 'spma'"),
        ({"class_weight": {"spma": 2}}, "names 'spma'"),
        ({"class_weight": {"Spam": 2}}, "'spam' and 'Spam'"),
        ({"class_weight": {"spam": 1e308}}, "holds 1e"),
        ({"class_weight": {"spam": 0, "ham": 0}}, "weight of 0"),
        ({"class_weight": [1, 2]}, "'balanced'"),
        ({"class_weight": "balanced", "priors": [0.9, 0.1]}, "Leave one out"),
        ({"variant": "normal"}, "'multinomial'"),
        ({"variant": "gaussian"}, "can't read the text"),
        ({"variant": "multinomial", "alpha": -1}, "alpha is -1"),
        ({"variant": "multinomial", "alpha": 1e308}, "alpha is 1e"),
        ({"alpha": 0}, "needs some smoothing"),
        ({"tune": "no"}, "True or False"),
        ({"variant": "multinomial", "refine": True}, "builds on the tuned model"),
        ({"n_jobs": 0}, "n_jobs is 0"),
    ],
)
def test_a_bad_setting_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        fit(**options)


def test_settings_from_a_numpy_grid_can_be_saved(tmp_path):
    fit(tune=np.False_, alpha=np.float32(0.5), class_weight={np.str_("spam"): np.int64(2)}).save(tmp_path / "m.tally")

    assert load(tmp_path / "m.tally").class_weight == {"spam": 2}


def test_a_class_weight_may_name_a_class_that_is_not_there_yet_or_any_more():
    model = NaiveBayes(class_weight={"spam": 3}).learn_one("lunch", "ham").learn_one("cash", "spam")

    assert priors_of(model) == [0.25, 0.75]
    assert model.forget(["cash"], ["spam"]).predict_one("cash") == "ham"


def test_balancing_finds_more_of_a_rare_class():
    train, (texts, labels) = topics(1000, shares=(19, 1)), topics(1000, seed=1, shares=(0, 1))

    plain, balanced = (NaiveBayes(class_weight=w).fit(*train).score(texts, labels) for w in (None, "balanced"))

    assert balanced > plain + 0.1


@pytest.mark.parametrize("variant", ["auto", "multinomial", "bernoulli"])
def test_a_weight_of_two_is_two_copies(variant):
    copied = NaiveBayes(variant).fit(MAIL_TEXTS + MAIL_TEXTS[:3], MAIL_LABELS + MAIL_LABELS[:3])

    assert fit(variant, [2] * 3 + [1] * 7).model_.to_bytes() == copied.model_.to_bytes()


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_class_whose_rows_weigh_nothing_is_absent(class_weight):
    model = NaiveBayes(class_weight=class_weight)
    model.fit([*MAIL_TEXTS, "goal"], [*MAIL_LABELS, "sport"], sample_weight=[1] * 10 + [0])

    assert model.model_.to_bytes() == fit(class_weight=class_weight).model_.to_bytes()


@pytest.mark.parametrize("weights", [[-1] + [1] * 9, [np.nan] + [1] * 9, [np.inf] * 10, [0] * 10, [1, 1], ["x"] * 10])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="weight"):
        fit(weights=weights)


def test_priors_of_several_labels_are_each_labels_own():
    model = NaiveBayes(priors={"a": 0.9, "b": 0.8}).fit(["x", "y", "z"], [["a"], ["a", "b"], []])

    assert priors_of(model) == [0.9, 0.8]
    assert priors_of(model, priors="uniform") == [0.5, 0.5]
