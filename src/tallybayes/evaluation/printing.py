"""An evaluation as plain text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

from tallybayes.errors import listed
from tallybayes.evaluation.intervals import Interval
from tallybayes.model.wording import printable

if TYPE_CHECKING:
    from tallybayes.evaluation.figures import Evaluation

_MATRIX_CLASSES, _CONFUSIONS, _NAME = 10, 10, 40


def as_text(result: "Evaluation") -> str:
    parts = [_summary(result), _classes(result), _confusion(result), _groups(result)]
    if result.unknown_labels:
        parts.append(printable(f"The model has no class {listed(result.unknown_labels)}: those rows count as errors."))
    return "\n\n".join(part for part in parts if part)


def table(lines: Sequence[Sequence[str]], left: int = 1) -> str:
    """Aligned columns: the first `left` of them to the left, and the others to the right."""
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(at: int, cell: str) -> str:
        space = " " * (widths[at] - cell_len(cell))
        return cell + space if at < left else space + cell

    return "\n".join("  ".join(padded(at, cell) for at, cell in enumerate(line)).rstrip() for line in lines)


def share(value: float | None, digits: int = 1) -> str:
    return "-" if value is None else f"{value:.{digits}%}"


def count(rows: float) -> str:
    return f"{rows:,.0f}" if rows == round(rows) else f"{rows:,.1f}"


def _name(label: Any, most: int = _NAME) -> str:
    text = "(blank)" if label is None else printable(label)
    return text if len(text) <= most else text[: most - 1] + "…"


def _within(value: float | None, interval: Interval | None, form: str) -> str:
    if value is None:
        return "-"
    return f"{value:{form}}" + ("" if interval is None else f" ({interval[0]:{form}} to {interval[1]:{form}})")


def _summary(result: "Evaluation") -> str:
    lines = [
        ("rows", count(result.rows)),
        ("exact match" if result.multilabel else "accuracy", _within(result.accuracy, result.accuracy_interval, ".1%")),
        *[("micro-F1", share(result.micro_f1))] * result.multilabel,
        ("macro-F1", share(result.macro_f1)),
        ("AUC", _within(result.auc, result.auc_interval, ".4f")),
        ("log loss", f"{result.log_loss:.4f}"),
        ("calibration error", share(result.calibration_error)),
    ]
    if result.coverage is not None:
        lines += [("coverage", share(result.coverage)), ("accuracy where sure", share(result.answered_accuracy))]
    if result.mean_cost is not None:
        lines.append(("mean cost", f"{result.mean_cost:.4g}"))
    return table(lines, left=2)


def _classes(result: "Evaluation") -> str:
    lines = [("class", "rows", "precision", "recall", "F1", "false alarms")]
    for one in result.classes:
        shares = share(one.precision), share(one.recall), share(one.f1)
        alarms = _within(one.false_alarm_rate, one.false_alarm_interval, ".2%")
        lines.append((_name(one.label), count(one.rows), *shares, alarms))
    return table(lines)


def _confusion(result: "Evaluation") -> str:
    if not result.confusion:
        return ""
    if len(result.classes) <= _MATRIX_CLASSES:
        lines = [["true \\ predicted", *(_name(label, 12) for label in result.labels)]]
        matrix = result.confusion_matrix().tolist()
        return table(lines + [[_name(true), *map(count, row)] for true, row in zip(result.labels, matrix, strict=True)])
    mistakes = sorted((cell for cell in result.confusion.items() if cell[0][0] != cell[0][1]), key=lambda c: -c[1])
    commonest = [(_name(true), _name(predicted), count(rows)) for (true, predicted), rows in mistakes[:_CONFUSIONS]]
    return table([("true", "mistaken for", "rows"), *commonest], left=2) if mistakes else ""


def _groups(result: "Evaluation") -> str:
    if not result.groups:
        return ""
    # With two classes, how often each group is flagged for the rarer one is the usual question.
    rare = [min(result.classes, key=lambda one: one.rows).label] if len(result.classes) == 2 else []
    lines = [["group", "rows", "accuracy", "macro-F1", "AUC"]]
    lines[0] += [f"{title} ({_name(label, 12)})" for label in rare for title in ("recall", "false alarms")]
    for name, group in result.groups.items():
        accuracy, auc = _within(group.accuracy, group.accuracy_interval, ".1%"), _within(group.auc, None, ".4f")
        lines.append([_name(name), count(group.rows), accuracy, share(group.macro_f1), auc])
        for label in rare:
            one = next((one for one in group.classes if one.label == label), None)
            if one is None:
                lines[-1] += ["-", share(0, 2)]
            else:
                lines[-1] += [share(one.recall), _within(one.false_alarm_rate, one.false_alarm_interval, ".2%")]
    return table(lines)
