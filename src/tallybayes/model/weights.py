"""A tally and a mix at one moment, ready to score rows.

    score = log prior in force + constants + factor * ((how much of the row is known) * bias + the columns' evidence)

The factor is 1 unless the mix bends. A multi-label model's scores are log odds, one for each label.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tallybayes.columns.base import ONE, Recipe
from tallybayes.columns.totals import add_up
from tallybayes.errors import InputError
from tallybayes.jit import Floats
from tallybayes.model.mix import (
    BIAS,
    SCALE,
    THRESHOLD,
    Mix,
    built_in_bend,
    built_in_prior_shift,
    can_bend,
    learnt_log_priors,
    trust_in,
)
from tallybayes.model.probabilities import log_sigmoid, log_softmax, softmax
from tallybayes.model.settings import Settings, checked_priors
from tallybayes.model.tally import Tally

_BLOCK_SCORES = 1 << 22  # so that many rows of many classes need little memory
_NO_MIX = np.zeros(0)


class Weights:
    def __init__(self, settings: Settings, tally: Tally, mix: Mix) -> None:
        """Takes time in proportion to the classes and columns, not to the vocabulary."""
        if not len(tally.classes):
            raise InputError("This model has no labelled rows, so it can't predict. Let it learn some first.")
        self.settings, self.tally, self.classes = settings, tally, tally.classes
        rows, total, multilabel = tally.rows / ONE, tally.total, tally.classes.multilabel
        self.recipe = recipe = Recipe(settings.variant, settings.alpha, rows, multilabel, len(tally.columns))
        self.log_priors = settings.log_priors(tally.classes, rows)
        trust, is_auto = trust_in(mix.rows, total), settings.variant == "auto"
        by_class = trust * mix.by_class(tally.classes)
        self.scales, self.thresholds = 1 + by_class[SCALE], 0.5 + by_class[THRESHOLD]
        self.bias = by_class[BIAS]
        if is_auto:
            shift = built_in_prior_shift(tally, total) + trust * mix.prior_shift
            self.bias = self.bias + shift * learnt_log_priors(rows, multilabel)
        self.bends, self.bend = mix.bend is not None and can_bend(tally), np.zeros(2)
        if self.bends:
            self.bend += built_in_bend(total, len(rows)) + trust * np.array(mix.bend)
        constants = np.zeros(len(rows))
        for name, column in tally.columns.items():
            own = column.built_in(recipe) + trust * mix.columns.get(name, 0.0) if is_auto else _NO_MIX
            if (constant := column.weigh(recipe, own)) is not None:
                constants += constant
        self.constants = self._by_class(constants)
        self.baseline = self.log_priors + self.constants

    def _by_class(self, by_slot: Floats) -> Floats:
        return self.scales * (by_slot[..., :-1] - by_slot[..., -1:]) if self.classes.multilabel else by_slot

    def blocks(self, data: dict[str, Any], rows: int, threads: int, priors: Any = None) -> Iterator[Floats]:
        """The scores of successive rows, (rows, classes). `priors` replace those in force."""
        baseline, slots = self.baseline, len(self.recipe.rows)
        if priors is not None:
            baseline = self.settings.log_priors(self.classes, self.recipe.rows, checked_priors(priors)) + self.constants
        step = max(_BLOCK_SCORES // slots, 1)
        for start in range(0, max(rows, 1), step):
            size = min(step, rows - start)
            evidence, known = np.zeros((size, slots)), np.zeros(size)
            for name, column in self.tally.columns.items() if size else ():
                column.score(data[name] if size == rows else data[name][start : start + size], evidence, known, threads)
            scores = self._by_class(evidence)
            add_up(scores, known, baseline, self.bias, self.bend)
            yield scores

    def of_one(self, values: dict[str, Any]) -> tuple[Floats, Floats, float]:
        """One row's baseline, its scores, and the factor of its evidence."""
        evidence, known = np.zeros(len(self.recipe.rows)), 0.0
        for name, column in self.tally.columns.items():
            known += column.score_one(values[name], evidence)
        scores = self._by_class(evidence)
        factor = add_up(scores[None], np.array([known]), self.baseline, self.bias, self.bend)
        return self.baseline + factor * min(known, 1.0) * self.bias, scores, factor

    def probabilities(self, scores: Floats) -> Floats:
        return np.exp(log_sigmoid(scores)) if self.classes.multilabel else softmax(scores)

    def log_probabilities(self, scores: Floats) -> Floats:
        return log_sigmoid(scores) if self.classes.multilabel else log_softmax(scores)
