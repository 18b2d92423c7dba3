"""The evidence that new texts will get on average, from a column's counts alone."""

from dataclasses import replace

import numpy as np

from tallybayes.columns.base import ONE, Recipe
from tallybayes.columns.text import cells
from tallybayes.columns.text.cell import COUNT, MASS, SLOT
from tallybayes.columns.text.cells import Cells
from tallybayes.columns.text.column import TextColumn
from tallybayes.columns.text.scorer import Scorer
from tallybayes.jit import Flags, Floats, Ids, Ints
from tallybayes.text.analyzer import Workspace

_NEW = 0.15  # the share of each cell's rows that stand for new texts
_SLOTS_AT_ONCE = 64


class Expectation:
    """A term would vouch for the rows that taught it, so some of each cell's rows are scored by the others."""

    def __init__(self, column: TextColumn, recipe: Recipe, mix: Floats) -> None:
        vocabulary, sizes = column.vocabulary, column.cells.sizes(len(column.vocabulary))
        order = vocabulary.canonical(sizes > 0)[0]  # ids are private, so they mustn't steer the draws
        listed, terms = column.cells.listed(order.astype(np.int64)), np.repeat(order, sizes[order])
        shares = _drawn_shares(listed, terms, recipe)
        left = np.ascontiguousarray(listed[shares < 1].T)
        left[COUNT:] = np.ceil(left[COUNT:] * (1 - shares[shares < 1]))
        others = Cells(len(recipe.rows))
        others.add(terms[shares < 1], left, len(vocabulary))
        others.masses = (column.cells.masses * (1 - _NEW)).astype(np.int64)
        self.scorer = Scorer(column.options, column.variant, cells.RAW)
        self.scorer.refresh(vocabulary, others, column.correction, replace(recipe, rows=recipe.rows * (1 - _NEW)), mix)

        # Each slot's new rows become one long text, in which a term comes as often as its mass.
        new = np.flatnonzero(shares)[np.argsort(listed[shares > 0, SLOT], kind="stable")]
        masses = listed[new, MASS] * shares[new] / (ONE * _NEW)
        self.terms, self.slots, self.unit = terms[new], listed[new, SLOT], masses.max(initial=1.0) / (1 << 30)
        self.times, self.recipe = np.rint(masses / self.unit).astype(np.int32), recipe

    def of(self, chosen: Flags) -> tuple[float, Floats]:
        """From these terms: how much more a text's own class scores than it does in all texts; and the latter."""
        rows, multilabel, kept, work = self.recipe.rows, self.recipe.multilabel, chosen[self.terms], Workspace()
        work.ids, work.times = self.terms[kept], self.times[kept]
        bounds = np.searchsorted(self.slots[kept], np.arange(len(rows) + 1))
        own, overall = np.zeros(len(rows)), np.zeros(len(rows))
        for first in range(0, len(rows), _SLOTS_AT_ONCE):
            work.bounds = bounds[first : first + _SLOTS_AT_ONCE + 1]
            sums = np.zeros((len(work.bounds) - 1, len(rows)))
            self.scorer.add_scores(work, sums, np.zeros(len(sums)))
            sums -= sums[:, -1:] * multilabel
            own[first : first + len(sums)] = sums.diagonal(first)
            overall = sums[-1] if multilabel else overall + sums.sum(axis=0)
        total = rows[-1] if multilabel else rows.sum()
        means = overall * self.unit / total
        return float((own * self.unit - rows * means).sum() / total), means[: len(rows) - multilabel]


def _drawn_shares(listed: Ints, terms: Ids, recipe: Recipe) -> Floats:
    """For each cell, the share of its rows that a seeded draw takes."""
    rows = np.maximum(np.rint(listed[:, COUNT] / ONE), 1)
    drawn = np.random.default_rng(0).binomial(rows.astype(np.int64), _NEW).astype(float)
    if recipe.multilabel:  # the slot of all rows follows its labels' draws, if it has any
        is_all = listed[:, SLOT] == len(recipe.rows) - 1
        follows = np.flatnonzero(is_all & (np.bincount(terms)[terms] > 1))
        drawn[follows], rows[follows] = (np.bincount(terms, own * ~is_all)[terms[follows]] for own in (drawn, rows))
    return drawn / rows
