"""Scores to probabilities."""

from collections.abc import Callable

import numpy as np

from tallybayes.jit import Floats


def along_rows(operation: Callable[..., Floats], table: Floats) -> Floats:
    """Reduce each row. NumPy is many times slower along a short last axis than down the columns."""
    if not 1 < table.shape[1] <= 8 or len(table) < 64:
        return operation.reduce(table, axis=1)  # type: ignore[attr-defined]
    result = operation(table[:, 0], table[:, 1])
    for column in table.T[2:]:
        operation(result, column, out=result)
    return result


def likeliest(scores: Floats) -> np.ndarray:
    """Each row's first slot of the highest score."""
    return (scores[:, 1] > scores[:, 0]).astype(np.intp) if scores.shape[1] == 2 else scores.argmax(axis=1)


def softmax(scores: Floats) -> Floats:
    odds = scores - along_rows(np.maximum, scores)[:, None]
    np.exp(odds, out=odds)
    odds /= along_rows(np.add, odds)[:, None]
    return odds


def log_softmax(scores: Floats) -> Floats:
    shifted = scores - along_rows(np.maximum, scores)[:, None]
    shifted -= np.log(along_rows(np.add, np.exp(shifted)))[:, None]
    return shifted


def log_sigmoid(log_odds: Floats) -> Floats:
    return -np.logaddexp(0.0, -log_odds)
