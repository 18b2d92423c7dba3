"""The part of `Model` that scores rows and applies the stored decision."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from tallybayes.columns.containers import as_table, select_one
from tallybayes.columns.text.single import SCORE
from tallybayes.errors import InputError
from tallybayes.jit import Flags, Floats
from tallybayes.model.batch import Batch, Stream, each
from tallybayes.model.core import Core
from tallybayes.model.decision import Verdicts, join_verdicts, joined
from tallybayes.model.held_out import slot_marks
from tallybayes.model.probabilities import likeliest
from tallybayes.model.quick import LONGEST
from tallybayes.model.weights import Weights

Result = TypeVar("Result")


class Predicting(Core):
    def _scored(self, rows: Any, priors: Any, finish: Callable[[Weights, Floats], Result]) -> list[Result]:
        table = as_table(rows)
        data = self.tally.read_rows(table)
        with self._lock:
            weights = self.weights
            return [finish(weights, scores) for scores in weights.blocks(data, table.rows, self.threads, priors)]

    def scores(self, rows: Any, priors: Any = None) -> Floats:
        """(rows, classes): joint log probabilities with a textbook variant; log odds with several labels a row."""
        return joined(self._scored(rows, priors, lambda weights, scores: weights.classes.widened(scores, -np.inf)))

    def probabilities(self, rows: Any, priors: Any = None) -> Floats:
        return joined(self._scored(rows, priors, lambda w, scores: w.classes.widened(w.probabilities(scores))))

    def log_probabilities(self, rows: Any, priors: Any = None) -> Floats:
        return joined(self._scored(rows, priors, lambda w, s: w.classes.widened(w.log_probabilities(s), -np.inf)))

    def predict(self, rows: Any, priors: Any = None) -> Any:
        """The labels that the stored decision gives, also where it would abstain."""
        return joined(self._scored(rows, priors, self._labels))

    def _labels(self, weights: Weights, scores: Floats) -> Any:
        if self.decision.is_likeliest and not weights.classes.multilabel:
            return weights.classes.array.take(likeliest(scores))
        return self._judged(weights, scores).labels

    def decide(self, rows: Any, priors: Any = None, *, top: int = 0, probabilities: bool = False) -> Verdicts:
        return join_verdicts(self._scored(rows, priors, lambda w, scores: self._judged(w, scores, top, probabilities)))

    def _judged(self, weights: Weights, scores: Floats, top: int = 0, keep: bool = False) -> Verdicts:
        if not isinstance(top, int | np.integer) or top < 0:
            raise InputError(f"top is {top!r}. Give how many of the likeliest labels to list.")
        probabilities = weights.probabilities(scores)
        verdicts = self.decision.judge(probabilities, weights.classes, weights.thresholds, top)
        verdicts.probabilities = weights.classes.widened(probabilities) if keep else None
        return verdicts

    def accuracy(self, examples: Stream) -> float:
        """The share of rows whose label, or whole set of labels, the stored decision gets right."""
        right = total = 0.0
        for batch in filter(len, map(self.tally.read, each(examples))):
            weights = batch.targets.weights
            right, total = right + weights[self._is_right(batch)].sum(), total + weights.sum()
        if not total:
            raise InputError("There are no labelled rows to score. Give some.")
        return float(right / total)

    def _is_right(self, batch: Batch) -> Flags:
        with self._lock:
            weights = self.weights
            classes, blocks = weights.classes, weights.blocks(batch.data, len(batch), self.threads)
            chosen = joined(
                [self.decision.choose(weights.probabilities(s), classes, weights.thresholds) for s in blocks]
            )
        truth = batch.under(classes).targets.slots  # a class that the model lacks is -1, and never right
        if classes.multilabel:
            marks = slot_marks(truth, len(classes))
            return (chosen == marks).all(axis=1) & ((truth < 0) == (batch.targets.slots < 0)).all(axis=1)
        return chosen == truth[:, 0]

    def _values(self, row: Any) -> dict[str, Any]:
        return select_one(row, list(self.tally.columns), self.tally.plain_name, self.tally.header)

    def predict_one(self, row: Any) -> Any:
        with self._lock:
            quick, decision = self._quick or self._quick_for(row), self.state.decision
            if quick and type(row) is str and len(row) <= LONGEST and not (decision.thresholds or decision.costs):
                return quick.labels[quick.read(row.encode("utf-8", "surrogatepass"), quick.packed, SCORE)]
            label = self.decide_one(row).labels[0]
        return label.tolist() if isinstance(label, np.generic | np.ndarray) else label

    def decide_one(self, row: Any, *, top: int = 0, probabilities: bool = False) -> Verdicts:
        """As `decide([row])`, but quicker."""
        with self._lock:
            if quick := self._quick_for(row):
                quick.read(row.encode("utf-8", "surrogatepass"), quick.packed, SCORE)
                return self._judged(quick.first_weights, quick.scores, top, probabilities)
            weights = self.weights
            return self._judged(weights, weights.of_one(self._values(row))[1][None], top, probabilities)
