"""Fitting the mix to held-out scores, which also calibrates the model and estimates its accuracy."""

import warnings
from functools import cache
from typing import Any

from tallybayes.errors import DataWarning
from tallybayes.model.batch import Batch
from tallybayes.model.held_out import HeldOut
from tallybayes.model.layout import Layout
from tallybayes.model.mix import Mix, learnt_log_priors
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
    refinement = None
    if weights.settings.refine:
        from tallybayes.model.refining import refine

        refinement = refine(weights, sample, trial, threads)
    # BLAS's idle threads spin against ours, and their number would change the last bits of the mix.
    with _blas().limit(limits=1, user_api="blas"):
        mix, held_out = (tune_labels if weights.classes.multilabel else _tune_classes)(weights, trial, threads)
    if refinement:
        refinement.apply(weights.tally, mix)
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
    held_out = field.held_out(leads, weights.log_priors - learnt_log_priors(weights.recipe.rows, False))
    mix = layout.mix(tally, fitted)
    mix.accuracy = held_out.accuracy()
    return mix, held_out
