"""Fitting the mix to held-out scores, which also calibrates the model and estimates its accuracy."""

import warnings
from functools import cache
from typing import Any

from tallybayes.errors import DataWarning
from tallybayes.model.batch import Batch
from tallybayes.model.bending import fit_bend
from tallybayes.model.held_out import HeldOut
from tallybayes.model.layout import Layout
from tallybayes.model.mix import Mix, built_in_bend, can_bend, learnt_log_priors
from tallybayes.model.multilabel import tune_labels
from tallybayes.model.newton import fit_mix
from tallybayes.model.rivals import Field
from tallybayes.model.trial import Trial, plan_trial
from tallybayes.model.weights import Weights

_MOST_FEATURES = 3_000  # Newton's method costs their cube
_BIASED_CLASSES = 32  # more classes than this have too few rows each to fit a bias of their own


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def tune(weights: Weights, sample: Batch, threads: int, *, all_learnt: bool) -> tuple[Mix, HeldOut | None]:
    """From a sample whose classes are the tally's. The priors in force count only in the held-out scores."""
    width = sum(len(column.built_in(weights.recipe)) for column in weights.tally.columns.values())
    if width > _MOST_FEATURES:
        warnings.warn("There are too many columns to tune, so the built-in mix stays.", DataWarning, stacklevel=2)
        return Mix(), None
    trial = plan_trial(weights.tally, sample, threads, all_learnt=all_learnt, width=width)
    corrections = {}
    if weights.settings.refine:
        from tallybayes.model.refining import apply_corrections, refine

        corrections = refine(weights, sample, trial, threads)
    # BLAS's idle threads spin against ours, and their number would change the last bits of the mix.
    with _blas().limit(limits=1, user_api="blas"):
        mix, held_out = (tune_labels if weights.classes.multilabel else _tune_classes)(weights, trial, threads)
    if corrections:
        apply_corrections(corrections, weights.tally, mix)
    return mix, held_out


def _tune_classes(weights: Weights, trial: Trial, threads: int) -> tuple[Mix, HeldOut]:
    tally, classes = weights.tally, len(weights.classes)
    layout = Layout.of(weights, classes if classes <= _BIASED_CLASSES else 0)
    fitted = layout.mean
    for _ in range(2):
        field = Field.of(tally, trial, layout, fitted, threads)
        fitted, leads = fit_mix(field.contests, trial.folds, layout, fitted)
        if field.is_fair_to(leads):
            break
    mix = layout.mix(tally, fitted)
    if can_bend(tally):
        scale, power = built_in_bend(tally.total, classes)
        bend, leads = fit_bend(field, leads, power)
        mix.bend = float(bend[0] - scale), float(bend[1] - power)
    held_out = field.held_out(leads, weights.log_priors - learnt_log_priors(weights.recipe.rows, False))
    mix.accuracy = held_out.accuracy()
    return mix, held_out
