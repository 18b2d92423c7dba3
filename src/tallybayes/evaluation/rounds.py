"""The rounds of a cross-validation. Each fold is counted once, and a round's tally is the whole less its fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallybayes.errors import InputError
from tallybayes.evaluation.folds import shuffled, strata_of
from tallybayes.evaluation.inputs import decision_of, settings_of, threads_of
from tallybayes.evaluation.scored import Scored, join_scored, score
from tallybayes.jit import Ints
from tallybayes.model import Model
from tallybayes.model.batch import Batch
from tallybayes.model.sample import Sample
from tallybayes.model.tally import Tally

_MANY_CLASSES = 50


@dataclass(slots=True)
class Round:
    """Its tally, and any model made of it, is good only until the next round starts."""

    tally: Tally
    train: Ints
    test: Ints


class Rounds:
    def __init__(self, model: Any, empty: Tally, batch: Batch, folds: Ints) -> None:
        """folds : each row's, from 0 up; in time order, the first rows have -1"""
        if len(batch.classes) > max(_MANY_CLASSES, len(batch) / 2) and not batch.classes.multilabel:
            raise InputError(
                f"There are {len(batch.classes):,} classes in {len(batch):,} rows, too many to hold any out. "
                "Check that the target is a column of classes, not of ids, amounts or texts."
            )
        self.settings, self.decision = settings_of(model).for_part_of(batch.classes), decision_of(model)
        self.empty, self.batch, self.folds, self.threads = empty, batch, folds, threads_of(model)
        self.in_time_order = bool(folds[0] < 0)
        self.whole = empty.empty()  # all the rows, once the rounds are over

    def __len__(self) -> int:
        return int(self.folds.max()) + 1

    def split(self, fold: int) -> tuple[Ints, Ints]:
        """The rows to learn, and the rows to score."""
        is_learnt = self.folds < fold if self.in_time_order else self.folds != fold
        return np.flatnonzero(is_learnt), np.flatnonzero(self.folds == fold)

    def __iter__(self) -> Iterator[Round]:
        self.whole = self.empty.empty()
        if self.in_time_order:
            self._count(self.whole, np.flatnonzero(self.folds < 0))
            for train, test in map(self.split, range(len(self))):
                yield Round(self.whole, train, test)
                self._count(self.whole, test)
            return
        parts = [self._count(self.empty.empty(), self.split(fold)[1]) for fold in range(len(self))]
        for part in parts[1:]:
            self.whole.add(part)
        for fold, part in enumerate(parts):
            train, test = self.split(fold)
            if not self.whole.exact:  # a vocabulary that passed its budget can't be subtracted from
                self.whole = self._count(self.empty.empty(), train)
            elif fold:
                self.whole.subtract(part)
            yield Round(self.whole, train, test)
            self.whole.add(part)

    def growing(self, fold: int, shares: Sequence[float]) -> Iterator[Round]:
        """Rounds on rising shares of one fold's training rows: the latest, or else some of each class."""
        train, test = self.split(fold)
        if self.in_time_order:
            train = train[::-1]
        else:
            strata = strata_of(self.batch)[train]
            order, sizes = np.lexsort((shuffled(self.batch)[train], strata)), np.bincount(strata)
            ranks = np.arange(len(train)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
            train = train[order[np.argsort(ranks / np.repeat(sizes, sizes), kind="stable")]]
        tally, counted = self.empty.empty(), 0
        for share in shares:
            size = max(round(share * len(train)), 1)
            yield Round(self._count(tally, train[counted:size]), train[:size], test)
            counted = size

    def model(self, round_: Round, alpha: float | None = None) -> Model:
        """Tuned on the round's training rows alone."""
        settings, sample = self.settings if alpha is None else replace(self.settings, alpha=alpha), Sample()
        if settings.is_tuned:
            sample.add(self.batch[round_.train], round_.tally.columns)
        # A correction is kept in the tally, where it would carry these rows into the next round.
        tally = round_.tally.copy() if settings.refine else round_.tally
        model = Model.from_tally(settings, tally, sample, self.threads)
        model.state.decision = self.decision
        return model

    def _count(self, tally: Tally, rows: Ints) -> Tally:
        tally.count(self.batch[rows].under_own_classes(), self.threads)
        return tally


def scored_by(model: Model, batch: Batch) -> Scored:
    """With a column for each of the batch's classes, which include the model's."""
    blocks = score(model.weights, model.decision, batch, model.threads)
    return join_scored([scored.widened(model.classes, batch.classes) for _, scored in blocks])
