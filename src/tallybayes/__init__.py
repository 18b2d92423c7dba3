"""A fast, calibrated and exactly explainable Naive Bayes classifier."""

from importlib import import_module
from typing import Any

from tallybayes.errors import DataWarning, InputError

__version__ = "0.2.0"

# Names load on first use: scikit-learn alone takes longer to import than a prediction takes to run.
_HOMES = {
    "NaiveBayes": "tallybayes.estimator",
    "load": "tallybayes.estimator",
    "Category": "tallybayes.columns.category.options",
    "Number": "tallybayes.columns.number.options",
    "Date": "tallybayes.columns.date.options",
    "Vectorizer": "tallybayes.vectorizer",
    "Matrix": "tallybayes.columns.matrix.options",
    "evaluate": "tallybayes.evaluation",
    "cross_validate": "tallybayes.evaluation",
    "sweep_alpha": "tallybayes.evaluation",
    "learning_curve": "tallybayes.evaluation",
    "report": "tallybayes.evaluation",
    "Text": "tallybayes.text.options",
    "tokenize": "tallybayes.text.analyzer",
}
__all__ = ["DataWarning", "InputError"]
__all__.extend(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tallybayes' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
