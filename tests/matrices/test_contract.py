"""scikit-learn's contract, and the tools that lean on it."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from joblib.externals.loky import get_reusable_executor
from matrix_samples import FORMS, counts, model_of
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, VotingClassifier
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from tallybayes import NaiveBayes, Text, Vectorizer, load

TOPICS = {"spam": ("win", "cash", "免费"), "work": ("report", "meeting", "会议"), "home": ("dinner", "mum", "回家")}
LABELS = [label for label in TOPICS for _ in range(9)]
TEXTS = [f"{first} and {second}" for words in TOPICS.values() for first in words for second in words]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [NaiveBayes(), *map(model_of, FORMS)], ids=str)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None)
    failed = {result["check_name"]: str(result["exception"]) for result in results if result["status"] == "failed"}

    if estimator.variant in ("multinomial", "complement"):
        # This check ignores the tag `positive_only`, whose own check demands that negative values be refused.
        assert "Negative values" in failed.pop("check_class_weight_classifiers", "Negative values")
    assert not failed
    assert len(results) > 60


@pytest.mark.parametrize("variant", ["multinomial", "complement"])
def test_class_weights_on_counts(variant):
    matrix, labels = counts()

    assert (NaiveBayes(variant, class_weight={0: 1e6, 1: 1e-4, 2: 1e-4}).fit(matrix, labels).predict(matrix) == 0).all()


@pytest.mark.parametrize("container", [list, np.array, pd.Series, lambda rows: pd.DataFrame({"note": rows})])
def test_searching_and_cross_validating_on_texts(container):
    grid = {"variant": ["auto", "complement"], "columns": [Text(), Text(ngram_range=(1, 1))]}
    search = GridSearchCV(NaiveBayes(), grid, cv=3, scoring="f1_macro", error_score="raise")

    assert search.fit(container(TEXTS), LABELS).predict(container(["免费 cash"])).tolist() == ["spam"]
    assert cross_val_predict(NaiveBayes(), container(TEXTS), LABELS, cv=3, method="predict_proba").shape == (27, 3)


@pytest.mark.parametrize(
    "model",
    [
        OneVsRestClassifier(NaiveBayes()),
        CalibratedClassifierCV(NaiveBayes("multinomial"), cv=3),
        VotingClassifier([("auto", NaiveBayes()), ("plain", NaiveBayes("bernoulli"))], voting="soft"),
        make_pipeline(Vectorizer(), SelectKBest(chi2, k=12), NaiveBayes()),
        make_pipeline(Vectorizer(), BaggingClassifier(NaiveBayes("multinomial"), random_state=0)),
        make_pipeline(Vectorizer(), AdaBoostClassifier(NaiveBayes("multinomial"), n_estimators=3)),
    ],
    ids=lambda model: " ".join(str(model).split())[:50],
)
def test_inside_other_estimators(model):
    fitted = pickle.loads(pickle.dumps(clone(model).fit(TEXTS, LABELS)))

    assert fitted.predict(["win cash", "会议", "mum dinner"]).tolist() == ["spam", "work", "home"]


def test_samplers_of_imbalanced_learn():
    column, labels = np.array(TEXTS[6:], object)[:, None], LABELS[6:]
    repeating = make_sampling_pipeline(RandomOverSampler(random_state=0), NaiveBayes()).fit(column, labels)
    blending = make_sampling_pipeline(Vectorizer(idf=True), SMOTE(k_neighbors=2, random_state=0), NaiveBayes())
    blending.fit(TEXTS[6:], labels)

    assert repeating[-1].class_count_.tolist() == blending[-1].class_count_.tolist() == [9, 9, 9]
    assert repeating.predict(column).tolist() == blending.predict(TEXTS[6:]).tolist() == labels


def test_worker_processes():
    pipeline = make_pipeline(Vectorizer(), NaiveBayes("multinomial"))
    fitted = NaiveBayes("multinomial").fit(TEXTS, LABELS)
    with joblib.parallel_config("loky", n_jobs=2):
        scores = cross_val_score(pipeline, TEXTS, LABELS, cv=3, scoring="neg_log_loss", error_score="raise")
        [far] = joblib.Parallel()([joblib.delayed(fitted.predict_proba)(TEXTS)])
    get_reusable_executor(reuse=True).shutdown()

    assert_allclose(scores, cross_val_score(pipeline, TEXTS, LABELS, cv=3, scoring="neg_log_loss"))
    assert_array_equal(far, fitted.predict_proba(TEXTS))


def test_threads_follow_n_jobs_after_fitting():
    model = NaiveBayes("multinomial", n_jobs=3).fit(TEXTS, LABELS)

    assert pickle.loads(pickle.dumps(model)).model_.threads == 3
    assert model.set_params(n_jobs=5).model_.threads == 5


@pytest.mark.parametrize("variant", ["auto", "gaussian"])
def test_the_names_of_the_columns_survive_saving(variant, tmp_path):
    matrix, labels = counts(width=3)
    table = pd.DataFrame(matrix, columns=[*"abc"])
    NaiveBayes(variant).fit(table, labels).save(tmp_path / "m.tally")
    model = load(tmp_path / "m.tally")

    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (3, ["a", "b", "c"])
    assert not hasattr(NaiveBayes(variant).fit(matrix, labels), "feature_names_in_")
    assert_allclose(clone(model).fit(table, labels).predict_proba(matrix), model.predict_proba(matrix))


def test_a_model_lacks_the_attributes_that_have_no_meaning():
    model = NaiveBayes().fit(TEXTS, LABELS)

    assert not hasattr(model, "n_features_in_")
    assert not hasattr(NaiveBayes(), "class_count_")
    assert not hasattr(NaiveBayes("gaussian").fit({"a": [1.0, 2.0], "b": ["x", "y"]}, [0, 1]), "theta_")
    with pytest.raises(AttributeError, match=r"theta_ has no meaning .* class_count_"):
        _ = model.theta_
