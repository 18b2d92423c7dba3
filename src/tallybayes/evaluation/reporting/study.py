"""Running the models that a report describes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tallybayes.columns.text.features import ALPHA
from tallybayes.evaluation import folds as folding
from tallybayes.evaluation.figures import Evaluation
from tallybayes.evaluation.inputs import threads_of
from tallybayes.evaluation.reporting.mistakes import Mistakes
from tallybayes.evaluation.reporting.rows import Rows
from tallybayes.evaluation.reporting.texts import Novelty
from tallybayes.evaluation.rounds import Round, Rounds, scored_by
from tallybayes.evaluation.scoreboard import Scoreboard
from tallybayes.evaluation.scored import Scored, join_scored, score
from tallybayes.evaluation.validation import SHARES
from tallybayes.jit import Flags, Ints
from tallybayes.model import Model
from tallybayes.model.batch import Batch
from tallybayes.model.sample import Sample, text_columns
from tallybayes.model.storage import State

_PROBE_ROWS, _PROBE_BYTES = 2_000, 1 << 20  # about so much is scored for each point of the two small curves
_ALPHA_STEPS = (0.01, 0.1, 1, 10, 100)
_LEAST_CURVE_ROWS, _LEAST_PROBE_ROWS = 40, 400


@dataclass
class Probe:
    """The figures of several variations of a model, each on the same rows."""

    boards: dict[float, Scoreboard] = field(default_factory=dict)
    sizes: dict[float, list[int]] = field(default_factory=dict)

    def add(self, value: float, model: Model, test: Batch, size: int = 0) -> None:
        if value not in self.boards:
            self.boards[value] = Scoreboard(test.classes, model.decision, cells=0)
        self.boards[value].add(scored_by(model, test), test)
        self.sizes.setdefault(value, []).append(size)

    def points(self) -> list[dict[str, float]]:
        results = {value: board.result() for value, board in self.boards.items()}
        return [
            {"value": value, "rows": round(float(np.mean(self.sizes[value]))), "tested": result.rows}
            | {"score": headline(result), "macroF1": result.macro_f1}
            for value, result in results.items()
        ]


def headline(result: Evaluation) -> float:
    return result.micro_f1 if result.multilabel else result.accuracy


@dataclass
class Study:
    rows: Rows
    batch: Batch  # the rows, under their own classes and the model's together
    families: Ints | None
    learnt: Flags | None  # the rows that a given model had learnt
    fold: Ints | None = None  # each row's; None if a given model was scored
    in_time_order: bool = False
    alphas: Probe = field(default_factory=Probe)
    growth: Probe = field(default_factory=Probe)
    novelty: Novelty = field(default_factory=Novelty)
    mistakes: Mistakes = field(init=False)
    model: Model = field(init=False)  # the given one, or one of all the rows
    evaluation: Evaluation = field(init=False)
    tested: Ints = field(init=False)  # the rows that `scored` describes
    scored: Scored = field(init=False)

    def __post_init__(self) -> None:
        self.mistakes = Mistakes(self.rows, self.batch)

    @property
    def folds(self) -> int:
        return 0 if self.fold is None else int(self.fold.max()) + 1

    def some(self, rows: Ints) -> Ints:
        """Enough of these rows to compare models on. Copies stay together, as tuning needs them to."""
        size = sum(int(texts.sizes()[rows].sum()) for texts in text_columns(self.batch))
        parts = max(len(rows) // _PROBE_ROWS, min(size // _PROBE_BYTES, len(rows) // _LEAST_PROBE_ROWS))
        if parts <= 1:
            return rows
        draws = folding.shuffled(self.batch)
        if self.families is not None and np.bincount(self.families).max() < _LEAST_PROBE_ROWS:
            draws = draws[self.families]
        return rows[np.argsort(draws[rows])[: len(rows) // parts]]

    def try_alphas(self, model: Model, tuning: Ints, test: Ints) -> None:
        """Each alpha gets a mix of its own, from the `tuning` rows. This leaves the model's weights out of date."""
        settings, sample = model.settings, self.batch[self.some(tuning)].under(model.classes)
        sample = sample[np.flatnonzero(sample.targets.slots[:, 0] >= 0)]
        can_tune = settings.is_tuned and not settings.refine and model.tally.exact and len(sample)
        for step in _ALPHA_STEPS if settings.variant != "gaussian" else ():
            alpha = float(f"{step * usual_alpha(model):.6g}")
            if settings.variant != "auto" or alpha >= 1e-6:
                # Columns differ in their own defaults, so the usual alpha is left unsaid.
                state = replace(model.state, settings=settings if step == 1 else replace(settings, alpha=alpha))
                other = Model(state, model.threads)
                if can_tune:
                    other._tune(sample, all_learnt=False)
                self.alphas.add(alpha, other, self.batch[self.some(test)])

    def grow(self, model: Model, rounds: Rounds, fold: int, shares: Sequence[float]) -> None:
        """Points of the learning curve. They borrow the model's mix, which never saw this fold."""
        for share, round_ in zip(shares, rounds.growing(fold, shares), strict=True):
            if rounds.settings.refine:
                smaller = rounds.model(round_)
            else:
                smaller = Model(State(rounds.settings, round_.tally, model.state.mix, model.decision), model.threads)
            self.growth.add(share, smaller, self.batch[self.some(round_.test)], len(round_.train))


