"""What a model said of some rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes.jit import Flags, Floats
from tallybayes.model.batch import Batch, slot_map
from tallybayes.model.decision import Decision
from tallybayes.model.labels import Classes
from tallybayes.model.probabilities import along_rows
from tallybayes.model.weights import Weights


@dataclass(slots=True)
class Scored:
    probabilities: Floats  # (rows, classes)
    log_odds: Floats  # (rows, classes): these still rank the rows whose probability rounds to 1
    chosen: np.ndarray  # each row's slot; for a multi-label model, (rows, classes) of flags
    abstained: Flags

    def __len__(self) -> int:
        return len(self.chosen)

    def __getitem__(self, rows: Any) -> "Scored":
        return Scored(*(getattr(self, name)[rows] for name in self.__slots__))

    def widened(self, own: Classes, classes: Classes) -> "Scored":
        """With a column for each of `classes`. Those that the model lacks are impossible."""
        if own.values == classes.values:
            return self
        slots = slot_map(own, classes)[: len(own)]

        def spread(table: np.ndarray, absent: float) -> np.ndarray:
            wide = np.full((len(table), len(classes)), absent, table.dtype)
            wide[:, slots] = table
            return wide

        chosen = spread(self.chosen, False) if classes.multilabel else slots[self.chosen]
        return Scored(spread(self.probabilities, 0), spread(self.log_odds, -np.inf), chosen, self.abstained)


def join_scored(parts: list[Scored]) -> Scored:
    return Scored(*(np.concatenate([getattr(part, name) for part in parts]) for name in Scored.__slots__))


def score(weights: Weights, decision: Decision, batch: Batch, threads: int) -> Iterator[tuple[slice, Scored]]:
    """Blocks of bounded size, each with its place in the batch."""
    start = 0
    for scores in weights.blocks(batch.data, len(batch), threads):
        probabilities = weights.probabilities(scores)
        chosen = decision.choose(probabilities, weights.classes, weights.thresholds)
        abstained = np.zeros(len(scores), bool)
        if decision.abstain_below:
            abstained = decision.judge(probabilities, weights.classes, weights.thresholds).abstained
        log_odds = scores if weights.classes.multilabel else _against_the_rest(scores)
        yield slice(start, start := start + len(scores)), Scored(probabilities, log_odds, chosen, abstained)


def _against_the_rest(scores: Floats) -> Floats:
    """log(p / (1 - p)), without taking a number near 1 from 1."""
    if scores.shape[1] <= 2:
        return scores - scores[:, ::-1]
    leaders = np.arange(len(scores)), scores.argmax(axis=1)
    others = scores - scores[leaders][:, None]
    others[leaders] = -np.inf
    second = along_rows(np.maximum, others)
    shares = np.exp(others - second[:, None])
    rest = along_rows(np.add, shares)
    log_odds = others - np.log1p((rest[:, None] - shares) * np.exp(second)[:, None])
    log_odds[leaders] = -second - np.log(rest)
    return log_odds
