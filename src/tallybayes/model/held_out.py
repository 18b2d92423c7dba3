"""Probabilities of labelled rows from a model that hadn't learnt them: the ground for estimates and thresholds."""

from dataclasses import dataclass

import numpy as np

from tallybayes.jit import Flags, Floats, Ints
from tallybayes.model.probabilities import along_rows


def slot_marks(slots: np.ndarray, classes: int) -> Flags:
    """(rows, classes): which classes each row's slots name. The slot of all rows, and the padding of -1, name none."""
    marks = np.zeros((len(slots), classes + 2), bool)
    np.put_along_axis(marks, slots, True, axis=1)
    return marks[:, :-2]


@dataclass(slots=True)
class HeldOut:
    """Each row's probabilities for a few slots, its right ones among them. Slot -1 stands for many others."""

    slots: Ints  # (rows, places)
    probabilities: Floats  # (rows, places)
    is_right: Flags  # (rows, places)
    weights: Floats  # (rows,)
    can_win: Flags | bool = True  # (rows, places)

    @classmethod
    def from_matrix(cls, probabilities: Floats, right_slots: np.ndarray, weights: Floats) -> "HeldOut":
        slots = np.broadcast_to(np.arange(probabilities.shape[1]), probabilities.shape)
        return cls(slots, probabilities, slot_marks(right_slots, probabilities.shape[1]), weights)

    def of_slot(self, slot: int) -> tuple[Floats, Flags]:
        """Each row's probability of a slot, and whether that is right."""
        here = self.slots == slot
        return (self.probabilities * here).sum(axis=1), (self.is_right & here).any(axis=1)

    def accuracy(self) -> float:
        """A tie counts as the chance of picking the right one."""
        singly = np.where(self.can_win, self.probabilities, -1.0)
        is_top = singly >= along_rows(np.maximum, singly)[:, None]
        wins = along_rows(np.add, (is_top & self.is_right).astype(float)) / along_rows(np.add, is_top.astype(float))
        return float(np.average(wins, weights=self.weights))