def usual_alpha(model: Model) -> float:
    return model.settings.alpha or (ALPHA if model.settings.variant == "auto" and model.tally.text_columns() else 1.0)


def study(model: Any, rows: Rows, folds: int, in_time_order: bool) -> Study:
    batch, folds = rows.batch, folding.checked_count(folds)
    families = folding.families_of(batch, rows.tally.columns, threads_of(model))
    learnt = _learnt(model, batch, families) if isinstance(model, Model) else None
    if learnt is None or learnt.mean() > 0.5:  # a model's own training rows would only flatter it
        dealt = folding.in_order(len(batch), folds) if in_time_order else folding.deal(batch, folds, families)
        found = Study(rows, batch, families, learnt, dealt, in_time_order)
        _cross_validate(found, Rounds(model, rows.tally, batch, dealt), model)
        return found
    found = Study(
        rows, batch.under(batch.classes.having([*batch.classes.values, *model.classes.values])), families, learnt
    )
    _test(found, model)
    has_rows = len(batch) >= max(_LEAST_CURVE_ROWS, folds + 1, 2 * len(found.batch.classes))
    if has_rows and (batch.groups is None or len(np.unique(batch.groups)) >= folds):
        dealt = folding.in_order(len(batch), folds) if in_time_order else folding.deal(batch, folds, families)
        rounds = Rounds(model, rows.tally, found.batch, dealt)
        for fold in _probed(rounds):
            found.grow(model, rounds, fold, SHARES)
    return found


def _learnt(model: Model, batch: Batch, families: Ints | None) -> Flags:
    ledger, signatures = model.tally.ledger, batch.signatures()
    learnt = ledger.held(signatures) > 0
    by_chance = len(ledger.keys) / 2**ledger.bits  # a huge model keeps only short hashes
    if learnt.mean() < 3 * by_chance and not learnt.all():
        return learnt & False
    if families is None:  # equal rows are a coincidence here, unless the model has every one as often as it comes
        _, which = np.unique(signatures, return_inverse=True)
        return learnt & bool(np.allclose(ledger.held(signatures), np.bincount(which, batch.targets.weights)[which]))
    return learnt


def _probed(rounds: Rounds) -> range:
    """The last folds, as many as it takes to have enough rows."""
    needed = max(round(_PROBE_ROWS * len(rounds) / len(rounds.batch)), 1)
    return range(len(rounds) - (1 if rounds.in_time_order else min(needed, len(rounds))), len(rounds))


def _test(found: Study, model: Model) -> None:
    board, parts = Scoreboard(model.classes, model.decision), []
    for block, scored in score(model.weights, model.decision, found.batch, model.threads):
        board.add(scored, found.batch[block])
        parts.append(scored.widened(model.classes, found.batch.classes))
    found.evaluation, found.tested, found.scored = board.result(), np.arange(len(found.batch)), join_scored(parts)
    found.mistakes.consider(model, found.tested, found.scored)
    found.novelty.add(model.tally, found.batch[found.some(found.tested)])
    tuning, test = np.array_split(np.argsort(folding.shuffled(found.batch)), 2)
    if len(tuning) >= _LEAST_CURVE_ROWS / 2:
        found.try_alphas(model, tuning, test)
    found.model = Model(model.state, model.threads)  # weighed afresh, after the other alphas


def _cross_validate(found: Study, rounds: Rounds, given: Any) -> None:
    board, parts, tested = Scoreboard(found.batch.classes, rounds.decision), [], []
    for fold, round_ in enumerate(rounds):
        model, test = rounds.model(round_), found.batch[round_.test]
        parts.append(scored_by(model, test))
        tested.append(round_.test)
        board.add(parts[-1], test)
        found.mistakes.consider(model, round_.test, parts[-1])
        if fold in _probed(rounds):
            if len(found.batch) >= _LEAST_CURVE_ROWS:
                found.grow(model, rounds, fold, SHARES[:-1])
                found.growth.add(1.0, model, found.batch[found.some(round_.test)], len(round_.train))
            found.novelty.add(model.tally, found.batch[found.some(round_.test)])
            found.try_alphas(model, round_.train, round_.test)
    found.evaluation, found.tested, found.scored = board.result(), np.concatenate(tested), join_scored(parts)
    everything = np.arange(len(found.batch))
    if isinstance(given, Model):
        found.model = given
    elif len(rounds.whole.text_columns()) < len(rounds.whole.columns):
        found.model = rounds.model(Round(rounds.whole, everything, everything))
    else:  # marking terms don't depend on the mix
        found.model = Model.from_tally(rounds.settings, rounds.whole, Sample(), rounds.threads)
