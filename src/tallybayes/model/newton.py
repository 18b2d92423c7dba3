"""Fitting the mix: penalised log loss by Newton's method, with cross-fitting for the price of one more step."""

import itertools
from dataclasses import dataclass

import numpy as np

from tallybayes.columns.base import Features
from tallybayes.jit import Flags, Floats, Ints
from tallybayes.model.layout import Layout

# A fold's rows count in their own contests, and again through their counts in the other rows' features: as much again
# when the labels are noise, and less when they aren't.
_PRESENCE = 1.7
_MOST_STEPS = 40
_NEGLIGIBLE = 2e-4  # a rival this unlikely adds nothing to the curvature


@dataclass(slots=True)
class Contests:
    """In each contest the right answer meets its rivals. A rival leads it by offsets + features @ mix."""

    features: Features  # (contests, rivals, features)
    offsets: Floats  # (contests, rivals)
    weights: Floats  # (contests,)

    def __getitem__(self, rows: slice) -> "Contests":
        return Contests(self.features[rows], self.offsets[rows], self.weights[rows])

    def leads(self, mix: Floats) -> Floats:
        flat = self.features.reshape(-1, len(mix))
        return self.offsets + (flat @ mix.astype(np.float32)).reshape(self.offsets.shape)

    def loss(self, mix: Floats) -> tuple[float, Floats]:
        """The log loss, and each rival's probability."""
        leads = np.clip(self.leads(mix), -60, 600)
        odds = np.exp(leads)
        total = 1 + odds @ np.ones(odds.shape[1])
        return float(self.weights @ np.log(total)), odds / total[:, None]

    def slopes(self, chances: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian."""
        flat = self.features.reshape(-1, self.features.shape[2])
        weighted = (chances * self.weights[:, None]).astype(np.float32).ravel()
        gradient = (weighted @ flat).astype(float)
        is_binary = chances.shape[1] == 1
        curvature = weighted * (1 - chances[:, 0]).astype(np.float32) if is_binary else weighted
        live = np.flatnonzero(chances.ravel() > _NEGLIGIBLE)
        scaled = flat[live]
        scaled *= np.sqrt(curvature[live])[:, None]
        hessian = (scaled.T @ scaled).astype(float)
        if not is_binary:
            shares = (np.where(chances > _NEGLIGIBLE, chances, 0) * np.sqrt(self.weights)[:, None]).astype(np.float32)
            means = (shares[:, None, :] @ self.features)[:, 0]
            hessian -= means.T @ means
        return gradient, hessian


def fit_mix(contests: Contests, folds: Ints, layout: Layout, mix: Floats) -> tuple[Floats, Floats]:
    """The best mix under the layout's prior, from this start; and the leads, each under a mix without its fold."""
    mean, precision, non_negative = layout.mean, layout.precision, layout.non_negative

    def penalised(mix: Floats) -> tuple[float, Floats]:
        loss, chances = contests.loss(mix)
        return loss + 0.5 * float((mix - mean) @ precision @ (mix - mean)), chances

    def stepped(mix: Floats, gradient: Floats, hessian: Floats) -> Floats:
        return _bounded_step(mix, gradient + precision @ (mix - mean), hessian + precision, non_negative)

    parts = [slice(start, end) for start, end in itertools.pairwise(folds)]
    loss, chances = penalised(mix)
    for _ in range(_MOST_STEPS):
        gradients, hessians = zip(*(contests[part].slopes(chances[part]) for part in parts), strict=True)
        start, gradient, hessian = mix, np.sum(gradients, axis=0), np.sum(hessians, axis=0)
        step, gain = stepped(start, gradient, hessian) - start, 0.0
        for length in 0.5 ** np.arange(12):
            trial_loss, trial_chances = penalised(start + length * step)
            if trial_loss <= loss:
                mix, chances, gain, loss = start + length * step, trial_chances, loss - trial_loss, trial_loss
                break
        if gain < 0.02 + 1e-3 * loss:  # the step just taken was already a small one
            break
    # Near the best mix the loss is close to a parabola, so leaving a fold out is a single step too.
    leads = [
        contests[part].leads(stepped(start, gradient - _PRESENCE * own_gradient, hessian - own_hessian))
        for part, own_gradient, own_hessian in zip(parts, gradients, hessians, strict=True)
    ]
    return mix, np.concatenate(leads)


def _bounded_step(mix: Floats, gradient: Floats, hessian: Floats, non_negative: Flags) -> Floats:
    """The least point of a parabola, holding at 0 the weights that would go below it."""
    held = non_negative & (mix <= 0) & (gradient > 0)
    while True:
        step = np.where(held, -mix, 0.0)
        if held.any():
            step[~held] = np.linalg.solve(hessian[~held][:, ~held], -(gradient + hessian @ step)[~held])
        else:
            step = np.linalg.solve(hessian, -gradient)
        crossing = non_negative & (mix + step < 0)
        if not crossing.any():
            return mix + step
        held |= crossing
