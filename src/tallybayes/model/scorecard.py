"""A whole model at a glance: how much each column matters, and the points that each value scores."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from tallybayes.columns.base import ONE
from tallybayes.columns.levels.column import Line
from tallybayes.errors import InputError
from tallybayes.jit import Floats
from tallybayes.model.weights import Weights

if TYPE_CHECKING:
    from tallybayes.model.model import Model

_COMMON_TERM = 5  # rows; rarer terms mostly recall the labels of their own rows
_SEE_EXPLANATION = "(see the row's explanation)"
_MOST_CLASSES = 10
_FIELDS = {
    "column": "string", "title": "string", "part": "string", "kind": "string", "value": "string", "low": "float64",
    "high": "float64", "rows": "float64", "points": "float64", "known": "bool", "centre": "float64",
    "slope": "float64", "curve": "float64",
}  # fmt: skip


def importance(model: "Model") -> dict[str, float]:
    """Each column's typical evidence on the training rows, in log odds, largest first. See docs/tables.md."""
    weights, found = model.weights, {}
    for name, column in weights.tally.columns.items():
        if hasattr(column, "lines"):
            parts = groupby(column.lines(), key=lambda line: line.part)
            found[name] = sum(_spread(weights, *_cases(column, list(lines))) for _, lines in parts)
        elif column.kind == "text":
            found[name] = _text_spread(weights, column)
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def _cases(column: Any, lines: list[Line]) -> tuple[Floats, Floats]:
    """Rows and scores, both (cases, slots). A curve is read at the values that were counted."""
    if lines[0].kind != "curve":
        return np.array([line.rows for line in lines]), np.array([line.scores for line in lines])
    return column.cases()


def _spread(weights: Weights, rows: Floats, scores: Floats) -> float:
    """The mean distance of the evidence from its own mean, for a class against the rest, averaged over the classes."""
    sizes = weights.recipe.rows
    if weights.classes.multilabel:
        shares, leads, sizes = rows[:, -1], weights.scales * (scores[:, :-1] - scores[:, -1:]), sizes[:-1]
    else:
        others = (scores @ sizes)[:, None] - scores * sizes
        shares, leads = rows.sum(axis=1), scores - others / np.maximum(sizes.sum() - sizes, 1e-300)
    if len(sizes) < 2 - weights.classes.multilabel:
        return 0.0
    shares = shares / shares.sum()
    return float(np.average(shares @ np.abs(leads - shares @ leads), weights=sizes))


def _text_spread(weights: Weights, column: Any) -> float:
    """`_spread` as if every text of a class were the same, since a tally holds only the class's sum."""
    from tallybayes.columns.text.cell import MASS, SLOT

    sizes, total, spreads = weights.recipe.rows, weights.tally.total, []
    ids = np.arange(len(column.vocabulary), dtype=np.int32)
    ids = ids[column.rows_holding(ids) >= _COMMON_TERM]
    cells, owners = (
        column.cells.listed(ids.astype(np.int64)),
        np.repeat(ids, column.cells.sizes(len(column.vocabulary))[ids]),
    )
    slots = np.argsort(-sizes[: len(weights.classes)], kind="stable")[:_MOST_CLASSES]
    for slot in slots.tolist():
        rival = _contest(weights, weights.classes.values[slot], None)[1]
        leads = column.contrasts(ids, slot, rival)[0][np.searchsorted(ids, owners)]
        sums = np.bincount(cells[:, SLOT], cells[:, MASS] / ONE * leads, len(sizes))
        overall, scale = (sums[-1], weights.scales[slot]) if weights.classes.multilabel else (sums.sum(), 1.0)
        spreads.append(2 * scale * abs(sums[slot] - overall * sizes[slot] / total) / total)
    return float(np.average(spreads, weights=sizes[slots]))


def scorecard(model: "Model", label: Any = None, against: Any = None) -> Any:
    """An Arrow table of points, which add up to log P(label) - log P(against) for any row. See docs/tables.md."""
    import pyarrow as pa

    weights = model.weights
    classes, (slot, rival) = weights.classes, _contest(weights, label, against)
    scale, total = float(weights.scales[slot]) if classes.multilabel else 1.0, weights.tally.total

    def of_class(by_class: Floats) -> float:
        return float(by_class[slot] - (0.0 if classes.multilabel else by_class[rival]))

    def of_slot(by_slot: Floats | None) -> float | None:
        return None if by_slot is None else scale * float(by_slot[slot] - by_slot[rival])

    rows: list[dict[str, Any]] = [
        {"kind": "baseline", "value": "every row", "rows": total, "points": of_class(weights.baseline)},
        {"kind": "known", "value": _SEE_EXPLANATION}
        if weights.bends  # which scales these points too
        else {"kind": "known", "value": "once, if any value is known", "points": of_class(weights.bias)},
    ]
    for name, column in weights.tally.columns.items():
        named = {"column": name, "title": getattr(column.options, "title", None) or name}
        if not hasattr(column, "lines"):
            rows.append({**named, "kind": column.kind, "value": _SEE_EXPLANATION, "rows": total})
            continue
        for line in column.lines():
            size = float(line.rows[-1] if classes.multilabel else line.rows.sum())
            plain = {
                field: getattr(line, field) for field in ("part", "kind", "value", "low", "high", "known", "centre")
            }
            points = {"points": of_slot(line.scores), "slope": of_slot(line.slopes), "curve": of_slot(line.curves)}
            rows.append({**named, **plain, **points, "rows": size, "value": _encodable(line.value)})
    other = f"not {classes.values[slot]}" if classes.multilabel else classes.values[rival]
    about = {"label": _encodable(classes.values[slot]), "against": _encodable(other)}
    return pa.Table.from_pylist(rows, pa.schema(_FIELDS.items(), about))


def _encodable(text: Any) -> str:
    return str(text).encode("utf-8", "backslashreplace").decode()


def _contest(weights: Weights, label: Any, against: Any) -> tuple[int, int]:
    """By default the last class against the commonest other one; or a label against its absence."""
    classes, rows = weights.classes, weights.recipe.rows
    if classes.multilabel and against is not None:
        raise InputError("Each label of a multi-label model stands against its own absence. Leave `against` out.")
    rival = None if against is None else classes.slot(against)
    last = len(classes) - 1
    slot = classes.slot(label) if label is not None else max(last - (rival == last), 0)
    if slot == rival:
        raise InputError(f"The label is {against!r} too, and a class can't be weighed against itself. Name another.")
    if classes.multilabel:
        return slot, len(classes)
    return slot, int(np.where(np.arange(len(rows)) == slot, -1, rows).argmax()) if rival is None else rival
