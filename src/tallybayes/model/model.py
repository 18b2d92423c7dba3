"""`Model`: the one owner of a classifier's state. Every face of the product calls it."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict, replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from tallybayes.atomic import replacing
from tallybayes.columns.base import ONE, Evidence
from tallybayes.columns.table import as_table, select_one
from tallybayes.columns.text.single import SCORE
from tallybayes.errors import DataWarning, InputError, listed
from tallybayes.jit import Floats
from tallybayes.model import file, storage
from tallybayes.model.batch import Batch, Examples
from tallybayes.model.decision import Decision, Threshold, Verdicts, checked_share, join_verdicts, joined
from tallybayes.model.explanation import Explanation, explain
from tallybayes.model.held_out import HeldOut
from tallybayes.model.labels import INDICATOR, Classes
from tallybayes.model.mix import Mix
from tallybayes.model.quick import LONGEST, Quick
from tallybayes.model.sample import Sample
from tallybayes.model.settings import Settings
from tallybayes.model.storage import State
from tallybayes.model.tally import Tally, check_same
from tallybayes.model.weights import Weights
from tallybayes.threads import thread_count

Result = TypeVar("Result")
Stream = Examples | Iterable[Examples]


def _each(examples: Stream) -> Iterator[Examples]:
    return iter([examples] if isinstance(examples, Examples) else examples)


class Model:
    """Threads may share a model. A call that fails leaves it as it was."""

    def __init__(self, state: State, n_jobs: int | None = None) -> None:
        self.state, self.threads = state, thread_count(n_jobs)
        self.held_out: HeldOut | None = None  # the last tuning's scores, until the tally changes; never saved
        self._lock = threading.RLock()
        self._weights: Weights | None = None
        self._quick: Quick | None = None

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @property
    def tally(self) -> Tally:
        return self.state.tally

    @property
    def classes(self) -> Classes:
        return self.state.tally.classes

    @property
    def decision(self) -> Decision:
        return self.state.decision

    @property
    def metadata(self) -> dict[str, Any]:
        return self.state.metadata

    @property
    def weights(self) -> Weights:
        """Good until the model next changes."""
        with self._lock:
            if self._weights is None:
                self._quick, self._weights = None, Weights(self.settings, self.tally, self.state.mix)
            return self._weights

    def _changed(self) -> None:
        self._weights = self._quick = self.held_out = None

    def _quick_for(self, row: Any) -> Quick | None:
        if type(row) is not str or len(row) > LONGEST:
            return None
        self._quick = self._quick or Quick.of(self.weights, self.state.mix)
        return self._quick

    # Learning

    @classmethod
    def fit(cls, settings: Settings, examples: Stream, n_jobs: int | None = None, *, tune: bool = True) -> "Model":
        """Count the rows in one pass, then tune on a sample of them. With tune=False, only count."""
        threads, sample, rows, stream = thread_count(n_jobs), Sample(), 0, _each(examples)
        first = next(stream, None)
        if first is None:
            raise InputError("There are no rows to learn from. Give some, with their labels.")
        tally, batch = Tally.suiting(first, settings.variant, settings.columns, refined=settings.refine)
        batches = chain([batch], map(tally.read, stream))
        del first
        for batch in batches:
            tally.count(batch, threads)
            rows += len(batch)
            if tune and settings.is_tuned:
                sample.add(batch, tally.columns)
        tally.advise(rows)
        if tune:  # otherwise more classes may be on their way
            settings.check_class_weight(tally.classes)
        return cls.from_tally(settings, tally, sample, n_jobs)

    @classmethod
    def from_tally(cls, settings: Settings, tally: Tally, sample: Sample, n_jobs: int | None = None) -> "Model":
        """A model of rows that are already counted, tuned on the sample of them unless it is empty."""
        if not len(tally.classes):
            raise InputError("There are no labelled rows to learn from, or all their weights are zero. Give some.")
        model = cls(State(settings.for_part_of(tally.classes), tally), n_jobs)
        model.weights  # noqa: B018  # refuses priors and options that don't suit these rows
        if sample.rows_seen:
            model._tune(sample.batch(tally.columns).under(tally.classes), all_learnt=True)
        return model

    def count(self, examples: Stream) -> Tally:
        """A tally of just these rows, for `change`. The model stays as it is, and free for other threads."""
        counted = self.tally.empty()
        for some in _each(examples):
            counted.count(counted.read(some), self.threads)
        return counted

    def change(self, *, learn: Tally | None = None, forget: Tally | None = None) -> None:
        """Forget some rows and learn others, as one step."""
        with self._lock:
            if forget is not None and self.settings.refine:
                raise InputError("A refined model can't forget. Train it again without those rows, or without refine.")
            if learn is not None:
                self._check_priors(learn.classes)
            held_out = self.held_out
            self._changed()
            self.held_out = held_out  # a refusal leaves it be
            if forget is not None:
                self.tally.subtract(forget)
            try:
                if learn is not None:
                    self.tally.add(learn)
            except InputError:
                if forget is not None:
                    self.tally.add(forget)
                raise
            self.held_out = None

    def learn(self, examples: Stream) -> None:
        self.change(learn=self.count(examples))

    def forget(self, examples: Stream) -> None:
        self.change(forget=self.count(examples))

    def learn_one(self, row: Any, label: Any, weight: float = 1.0) -> None:
        with self._lock:
            quick = self._quick_for(row) if weight == 1 and (self._quick or self._learns_quickly()) else None
            if quick and quick.learn(row, label):
                self._weights = self.held_out = None
                return
            batch = self.tally.read(Examples([row], [label], None if weight == 1 else [weight]))
            self._check_priors(batch.classes)
            self._changed()
            self.tally.count(batch, 1)

    def _learns_quickly(self) -> bool:
        """Whether weighing is cheap enough to be worth it for the quick way."""
        return len(self.classes) > 0 and not any(column.scorer.needs_corpus for column in self.tally.text_columns())

    def _check_priors(self, newcomers: Classes) -> None:
        if any(label not in self.classes.index for label in newcomers.values):
            classes = self.classes.having([*self.classes.values, *newcomers.values])
            self.settings.log_priors(classes, np.ones(classes.n_slots))

    def merge(self, other: "Model") -> "Model":
        """A new model of both's rows, with this one's mix and decision."""
        if self.settings.refine or other.settings.refine:
            raise InputError(
                "A refined model can't merge. Train the parts without refine, or one model on all the rows."
            )
        check_same(storage.describe_settings(self.settings), storage.describe_settings(other.settings))
        both = self.copy()
        with other._lock:
            both.change(learn=other.tally)
        return both

    def copy(self) -> "Model":
        with self._lock:
            return Model(replace(self.state, tally=self.tally.copy(), metadata=deepcopy(self.metadata)), self.threads)

    # Tuning

    def retune(self, examples: Stream) -> None:
        """Fit the mix again, on rows that the model has learnt or on others. The tally doesn't change."""
        if self.settings.variant != "auto":
            raise InputError(f"The variant {self.settings.variant!r} has nothing to tune. Train a model with 'auto'.")
        sample = self._sample(examples)
        with self._lock:
            self._tune(sample, all_learnt=False)

    def _sample(self, examples: Stream) -> Batch:
        sample = Sample()
        for some in _each(examples):
            sample.add(self.tally.read(some), self.tally.columns)
        if not sample.rows_seen:
            raise InputError("There are no labelled rows to score. Give some.")
        batch = sample.batch(self.tally.columns)
        if strangers := [label for label in batch.classes.values if label not in self.classes.index]:
            raise InputError(f"The model has no class {listed(strangers)}. Learn those rows first, or leave them out.")
        return batch.under(self.classes)

    def _tune(self, sample: Batch, *, all_learnt: bool) -> None:
        from tallybayes.model.tuning import tune

        if len(self.classes) == 1 and not self.classes.multilabel:
            mix, held_out = Mix(rows=self.tally.total, accuracy=1.0), None
        else:
            mix, held_out = tune(self.weights, sample, self.threads, all_learnt=all_learnt)
        self._changed()
        self.state.mix, self.held_out = mix, held_out

    def prune(
        self, *, max_terms: int | None = None, max_bytes: int | None = None, by: str = "mutual_information"
    ) -> "Model":
        """A new, small model with only the best terms."""
        from tallybayes.model.pruning import pruned

        with self._lock:
            slim = Model(pruned(self.state, self.weights.recipe, max_terms, max_bytes, by), self.threads)
        message = (
            "The pruned model predicts, explains and learns, but it can't forget or estimate its accuracy. "
            "Keep the whole model; tune and choose thresholds again only on rows that it never learnt."
        )
        warnings.warn(message, DataWarning, stacklevel=3)
        return slim

    # Deciding

    def choose_threshold(
        self, label: Any, examples: Stream | None = None, *, precision: float | None = None, recall: float | None = None
    ) -> Threshold:
        """Store the threshold that meets a target on held-out scores: of these rows, or else from the last tuning."""
        from tallybayes.model.folds import hold_out
        from tallybayes.model.thresholds import choose_threshold

        sample = None if examples is None else self._sample(examples)
        with self._lock:
            slot = self.classes.slot(label)
            if sample is not None:
                self._weights = self._quick = None  # holding out weighs the columns anew
            held_out = self.held_out if sample is None else hold_out(self.state, sample, self.threads)
            if held_out is None:
                raise InputError("Only a model that was just tuned has held-out scores of its own. Give labelled rows.")
            threshold = choose_threshold(held_out, slot, self.classes.values[slot], self.tally.total, precision, recall)
            self._decide_by(self.decision.with_threshold(threshold, self.classes))
            return threshold

    def set_threshold(self, label: Any, probability: float) -> None:
        with self._lock:
            label = self.classes.values[self.classes.slot(label)]
            threshold = Threshold(label, checked_share("The threshold", probability), self.tally.total)
            self._decide_by(self.decision.with_threshold(threshold, self.classes))

    def set_costs(self, costs: Any) -> None:
        with self._lock:
            self._decide_by(self.decision.with_costs(costs, self.classes))

    def abstain_below(self, confidence: float) -> None:
        with self._lock:
            self._decide_by(replace(self.decision, abstain_below=checked_share("The confidence", confidence)))

    def clear_decision(self) -> None:
        with self._lock:
            self._decide_by(Decision())

    def _decide_by(self, decision: Decision) -> None:
        self.state.decision = decision

    # Predicting

    def _scored(self, rows: Any, priors: Any, finish: Callable[[Weights, Floats], Result]) -> list[Result]:
        table = as_table(rows)
        data = self.tally.read_rows(table)
        with self._lock:
            weights = self.weights
            return [finish(weights, scores) for scores in weights.blocks(data, table.rows, self.threads, priors)]

    def scores(self, rows: Any, priors: Any = None) -> Floats:
        """(rows, classes): joint log probabilities with a textbook variant; log odds with several labels a row."""
        return joined(self._scored(rows, priors, lambda weights, scores: weights.classes.widened(scores, -np.inf)))

    def probabilities(self, rows: Any, priors: Any = None) -> Floats:
        return joined(self._scored(rows, priors, lambda w, scores: w.classes.widened(w.probabilities(scores))))

    def log_probabilities(self, rows: Any, priors: Any = None) -> Floats:
        return joined(self._scored(rows, priors, lambda w, s: w.classes.widened(w.log_probabilities(s), -np.inf)))

    def predict(self, rows: Any, priors: Any = None) -> Any:
        """The labels that the stored decision gives, also where it would abstain."""
        return joined(self._scored(rows, priors, self._labels))

    def _labels(self, weights: Weights, scores: Floats) -> Any:
        if self.decision.is_likeliest and not weights.classes.multilabel:
            return weights.classes.array[scores.argmax(axis=1)]
        return self._judged(weights, scores).labels

    def decide(self, rows: Any, priors: Any = None, *, top: int = 0, probabilities: bool = False) -> Verdicts:
        return join_verdicts(self._scored(rows, priors, lambda w, scores: self._judged(w, scores, top, probabilities)))

    def _judged(self, weights: Weights, scores: Floats, top: int = 0, keep: bool = False) -> Verdicts:
        if not isinstance(top, int | np.integer) or top < 0:
            raise InputError(f"top is {top!r}. Give how many of the likeliest labels to list.")
        probabilities = weights.probabilities(scores)
        verdicts = self.decision.judge(probabilities, weights.classes, weights.thresholds, top)
        verdicts.probabilities = weights.classes.widened(probabilities) if keep else None
        return verdicts

    def accuracy(self, examples: Examples) -> float:
        """The share of rows whose label, or whole set of labels, the stored decision gets right."""
        with self._lock:
            batch, weights = self.tally.read(examples), self.weights
            if not len(batch):
                raise InputError("There are no labelled rows to score. Give some.")
            classes, blocks = weights.classes, weights.blocks(batch.data, len(batch), self.threads)
            chosen = joined(
                [self.decision.choose(weights.probabilities(s), classes, weights.thresholds) for s in blocks]
            )
        truth = batch.under(classes).targets.slots  # a class that the model lacks is -1, and never right
        if classes.multilabel:
            marks = HeldOut.from_matrix(chosen, truth, batch.targets.weights).is_right
            is_right = (chosen == marks).all(axis=1) & ((truth < 0) == (batch.targets.slots < 0)).all(axis=1)
        else:
            is_right = chosen == truth[:, 0]
        return float(np.average(is_right, weights=batch.targets.weights))

    def _values(self, row: Any) -> dict[str, Any]:
        return select_one(row, list(self.tally.columns), self.tally.plain_name, self.tally.header)

    def predict_one(self, row: Any) -> Any:
        with self._lock:
            quick = self._quick_for(row)
            if quick and self.state.decision.is_likeliest:
                return quick.labels[quick.read(row.encode("utf-8", "surrogatepass"), quick.packed, SCORE)]
            label = self.decide_one(row).labels[0]
        return label.tolist() if isinstance(label, np.generic | np.ndarray) else label

    def decide_one(self, row: Any, *, top: int = 0, probabilities: bool = False) -> Verdicts:
        """As `decide([row])`, but quicker."""
        with self._lock:
            if quick := self._quick_for(row):
                quick.read(row.encode("utf-8", "surrogatepass"), quick.packed, SCORE)
                return self._judged(quick.first_weights, quick.scores, top, probabilities)
            weights = self.weights
            return self._judged(weights, weights.of_one(self._values(row))[1][None], top, probabilities)

    # Explaining

    def explain(self, row: Any, label: Any = None, against: Any = None) -> Explanation:
        with self._lock:
            return explain(self.weights, self.decision, self._values(row), label, against)

    def top_terms(self, labels: Iterable[Any], count: int = 20) -> list[list[Evidence]]:
        """For each label, the words and phrases that mark it; with several text columns, each column's in turn."""
        from tallybayes.columns.text.markers import top_terms

        with self._lock:
            slots = [self.weights.classes.slot(label) for label in labels]
            found = [top_terms(column, slots, count) for column in self.tally.text_columns()]
            return [[term for by_slot in found for term in by_slot[at]] for at in range(len(slots))]

    def importance(self) -> dict[str, float]:
        from tallybayes.model.scorecard import importance

        with self._lock:
            return importance(self)

    def scorecard(self, label: Any = None, against: Any = None) -> Any:
        from tallybayes.model.scorecard import scorecard

        with self._lock:
            return scorecard(self, label, against)

    @property
    def output_labels(self) -> np.ndarray:
        """The label of each column of `probabilities`."""
        classes = self.classes
        is_wide = classes.form == INDICATOR and len(classes)
        return np.arange(max(classes.width, classes.values[-1] + 1)) if is_wide else classes.array

    def info(self) -> dict[str, Any]:
        """A summary, for JSON."""
        with self._lock:
            tally, mix, decision = self.tally, self.state.mix, self.decision.within(self.classes)
            return {
                "rows": _count(tally.total),
                "classes": list(tally.classes.values),
                "class_rows": [_count(rows / ONE) for rows in tally.rows[: len(tally.classes)].tolist()],
                "multilabel": tally.classes.multilabel,
                **storage.describe_settings(self.settings),
                "columns": [{"name": name, "kind": c.kind, **c.summary()} for name, c in tally.columns.items()],
                "estimated_accuracy": mix.accuracy,
                "rows_since_tuning": _count(tally.total - mix.rows) if mix.rows else None,
                "thresholds": [asdict(t) | {"rows_since": _count(tally.total - t.rows)} for t in decision.thresholds],
                "costs": [dict(zip(("true", "predicted", "cost"), rule, strict=True)) for rule in decision.costs],
                "abstain_below": decision.abstain_below,
                "exact": tally.exact,
            }

    # Storing

    def to_bytes(self) -> bytes:
        with self._lock:
            return storage.to_bytes(self.state)

    @classmethod
    def from_bytes(cls, content: bytes, n_jobs: int | None = None) -> "Model":
        return cls(storage.from_bytes(content, "The model"), n_jobs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(),)

    def save(self, path: file.PathLike) -> None:
        content = self.to_bytes()
        with file.locked(path), replacing(path) as target:
            target.write(content)

    @classmethod
    def load(cls, path: file.PathLike, n_jobs: int | None = None) -> "Model":
        return cls(storage.from_bytes(file.read(path), str(path)), n_jobs)

    @classmethod
    @contextmanager
    def updating(cls, path: file.PathLike, n_jobs: int | None = None) -> Iterator["Model"]:
        """The file's model, saved again if the block ends without an error. Other writers wait their turn."""
        with file.locked(path):
            model = cls.load(path, n_jobs)
            yield model
            model.save(path)


def _count(rows: float) -> float:
    return int(rows) if rows.is_integer() else rows
