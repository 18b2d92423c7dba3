"""A study as the JSON that the page draws. Every list is bounded, so the page is too."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from tallybayes.evaluation.curves import curve_of
from tallybayes.evaluation.reporting import tables, texts
from tallybayes.evaluation.reporting.diagnosis import diagnose, majority
from tallybayes.evaluation.reporting.finding import Finding, Words, cut, rows_of
from tallybayes.evaluation.reporting.mistakes import suspects, wrongness
from tallybayes.evaluation.reporting.study import Study, usual_alpha
from tallybayes.jit import Flags
from tallybayes.model.held_out import slot_marks
from tallybayes.model.probabilities import log_sigmoid

_CLASSES, _DETAILED, _TERMS, _CURVE_POINTS = 1_000, 160, 8, 100
_COLUMNS, _TEXT_COLUMNS = 200, 4
_CELL_EXAMPLES, _ALL_CELL_EXAMPLES, _SUSPECTS = 6, 2_000, 200
_EXAMPLE_CHARACTERS, _EXAMPLE_CELLS = 300, 24


def gather(study: Study) -> tuple[list[Finding], dict[str, Any]]:
    model, result, examples = study.model, study.evaluation, _Examples(study)
    model.weights  # noqa: B018  # the columns' views need it
    terms = {column.name: texts.Terms(column) for column in model.tally.text_columns()}
    findings, doubted = diagnose(study, terms), suspects(study.scored, examples.tested)
    figures = {name: value for name, value in vars(result).items() if not isinstance(value, list | dict)}
    shown = sorted(result.classes, key=lambda one: -one.rows)[:_CLASSES]
    slots = [study.batch.classes.index[one.label] for one in shown[:_DETAILED]]
    details = _details(study, examples, slots)
    for finding in findings:
        examples.keep(np.searchsorted(study.rows.numbers, finding.rows))
    content = {
        "verdict": _verdict(study),
        "method": _method(study),
        "isTest": not study.folds,
        "modelRows": model.tally.total,
        "figures": figures | {"majority": majority(study), "classes": len(result.classes)},
        "findings": [finding.to_dict() for finding in findings],
        "classes": [
            vars(one) | {"label": cut(one.label), "size": study.rows.class_rows[one.label]} | more
            for one, more in zip(shown, details + [{}] * (len(shown) - len(details)), strict=True)
        ],
        "cells": (_label_cells if result.multilabel else _confusion_cells)(study, examples, slots),
        "reliability": result.reliability,
        "alpha": {"used": usual_alpha(model), "points": study.alphas.points()},
        "growth": study.growth.points(),
        **_columns(study, terms),
        "scorecards": tables.scorecards(model, study.batch),
        "mistakes": [{"row": examples.keep([row])[0], **why} for _, row, why in study.mistakes.worst],
        "suspects": {"count": len(doubted), "rows": examples.keep(study.tested[doubted[:_SUSPECTS]])},
        "examples": examples.kept,
    }
    return findings, _rounded(content)


def _verdict(study: Study) -> Words:
    result, usual = study.evaluation, majority(study)
    if usual is None:
        return (
            f"The model reaches a micro-F1 of {result.micro_f1:.1%}, and gets every label right in "
            f"{result.accuracy:.1%} of the rows.",
            f"模型的微平均 F1 为 {result.micro_f1:.1%}，有 {result.accuracy:.1%} 的行所有标签都判对了。",
        )
    return (
        f"The model gets {result.accuracy:.1%} of the rows right. Always giving the commonest label would get "
        f"{usual:.1%}.",
        f"模型判对了 {result.accuracy:.1%} 的行；如果总是回答最常见的类别，只能判对 {usual:.1%}。",
    )


def _method(study: Study) -> Words:
    count, seen, folds = len(study.batch), study.rows.seen, study.folds
    english, chinese = rows_of(count), f" {count:,} 行"
    if count < seen:
        english, chinese = f"a random sample of {count:,} of the {seen:,} rows", f"从 {seen:,} 行中随机抽样的{chinese}"
    if not folds:
        learnt = study.model.tally.total
        return f"A model of {rows_of(learnt)}, tested on {english}.", f"模型学过 {learnt:,.0f} 行，在{chinese}上测试。"
    how = (" in time order", "按时间顺序") if study.in_time_order else (" by group", "按组")
    how = how if study.in_time_order or study.batch.groups is not None else ("", "")
    return f"Cross-validated in {folds} folds{how[0]}, on {english}.", f"对{chinese}{how[1]}做 {folds} 折交叉验证。"


class _Examples:
    """The rows that the page quotes, each once, by number."""

    def __init__(self, study: Study) -> None:
        self.study, self.tested = study, study.batch[study.tested]
        self.sureness, self.slots = wrongness(study.scored, self.tested)
        self.marks = slot_marks(self.tested.targets.slots, len(self.tested.classes))
        self.places = np.full(len(study.batch), -1)
        self.places[study.tested] = np.arange(len(study.tested))
        self.kept: dict[int, dict[str, Any]] = {}

    def keep(self, rows: Any) -> list[int]:
        numbers = self.study.rows.numbers[rows].tolist()
        self.kept |= {number: self._one(int(row)) for number, row in zip(numbers, rows, strict=True)}
        return numbers

    def _one(self, row: int) -> dict[str, Any]:
        batch, scored, at = self.study.batch, self.study.scored, self.places[row]
        labels = batch.classes.values

        def named(slots: Any) -> list[str]:
            return [cut(labels[slot]) for slot in sorted(slots) if 0 <= slot < len(labels)][:8]

        cells, room = [], _EXAMPLE_CHARACTERS
        for name, value in list(self.study.rows.cells(row).items())[:_EXAMPLE_CELLS]:
            cells.append(cut(_shown(value), max(room, 24)))
            room -= len(cells[-1]) + len(name)
        example = {"cells": cells, "truth": named(batch.targets.slots[row])}
        if at < 0:
            return example
        given = np.flatnonzero(scored.chosen[at]) if batch.classes.multilabel else [scored.chosen[at]]
        sure = None if batch.classes.multilabel else float(scored.probabilities[at, scored.chosen[at]])
        return example | {"given": named(given), "probability": sure}


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(str, value[:_EXAMPLE_CHARACTERS]))
    if value is None or type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value):
        return ""
    return f"{value:.10g}" if isinstance(value, float) else " ".join(str(value)[: 8 * _EXAMPLE_CHARACTERS].split())


def _details(study: Study, examples: _Examples, slots: list[int]) -> list[dict[str, Any]]:
    model, labels = study.model, [study.batch.classes.values[slot] for slot in slots]
    known = [label for label in labels if label in model.classes.index]
    terms = dict(zip(known, model.top_terms(known, _TERMS), strict=True))
    return [
        {"terms": [cut(term.text, 40) for term in sorted(terms.get(label, ()), key=lambda t: -t.weight)[:_TERMS]]
         if len(model.tally.text_columns()) > 1 else [cut(term.text, 40) for term in terms.get(label, ())]}
        | (_curve(study, examples, slot) if label in terms else {})
        for label, slot in zip(labels, slots, strict=True)
    ]  # fmt: skip


def _given(study: Study, slot: int) -> Flags:
    chosen = study.scored.chosen
    return chosen[:, slot] if study.batch.classes.multilabel else chosen == slot


def _curve(study: Study, examples: _Examples, slot: int) -> dict[str, Any]:
    """Thresholds with their hits and false alarms, spaced evenly along the precision-recall curve."""
    is_positive = examples.marks[:, slot]
    if is_positive.all() or not is_positive.any():
        return {}
    curve = curve_of(study.scored.log_odds[:, slot], is_positive, examples.tested.targets.weights)
    travelled = np.cumsum(np.diff(curve.recall, prepend=0) + np.abs(np.diff(curve.precision, prepend=1)))
    kept = np.searchsorted(travelled, np.linspace(0, travelled[-1], _CURVE_POINTS))
    given = float(examples.tested.targets.weights[_given(study, slot)].sum())
    nearest = np.abs(curve.hits + curve.false_alarms - given).argmin()  # to what the model does now
    kept = np.unique(np.append(kept, nearest).clip(0, len(travelled) - 1))
    thresholds = np.floor(np.exp(log_sigmoid(curve.thresholds[kept])) * 1e6) / 1e6
    points = np.column_stack([thresholds, curve.hits[kept], curve.false_alarms[kept]])
    return {"curve": points[::-1].tolist(), "averagePrecision": curve.average_precision}


def _confusion_cells(study: Study, examples: _Examples, slots: list[int]) -> list[Any]:
    """[true, predicted, rows, examples], by places in the page's list of classes. The surest examples come first."""
    places, chosen = {slot: place for place, slot in enumerate(slots)}, study.scored.chosen
    order = np.argsort(-study.scored.log_odds[np.arange(len(chosen)), chosen], kind="stable")
    members = defaultdict(list)
    for at, true, given in zip(
        order.tolist(), examples.tested.targets.slots[order, 0].tolist(), chosen[order].tolist(), strict=True
    ):
        if true in places and given in places:
            members[places[true], places[given]].append(at)
    return _cells(examples, members)


