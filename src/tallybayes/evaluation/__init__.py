"""Measuring a model: on test rows, by cross-validation, and as a report. Nothing here imports scikit-learn."""

from tallybayes.evaluation.curves import Curve, calibration_error, log_loss, precision_recall_curve, roc_curve
from tallybayes.evaluation.figures import ClassFigures, Evaluation
from tallybayes.evaluation.reporting import Report, report
from tallybayes.evaluation.testing import evaluate
from tallybayes.evaluation.validation import CrossValidation, Sweep, cross_validate, learning_curve, sweep_alpha

__all__ = [
    "ClassFigures", "CrossValidation", "Curve", "Evaluation", "Report", "Sweep", "calibration_error", "cross_validate",
    "evaluate", "learning_curve", "log_loss", "precision_recall_curve", "report", "roc_curve", "sweep_alpha",
]  # fmt: skip
