"""The part of `Model` that changes the tally and the mix."""

import warnings
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import Any, Self

import numpy as np

from tallybayes.errors import DataWarning, InputError
from tallybayes.model import storage
from tallybayes.model.batch import Batch, Examples, Stream, each
from tallybayes.model.core import Core
from tallybayes.model.labels import Classes
from tallybayes.model.mix import Mix
from tallybayes.model.sample import Sample
from tallybayes.model.settings import Settings
from tallybayes.model.storage import State
from tallybayes.model.tally import Tally, check_same
from tallybayes.threads import thread_count


class Learning(Core):
    @classmethod
    def fit(cls, settings: Settings, examples: Stream, n_jobs: int | None = None, *, tune: bool = True) -> Self:
        """Count the rows in one pass, then tune on a sample of them. With tune=False, only count."""
        threads, sample, rows, stream = thread_count(n_jobs), Sample(), 0, each(examples)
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
    def from_tally(cls, settings: Settings, tally: Tally, sample: Sample, n_jobs: int | None = None) -> Self:
        """A model of rows that are already counted, tuned on the sample of them unless it is empty."""
        if not tally.total or (sample.rows_seen and not len(tally.classes)):
            raise InputError("There are no labelled rows to learn from, or all their weights are zero. Give some.")
        model = cls(State(settings.for_part_of(tally.classes), tally), n_jobs)
        if len(tally.classes):  # a stream of lists of labels may start with an empty one
            model.weights  # noqa: B018  # refuses priors and options that don't suit these rows
        if sample.rows_seen:
            model._tune(sample.batch(tally.columns).under(tally.classes), all_learnt=True)
        return model

    def count(self, examples: Stream) -> Tally:
        """A tally of just these rows, for `change`. The model stays as it is, and free for other threads."""
        counted = self.tally.empty()
        for some in each(examples):
            counted.count(counted.read(some), self.threads)
        return counted

    def change(self, *, learn: Tally | None = None, forget: Tally | None = None) -> None:
        """Forget some rows and learn others, as one step."""
        with self._lock:
            if forget is not None and self.settings.refine:
                raise InputError("A refined model can't forget. Train it again without those rows, or without refine.")
            if learn is not None:
                self.tally.check_alike(learn)
                self._check_priors(learn.classes)
            self._drop_weights()
            if forget is not None:
                self.tally.subtract(forget)
            try:
                if learn is not None:
                    self.tally.add(learn)
            except InputError:
                if forget is not None:
                    self.tally.add(forget)
                raise
            self.held_out, self.state.decision = None, self.decision.within(self.classes)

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
            self._drop_weights()
            self.tally.count(batch, 1)
            self.held_out = None

    def _learns_quickly(self) -> bool:
        """Whether weighing is cheap enough to be worth it for the quick way."""
        return len(self.classes) > 0 and not any(column.scorer.needs_corpus for column in self.tally.text_columns())

    def _check_priors(self, newcomers: Classes) -> None:
        if any(label not in self.classes.index for label in newcomers.values):
            classes = self.classes.having([*self.classes.values, *newcomers.values])
            self.settings.log_priors(classes, np.ones(classes.n_slots))

    def merge(self, other: Self) -> Self:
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

    def copy(self) -> Self:
        with self._lock:
            state = replace(self.state, tally=self.tally.copy(), metadata=deepcopy(self.metadata))
            return type(self)(state, self.n_jobs)

    def retune(self, examples: Stream) -> None:
        """Fit the mix again, on rows that the model has learnt or on others. The tally doesn't change."""
        if self.settings.variant != "auto":
            raise InputError(f"The variant {self.settings.variant!r} has nothing to tune. Train a model with 'auto'.")
        sample = self._sample(examples)
        with self._lock:
            if self.tally.ledger.total() < self.tally.total:  # pruned, so it can't tell which rows to leave out
                from tallybayes.model.folds import new_rows

                sample = new_rows(self.tally, sample)
            self._tune(sample, all_learnt=False)

    def _tune(self, sample: Batch, *, all_learnt: bool) -> None:
        from tallybayes.model.tuning import tune

        if len(self.classes) == 1 and not self.classes.multilabel:
            mix, held_out = Mix(rows=self.tally.total, accuracy=1.0), None
        else:
            mix, held_out = tune(self.weights, sample, self.threads, all_learnt=all_learnt)
        self._drop_weights()
        self.state.mix, self.held_out = mix, held_out
        self.state.decision = self.decision.unmeasured()

    def prune(
        self, *, max_terms: int | None = None, max_bytes: int | None = None, by: str = "mutual_information"
    ) -> Self:
        """A new, small model with only the best terms."""
        from tallybayes.model.pruning import pruned

        with self._lock:
            slim = type(self)(pruned(self.state, self.weights.recipe, max_terms, max_bytes, by), self.n_jobs)
        message = (
            "The pruned model predicts, explains and learns, but it can't forget or estimate its accuracy. "
            "Keep the whole model. Evaluate this one, and choose any threshold again, on rows that it never learnt."
        )
        warnings.warn(message, DataWarning, stacklevel=3)
        return slim
