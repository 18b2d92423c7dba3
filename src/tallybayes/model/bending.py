"""Fitting the bend: a text's words repeat each other, so twice the evidence is less than twice as telling.

A straight mix is then too timid about close calls and too sure of clear ones. See docs/method.md.
"""

import numpy as np

from tallybayes.jit import Floats
from tallybayes.model.newton import Contests
from tallybayes.model.rivals import Field

_PRECISION = np.diag([0.1**-2, 0.2**-2])  # of the log scale where the straight mix was right, and of the power
_MOST_POWER = 0.85  # below 1, more evidence always makes a class likelier
_STEPS, _LONGEST_STEP = 4, 0.3


def fit_bend(field: Field, leads: Floats, built_in_power: float) -> tuple[Floats, Floats]:
    """The bend, as `totals.add_up` takes it, that suits these held-out leads; and the leads under it."""
    offsets, weights = field.contests.offsets, field.contests.weights
    evidence = leads - offsets
    with_truth = np.column_stack([np.zeros(len(leads)), evidence])
    heights = with_truth.max(axis=1) - np.average(with_truth, axis=1, weights=np.exp(field.raises))
    slopes = np.column_stack([np.ones(len(leads)), -0.5 * np.log1p(heights**2)])  # of the log factor

    def bent(bend: Floats) -> Floats:
        return evidence * np.exp(slopes @ bend)[:, None]

    def gradient_and_hessian(bend: Floats) -> tuple[Floats, Floats]:
        own = bent(bend)
        contests = Contests((own[:, :, None] * slopes[:, None]).astype(np.float32), offsets + own, weights)
        return contests.slopes(contests.loss(np.zeros(2))[1])

    # The straight mix is right at the height that the rows say most about, so the bend turns about that.
    hessian = gradient_and_hessian(np.zeros(2))[1]
    turning = np.array([[1.0, -hessian[0, 1] / max(hessian[0, 0], 1e-9)], [0.0, 1.0]])
    fitted = mean = np.array([0.0, built_in_power])
    for _ in range(_STEPS):
        gradient, hessian = gradient_and_hessian(turning @ fitted)
        pull = turning.T @ gradient + _PRECISION @ (fitted - mean)
        step = np.linalg.solve(turning.T @ hessian @ turning + _PRECISION, -pull)
        fitted = np.clip(fitted + np.clip(step, -_LONGEST_STEP, _LONGEST_STEP), (-np.inf, 0), (np.inf, _MOST_POWER))
        if np.abs(step).max() < 0.03:
            break
    return turning @ fitted, offsets + bent(turning @ fitted)