def _label_cells(study: Study, examples: _Examples, slots: list[int]) -> list[Any]:
    """As `_confusion_cells`, with three columns for each label: found, missed and wrongly given."""
    members = {}
    for place, slot in enumerate(slots):
        truth, given = examples.marks[:, slot], _given(study, slot)
        for column, flags in enumerate((truth & given, truth & ~given, ~truth & given)):
            if len(rows := np.flatnonzero(flags)):
                members[place, column] = rows[np.argsort(-np.abs(study.scored.log_odds[rows, slot]))].tolist()
    return _cells(examples, members)


def _cells(examples: _Examples, members: dict[tuple[int, int], list[int]]) -> list[Any]:
    each, weights = (
        int(np.clip(_ALL_CELL_EXAMPLES // max(len(members), 1), 1, _CELL_EXAMPLES)),
        examples.tested.targets.weights,
    )
    return [
        [
            *cell,
            float(weights[rows].sum()),
            examples.keep(examples.study.tested[rows[: each * (rank < _ALL_CELL_EXAMPLES)]]),
        ]
        for rank, (cell, rows) in enumerate(sorted(members.items(), key=lambda item: (-len(item[1]), item[0])))
    ]


def _columns(study: Study, terms: dict[str, texts.Terms]) -> dict[str, Any]:
    columns: list[dict[str, Any]] = []
    passages: list[dict[str, Any]] = []
    for name, column in list(study.model.tally.columns.items())[:_COLUMNS]:
        data, title = study.batch.data[name], cut(getattr(column.options, "title", None) or name)
        described: dict[str, Any] = {"title": title, "kind": column.kind, "blank": None}
        if name in terms:
            counts = texts.token_counts(terms[name].column, data)
            described["blank"] = float((counts == 0).mean())
            if len(passages) < _TEXT_COLUMNS:
                passages.append(
                    described
                    | {"lengths": texts.lengths(counts), "stopWords": terms[name].stop_words()}
                    | {"samples": texts.samples(terms[name].column, data)}
                )
        elif column.kind in tables.KINDS:
            described["blank"] = float(tables.blanks(data).mean())
        columns.append(described | {"distinct": len(np.unique(column.hash_rows(data)))})
    return {"columns": columns, "columnCount": len(study.model.tally.columns), "texts": passages}


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return int(value) if value.is_integer() else float(f"{value:.6g}")
    if isinstance(value, dict):
        return {name: _rounded(part) for name, part in value.items()}
    return [_rounded(part) for part in value] if isinstance(value, list | tuple) else value
