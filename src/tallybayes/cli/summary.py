"""A model's `info`, for people."""

from collections.abc import Iterator
from typing import Any

from tallybayes.cli.console import counted, figure, show, styled
from tallybayes.cli.grids import show_grid


def show_model(info: dict[str, Any], most_classes: int | None = None) -> None:
    details = [
        info["variant"],
        "refined" * info["refine"],
        "multi-label" * info["multilabel"],
        "pruned" * (not info["exact"]),
    ]
    size = f"{counted(info['rows'], 'row')}, {counted(len(info['classes']), 'class')}"
    show(f"{styled(size, bold=True)} ({', '.join(filter(None, details))})\n")
    show_columns(info)
    show()
    show_classes(info, most_classes)
    for line in ["", *lines] if (lines := [*_facts(info), *decision_lines(info)]) else []:
        show(line)


def show_columns(info: dict[str, Any]) -> None:
    def details(column: dict[str, Any]) -> str:
        figures = {name.replace("_", " "): value for name, value in column.items() if name not in ("name", "kind")}
        return "; ".join(f"{name}: {_plainly(value)}" for name, value in figures.items() if value is not None)

    rows = [(column["name"], (column["kind"], "cyan"), details(column)) for column in info["columns"]]
    show_grid(["column", "kind", ""], rows, "<")


def _plainly(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_plainly, value))
    return figure(value) if type(value) in (int, float) else str(value)


def show_classes(info: dict[str, Any], most: int | None) -> None:
    largest = sorted(zip(info["classes"], info["class_rows"], strict=True), key=lambda pair: -pair[1])
    rows: list[Any] = [(label, figure(size), f"{size / info['rows']:.1%}") for label, size in largest[:most]]
    if len(rows) < len(largest):
        rows.append([(f"and {len(largest) - len(rows):,} more", "dim")])
    show_grid(["class", "rows", "share"], rows, "<>")


def _since(rows: float) -> str:
    return f"{counted(abs(rows), 'row')} {'more' if rows > 0 else 'fewer'} since" if rows else ""


def _facts(info: dict[str, Any]) -> Iterator[str]:
    if info["estimated_accuracy"] is not None and len(info["classes"]) > 1:
        what = "whole sets of labels, on held-out rows" if info["multilabel"] else "on held-out rows"
        if not info["multilabel"] and any(decision_lines(info)):
            what = "of the likeliest class, on held-out rows; `evaluate` measures the decision below"
        yield f"Estimated accuracy: {styled(format(info['estimated_accuracy'], '.1%'), bold=True)} ({what})"
    if info["rows_since_tuning"]:
        yield f"Tuning: {_since(info['rows_since_tuning'])}"
    for name in ("alpha", "priors", "class_weight"):
        value = info[name]
        if isinstance(value, dict):
            value = ", ".join(f"{label} = {amount:g}" for label, amount in value["by_label"])
        if value is not None:
            yield styled(f"{name.replace('_', ' ').capitalize()}: {value}")


def decision_lines(info: dict[str, Any]) -> Iterator[str]:
    for rule in info["thresholds"]:
        is_measured = rule["precision"] is not None
        measured = f"held-out precision {rule['precision']:.1%}, recall {rule['recall']:.1%}" if is_measured else ""
        remarks = "; ".join(filter(None, [measured, _since(rule["rows_since"])]))
        line = f"Threshold: {rule['label']} from a probability of {rule['probability']:.6g}"
        yield styled(f"{line} ({remarks})" if remarks else line)
    for rule in info["costs"]:
        yield styled(f"Cost: {rule['cost']:g} when {rule['true']} is predicted as {rule['predicted']}")
    if info["abstain_below"]:
        yield f"Abstains below a probability of {info['abstain_below']:g}"
