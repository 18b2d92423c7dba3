"""Measuring a model: on test rows, by cross-validation, and as a report. Nothing here imports scikit-learn."""

from tallybayes.evaluation.figures import ClassFigures, Evaluation
from tallybayes.evaluation.testing import evaluate

__all__ = ["ClassFigures", "Evaluation", "evaluate"]
