"""Fitting the mix to held-out scores, which also calibrates the model and estimates its accuracy."""

import warnings
from functools import cache
from typing import Any

import numpy as np

from tallybayes.columns.base import Features
from tallybayes.errors import DataWarning
from tallybayes.jit import Floats, Ints, kernel
from tallybayes.model.batch import Batch
from tallybayes.model.held_out import HeldOut
from tallybayes.model.layout import Layout
from tallybayes.model.mix import Mix, learnt_log_priors
from tallybayes.model.multilabel import tune_labels
from tallybayes.model.newton import Contests, fit_mix
from tallybayes.model.trial import Trial, plan_trial
from tallybayes.model.weights import Weights

_RIVALS = 5  # the likeliest wrong classes are scored one by one, and the last stands for all the others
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
    tally = weights.tally
    classes, truth = len(tally.classes), trial.slots[:, 0].astype(np.int64)
    layout = Layout.of(weights, classes if classes <= _BIASED_CLASSES else 0)
    shape = len(truth), min(classes - 1, _RIVALS)
    contests = Contests(np.empty((*shape, len(layout.mean)), np.float32), np.empty(shape), trial.weights.copy())
    rivals, mean = np.empty(shape, np.int64), layout.mean.astype(np.float32)

    def stage(block: slice, features: Features, known: Floats, rows_left: Floats) -> None:
        priors = learnt_log_priors(rows_left, False)
        features[:, :, layout.shift] = known[:, None] * priors
        for slot in range(len(layout.mean) - layout.shift - 1):
            features[:, slot, layout.shift + 1 + slot] = known
        scores = priors + (features.reshape(-1, len(mean)) @ mean).reshape(priors.shape)
        _choose_rivals(
            features,
            priors,
            scores,
            truth[block],
            mean,
            rivals[block],
            contests.features[block],
            contests.offsets[block],
        )
        contests.weights[block] *= rows_left[np.arange(len(known)), truth[block]] > 0  # no mix finds an empty class

    trial.map(tally, layout.widths, stage, threads, spare=len(layout.mean) - layout.shift)
    fitted, leads = fit_mix(contests, trial.folds, layout.mean, layout.precision, layout.non_negative)
    leads[contests.weights == 0] += 30.0
    shifts = weights.log_priors - learnt_log_priors(weights.recipe.rows, False)
    held_out = HeldOut.from_contests(truth, rivals, leads, trial.weights, shifts)
    mix = layout.mix(tally, fitted)
    mix.accuracy = held_out.accuracy()
    return mix, held_out


@kernel
def _choose_rivals(
    features: Features, priors: Floats, scores: Floats, truth: Ints, mix: Features, rivals: Ints, leads: Features,
    offsets: Floats,
) -> None:  # fmt: skip
    """Fill in each row's rivals, best first by `scores` (which this spoils), and their features less the truth's.

    With more classes than fit, the last rival is -1, all the rest together: the tangent of their joint score.
    """
    classes, places = scores.shape[1], rivals.shape[1]
    for row in range(len(truth)):
        own, standing = features[row, truth[row]], scores[row]
        own_score, standing[truth[row]] = standing[truth[row]], -np.inf
        for place in range(places):
            best, lead = 0, leads[row, place]
            for slot in range(classes):
                best = slot if standing[slot] > standing[best] else best
            rivals[row, place], offsets[row, place] = best, priors[row, best] - priors[row, truth[row]]
            for feature in range(len(mix)):
                lead[feature] = features[row, best, feature] - own[feature]
            top, standing[best] = standing[best], -np.inf
            if place == places - 1 and places < classes - 1:
                total, along = 1.0, 0.0
                for slot in range(classes):
                    if standing[slot] > top - 9:
                        odds = np.float32(np.exp(standing[slot] - top))
                        total += float(odds)
                        for feature in range(len(mix)):
                            lead[feature] += odds * (features[row, slot, feature] - own[feature])
                for feature in range(len(mix)):
                    lead[feature] /= total
                    along += lead[feature] * mix[feature]
                rivals[row, place], offsets[row, place] = -1, top + np.log(total) - own_score - along
