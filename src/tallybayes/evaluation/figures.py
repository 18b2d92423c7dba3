"""The result of an evaluation."""

from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any

import numpy as np

from tallybayes.evaluation.intervals import Interval
from tallybayes.evaluation.printing import as_text
from tallybayes.jit import Floats


@dataclass(frozen=True)
class ClassFigures:
    """One class against all the others. A figure with nothing to divide by is None."""

    label: Any
    rows: float
    predicted: float
    precision: float | None
    recall: float | None
    recall_interval: Interval | None
    f1: float
    false_alarms: float  # rows of other classes that were given this label
    false_alarm_rate: float | None
    false_alarm_interval: Interval | None
    auc: float | None
    auc_interval: Interval | None


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Shares are from 0 to 1, and intervals are at 95%. docs/evaluation.md defines each figure."""

    rows: float
    multilabel: bool
    accuracy: float
    accuracy_interval: Interval
    macro_f1: float
    micro_f1: float
    log_loss: float
    calibration_error: float
    auc: float | None
    auc_interval: Interval | None  # with two classes; otherwise each class has its own
    coverage: float | None  # these two under abstention
    answered_accuracy: float | None
    mean_cost: float | None  # under costs
    unknown_labels: list[Any]  # which the model lacks
    classes: list[ClassFigures]  # those that any row has or was given
    confusion: dict[tuple[Any, Any], float]  # rows by (true, predicted); empty with several labels a row
    reliability: list[tuple[float, float, float]]  # for each band of confidence: its mean, the share right, its rows
    groups: dict[Any, "Evaluation"] = field(default_factory=dict)  # largest first

    @property
    def labels(self) -> list[Any]:
        return [figures.label for figures in self.classes]

    def confusion_matrix(self) -> Floats:
        """A row for each true class and a column for each prediction, in the order of `labels`."""
        index = {label: at for at, label in enumerate(self.labels)}
        matrix = np.zeros((len(index), len(index)))
        for (true, predicted), rows in self.confusion.items():
            matrix[index[true], index[predicted]] = rows
        return matrix

    def to_dict(self) -> dict[str, Any]:
        """For JSON."""
        return vars(self) | {
            "classes": [asdict(figures) for figures in self.classes],
            "confusion": [{"true": a, "predicted": b, "rows": rows} for (a, b), rows in self.confusion.items()],
            "reliability": [dict(zip(("confidence", "accuracy", "rows"), b, strict=True)) for b in self.reliability],
            "groups": [{"group": _plain(name), **figures.to_dict()} for name, figures in self.groups.items()],
        }

    def format(self) -> str:
        """Tables for a terminal."""
        return as_text(self)

    def __repr__(self) -> str:
        return self.format()

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{escape(self.format())}</pre>'


def _plain(name: Any) -> Any:
    return name if name is None or isinstance(name, str | int | float) else str(name)
