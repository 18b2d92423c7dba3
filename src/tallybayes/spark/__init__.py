"""The same model on Spark: each partition counts, the tallies merge in a tree, and the driver tunes once."""

from importlib import import_module
from typing import Any

from tallybayes.errors import InputError

try:
    import pandas  # noqa: F401  # PySpark's Arrow functions need it
    import pyspark  # noqa: F401
except ModuleNotFoundError as error:
    raise InputError(
        f'Spark support needs {error.name}. Install the extra: pip install ".[spark]" in a clone of tallybayes.'
    ) from error

# Names load on first use, so that executors import neither scikit-learn nor pyspark.ml.
_HOMES = {
    "session": "cluster",
    "fit": "fitting",
    "predict": "predicting",
    "NaiveBayesClassifier": "ml",
    "NaiveBayesModel": "ml",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
