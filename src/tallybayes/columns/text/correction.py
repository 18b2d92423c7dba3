"""The linear correction of a refined text column: training it, and its held-out scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.columns.base import ONE, Targets
from tallybayes.columns.text import cells, machine, weights
from tallybayes.columns.text.cells import Cells
from tallybayes.jit import Floats, Ids, Ints
from tallybayes.text import keys
from tallybayes.text.analyzer import RUN_BYTES, workspace
from tallybayes.text.texts import Texts
from tallybayes.threads import share

if TYPE_CHECKING:
    from tallybayes.columns.text.column import TextColumn

_NEGLIGIBLE = 0.01  # smaller weights are five in six, and dropping them changes nothing that can be measured


@dataclass(slots=True)
class Correction:
    cells: Cells  # a cell's mass is its weight, in fixed point
    intercepts: Floats  # (slots,)
    held_out: Floats  # (rows, slots): each row's score from a machine trained without its fold


def train_correction(column: "TextColumn", texts: Texts, targets: Targets, folds: Ints, threads: int) -> Correction:
    """folds : (rows,); -1 for a row that is never held out. The column must be weighed."""
    rows, terms = _rows_of(column, texts)
    n_slots, multilabel = len(column.cells.masses), column.scorer.recipe.multilabel
    shares = targets.weights / targets.weights.mean()
    # The whole set comes first, as the others then start from its solution.
    parts = [(np.flatnonzero(folds == fold), shares * (folds != fold)) for fold in (-2, *np.unique(folds[folds >= 0]))]
    counts = np.zeros((len(parts), len(terms)), np.float32)
    for (_, kept), own in zip(parts, counts, strict=True):
        machine.count_terms(rows.ids, rows.bounds, kept, own)
    held_out, intercepts, found = np.zeros((n_slots, len(folds))), np.zeros(n_slots), {}

    def train_slots(slots: Iterator[int]) -> None:
        for slot in slots:
            is_own, duals = (targets.slots == slot).any(axis=1), np.zeros(len(folds))
            fitted, intercepts[slot] = machine.train(rows, is_own, shares, counts[0], duals)
            used = np.flatnonzero(np.abs(fitted) > _NEGLIGIBLE)
            found[slot] = terms[used], np.round(fitted[used] * ONE)
            for (left_out, kept), own in zip(parts[1:], counts[1:], strict=True):
                fitted, intercept = machine.train(rows, is_own, kept, own, duals.copy())
                scores = intercept * rows.known[left_out]
                machine.margins(rows.ids, rows.values, rows.bounds, left_out, fitted, scores)
                held_out[slot, left_out] = scores

    classes = n_slots - multilabel
    share(range(1 if classes == 2 and not multilabel else classes), train_slots, threads)
    table = Cells(n_slots)
    for slot, (ids, masses) in sorted(found.items()):
        table.add(ids, np.array([np.full(len(ids), slot), np.ones(len(ids)), masses], np.int64), len(column.vocabulary))
    return Correction(table, intercepts, held_out.T)


def _rows_of(column: "TextColumn", texts: Texts) -> tuple[machine.Rows, Ids]:
    """The texts as the scorer reads them, over the terms that the correction uses; and those terms' own ids."""
    factors, views = column.scorer.selection.factors, column.vocabulary.views()
    is_known = column.cells.sizes(len(views)) > 0 if not len(factors) else factors > 0
    # The views that repeat a text's pairs help the counts, but not a machine.
    is_used = is_known & (
        (views < keys.LEAD) | (views >= keys.PAIR) & (views < keys.PAIR + column.options.ngram_range[1] - 1)
    )
    parts = []
    with workspace() as work:
        for run in texts.runs(RUN_BYTES):
            column.analyzer.look_up(texts[run], column.vocabulary, work)
            ids, times, size = work.ids[: work.bounds[-1]], work.times[: work.bounds[-1]], len(work.bounds) - 1
            owners, (distinct, which) = (
                np.repeat(np.arange(size), np.diff(work.bounds)),
                np.unique(times, return_inverse=True),
            )
            strengths = np.array([cells.strength(time, column.counting) for time in distinct.tolist()])[which]
            squares, unknown = (
                np.bincount(owners, x, size) for x in (strengths**2 * is_known[ids], times * ~is_known[ids])
            )
            values, used = strengths * weights.shrinkage(squares, unknown)[owners], is_used[ids]
            known = weights.known_share(np.bincount(owners[is_known[ids]], minlength=size))
            parts.append((ids[used], values[used].astype(np.float32), np.bincount(owners[used], minlength=size), known))
    ids, values, sizes, known = map(np.concatenate, zip(*parts, strict=True))
    # Numbering terms by their first use keeps a row's rare terms together in memory, whatever their private ids.
    firsts = np.full(len(views), len(ids))
    firsts[ids[::-1]] = np.arange(len(ids))[::-1]
    terms = ids[np.sort(firsts[firsts < len(ids)])]
    numbers = np.zeros(len(views), np.int32)
    numbers[terms] = np.arange(len(terms))
    return machine.Rows(numbers[ids], values, np.append(0, np.cumsum(sizes)), known), terms
