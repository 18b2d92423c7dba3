"""A model's figures under the names that scikit-learn's Naive Bayes classes give them."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from tallybayes.columns.base import ONE
from tallybayes.columns.table import MATRIX
from tallybayes.model.model import Model


def attribute(model: Model, name: str) -> Any:
    """Raises AttributeError if it has no meaning for this model."""
    makers = _makers(model)
    if name not in makers:
        raise AttributeError(
            f"{name} has no meaning for this variant and these rows. The model has: {', '.join(makers)}."
        )
    return makers[name]()


def _makers(model: Model) -> dict[str, Callable[[], Any]]:
    tally, makers = model.tally, dict[str, Callable[[], Any]]()
    header = tally.header
    if header is not None:
        makers["n_features_in_"] = lambda: header if isinstance(header, int) else len(header)
    if isinstance(header, list):
        makers["feature_names_in_"] = lambda: np.array(header, object)
    if tally.classes.multilabel or not len(tally.classes):
        return makers
    weights = model.weights
    makers["class_count_"] = lambda: tally.rows / ONE
    makers["class_log_prior_"] = weights.log_priors.copy
    makers["class_prior_"] = lambda: np.exp(weights.log_priors)
    if MATRIX in tally.columns:
        makers |= cast(Any, tally.columns[MATRIX]).attributes()
    return makers
