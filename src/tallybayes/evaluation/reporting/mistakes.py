"""The rows that a model got wrong: the most confident with their evidence, and those that may be mislabelled."""

from typing import Any

import numpy as np

from tallybayes.columns.base import Evidence
from tallybayes.evaluation.reporting.finding import cut
from tallybayes.evaluation.reporting.rows import Rows
from tallybayes.evaluation.scored import Scored
from tallybayes.jit import Floats, Ints
from tallybayes.model import Model
from tallybayes.model.batch import Batch
from tallybayes.model.explanation import Explanation
from tallybayes.model.held_out import slot_marks
from tallybayes.model.sample import text_columns

_EXPLAINED, _LONGEST_EXPLAINED = 12, 50_000
_SHOWN_CHARACTERS, _SHOWN_COLUMNS, _BARS = 1_500, 6, 8


def wrongness(scored: Scored, batch: Batch) -> tuple[Floats, Ints]:
    """How sure each row's worst mistake was, in log odds, or -inf if it has none; and the slot that it is about."""
    rows = np.arange(len(batch))
    if not batch.classes.multilabel:
        is_wrong = scored.chosen != batch.targets.slots[:, 0]
        return np.where(is_wrong, scored.log_odds[rows, scored.chosen], -np.inf), scored.chosen
    marks = slot_marks(batch.targets.slots, len(batch.classes))
    is_wrong = (scored.chosen != marks) & np.isfinite(scored.log_odds)  # an unknown label has no evidence to show
    sureness = np.where(is_wrong, np.where(marks, -scored.log_odds, scored.log_odds), -np.inf)
    slots = sureness.argmax(axis=1)
    return sureness[rows, slots], slots


def suspects(scored: Scored, batch: Batch) -> Ints:
    """Rows that look more like another class than its own rows do on average, least like their own label first.

    This is the rule of confident learning (Northcutt et al., 2021).
    """
    marks, (sureness, slots) = slot_marks(batch.targets.slots, len(batch.classes)), wrongness(scored, batch)
    rows, usual = np.arange(len(batch)), (scored.probabilities * marks).sum(axis=0) / np.maximum(marks.sum(axis=0), 1)
    is_suspect = (sureness > 0) & (scored.probabilities[rows, slots] >= usual[slots]) & ~marks[rows, slots]
    if not batch.classes.multilabel:
        sureness = -scored.log_odds[rows, batch.targets.slots[:, 0]]
    found = np.flatnonzero(is_suspect & np.isfinite(sureness))
    return found[np.argsort(-sureness[found], kind="stable")]


class Mistakes:
    """The most confident so far. Each is explained by the model that made it, while that is at hand."""

    def __init__(self, rows: Rows, batch: Batch) -> None:
        self.rows, self.batch = rows, batch
        self.worst: list[tuple[float, int, dict[str, Any]]] = []

    def consider(self, model: Model, rows: Ints, scored: Scored) -> None:
        batch, labels = self.batch[rows], self.batch.classes.values
        sureness, slots = wrongness(scored, batch)
        for texts in text_columns(batch):
            sureness[texts.sizes() > _LONGEST_EXPLAINED] = -np.inf
        distinct = np.unique(batch.hashes, return_index=True)[1]
        for at in distinct[np.argsort(-sureness[distinct], kind="stable")[:_EXPLAINED]].tolist():
            if sureness[at] <= (self.worst[-1][0] if len(self.worst) == _EXPLAINED else -np.inf):
                break
            truth = None if batch.classes.multilabel else labels[batch.targets.slots[at, 0]]
            against = truth if truth in model.classes.index else None
            why = model.explain(self.rows.given(int(rows[at])), labels[slots[at]], against)
            self.worst.append((float(sureness[at]), int(rows[at]), _described(why)))
            self.worst = sorted(self.worst, key=lambda mistake: -mistake[0])[:_EXPLAINED]


def _described(why: Explanation) -> dict[str, Any]:
    def bar(piece: Evidence) -> dict[str, Any]:
        return {
            "text": cut(piece.text, 80),
            "chinese": piece.chinese and cut(piece.chinese, 80),
            "weight": piece.weight,
        }

    return {
        "label": cut(why.label),
        "against": None if why.against is None else cut(why.against),
        "probability": why.probability,
        "baseline": why.baseline,
        "total": why.log_odds,
        "bars": list(map(bar, why.phrases[:_BARS])),
        "texts": [_passage(why, column) for column in list(why.texts)[:_SHOWN_COLUMNS] if why.texts[column]],
    }


def _passage(why: Explanation, column: str) -> dict[str, Any]:
    """The start of a text. A phrase's weight is shared among its places, so that a common word isn't shaded darkest."""
    text = why.texts[column]
    pieces = [
        {"weight": piece.weight / len(piece.spans), "spans": spans}
        for piece in why.phrases
        if piece.column == column and (spans := [span for span in piece.spans if span[1] < _SHOWN_CHARACTERS])
    ]
    return {"column": cut(why.titles[column]), "text": cut(text, _SHOWN_CHARACTERS), "pieces": pieces}
