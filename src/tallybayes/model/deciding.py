"""The part of `Model` that sets the stored decision."""

from dataclasses import replace
from typing import Any

import numpy as np

from tallybayes.errors import InputError
from tallybayes.model.batch import Batch, Stream
from tallybayes.model.core import Core
from tallybayes.model.decision import Decision, Threshold, checked_share
from tallybayes.model.held_out import HeldOut


class Deciding(Core):
    def choose_threshold(
        self, label: Any, examples: Stream | None = None, *, precision: float | None = None, recall: float | None = None
    ) -> Threshold:
        """Store the threshold that meets a target on held-out scores: of these rows, or else from the last tuning."""
        from tallybayes.model.thresholds import choose_threshold

        sample = None if examples is None else self._sample(examples)
        with self._lock:
            slot = self.classes.slot(label)
            held_out = self.held_out if sample is None else self._hold_out(sample)
            if held_out is None:
                raise InputError("Only a model that was just tuned has held-out scores of its own. Give labelled rows.")
            threshold = choose_threshold(held_out, slot, self.classes.values[slot], self.tally.total, precision, recall)
            self.state.decision = self.decision.with_threshold(threshold, self.classes)
            return threshold

    def _hold_out(self, sample: Batch) -> HeldOut:
        from tallybayes.model.folds import hold_out
        from tallybayes.model.trial import TEXT_ROWS
        from tallybayes.model.tuning import tune

        mix, weight = self.state.mix, sample.targets.weights.sum()
        # A mix flatters the few rows that it was tuned on. Tuning on them again scores each under a mix without it.
        is_tuned_on_few = mix.accuracy is not None and len(sample) <= TEXT_ROWS and len(self.classes) > 1
        if is_tuned_on_few and mix.rows == self.tally.total == weight and self.tally.exact and not self.settings.refine:
            again, held_out = tune(self.weights, sample, self.threads, all_learnt=False)
            if held_out and all(
                np.allclose(own, mix.columns.get(name, 0.0), atol=1e-3) for name, own in again.columns.items()
            ):
                return held_out
        self._drop_weights()  # holding out weighs the columns anew
        return hold_out(self.state, sample, self.threads)

    def set_threshold(self, label: Any, probability: float) -> None:
        with self._lock:
            label = self.classes.values[self.classes.slot(label)]
            threshold = Threshold(label, checked_share("The threshold", probability), self.tally.total)
            self.state.decision = self.decision.with_threshold(threshold, self.classes)

    def set_costs(self, costs: Any) -> None:
        with self._lock:
            self.state.decision = self.decision.with_costs(costs, self.classes)

    def abstain_below(self, confidence: float) -> None:
        with self._lock:
            self.state.decision = replace(self.decision, abstain_below=checked_share("The confidence", confidence))

    def clear_decision(self) -> None:
        with self._lock:
            self.state.decision = Decision()
