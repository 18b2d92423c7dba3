"""Figures and curves from labels and probabilities, whichever model gave them."""

import numpy as np

from tallybayes.jit import Flags, Floats

BANDS = 15
_LEAST = float(np.finfo(float).eps)  # the probability at which a loss stops growing, as in scikit-learn


def losses(probabilities: Floats) -> Floats:
    """From the probabilities of what was true."""
    return -np.log(np.maximum(probabilities, _LEAST))


def bands(confidence: Floats, is_right: Flags, weights: Floats) -> Floats:
    """(3, BANDS): the sums of confidence, of right answers and of weight, in bands of equal width."""
    band = np.minimum((confidence * BANDS).astype(np.intp), BANDS - 1)
    return np.array([np.bincount(band, part, BANDS) for part in (weights * confidence, weights * is_right, weights)])


def gap(sums: Floats) -> float:
    """The calibration error of `bands`."""
    return float(np.abs(sums[0] - sums[1]).sum() / sums[2].sum())
