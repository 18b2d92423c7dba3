"""The part of `Model` that sets the stored decision."""

from dataclasses import replace
from typing import Any

from tallybayes.errors import InputError
from tallybayes.model.batch import Stream
from tallybayes.model.core import Core
from tallybayes.model.decision import Decision, Threshold, checked_share


class Deciding(Core):
    def choose_threshold(
        self, label: Any, examples: Stream | None = None, *, precision: float | None = None, recall: float | None = None
    ) -> Threshold:
        """Store the threshold that meets a target on held-out scores: of these rows, or else from the last tuning."""
        from tallybayes.model.folds import hold_out
        from tallybayes.model.thresholds import choose_threshold

        sample = None if examples is None else self._sample(examples)
        with self._lock:
            slot = self.classes.slot(label)
            if sample is not None:
                self._drop_weights()  # holding out weighs the columns anew
            held_out = self.held_out if sample is None else hold_out(self.state, sample, self.threads)
            if held_out is None:
                raise InputError("Only a model that was just tuned has held-out scores of its own. Give labelled rows.")
            threshold = choose_threshold(held_out, slot, self.classes.values[slot], self.tally.total, precision, recall)
            self.state.decision = self.decision.with_threshold(threshold, self.classes)
            return threshold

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
