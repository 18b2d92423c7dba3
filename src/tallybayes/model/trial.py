"""Choosing the rows that tuning scores, and getting their features with their own counts left out."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from tallybayes.columns.base import ONE, Features, Holdout, Targets
from tallybayes.jit import Flags, Floats, Ints
from tallybayes.model.batch import Batch
from tallybayes.model.copies import FOLDS, find_families
from tallybayes.model.sample import row_bytes, text_columns
from tallybayes.model.tally import Tally
from tallybayes.threads import share

TEXT_ROWS, TABLE_ROWS = 5_000, 30_000  # more rows hardly move the mix
_MOST_BYTES = 8 << 20
_MOST_CELLS = 4_000_000  # rows times features
_MOST_SCORES, _FEWEST_ROWS = 200_000, 2_000  # rows times classes, since a row of many classes says more
_MOST_OF_A_FAMILY = 4
_BLOCK_FEATURES, _BLOCK_BYTES = 1 << 20, 1 << 17

Result = TypeVar("Result")


@dataclass(slots=True)
class Trial:
    """Rows sorted by fold and by group. The arrays after `holdout` describe the scored rows alone."""

    batch: Batch
    holdout: Holdout
    slots: np.ndarray  # (scored, most labels)
    weights: Floats  # about 1 for a row that stands alone; each class weighs its share of the tally
    folds: Ints  # (FOLDS + 1,): where each fold starts
    group_folds: Ints  # (groups,)
    given: dict[str, tuple[int, Floats]] = field(default_factory=dict)  # by column: a feature, (scored, slots) of it

    def map(
        self, tally: Tally, widths: list[int], reduce: "Reducer[Result]", threads: int, spare: int = 0
    ) -> list[Result]:
        """Call `reduce` on each block of scored rows, in order. `widths` are the columns' numbers of features."""
        groups, scored, slots = self.holdout.groups, self.holdout.scored, len(tally.rows)
        scored_before = np.append(0, np.cumsum(scored))
        work = scored_before / max(_BLOCK_FEATURES // (slots * (sum(widths) + spare)), 1)
        for texts in text_columns(self.batch):
            work = np.maximum(work, np.append(0, np.cumsum(texts.sizes())) / _BLOCK_BYTES)
        cuts = np.unique(np.append(np.searchsorted(work[groups], np.arange(work[-1])), (0, len(groups) - 1))).tolist()
        results: dict[int, Result] = {}

        def score_blocks(blocks: Iterator[tuple[int, int]]) -> None:
            for first, last in blocks:
                rows = slice(groups[first], groups[last])
                holdout = Holdout(self.holdout.targets[rows], groups[first : last + 1] - rows.start, scored[rows])
                block = slice(scored_before[rows.start], scored_before[rows.stop])
                features = np.zeros((block.stop - block.start, slots, sum(widths) + spare), np.float32)
                known, at = np.zeros(len(features)), 0
                for (name, column), width in zip(tally.columns.items(), widths, strict=True):
                    column.held_out(self.batch.data[name][rows], holdout, features, at, known)
                    if name in self.given:
                        features[:, :, at + self.given[name][0]] = self.given[name][1][block]
                    at += width
                results[first] = reduce(block, features, np.minimum(known, 1.0), _rows_left(tally, holdout))

        share(list(itertools.pairwise(cuts)), score_blocks, threads)
        return [results[first] for first in cuts[:-1]]


# Called with the block's place among the scored rows, its features (rows, slots, features), how much of each row is
# known, and the rows left in each slot without the row's group (rows, slots).
Reducer = Callable[[slice, Features, Floats, Floats], Result]


def _rows_left(tally: Tally, holdout: Holdout) -> Floats:
    count, slots = len(holdout.groups) - 1, len(tally.rows) + 1
    group = np.repeat(np.arange(count), np.diff(holdout.groups))
    gone = sum(
        np.bincount(group * slots + labels + 1, holdout.targets.weights, count * slots)
        for labels in holdout.targets.slots.T
    )
    return np.maximum(tally.rows / ONE - np.reshape(gone, (count, slots))[group[holdout.scored], 1:], 0.0)


def plan_trial(tally: Tally, sample: Batch, threads: int, *, all_learnt: bool, width: int | None = None) -> Trial:
    """From a sample whose classes are the tally's. Unless `all_learnt`, the ledger says which rows to leave out.

    width : the features to fit, which bounds the rows that are scored; None scores them all
    """
    batch = distinct_rows(sample)
    weights = batch.targets.weights
    learnt = weights if all_learnt else tally.ledger.to_leave_out(batch.signatures(), weights)
    families = find_families(batch, tally.columns, threads)
    if families is None:  # equal rows are a coincidence: each stands for itself
        parts = np.clip(weights, 1, FOLDS).astype(np.int64)  # a repeated row is shared out among the folds
        rows = np.repeat(np.arange(len(batch)), parts)
        batch, votes, learnt = batch[rows], (weights / parts)[rows], np.minimum(learnt, 1.0)[rows]
        families, scored = np.arange(len(batch)), np.ones(len(batch), bool)
    else:  # a family has one vote, whatever its size
        scored = _rank_within(families) < _MOST_OF_A_FAMILY
        votes = weights / np.bincount(families, weights * scored)[families]
    groups = families if batch.groups is None else _join_groups(families, batch.groups)
    if width is not None:
        scored &= _within_budget(batch, scored, width)[families]

    needed = np.flatnonzero(np.bincount(groups, scored, len(batch))[groups] > 0)
    _, numbers = np.unique(groups[needed], return_inverse=True)
    order = np.argsort(numbers % FOLDS * len(batch) + numbers, kind="stable")
    rows, numbers = needed[order], numbers[order]
    bounds = np.flatnonzero(np.concatenate([[True], numbers[1:] != numbers[:-1], [True]]))
    chosen, scored = batch[rows], scored[rows]
    slots, votes = chosen.targets.slots[scored], votes[rows][scored]
    if not tally.classes.multilabel:
        by_class = np.bincount(slots[:, 0], votes, len(tally.rows))
        shares = tally.rows * (by_class > 0)
        votes = votes * (shares / shares.sum() * votes.sum() / np.maximum(by_class, 1e-300))[slots[:, 0]]
    holdout = Holdout(Targets(chosen.targets.slots, learnt[rows]), bounds, scored)
    folds = numbers % FOLDS
    return Trial(
        chosen, holdout, slots, votes, np.searchsorted(folds[scored], np.arange(FOLDS + 1)), folds[bounds[:-1]]
    )


def distinct_rows(sample: Batch) -> Batch:
    """Sorted by content, with exact repeats as one heavier row: two copies then tune just as a weight of 2 does."""
    signatures = sample.signatures()
    keys = sample.hashes & ~0xFFFF | signatures & 0xFFFF
    order = np.argsort(keys)
    is_new = np.append(True, np.diff(signatures[order]) != 0)
    if sample.groups is not None:
        order = np.lexsort((sample.groups, keys))
        is_new = np.append(True, (np.diff(signatures[order]) != 0) | (np.diff(sample.groups[order]) != 0))
    batch = sample[order[is_new]]
    batch.targets.weights = np.add.reduceat(sample.targets.weights[order], np.flatnonzero(is_new))
    return batch


def _rank_within(owners: np.ndarray) -> Ints:
    """How many earlier rows have the same owner."""
    order = np.argsort(owners.astype(np.int16) if owners.max() < 1 << 15 else owners, kind="stable")
    ranks, sizes = np.empty(len(owners), np.int64), np.bincount(owners)
    ranks[order] = np.arange(len(owners)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks


def _join_groups(families: Ints, groups: Ints) -> Ints:
    """The user's groups, as row numbers. A family goes to its first row's group, so that it stays whole."""
    _, firsts, which = np.unique(groups, return_index=True, return_inverse=True)
    return firsts[which][families]


def _within_budget(batch: Batch, scored: Flags, width: int) -> Flags:
    """For each family's first row, whether to score the family: the first of every class, then the second..."""
    sized = row_bytes(batch)
    most = min(TEXT_ROWS if sized else TABLE_ROWS, _MOST_CELLS // max(width, 1))
    most = min(most, max(_MOST_SCORES // len(batch.classes), _FEWEST_ROWS))
    if sized:
        mean_bytes = sum(float(sizes.mean()) for sizes in sized)
        most = min(most, max(int(_MOST_BYTES / max(mean_bytes, 1)), 200))
    if np.count_nonzero(scored) <= most:
        return scored | True
    ranks = _rank_within(batch.targets.slots[:, 0])
    # Half of the rows are shared evenly among the classes, and the rest by their sizes.
    even = np.searchsorted(np.cumsum(np.bincount(ranks[scored])), most // 2)
    chosen = ranks <= even
    spare = np.flatnonzero(scored & ~chosen)[: max(most - np.count_nonzero(chosen & scored), 0)]
    chosen[spare] = True
    return chosen
