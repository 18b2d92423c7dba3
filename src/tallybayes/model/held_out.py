"""Probabilities of labelled rows from a model that hadn't learnt them: the ground for estimates and thresholds."""

from dataclasses import dataclass

import numpy as np

from tallybayes.jit import Flags, Floats, Ints
from tallybayes.model.probabilities import along_rows, softmax


@dataclass(slots=True)
class HeldOut:
    """Each row's probabilities for a few slots, its right ones among them. Slot -1 is all the others together."""

    slots: Ints  # (rows, places)
    probabilities: Floats  # (rows, places)
    is_right: Flags  # (rows, places)
    weights: Floats  # (rows,)

    @classmethod
    def from_contests(cls, truth: Ints, rivals: Ints, leads: Floats, weights: Floats, shifts: Floats) -> "HeldOut":
        """`shifts` turn each class's learnt log prior into the one in force."""
        slots = np.column_stack([truth, rivals])
        scores = np.column_stack([np.zeros(len(truth)), leads]) + np.append(shifts, shifts.mean())[slots]
        return cls(slots, softmax(scores), slots == truth[:, None], weights)

    @classmethod
    def from_matrix(cls, probabilities: Floats, right_slots: np.ndarray, weights: Floats) -> "HeldOut":
        is_right = np.zeros((len(weights), probabilities.shape[1] + 2), bool)
        np.put_along_axis(is_right, right_slots, True, axis=1)
        slots = np.broadcast_to(np.arange(probabilities.shape[1]), probabilities.shape)
        return cls(slots, probabilities, is_right[:, :-2], weights)

    def of_slot(self, slot: int) -> tuple[Floats, Flags]:
        """Each row's probability of a slot, and whether that is right."""
        here = self.slots == slot
        return (self.probabilities * here).sum(axis=1), (self.is_right & here).any(axis=1)

    def accuracy(self) -> float:
        """A tie counts as the chance of picking the right one."""
        singly = np.where(self.slots < 0, 0.0, self.probabilities)
        is_top = singly >= along_rows(np.maximum, singly)[:, None]
        wins = along_rows(np.add, (is_top & self.is_right).astype(float)) / along_rows(np.add, is_top.astype(float))
        return float(np.average(wins, weights=self.weights))
