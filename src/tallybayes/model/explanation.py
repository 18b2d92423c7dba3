"""Why a row got its label: a baseline and pieces of evidence, which add up to the log odds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallybayes.columns.base import Evidence
from tallybayes.errors import InputError
from tallybayes.model import wording
from tallybayes.model.decision import Decision
from tallybayes.model.weights import Weights

_PAUSES = frozenset(",.。、;:")  # they count, but nobody would give one as a reason


@dataclass(frozen=True, repr=False)
class Explanation:
    """`baseline` plus the weights of `evidence`, or of `phrases`, is log P(label) - log P(against)."""

    label: Any
    against: Any  # None for a multi-label model, where it is the label's absence, and for a model of one class
    probability: float
    baseline: float
    evidence: list[Evidence]  # every term and cell, strongest first
    phrases: list[Evidence]  # the same, with overlapping terms joined into what a person reads
    unknown: list[Evidence]  # words and categories that the model never met
    texts: dict[str, str]  # by column: what the spans point into
    titles: dict[str, str]  # each column's display name
    abstained: bool = False

    @property
    def log_odds(self) -> float:
        return self.baseline + sum(piece.weight for piece in self.phrases)

    def reasons(self, count: int = 3, language: str = "en") -> list[str]:
        """The strongest phrases in favour of the label, as sentences in English ("en") or Chinese ("zh")."""
        favouring = [piece for piece in self.phrases if piece.weight > 0 and piece.text not in _PAUSES][:count]
        return [wording.sentence(self, piece, language) for piece in favouring]

    def format(self, count: int = 10, language: str = "en") -> str:
        """A table for a terminal, with the strongest phrases and one line for the rest."""
        return wording.as_text(self, count, language)

    def to_dict(self) -> dict[str, Any]:
        """For JSON."""
        described = {name: value for name, value in vars(self).items() if name not in ("texts", "titles")}
        for name in ("evidence", "phrases", "unknown"):
            described[name] = [_piece_to_dict(piece) for piece in described[name]]
        return described

    def __repr__(self) -> str:
        return self.format()

    def _repr_html_(self) -> str:
        return wording.as_html(self)


def _piece_to_dict(piece: Evidence) -> dict[str, Any]:
    described = {
        "column": piece.column,
        "text": piece.text,
        "weight": piece.weight,
        "spans": list(map(list, piece.spans)),
    }
    return described | ({"chinese": piece.chinese} if piece.chinese else {})


def explain(weights: Weights, decision: Decision, values: dict[str, Any], label: Any, against: Any) -> Explanation:
    classes, columns = weights.classes, weights.tally.columns
    baselines, scores, factor = weights.of_one(values)
    probabilities = weights.probabilities(scores[None])
    verdict = decision.judge(probabilities, classes, weights.thresholds)
    if classes.multilabel:
        if against is not None:
            raise InputError("Each label of a multi-label model stands against its own absence. Leave `against` out.")
        is_given = decision.choose(probabilities, classes, weights.thresholds)[0]
        slot = int((probabilities[0] + is_given).argmax()) if label is None else classes.slot(label)
        rival, scale, baseline = len(classes), float(weights.scales[slot]), baselines[slot]
    else:
        slot = classes.slot(verdict.labels[0] if label is None else label)
        others = np.where(np.arange(len(scores)) == slot, -np.inf, scores)
        rival = int(others.argmax()) if against is None else classes.slot(against)
        if rival == slot and against is not None:
            raise InputError(
                f"The label is {against!r} too, and a class can't be weighed against itself. Name another."
            )
        scale, baseline = factor, baselines[slot] - baselines[rival]
    findings = {name: column.explain(values[name], slot, rival) for name, column in columns.items()}

    def gathered(part: str) -> list[Evidence]:
        pieces = [piece for found in findings.values() for piece in getattr(found, part)]
        pieces = pieces if scale == 1 else [replace(piece, weight=scale * piece.weight) for piece in pieces]
        return sorted(pieces, key=lambda piece: -abs(piece.weight))

    return Explanation(
        label=classes.values[slot],
        against=None if rival in (slot, len(classes)) else classes.values[rival],
        probability=float(probabilities[0, slot]),
        baseline=float(baseline),
        evidence=gathered("evidence"),
        phrases=gathered("phrases"),
        unknown=gathered("unknown"),
        texts={name: found.text for name, found in findings.items() if found.text is not None},
        titles={name: getattr(column.options, "title", None) or name for name, column in columns.items()},
        abstained=bool(verdict.abstained[0]),
    )
