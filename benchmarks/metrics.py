"""Scores in per cent, computed alike for every side and without the product's own code."""

from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.data import Rows

BINS = 15


def accuracy(model: Any, rows: Rows) -> float:
    return 100 * float(np.mean(np.asarray(model.predict(rows.texts)) == np.asarray(rows.labels)))


def macro_f1(model: Any, rows: Rows) -> float:
    return 100 * float(f1_score(rows.labels, model.predict(rows.texts), average="macro", zero_division=0))


def top_label(model: Any, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the likeliest label's probability and whether that label is right."""
    probabilities = model.predict_proba(rows.texts)
    return probabilities.max(axis=1), np.asarray(model.classes_)[probabilities.argmax(axis=1)] == np.asarray(
        rows.labels
    )


def calibration_error(confidence: np.ndarray, correct: np.ndarray) -> float:
    """The gap between confidence and accuracy in equal-width bins, weighted by their rows."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return 100 * float(np.abs(np.bincount(bins, weights=confidence - correct)).sum() / len(bins))


def calibration_floor(confidence: np.ndarray) -> float:
    """The error that sampling alone gives, when labels are drawn from the model's own probabilities."""
    draws = np.random.default_rng(0).random((100, len(confidence))) < confidence
    return float(np.mean([calibration_error(confidence, correct) for correct in draws]))
