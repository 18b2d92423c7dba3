"""Running sums from which every figure follows. Their size doesn't grow with the rows."""

from collections import Counter
from typing import Any

import numpy as np

from tallybayes.evaluation import curves, intervals
from tallybayes.evaluation.figures import ClassFigures, Evaluation
from tallybayes.evaluation.scored import Scored
from tallybayes.jit import Flags, Floats
from tallybayes.model.batch import Batch
from tallybayes.model.decision import Decision
from tallybayes.model.held_out import slot_marks
from tallybayes.model.labels import Classes
from tallybayes.model.probabilities import log_sigmoid

_REACH = 12.0  # log odds are ranked in even steps of their asinh, up to sinh(12) = 81,000 either way
_MOST_STEPS, _LEAST_STEPS = 1 << 14, 64


class Scoreboard:
    def __init__(self, classes: Classes, decision: Decision, cells: int = 1 << 18) -> None:
        """cells : about how many steps of log odds to keep, over all classes, for the AUC"""
        self.classes, self.decision = classes, decision.within(classes)
        self.rows = self.right = self.answered = self.answered_right = self.loss = 0.0
        self.bands = np.zeros((3, curves.BANDS))
        self.ranks = np.zeros((len(classes), 2, int(np.clip(cells // len(classes), _LEAST_STEPS, _MOST_STEPS))))
        self.actual: Counter[Any] = Counter()
        self.predicted, self.hits = np.zeros((2, len(classes)))
        self.confusion: Counter[tuple[Any, Any]] = Counter()

    def add(self, scored: Scored, batch: Batch) -> None:
        """The batch may have classes that the model lacks."""
        weights, own, count = batch.targets.weights, batch.targets.slots, len(self.classes)
        slots = batch.under(self.classes).targets.slots
        marks = slot_marks(slots, count)
        for labels in own.T:
            sizes = np.bincount(labels + 1, weights, len(batch.classes) + 1)[1:].tolist()
            self.actual.update({label: size for label, size in zip(batch.classes.values, sizes, strict=False) if size})
        if self.classes.multilabel:
            is_right = self._add_marks(scored, marks, weights) & ((slots < 0) == (own < 0)).all(axis=1)
        else:
            is_right = self._add_choices(scored, slots[:, 0], weights)
            cells, places = np.unique(own[:, 0].astype(np.int64) * count + scored.chosen, return_inverse=True)
            for cell, rows in zip(cells.tolist(), np.bincount(places, weights).tolist(), strict=True):
                self.confusion[batch.classes.values[cell // count], self.classes.values[cell % count]] += rows
        self.rows += float(weights.sum())
        self.right += float(weights[is_right].sum())
        self.answered += float(weights[~scored.abstained].sum())
        self.answered_right += float(weights[is_right & ~scored.abstained].sum())
        self._rank(scored.log_odds, marks, weights)

    def _add_choices(self, scored: Scored, truth: np.ndarray, weights: Floats) -> Flags:
        rows, is_right = np.arange(len(truth)), scored.chosen == truth
        likeliest = scored.probabilities.argmax(axis=1)
        self.loss += float((weights * curves.losses(scored.probabilities[rows, truth] * (truth >= 0))).sum())
        self.bands += curves.bands(scored.probabilities[rows, likeliest], likeliest == truth, weights)
        self.predicted += np.bincount(scored.chosen, weights, len(self.classes))
        self.hits += np.bincount(scored.chosen, weights * is_right, len(self.classes))
        return is_right

    def _add_marks(self, scored: Scored, marks: Flags, weights: Floats) -> Flags:
        of_truth = np.exp(log_sigmoid(np.where(marks, scored.log_odds, -scored.log_odds)))
        self.loss += float((weights * curves.losses(of_truth).mean(axis=1)).sum())
        self.bands += curves.bands(scored.probabilities.ravel(), marks.ravel(), np.repeat(weights, marks.shape[1]))
        self.predicted += (weights[:, None] * scored.chosen).sum(axis=0)
        self.hits += (weights[:, None] * (scored.chosen & marks)).sum(axis=0)
        return (scored.chosen == marks).all(axis=1)

    def _rank(self, log_odds: Floats, marks: Flags, weights: Floats) -> None:
        count, _, steps = self.ranks.shape
        places = np.clip((np.arcsinh(log_odds.astype(np.float32)) / _REACH + 1) * (steps / 2), 0, steps - 1)
        cells = places.astype(np.intp) + (marks + 2 * np.arange(count)) * steps
        np.add.at(self.ranks.reshape(-1), cells.ravel(), np.repeat(weights, count))

    def result(self, groups: dict[Any, Evaluation] | None = None) -> Evaluation:
        given = [label for label, rows in zip(self.classes.values, self.predicted, strict=True) if rows]
        classes = [self._figures(label) for label in sorted({*self.actual, *given})]
        areas = [one for one in classes if one.auc is not None]
        is_binary = len(areas) == len(classes) == len(self.classes) == 2 and not self.classes.multilabel
        costs = {(true, predicted): cost for true, predicted, cost in self.decision.costs}
        cost = sum(rows * costs.get(cell, cell[0] != cell[1]) for cell, rows in self.confusion.items())
        abstains = bool(self.decision.abstain_below)
        return Evaluation(
            rows=_count(self.rows),
            multilabel=self.classes.multilabel,
            accuracy=self.right / self.rows,
            accuracy_interval=intervals.wilson(self.right, self.rows),
            macro_f1=_ratio(sum(one.f1 for one in classes), len(classes)) or 0.0,
            micro_f1=_ratio(2 * self.hits.sum(), self.predicted.sum() + self.actual.total()) or 0.0,
            log_loss=self.loss / self.rows,
            calibration_error=curves.gap(self.bands),
            auc=_ratio(sum(one.auc or 0.0 for one in areas), len(areas)),
            auc_interval=areas[0].auc_interval if is_binary else None,
            coverage=self.answered / self.rows if abstains else None,
            answered_accuracy=_ratio(self.answered_right, self.answered) if abstains else None,
            mean_cost=cost / self.rows if costs else None,
            unknown_labels=sorted(label for label in self.actual if label not in self.classes.index),
            classes=classes,
            confusion={cell: _count(rows) for cell, rows in sorted(self.confusion.items())},
            reliability=[(sure / n, right / n, _count(n)) for sure, right, n in self.bands.T.tolist() if n],
            groups=groups or {},
        )

    def _figures(self, label: Any) -> ClassFigures:
        slot, rows = self.classes.index.get(label), self.actual[label]
        predicted, hits = (0.0, 0.0) if slot is None else (float(self.predicted[slot]), float(self.hits[slot]))
        area = None if slot is None else intervals.auc(*self.ranks[slot])
        others, alarms = self.rows - rows, predicted - hits
        return ClassFigures(
            label=label,
            rows=_count(rows),
            predicted=_count(predicted),
            precision=_ratio(hits, predicted),
            recall=_ratio(hits, rows),
            recall_interval=intervals.wilson(hits, rows) if rows else None,
            f1=2 * hits / (rows + predicted),
            false_alarms=_count(alarms),
            false_alarm_rate=_ratio(alarms, others),
            false_alarm_interval=intervals.wilson(alarms, others) if others else None,
            auc=area[0] if area else None,
            auc_interval=area[1] if area else None,
        )


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _count(rows: float) -> float:
    return int(rows) if rows == int(rows) else rows
