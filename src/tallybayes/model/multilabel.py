"""Tuning a multi-label model: one mix for all labels, then a bias, a scale and a threshold for each."""

import numpy as np

from tallybayes.columns.base import Features
from tallybayes.jit import Flags, Floats
from tallybayes.model.held_out import HeldOut, slot_marks
from tallybayes.model.layout import Layout
from tallybayes.model.mix import Mix, by_label, learnt_log_priors
from tallybayes.model.newton import Contests, fit_mix
from tallybayes.model.probabilities import log_sigmoid
from tallybayes.model.trial import Trial
from tallybayes.model.weights import Weights

_LIKELIEST, _OTHERS = 5, 3  # wrong labels scored for each row: the likeliest, and some that stand for the rest
_BIAS_SPREAD, _SCALE_SPREAD = 0.7, 0.15
_FEW_POSITIVES = 5  # a label with so many held-out rows is halfway from the usual threshold to its own
_FEW_ROWS = 30  # with so many held-out rows in all, thresholds move half of the way from 0.5
_USUAL_F1 = 0.5


def tune_labels(weights: Weights, trial: Trial, threads: int) -> tuple[Mix, HeldOut]:
    tally, layout = weights.tally, Layout.of(weights, 0)
    is_right = slot_marks(trial.slots, len(tally.classes))

    def log_odds(features: Features, known: Floats, rows_left: Floats, mix: Floats) -> tuple[np.ndarray, ...]:
        """What the priors and the evidence each give."""
        priors = learnt_log_priors(rows_left, True)
        features[:, :-1, layout.shift] = known[:, None] * priors
        by_slot = features[:, :, : layout.shift] @ mix[: layout.shift].astype(np.float32)
        return priors + mix[layout.shift] * known[:, None] * priors, by_slot[:, :-1] - by_slot[:, -1:]

    def contests_of(block: slice, features: Features, known: Floats, rows_left: Floats) -> tuple[np.ndarray, ...]:
        is_met = rows_left[:, :-1] > 0  # no mix finds a label that is left with no rows
        votes = (
            _votes(np.add(*log_odds(features, known, rows_left, layout.mean)), is_right[block], block.start) * is_met
        )
        rows, labels = np.nonzero(votes)
        signs = np.where(is_right[block][rows, labels], -1, 1).astype(np.float32)
        leads = (features[rows, labels] - features[rows, -1]) * signs[:, None]
        offsets = learnt_log_priors(rows_left, True)[rows, labels] * signs
        return leads[:, None], offsets[:, None], votes[rows, labels] * trial.weights[block][rows], rows + block.start

    *parts, rows = map(
        np.concatenate, zip(*trial.map(tally, layout.widths, contests_of, threads, spare=1), strict=True)
    )
    folds = np.searchsorted(rows, trial.folds)
    fitted = fit_mix(Contests(*parts), folds, layout, layout.mean)[0]

    def scores_of(_: slice, features: Features, known: Floats, rows_left: Floats) -> tuple[np.ndarray, ...]:
        return *log_odds(features, known, rows_left, fitted), known[:, None], rows_left[:, :-1] > 0

    priors, evidence, known, is_met = map(
        np.concatenate, zip(*trial.map(tally, layout.widths, scores_of, threads, spare=1), strict=True)
    )
    biases, scales = _calibrate(priors, evidence, known, is_right, trial.weights[:, None] * is_met)
    learnt = priors + biases * known + (1 + scales) * evidence
    thresholds = _thresholds(np.exp(log_sigmoid(learnt)), is_right, trial.weights)
    probabilities = np.exp(log_sigmoid(learnt + weights.log_priors - learnt_log_priors(weights.recipe.rows, True)))
    mix = layout.mix(tally, fitted)
    mix.labels = by_label(tally.classes, np.array([biases, scales, thresholds - 0.5]))
    mix.accuracy = float(np.average(((probabilities >= thresholds) == is_right).all(axis=1), weights=trial.weights))
    return mix, HeldOut.from_matrix(probabilities, trial.slots, trial.weights)


def _votes(scores: Floats, is_right: Flags, seed: int) -> Floats:
    """How much each (row, label) counts in fitting the mix. Most are plainly wrong, and count through a few."""
    labels = scores.shape[1]
    if labels <= _LIKELIEST + _OTHERS:
        return np.ones(scores.shape)
    cutoffs = np.partition(np.where(is_right, -np.inf, scores), -_LIKELIEST, axis=1)[:, -_LIKELIEST, None]
    is_drawn = np.random.default_rng(seed).random(scores.shape) < _OTHERS / labels
    return np.where(is_right | (scores >= cutoffs), 1.0, is_drawn * labels / _OTHERS)


def _calibrate(priors: Floats, evidence: Floats, known: Floats, is_right: Flags, votes: Floats) -> Floats:
    """Each label's bias and scale less 1, (2, labels), by damped Newton steps for all labels at once."""
    inputs = np.stack(np.broadcast_arrays(known, evidence))
    fitted, precision = np.zeros((2, priors.shape[1])), np.array([_BIAS_SPREAD, _SCALE_SPREAD]) ** -2
    for _ in range(12):
        chances = np.exp(log_sigmoid(priors + evidence + fitted[0] * known + fitted[1] * evidence))
        gradient = np.einsum("irl,rl->li", inputs, votes * (chances - is_right)) + precision * fitted.T
        hessian = np.einsum("irl,jrl->lij", inputs * (votes * chances * (1 - chances)), inputs) + np.diag(precision)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0].T
        fitted -= step / np.maximum((np.abs(step) * np.sqrt(precision)[:, None]).max(axis=0), 1)
        if np.abs(step).max() < 0.02:
            break
    return fitted


def _thresholds(probabilities: Floats, is_right: Flags, weights: Floats) -> Floats:
    """With calibrated probabilities, F1 is highest at a threshold of half its own best value (Lipton et al., 2014)."""
    order = np.argsort(-probabilities.T, axis=1)
    flagged = np.cumsum(weights[order], axis=1)
    found = np.cumsum(weights[order] * np.take_along_axis(is_right.T, order, axis=1), axis=1)
    positives = found[:, -1]
    best = (2 * found / (flagged + positives[:, None])).max(axis=1)
    best = (positives * best + _FEW_POSITIVES * _USUAL_F1) / (positives + _FEW_POSITIVES)
    return 0.5 - (1 - best) / 2 * weights.sum() / (weights.sum() + _FEW_ROWS)
