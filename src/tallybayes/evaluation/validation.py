"""Cross-validation, and what builds on it: a sweep of alpha and a learning curve."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from tallybayes.errors import InputError
from tallybayes.evaluation import folds as folding
from tallybayes.evaluation.figures import Evaluation
from tallybayes.evaluation.inputs import NO_ROWS, one_batch, read_batches, settings_of, stream_of, threads_of
from tallybayes.evaluation.printing import count, share, table
from tallybayes.evaluation.rounds import Rounds, scored_by
from tallybayes.evaluation.scoreboard import Scoreboard
from tallybayes.jit import Flags, Floats, Ints
from tallybayes.model.batch import read_weights

ALPHAS = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0)


@dataclass(frozen=True, repr=False, kw_only=True)
class CrossValidation(Evaluation):
    """The figures of all folds' rows together. The arrays follow the rows as they were given."""

    fold_accuracies: list[float]
    fold: Ints  # -1 for a row that wasn't scored: one of no weight, or one of the first in time order
    probabilities: Floats  # (rows, classes), from the model that hadn't learnt the row; NaN if it wasn't scored
    probability_labels: list[Any]  # of the columns
    predictions: list[Any]  # None if it wasn't scored

    def to_dict(self) -> dict[str, Any]:
        by_row = ("fold", "probabilities", "probability_labels", "predictions")
        return {name: value for name, value in super().to_dict().items() if name not in by_row}

    def format(self) -> str:
        return f"{super().format()}\n\naccuracy by fold: {', '.join(map(share, self.fold_accuracies))}"


@dataclass(frozen=True, repr=False)
class Sweep:
    """A cross-validated evaluation for each value of something."""

    name: str
    values: list[float]
    results: list[Evaluation]

    @property
    def best(self) -> float:
        """The value with the highest accuracy; among equals, the lowest log loss."""
        merits = [(result.accuracy, -result.log_loss) for result in self.results]
        return self.values[merits.index(max(merits))]

    def __repr__(self) -> str:
        shown = count if self.name == "rows" else "{:g}".format
        lines = [
            (shown(value), share(result.accuracy), share(result.macro_f1), f"{result.log_loss:.4f}")
            for value, result in zip(self.values, self.results, strict=True)
        ]
        return table([(self.name, "accuracy", "macro-F1", "log loss"), *lines], left=0)


def cross_validate(
    model: Any, rows: Any, labels: Any = None, *, folds: Any = 5, groups: Any = None, in_time_order: bool = False,
    sample_weight: Any = None,
) -> CrossValidation:  # fmt: skip
    """Score each row with a model that was counted and tuned without its fold. The rows are held in memory.

    model         : an estimator, fitted or not, whose options and decision to use; None for the defaults
    rows          : with no `labels`, an iterable of `Examples`
    folds         : how many, or each row's fold
    groups        : rows of one group stay in one fold; otherwise copies and near copies do
    in_time_order : the rows are oldest first, and each fold is scored by a model of the rows before it
    """
    rounds, is_kept = _plan(model, stream_of(model, rows, labels, sample_weight, groups), folds, in_time_order)
    classes, places, accuracies = rounds.batch.classes, np.flatnonzero(is_kept), []
    board = Scoreboard(classes, rounds.decision)
    fold, probabilities = np.full(len(is_kept), -1), np.full((len(is_kept), len(classes)), np.nan)
    predictions = np.full(len(is_kept), None)
    fold[places] = rounds.folds
    for round_ in rounds:
        test, right, total = rounds.batch[round_.test], board.right, board.rows
        scored = scored_by(rounds.model(round_), test)
        board.add(scored, test)
        accuracies.append((board.right - right) / (board.rows - total))
        probabilities[places[round_.test]] = scored.probabilities
        given = classes.of_marks(scored.chosen) if classes.multilabel else classes.array[scored.chosen].tolist()
        predictions[places[round_.test]] = np.fromiter(given, object, len(given))
    rounds.whole.advise(len(places))
    return CrossValidation(
        **vars(board.result()),
        fold_accuracies=accuracies,
        fold=fold,
        probabilities=probabilities,
        probability_labels=list(classes.values),
        predictions=predictions.tolist(),
    )


def sweep_alpha(
    model: Any, rows: Any, labels: Any = None, *, alphas: Iterable[float] = ALPHAS, folds: Any = 5, groups: Any = None,
    in_time_order: bool = False, sample_weight: Any = None,
) -> Sweep:  # fmt: skip
    """`cross_validate` for each alpha, with the rows counted only once."""
    values = list(alphas)
    if not values or not all(replace(settings_of(model), alpha=alpha).alpha is not None for alpha in values):
        raise InputError(f"alphas is {values!r:.60}. Give some numbers, as in [0.1, 1].")
    rounds, _ = _plan(model, stream_of(model, rows, labels, sample_weight, groups), folds, in_time_order)
    boards = [Scoreboard(rounds.batch.classes, rounds.decision) for _ in values]
    for round_ in rounds:
        test = rounds.batch[round_.test]
        for alpha, board in zip(values, boards, strict=True):
            board.add(scored_by(rounds.model(round_, alpha), test), test)
    return Sweep("alpha", list(map(float, values)), [board.result() for board in boards])


def learning_curve(
    model: Any, rows: Any, labels: Any = None, *, shares: Iterable[float] = SHARES, folds: Any = 5, groups: Any = None,
    in_time_order: bool = False, sample_weight: Any = None,
) -> Sweep:  # fmt: skip
    """`cross_validate` with only a share of each fold's training rows. The values are their mean numbers."""
    shares = list(shares)
    if not shares or not all(isinstance(part, Real) and 0 < float(part) <= 1 for part in shares):
        raise InputError(f"shares is {shares!r:.60}. Give shares of the training rows, above 0 and up to 1.")
    rounds, _ = _plan(model, stream_of(model, rows, labels, sample_weight, groups), folds, in_time_order)
    shares.sort()
    boards, sizes = [Scoreboard(rounds.batch.classes, rounds.decision) for _ in shares], np.zeros(len(shares))
    for fold in range(len(rounds)):
        for at, round_ in enumerate(rounds.growing(fold, shares)):
            test = rounds.batch[round_.test]
            boards[at].add(scored_by(rounds.model(round_), test), test)
            sizes[at] += len(round_.train)
    return Sweep("rows", [round(size / len(rounds)) for size in sizes.tolist()], [board.result() for board in boards])


def _plan(model: Any, stream: Any, folds: Any, in_time_order: bool) -> tuple[Rounds, Flags]:
    """The rounds, and which of the rows given have any weight."""
    read = []
    for empty, examples, batch in read_batches(model, stream):  # noqa: B007
        read.append((batch, read_weights(examples.weights, examples.rows.rows) > 0))
    if not read:
        raise InputError(NO_ROWS)
    batch, is_kept = one_batch([batch for batch, _ in read], empty), np.concatenate([flags for _, flags in read])
    if np.ndim(folds) and not in_time_order:
        dealt = folding.as_given(folds, is_kept)
    elif in_time_order:
        dealt = folding.in_order(len(batch), folding.checked_count(folds))
    else:
        families = folding.families_of(batch, empty.columns, threads_of(model)) if batch.groups is None else None
        dealt = folding.deal(batch, folding.checked_count(folds), families)
    return Rounds(model, empty, batch, dealt), is_kept
