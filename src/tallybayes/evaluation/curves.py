"""Figures and curves from labels and probabilities, whichever model gave them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes.errors import InputError, listed
from tallybayes.jit import Flags, Floats
from tallybayes.model.batch import read_weights
from tallybayes.model.held_out import slot_marks
from tallybayes.model.labels import Classes, read_labels
from tallybayes.model.probabilities import along_rows

BANDS = 15
_LEAST = float(np.finfo(float).eps)  # the probability at which a loss stops growing, as in scikit-learn


@dataclass(frozen=True, repr=False)
class Curve:
    """What follows from flagging the rows that score a threshold or more, for each threshold from the highest down."""

    thresholds: Floats
    hits: Floats
    false_alarms: Floats

    @property
    def precision(self) -> Floats:
        return self.hits / (self.hits + self.false_alarms)

    @property
    def recall(self) -> Floats:
        return self.hits / self.hits[-1]

    @property
    def false_alarm_rate(self) -> Floats:
        return self.false_alarms / self.false_alarms[-1]

    @property
    def average_precision(self) -> float:
        return float((np.diff(self.recall, prepend=0) * self.precision).sum())

    @property
    def auc(self) -> float:
        return float(np.trapezoid(np.append(0, self.recall), np.append(0, self.false_alarm_rate)))

    def __repr__(self) -> str:
        areas = f"AUC {self.auc:.4f}, average precision {self.average_precision:.4f}"
        return f"<Curve of {len(self.thresholds):,} thresholds: {areas}>"


def curve_of(scores: Floats, is_positive: Flags, weights: Floats) -> Curve:
    order = np.argsort(scores)[::-1]
    scores, weights, is_positive = scores[order], weights[order], is_positive[order]
    ends = np.flatnonzero(np.append(scores[1:] != scores[:-1], True))
    return Curve(scores[ends], np.cumsum(weights * is_positive)[ends], np.cumsum(weights * ~is_positive)[ends])


def precision_recall_curve(labels: Any, scores: Any, label: Any, *, sample_weight: Any = None) -> Curve:
    """For `label` against all others, from each row's probability of it or any score that rises with that."""
    read = read_labels(labels)
    classes = Classes.suiting(read)
    matched = classes.match(read.values)
    classes = classes.having(matched)
    wanted = classes.values[classes.slot(label)]
    is_positive = np.asarray(np.array([*(one == wanted for one in matched), False])[read.codes].any(axis=1))
    values, weights = _numbers(scores), read_weights(sample_weight, len(is_positive))
    if values.shape != weights.shape or np.isnan(values).any():
        raise InputError(f"Give one score, not NaN, for each of the {len(weights):,} rows: the column of {label!r}.")
    if not weights.all():
        values, is_positive, weights = values[weights > 0], is_positive[weights > 0], weights[weights > 0]
    if is_positive.all() or not is_positive.any():
        raise InputError(f"A curve needs rows with the label {label!r} and rows without. Give some of each.")
    return curve_of(values, is_positive, weights)


def roc_curve(labels: Any, scores: Any, label: Any, *, sample_weight: Any = None) -> Curve:
    """The same points as `precision_recall_curve`: read `false_alarm_rate`, `recall` and `auc`."""
    return precision_recall_curve(labels, scores, label, sample_weight=sample_weight)


def log_loss(labels: Any, probabilities: Any, classes: Any = None, *, sample_weight: Any = None) -> float:
    """The mean of -log P(true label). `classes` names the columns; by default they are the labels, sorted."""
    table, marks, weights, multilabel = _read(labels, probabilities, classes, sample_weight)
    if multilabel:
        return float(np.average(losses(np.where(marks, table, 1 - table)).mean(axis=1), weights=weights))
    return float(np.average(losses(along_rows(np.add, table * marks)), weights=weights))


def calibration_error(labels: Any, probabilities: Any, classes: Any = None, *, sample_weight: Any = None) -> float:
    """The mean gap between the likeliest label's probability and how often it is right, in 15 bands of equal width."""
    table, marks, weights, multilabel = _read(labels, probabilities, classes, sample_weight)
    if multilabel:
        return gap(bands(table.ravel(), marks.ravel(), np.repeat(weights, table.shape[1])))
    likeliest = np.arange(len(table)), table.argmax(axis=1)
    return gap(bands(table[likeliest], marks[likeliest], weights))


def losses(probabilities: Floats) -> Floats:
    """From the probabilities of what was true."""
    return -np.log(np.maximum(probabilities, _LEAST))


def bands(confidence: Floats, is_right: Flags, weights: Floats) -> Floats:
    """(3, BANDS): the sums of confidence, of right answers and of weight, in bands of equal width."""
    band = np.minimum((confidence * BANDS).astype(np.intp), BANDS - 1)
    return np.array([np.bincount(band, part, BANDS) for part in (weights * confidence, weights * is_right, weights)])


def gap(sums: Floats) -> float:
    """The calibration error of `bands`."""
    return float(np.abs(sums[0] - sums[1]).sum() / sums[2].sum())


def _numbers(values: Any) -> Floats:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError("The scores aren't all numbers. Give what predict_proba returns.") from None


def _read(labels: Any, probabilities: Any, classes: Any, weights: Any) -> tuple[Floats, Flags, Floats, bool]:
    read, table = read_labels(labels), _numbers(probabilities)
    named = read if classes is None else read_labels(classes)
    kind = Classes.suiting(named)
    columns = kind.match(named.values)
    columns = sorted(set(columns)) if classes is None else [columns[code] for code in named.codes[:, 0]]
    if table.shape != (len(read.codes), len(columns)):
        raise InputError(
            f"The probabilities have the shape {table.shape}. Give a row for each of the {len(read.codes):,} labels "
            f"and a column for each of {listed(columns)}, or name the columns with `classes`."
        )
    weights = read_weights(weights, len(table))
    if not (weights.any() and table.min() >= 0 and table.max() <= 1):
        raise InputError("Give at least one row that has weight, and probabilities from 0 to 1, none of them NaN.")
    index = {label: slot for slot, label in enumerate(columns)}
    slots = np.array([*(index.get(label, -1) for label in kind.match(read.values)), -1])[read.codes]
    return table, slot_marks(slots, len(columns)), weights, read.form != "single"
