"""`NaiveBayes`: the model as a scikit-learn estimator."""

import warnings
from dataclasses import fields
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils import Tags

from tallybayes.columns.base import Evidence
from tallybayes.jit import Floats
from tallybayes.model import Examples, Model, Settings
from tallybayes.model.attributes import attribute
from tallybayes.model.decision import Threshold, Verdicts, join_verdicts, joined
from tallybayes.model.explanation import Explanation
from tallybayes.model.file import PathLike
from tallybayes.model.labels import Classes, read_labels
from tallybayes.sources import as_examples, recalled, row_batches
from tallybayes.threads import thread_count


def _fitted(name: str) -> Any:
    """One of scikit-learn's fitted attributes, derived when it is read. A model lacks those that don't suit it."""
    return property(lambda self: attribute(self._model, name))


class NaiveBayes(ClassifierMixin, BaseEstimator):
    """A Naive Bayes classifier for texts, tables and matrices. docs/api.md is its reference.

    variant      : "auto" tunes and calibrates itself; "multinomial", "complement", "bernoulli", "gaussian" and
                   "categorical" are the textbook formulas
    alpha        : the smoothing; 1 for the textbook variants unless given
    tune         : False keeps "auto" at its built-in mix
    refine       : add a linear correction to "auto", which is a little more accurate but can't forget or merge
    columns      : {name: Text(), Category() or Number()} overrides the inferred kinds; Text(...) suits a list of texts
    priors       : "learnt", "smoothed", "uniform", or a share for each class, as a list or a dict
    class_weight : "balanced", or a dict from label to weight
    n_jobs       : threads; None is every core
    """

    def __init__(
        self,
        variant: str = "auto",
        *,
        alpha: float | None = None,
        tune: bool = True,
        refine: bool = False,
        columns: Any = None,
        priors: Any = None,
        class_weight: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.variant = variant
        self.alpha = alpha
        self.tune = tune
        self.refine = refine
        self.columns = columns
        self.priors = priors
        self.class_weight = class_weight
        self.n_jobs = n_jobs

    @classmethod
    def wrapping(cls, model: Model, n_jobs: int | None = None) -> Self:
        """A fitted estimator, around a model that it then owns."""
        estimator = cls(**vars(model.settings), n_jobs=n_jobs)
        estimator.model_ = model
        return estimator

    def _settings(self) -> Settings:
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    @property
    def _model(self) -> Model:
        if "model_" not in vars(self):
            raise NotFittedError("This NaiveBayes has learnt nothing yet. Call fit first.")
        return self.model_

    @property
    def classes_(self) -> np.ndarray:
        return self._model.output_labels

    @property
    def estimated_accuracy_(self) -> float | None:
        """From held-out training rows, at the last tuning; None if there was none."""
        return self._model.state.mix.accuracy

    n_features_in_ = _fitted("n_features_in_")
    feature_names_in_ = _fitted("feature_names_in_")
    class_count_ = _fitted("class_count_")
    class_prior_ = _fitted("class_prior_")
    class_log_prior_ = _fitted("class_log_prior_")
    feature_count_ = _fitted("feature_count_")
    feature_log_prob_ = _fitted("feature_log_prob_")
    theta_ = _fitted("theta_")
    var_ = _fitted("var_")
    categories_ = _fitted("categories_")
    n_categories_ = _fitted("n_categories_")
    category_count_ = _fitted("category_count_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.sparse = inputs.allow_nan = inputs.string = inputs.dict = True
        inputs.categorical = self.variant == "categorical"
        inputs.positive_only = self.variant in ("multinomial", "complement")
        tags.classifier_tags.multi_label = True
        tags.classifier_tags.poor_score = inputs.positive_only  # counts can't tell scikit-learn's blobs apart
        return tags

    def set_params(self, **params: Any) -> Self:
        """`n_jobs` holds at once, and the others from the next fit."""
        super().set_params(**params)
        self._use_threads()
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._use_threads()

    def _use_threads(self) -> None:
        if "model_" in vars(self):
            self.model_.threads = thread_count(self.n_jobs)

    # Learning

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """X may also be a file or an iterator of batches; there, and in a frame, the others may name columns.

        Rows of one group, such as one author's, are held out together in tuning.
        """
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected. It was read as y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=2)
        return self._start(self._settings(), as_examples(X, y, sample_weight, groups), tune=True)

    def _start(self, settings: Settings, examples: Any, *, tune: bool) -> Self:
        self.model_ = Model.fit(settings, examples, self.n_jobs, tune=tune)
        self.model_.metadata.update(recalled(examples))
        return self

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows, keeping the mix. `classes` only names priors given as a list: new ones may always come."""
        if "model_" in vars(self):
            self.model_.learn(as_examples(X, y, sample_weight, model=self._model))
            return self
        settings = self._settings()
        if classes is not None:
            declared = read_labels(classes)
            settings = settings.for_part_of(Classes.suiting(declared).having(declared.values))
        return self._start(settings, as_examples(X, y, sample_weight), tune=False)

    def learn_one(self, row: Any, label: Any, weight: float = 1.0) -> Self:
        if "model_" not in self.__dict__:
            return self.partial_fit([row], [label], sample_weight=[weight])
        self.model_.learn_one(row, label, weight)
        return self

    def forget(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Take out rows that were learnt, with these labels and weights. If any wasn't, nothing changes."""
        self._model.forget(as_examples(X, y, sample_weight, model=self._model))
        return self

    def relabel(self, X: Any, old: Any, new: Any, sample_weight: Any = None) -> Self:
        """Forget the rows under their old labels and learn them under the new, as one step."""
        model = self._model
        model.change(
            forget=model.count(Examples(X, old, sample_weight)), learn=model.count(Examples(X, new, sample_weight))
        )
        return self

    def retune(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the mix again, on rows that were learnt or on others. Nothing is counted."""
        self._model.retune(as_examples(X, y, sample_weight, groups, self._model))
        return self

    def merge(self, other: "NaiveBayes") -> Self:
        """A new model of both's rows, with this one's mix and decision."""
        return self.wrapping(self._model.merge(other._model), self.n_jobs)

    def prune(
        self, *, max_terms: int | None = None, max_bytes: int | None = None, by: str = "mutual_information"
    ) -> Self:
        """A new, small model with only the best terms, by "mutual_information", "chi2" or "frequency"."""
        return self.wrapping(self._model.prune(max_terms=max_terms, max_bytes=max_bytes, by=by), self.n_jobs)

    # Deciding

    def choose_threshold(
        self, label: Any, X: Any = None, y: Any = None, *, precision: float | None = None, recall: float | None = None
    ) -> Threshold:
        """Store the threshold that gives `label` this precision or recall on held-out scores.

        Straight after a tuned fit no rows are needed. Otherwise give some: those that were learnt are held out.
        """
        examples = None if X is None else as_examples(X, y, model=self._model)
        return self._model.choose_threshold(label, examples, precision=precision, recall=recall)

    def set_threshold(self, label: Any, probability: float) -> Self:
        self._model.set_threshold(label, probability)
        return self

    def set_costs(self, costs: Any) -> Self:
        """Predict the class of least expected cost: costs[true, predicted], as a matrix or a dict of pairs."""
        self._model.set_costs(costs)
        return self

    def abstain_below(self, confidence: float) -> Self:
        """Have `decide` mark the rows whose label is less probable than this."""
        self._model.abstain_below(confidence)
        return self

    def clear_decision(self) -> Self:
        self._model.clear_decision()
        return self

    # Predicting. `priors` replace the model's own, for that call alone.

    def predict(self, X: Any, *, priors: Any = None) -> Any:
        return joined([self._model.predict(rows, priors) for rows in row_batches(X, self._model)])

    def predict_proba(self, X: Any, *, priors: Any = None) -> Floats:
        return joined([self._model.probabilities(rows, priors) for rows in row_batches(X, self._model)])

    def predict_log_proba(self, X: Any, *, priors: Any = None) -> Floats:
        return joined([self._model.log_probabilities(rows, priors) for rows in row_batches(X, self._model)])

    def predict_joint_log_proba(self, X: Any, *, priors: Any = None) -> Floats:
        return joined([self._model.scores(rows, priors) for rows in row_batches(X, self._model)])

    def predict_one(self, row: Any) -> Any:
        """The label of a text, or of a table's row as a dict."""
        return (self.__dict__.get("model_") or self._model).predict_one(row)

    def decide(self, X: Any, *, top: int = 0, probabilities: bool = False, priors: Any = None) -> Verdicts:
        """Each row's label, its probability and whether the model abstains; with `top`, its likeliest labels too."""
        model, batches = self._model, row_batches(X, self._model)
        return join_verdicts([model.decide(rows, priors, top=top, probabilities=probabilities) for rows in batches])

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share of rows whose label, or whole set of labels, is right."""
        return self._model.accuracy(as_examples(X, y, sample_weight, model=self._model))

    # Explaining

    def explain(self, row: Any, label: Any = None, against: Any = None) -> Explanation:
        """Why `label`, by default the prediction, rather than `against`, by default the likeliest other."""
        return self._model.explain(row, label, against)

    def top_terms(self, label: Any, count: int = 20) -> list[Evidence]:
        """The words and phrases that mark a class."""
        return self._model.top_terms([label], count)[0]

    def importance(self) -> dict[str, float]:
        """How much each column moves the decision."""
        return self._model.importance()

    def scorecard(self, label: Any = None, against: Any = None) -> Any:
        """An Arrow table of the points for each column and value."""
        return self._model.scorecard(label, against)

    def info(self) -> dict[str, Any]:
        return self._model.info()

    def save(self, path: PathLike) -> None:
        self._model.save(path)


def load(path: PathLike, n_jobs: int | None = None) -> NaiveBayes:
    """The model in a file that `save` or the command line wrote."""
    return NaiveBayes.wrapping(Model.load(path, n_jobs), n_jobs)
