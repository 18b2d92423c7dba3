"""Choosing a threshold that held-out rows show to give a stated precision or recall."""

from typing import Any

import numpy as np

from tallybayes.errors import InputError
from tallybayes.jit import Floats
from tallybayes.model.decision import Threshold, checked_share
from tallybayes.model.held_out import HeldOut

_MARGIN = 1.0  # standard errors by which the held-out figure must pass the target


def _lower_bound(share: Floats, rows: Floats) -> Floats:
    """Wilson's."""
    spread = _MARGIN * np.sqrt(np.maximum(share * (1 - share), 0) / rows + (_MARGIN / rows / 2) ** 2)
    return (share + _MARGIN**2 / rows / 2 - spread) / (1 + _MARGIN**2 / rows)


def choose_threshold(
    held_out: HeldOut, slot: int, label: Any, rows: float, precision: float | None, recall: float | None
) -> Threshold:
    """The most recall at this precision, or the most precision at this recall."""
    if (precision is None) == (recall is None):
        raise InputError("A threshold meets one target. Give either a precision or a recall.")
    name = "precision" if recall is None else "recall"
    target = checked_share(name, precision if recall is None else recall)
    probabilities, is_right = held_out.of_slot(slot)
    order = np.argsort(-probabilities)
    probabilities, is_right, weights = probabilities[order], is_right[order], held_out.weights[order]
    if not weights[is_right].any():
        raise InputError(f"None of the held-out rows is {label!r}, so they support no threshold. Give rows that are.")
    cuts = np.flatnonzero(np.append(probabilities[1:] < probabilities[:-1], True))  # equal scores go together
    flagged, found = np.cumsum(weights)[cuts], np.cumsum(weights * is_right)[cuts]
    precisions, recalls = found / flagged, found / found[-1]
    # Unequal weights are worth fewer rows than there are.
    if recall is None:
        bounds = _lower_bound(precisions, flagged**2 / np.cumsum(weights**2)[cuts])
    else:
        bounds = _lower_bound(recalls, np.array(found[-1] ** 2 / (weights[is_right] ** 2).sum()))
    meeting = np.flatnonzero(bounds >= target)
    if not len(meeting):
        raise InputError(
            f"The {len(weights):,} held-out rows, {np.count_nonzero(is_right):,} of them {label!r}, can't show a "
            f"{name} of {100 * target:g}%. They support at most {np.floor(1000 * bounds.max()) / 10:g}%. "
            "Ask for that, or label more rows."
        )
    best = meeting[recalls[meeting].argmax()] if recall is None else meeting[precisions[meeting].argmax()]
    lowest, below = probabilities[cuts[best]], np.append(probabilities, 0.0)[cuts[best] + 1]
    return Threshold(label, float((lowest + below) / 2), rows, float(precisions[best]), float(recalls[best]))
