"""The numbers of a mix as one vector, for fitting."""

from dataclasses import dataclass

import numpy as np

from tallybayes.jit import Flags, Floats
from tallybayes.model.mix import Mix, built_in_prior_shift
from tallybayes.model.tally import Tally
from tallybayes.model.weights import Weights

_BIAS_SPREAD, _SHIFT_SPREAD = 0.3, 0.25


@dataclass(slots=True)
class Layout:
    """The weights to fit, end to end: each column's, the prior's shift, then any biases; and their Gaussian prior."""

    widths: list[int]
    mean: Floats
    precision: Floats
    non_negative: Flags

    @classmethod
    def of(cls, weights: Weights, biases: int) -> "Layout":
        tally, recipe = weights.tally, weights.recipe
        columns = tally.columns.values()
        means, priors = [column.built_in(recipe) for column in columns], [column.prior(recipe) for column in columns]
        mean = np.concatenate([*means, [built_in_prior_shift(tally, tally.total)], np.zeros(biases)])
        spreads = np.append(np.full(len(mean) - biases, _SHIFT_SPREAD), np.full(biases, _BIAS_SPREAD))
        precision, non_negative, at = np.diag(spreads**-2), np.zeros(len(mean), bool), 0
        for prior in priors:
            own = slice(at, at := at + len(prior.covariance))
            precision[own, own], non_negative[own] = np.linalg.inv(prior.covariance), prior.non_negative
        return cls([len(own) for own in means], mean, precision, non_negative)

    @property
    def shift(self) -> int:
        return sum(self.widths)

    def mix(self, tally: Tally, fitted: Floats) -> Mix:
        *columns, others = np.split(fitted - self.mean, np.cumsum(self.widths))
        biases = {label: (float(bias), 0.0, 0.0) for label, bias in zip(tally.classes.values, others[1:], strict=False)}
        return Mix(dict(zip(tally.columns, columns, strict=True)), float(others[0]), biases, tally.total)
