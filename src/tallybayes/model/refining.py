"""Refinement: a linear correction for each text column, which tuning then blends in as one more feature."""

import warnings

import numpy as np

from tallybayes.columns.text.correction import Correction, train_correction
from tallybayes.columns.text.features import CORRECTION
from tallybayes.errors import DataWarning
from tallybayes.model.batch import Batch
from tallybayes.model.mix import Mix
from tallybayes.model.tally import Tally
from tallybayes.model.trial import Trial, distinct_rows
from tallybayes.model.weights import Weights


def apply_corrections(corrections: dict[str, Correction], tally: Tally, mix: Mix) -> None:
    """Give each column its correction, and each class its intercepts, as the mix blends them."""
    for column in tally.text_columns():
        correction = corrections[column.name]
        column.correction = correction.cells
        intercepts = mix.columns[column.name][CORRECTION] * correction.intercepts
        for label, intercept in zip(tally.classes.values, intercepts.tolist(), strict=False):
            bias, scale, threshold = mix.labels.get(label, (0.0, 0.0, 0.0))
            mix.labels[label] = bias + (1 + scale) * intercept, scale, threshold


def refine(weights: Weights, sample: Batch, trial: Trial, threads: int) -> dict[str, Correction]:
    """Train on the sample, and leave the held-out scores of the trial's rows in `trial.given`."""
    rows, columns = distinct_rows(sample), weights.tally.text_columns()
    if not columns:
        warnings.warn(
            "refine=True corrects columns of text, and there is none. Leave it out.", DataWarning, stacklevel=2
        )
    groups, signatures = trial.holdout.groups, rows.signatures()
    order = np.argsort(signatures, kind="stable")
    places = order[np.searchsorted(signatures[order], trial.batch.signatures())]
    folds = np.full(len(rows), -1)
    folds[places] = np.repeat(trial.group_folds, np.diff(groups))
    folds[order] = folds[order[np.searchsorted(signatures[order], signatures[order])]]  # one row in several groups
    corrections = {}
    for column in columns:
        corrections[column.name] = own = train_correction(column, rows.data[column.name], rows.targets, folds, threads)
        trial.given[column.name] = CORRECTION, own.held_out[places[trial.holdout.scored]]
    return corrections
