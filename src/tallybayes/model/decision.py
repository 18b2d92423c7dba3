"""From probabilities to labels: by the likeliest class, a threshold or costs; and when to abstain."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from tallybayes.errors import InputError, listed
from tallybayes.jit import Flags, Floats
from tallybayes.model.labels import Classes


@dataclass(frozen=True)
class Threshold:
    """A label is given from this probability up. The figures are from the held-out rows that it was chosen on."""

    label: Any
    probability: float
    rows: float  # the weight of the rows learnt when it was set
    precision: float | None = None
    recall: float | None = None


@dataclass(slots=True)
class Verdicts:
    """What a model decided for each row."""

    labels: Any  # an array; for a multi-label model, lists of labels or an indicator matrix
    probability: Floats  # of the label; for a multi-label model, of its least sure yes or no
    abstained: Flags  # where `probability` is below the stored confidence
    top: list[list[tuple[Any, float]]] | None = None  # the likeliest labels with their probabilities, if asked for
    probabilities: Floats | None = None  # (rows, classes), if asked for


@dataclass(frozen=True)
class Decision:
    """Rules by label, so that they outlast new classes. A rule about a class that the model lacks is idle."""

    thresholds: tuple[Threshold, ...] = ()
    costs: tuple[tuple[Any, Any, float], ...] = ()  # (true, predicted, cost); other mistakes cost 1
    abstain_below: float = 0.0

    @property
    def is_likeliest(self) -> bool:
        return not (self.thresholds or self.costs)

    def with_threshold(self, threshold: Threshold, classes: Classes) -> "Decision":
        """With one label a row there is one rule, so this replaces any other threshold, and the costs."""
        others = [other for other in self.thresholds if classes.multilabel and other.label != threshold.label]
        return replace(self, thresholds=(*others, threshold), costs=())

    def unmeasured(self) -> "Decision":
        """For a model whose probabilities have changed: the thresholds stay, but their figures no longer hold."""
        return replace(self, thresholds=tuple(replace(rule, precision=None, recall=None) for rule in self.thresholds))

    def with_costs(self, costs: Any, classes: Classes) -> "Decision":
        if classes.multilabel:
            raise InputError("Costs compare classes, and a multi-label model has none. Set a threshold for each label.")
        if not isinstance(costs, Mapping):
            matrix = np.asarray(costs, object)
            if matrix.shape != (len(classes), len(classes)):
                raise InputError(
                    f"The costs have the shape {matrix.shape}. Give a row for each true class and a column for each "
                    f"prediction, in the order {listed(classes.values)}; or a dict from (true, predicted) to cost."
                )
            costs = {
                (classes.values[row], classes.values[column]): cost for (row, column), cost in np.ndenumerate(matrix)
            }
        entries = []
        for pair, cost in costs.items():
            if not (isinstance(pair, tuple) and len(pair) == 2 and isinstance(cost, Real) and math.isfinite(cost)):
                raise InputError(f"The costs hold {pair!r}: {cost!r}. Give (true, predicted) with a finite number.")
            true, predicted = (classes.values[classes.slot(label)] for label in pair)
            entries.append((true, predicted, float(cost)))
        return replace(self, thresholds=(), costs=tuple(sorted(entries)))

    def within(self, classes: Classes) -> "Decision":
        """Without the rules about other classes."""
        thresholds = tuple(rule for rule in self.thresholds if rule.label in classes.index)
        costs = tuple(rule for rule in self.costs if rule[0] in classes.index and rule[1] in classes.index)
        return replace(self, thresholds=thresholds, costs=costs)

    def choose(self, probabilities: Floats, classes: Classes, tuned_thresholds: Floats) -> np.ndarray:
        """Each row's slot; for a multi-label model, (rows, classes) of flags."""
        if classes.multilabel:
            return probabilities >= self.label_thresholds(tuned_thresholds, classes)
        rules = self if self.is_likeliest else self.within(classes)
        if rules.costs:
            costs = 1 - np.eye(len(classes))
            for true, predicted, cost in rules.costs:
                costs[classes.index[true], classes.index[predicted]] = cost
            return (probabilities @ costs).argmin(axis=1)
        for rule in rules.thresholds:
            slot, probabilities = classes.index[rule.label], probabilities.copy()
            probabilities[:, slot] = np.where(probabilities[:, slot] >= rule.probability, 2.0, -1.0)
        return probabilities.argmax(axis=1)

    def label_thresholds(self, tuned: Floats, classes: Classes) -> Floats:
        """Each label's threshold in a multi-label model."""
        thresholds = tuned.copy()
        for rule in self.within(classes).thresholds:
            thresholds[classes.index[rule.label]] = rule.probability
        return thresholds

    def judge(self, probabilities: Floats, classes: Classes, tuned_thresholds: Floats, top: int = 0) -> Verdicts:
        chosen = self.choose(probabilities, classes, tuned_thresholds)
        if classes.multilabel:
            labels, sure = classes.of_marks(chosen), np.where(chosen, probabilities, 1 - probabilities).min(axis=1)
        else:
            labels, sure = classes.array[chosen], probabilities[np.arange(len(chosen)), chosen]
        return Verdicts(labels, sure, sure < self.abstain_below, _top(probabilities, classes, top) if top else None)


def _top(probabilities: Floats, classes: Classes, count: int) -> list[list[tuple[Any, float]]]:
    slots = np.argsort(-probabilities, axis=1, kind="stable")[:, :count]
    pairs = zip(slots.tolist(), np.take_along_axis(probabilities, slots, axis=1).tolist(), strict=True)
    return [[(classes.values[slot], share) for slot, share in zip(*pair, strict=True)] for pair in pairs]


def join_verdicts(parts: list[Verdicts]) -> Verdicts:
    return (
        parts[0]
        if len(parts) == 1
        else Verdicts(*(joined([getattr(p, name) for p in parts]) for name in Verdicts.__slots__))
    )


def joined(parts: list[Any]) -> Any:
    """Arrays or lists, end to end."""
    if len(parts) == 1 or parts[0] is None:
        return parts[0]
    return [item for part in parts for item in part] if isinstance(parts[0], list) else np.concatenate(parts)


def checked_share(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} is {value!r}. Give a share from 0 to 1, such as 0.95.")
    return float(value)
