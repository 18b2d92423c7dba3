"""What a report says of categories, numbers and dates."""

from collections import defaultdict
from typing import Any

import numpy as np

from tallybayes.columns.table import MATRIX
from tallybayes.evaluation.folds import shuffled
from tallybayes.evaluation.reporting.finding import cut
from tallybayes.jit import Flags
from tallybayes.model import Model
from tallybayes.model.batch import Batch
from tallybayes.model.tally import Tally

KINDS = ("category", "number", "date")
_COLUMNS, _VALUES, _CONTESTS = 18, 8, 12
_LEAK_ROWS, _LEAK_AGREEMENT, _MATRIX_COLUMNS = 30, 0.95, 500
_CURVE_POINTS = 25


def blanks(data: Any) -> Flags:
    return np.isnan(data) if isinstance(data, np.ndarray) else (data.names == "")[data.codes]


def giveaways(tally: Tally, batch: Batch) -> list[str]:
    """The columns, other than texts, that are each enough to tell the label."""
    columns = {name: batch.data[name] for name, column in tally.columns.items() if column.kind in KINDS}
    if MATRIX in batch.data and not (matrix := batch.data[MATRIX]).is_sparse and matrix.width <= _MATRIX_COLUMNS:
        columns = {tally.options[MATRIX].name_of(at): values for at, values in enumerate(matrix.array().T)}
    labels, ties = np.append(batch.classes.hashes, (0, 0))[batch.targets.slots].sum(axis=1), np.argsort(shuffled(batch))
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    unlike = 1 - float(shares @ shares)  # how often two rows differ by chance
    if len(labels) < _LEAK_ROWS or unlike < 10 / len(labels) or len(shares) > len(labels) / 4:
        return []

    def gives_away(data: Any) -> bool:
        """Whether rows that are neighbours by their values nearly always share their labels."""
        values = data if isinstance(data, np.ndarray) else data.keys[data.codes]
        in_order = labels[ties[np.argsort(values[ties], kind="stable")]]
        changes = np.count_nonzero(in_order[1:] != in_order[:-1]) - (len(shares) - 1)
        return bool(changes <= (1 - _LEAK_AGREEMENT) * unlike * (len(labels) - len(shares)))

    return [name for name, data in columns.items() if gives_away(data)]


def scorecards(model: Model, batch: Batch) -> list[dict[str, Any]]:
    """For the largest classes, the evidence of each value of the columns that matter most."""
    classes, drawn = model.classes, {name for name, column in model.tally.columns.items() if column.kind in KINDS}
    if len(classes) < 2 - classes.multilabel or not drawn:
        return []
    importance = dict([item for item in model.importance().items() if item[0] in drawn][:_COLUMNS])
    slots = np.argsort(-model.tally.rows[: len(classes)], kind="stable")[:_CONTESTS].tolist()
    cards = []
    for slot in slots[1:] if len(classes) == 2 and not classes.multilabel else slots:
        card, parts = model.scorecard(classes.values[slot]), defaultdict(list)
        for line in card.to_pylist():
            if line["column"] in importance:
                parts[line["column"], line["part"]].append(line)
        columns = [
            {"title": cut(lines[0]["title"]), "part": part, "importance": importance[name]}
            | _values(lines, batch.data[name])
            for (name, part), lines in sorted(parts.items(), key=lambda item: -importance[item[0][0]])
        ]
        against = None if classes.multilabel else cut(card.schema.metadata[b"against"].decode())
        cards.append({"label": cut(classes.values[slot]), "against": against, "columns": columns})
    return cards


def _values(lines: list[dict[str, Any]], data: Any) -> dict[str, Any]:
    """Intervals and curves as steps in order; categories, the commonest few, as bars."""
    steps = [(line["value"], line["points"], line["rows"]) for line in lines if line["kind"] == "interval"]
    for line in (line for line in lines if line["kind"] == "curve" and isinstance(data, np.ndarray)):
        present = data[np.isfinite(data)]
        if not len(present):
            continue
        low, high = np.quantile(present, [0.01, 0.99]).tolist()
        for value in np.linspace(low, high, _CURVE_POINTS).tolist():
            distance = value - line["centre"]
            steps.append((f"{value:.4g}", line["points"] + (line["slope"] + line["curve"] * distance) * distance, 1))
    named = [line for line in lines if line["kind"] == "category"]
    shown = named[:_VALUES] + [line for line in lines if line["kind"] == "blank" and line["rows"]]
    bars = [(None if line["kind"] == "blank" else cut(line["value"]), line["points"], line["rows"]) for line in shown]
    return {"steps": steps, "bars": sorted(bars, key=lambda bar: -bar[1]), "more": max(len(named) - _VALUES, 0)}
