"""The "auto" variant for a wide matrix with few zeros: bell curves, weighed by the tuning.

Columns fall in bands by how clearly their mean differs between the classes. Each band has two features: the log
likelihood under one spread for all classes, and under each class's own. Both peak at the class's mean, so their mix
is again a bell.
"""

from itertools import pairwise

import numpy as np

from tallybayes.columns.base import Features, Holdout, Prior, Recipe
from tallybayes.columns.matrix import moments
from tallybayes.columns.matrix.gaussian import Curves, GaussianColumn
from tallybayes.columns.matrix.moments import MEAN, SEEN, SQUARES
from tallybayes.columns.matrix.rows import BLANK, Rows
from tallybayes.jit import Floats

_BAND_EDGES = (2.0, 6.0, 30.0)  # of the F statistic, which is about 1 for noise
_BUILT_IN = np.outer([0.25, 0.6, 1.0, 1.0], [1.5, 0.5]).ravel()
_SHRINKING_ROWS = 10.0  # a class's own spread starts as the shared one, with the weight of so many rows
_FLOOR = 0.05  # the share of a column's variance that is added to every spread
_FARTHEST = 4.0  # standard deviations; an outlier counts as if it were no further out than this, or than a class is
_LEFT_OUT = 0.05  # the most of the tally to leave out at once


class TunedDenseColumn(GaussianColumn):
    def weigh(self, recipe: Recipe, mix: Floats) -> None:
        self.multilabel = recipe.multilabel
        self.total = recipe.rows[-1] if recipe.multilabel else recipe.rows.sum()
        centres, sharpness, peaks, limits = self._features(self.moments)
        self.curves = Curves.of(centres, np.tensordot(mix, sharpness, 1), np.tensordot(mix, peaks, 1), limits)

    def _features(self, tally: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Centres, (sides, columns); sharpness and peaks, (features, sides, columns); and the columns' limits."""
        sides, overall = self.by_side(tally)
        varies = moments.varies(overall)
        spread = np.where(varies, moments.variances(overall), 1.0)
        centres = np.where(sides[SEEN] > 0, sides[MEAN], overall[MEAN])
        splits = len(centres) // 2 if self.multilabel else 1  # how many times the sides hold each row
        freedom = max(len(centres) / splits - 1, 1)
        within = (sides[SQUARES].sum(axis=0) / splits + spread) / (np.maximum(overall[SEEN] - freedom - 1, 0) + 1)
        between = (sides[SEEN] * (centres - overall[MEAN]) ** 2).sum(axis=0) / splits / freedom
        bands = np.searchsorted(_BAND_EDGES, between / within)
        own = (sides[SQUARES] + _SHRINKING_ROWS * within) / (sides[SEEN] + _SHRINKING_ROWS)
        variances = np.array(np.broadcast_arrays(within, own)) + _FLOOR * spread
        # Columns repeat each other more as they grow in number.
        units = (bands == np.arange(len(_BAND_EDGES) + 1)[:, None, None, None]) * varies / np.sqrt(self.width)
        sharpness, peaks = units * 0.5 / variances, units * -0.5 * np.log(variances / variances[:1])
        reach = _FARTHEST * np.sqrt(spread)
        limits = (
            np.minimum(overall[MEAN] - reach, centres.min(axis=0)),
            np.maximum(overall[MEAN] + reach, centres.max(axis=0)),
        )
        return (
            centres,
            sharpness.reshape(-1, *centres.shape),
            peaks.reshape(-1, *centres.shape),
            np.column_stack(limits),
        )

    def add_scores(self, rows: Rows, sides: Floats, known: Floats, threads: int) -> None:
        self.curves.add_scores(rows, sides, threads)
        known += self._known(rows)

    def _known(self, rows: Rows) -> Floats:
        if not rows.holds & BLANK:
            return np.ones(len(rows))
        return 1 - np.concatenate([np.isnan(rows[run].array()).mean(axis=1) for run in rows.runs(unpacked=True)])

    def built_in(self, recipe: Recipe) -> Floats:
        return _BUILT_IN

    def prior(self, recipe: Recipe) -> Prior:
        covariance = np.diag((0.5 + _BUILT_IN) ** 2) + np.outer(_BUILT_IN, _BUILT_IN)
        return Prior(covariance, np.ones(len(_BUILT_IN), bool))

    def held_out(self, data: Rows, holdout: Holdout, features: Features, first: int, known: Floats) -> None:
        """Several groups are left out at once, since deriving the curves costs as much as scoring many rows."""
        before = np.append(0, np.cumsum(holdout.targets.weights))[holdout.groups] // (_LEFT_OUT * self.total)
        cuts = np.unique([0, *holdout.groups[1:][np.diff(before) > 0], len(data)]).tolist()
        done, count = 0, len(_BUILT_IN)
        for start, end in pairwise(cuts):
            rows = data[start + np.flatnonzero(holdout.scored[start:end])]
            gone = moments.moments_of(data[start:end], holdout.targets[start:end], self.moments.shape[1])
            centres, sharpness, peaks, limits = self._features(moments.minus(self.moments, gone))
            flat = np.tile(centres, (count, 1)), sharpness.reshape(-1, self.width), peaks.reshape(-1, self.width)
            scores = np.zeros((len(rows), count, len(centres)))
            Curves.of(*flat, limits).add_scores(rows, scores.reshape(len(rows), len(flat[0])), 1)
            by_slot = self.by_slot(scores)
            by_slot -= by_slot[:, :, -1:]  # only differences count, and they keep their digits in float32
            features[done : done + len(rows), :, first : first + count] = by_slot.transpose(0, 2, 1)
            done += len(rows)
        known += self._known(data[np.flatnonzero(holdout.scored)])

    def attributes(self) -> dict[str, object]:
        return {}
