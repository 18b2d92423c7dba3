"""What tuning found: how far each weight lies from the built-in mix. See docs/method.md."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tallybayes.jit import Floats, step
from tallybayes.model.labels import Classes
from tallybayes.model.tally import Tally

_SETTLED_ROWS = 1_000  # a mix tuned on many more rows than this stays good as the model grows
BIAS, SCALE, THRESHOLD = range(3)


@dataclass
class Mix:
    """All zeros is the built-in mix."""

    columns: dict[str, Floats] = field(default_factory=dict)
    prior_shift: float = 0.0
    labels: dict[Any, tuple[float, float, float]] = field(default_factory=dict)  # bias, scale - 1, threshold - 0.5
    rows: float = 0.0  # the weight of the rows learnt when it was tuned
    accuracy: float | None = None
    bend: tuple[float, float] | None = (0.0, 0.0)  # its log scale and its power; None is no bend, not even the built-in
    _aligned: tuple[Classes, Floats] | None = field(default=None, init=False, repr=False, compare=False)

    def by_class(self, classes: Classes) -> Floats:
        """(3, classes). A class that came after the tuning has zeros."""
        if self._aligned is None or self._aligned[0] is not classes:
            found = [self.labels.get(label, (0.0, 0.0, 0.0)) for label in classes.values]
            self._aligned = classes, np.array(found).reshape(-1, 3).T.copy()
        return self._aligned[1]


def by_label(classes: Classes, by_class: Floats) -> dict[Any, tuple[float, float, float]]:
    """`Mix.labels` from what `Mix.by_class` gives."""
    return dict(zip(classes.values, map(tuple, by_class.T.tolist()), strict=True))


@step
def trust_in(tuned_rows: float, rows: float) -> float:
    """A mix tuned on few rows fades to the built-in one as the model outgrows them."""
    if rows <= tuned_rows:
        return 1.0
    return math.sqrt(tuned_rows / (tuned_rows + _SETTLED_ROWS) * (rows + _SETTLED_ROWS) / rows)


@step
def text_prior_shift(rows: float) -> float:
    """The multiple of the log prior that is added to a text's score as the text becomes known.

    It is negative because a larger class has met more terms, so the evidence already leans its way.
    """
    return -(0.66 + 0.26 * 50 / (rows + 50))


@step
def built_in_bend(rows: float, classes: int) -> tuple[float, float]:
    """Fitted on held-out training rows of nine corpora. A model of few rows has little strong evidence to doubt."""
    power, unchanged_at = 0.5 * rows / (rows + 300), 0.3 + 1.7 * math.log(classes)
    return 0.5 * power * math.log(1 + unchanged_at**2), power


def can_bend(tally: Tally) -> bool:
    """A table's scorecard gives each value its points whatever else the row holds, so only texts are bent."""
    return tally.variant == "auto" and not tally.classes.multilabel and len(tally.text_columns()) == len(tally.columns)


def built_in_prior_shift(tally: Tally, rows: float) -> float:
    # A sparse matrix is read as a text.
    texts = sum(c.kind == "text" or getattr(c.options, "form", None) == "sparse" for c in tally.columns.values())
    return 0.0 if tally.classes.multilabel else text_prior_shift(rows) * texts / len(tally.columns)


def learnt_log_priors(rows: Floats, multilabel: bool) -> Floats:
    """Along the last axis, the log of each class's rows (up to a constant), or each label's log odds."""
    if multilabel:
        return np.log((rows[..., :-1] + 1e-3) / (np.maximum(rows[..., -1:] - rows[..., :-1], 0.0) + 1e-3))
    return np.log(np.maximum(rows, 1e-9))
