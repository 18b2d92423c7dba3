"""Dealing rows into folds."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from tallybayes.columns import hashing
from tallybayes.columns.base import Column
from tallybayes.errors import InputError
from tallybayes.jit import Ints
from tallybayes.model.batch import Batch
from tallybayes.model.copies import find_families

_SMALL_FAMILY = 6


def families_of(batch: Batch, columns: Mapping[str, Column], threads: int) -> Ints | None:
    """For each row, one row that stands for all its copies and near copies. None where equal rows are a coincidence."""
    order = np.argsort(batch.hashes, kind="stable")
    found = find_families(batch[order], columns, threads)
    if found is None:
        return None
    families = np.empty(len(batch), np.int64)
    families[order] = order[found]
    return families


def checked_count(folds: Any) -> int:
    if not isinstance(folds, Integral) or int(folds) < 2:
        raise InputError(f"folds is {folds!r:.60}. Give a whole number of at least 2.")
    return int(folds)


def shuffled(batch: Batch) -> Ints:
    """A seeded random number for each row."""
    return hashing.combine(batch.hashes, np.arange(len(batch)))


def strata_of(batch: Batch) -> np.ndarray:
    """Each row's class, or one of its labels, from 0 up."""
    return batch.targets.slots[:, int(batch.classes.multilabel)] + 1


def _kept_together(batch: Batch, count: int, families: Ints | None) -> Ints:
    """Families, unless one is more than a fold's share of its class: that is the class's usual wording, and will recur.

    Such a family falls apart into exact copies, and those, if they are still too many, into rows.
    """
    rows, strata = np.arange(len(batch)), strata_of(batch)
    if families is None:
        return rows
    _, firsts, contents = np.unique(batch.hashes, return_index=True, return_inverse=True)
    owners, most = families, np.maximum(np.bincount(strata) / count, _SMALL_FAMILY)[strata]
    for finer in (firsts[contents], rows):
        owners = np.where(np.bincount(owners)[owners] > most[owners], finer, owners)
    return owners if len(np.unique(owners)) >= count else rows


def deal(batch: Batch, count: int, families: Ints | None) -> Ints:
    """Each row's fold. A group, or else a family, stays whole, and rows that stand alone are spread class by class."""
    owners = _kept_together(batch, count, families) if batch.groups is None else batch.groups
    _, firsts, units, sizes = np.unique(owners, return_index=True, return_inverse=True, return_counts=True)
    if len(sizes) < count:
        what = "groups" if batch.groups is not None else "rows"
        raise InputError(f"There are {len(sizes)} {what}, too few for {count} folds. Give more, or use fewer folds.")
    strata = strata_of(batch)[firsts]
    order = np.lexsort((shuffled(batch)[firsts], strata, -sizes))
    several, alone = np.split(order, [np.count_nonzero(sizes > 1)])
    strata = strata if batch.groups is None else np.zeros_like(strata)  # a group has no one class
    folds, totals = np.empty(len(sizes), np.int64), [0] * count
    loads = {stratum: [0] * count for stratum in set(strata[several].tolist())}
    for unit, stratum, size in zip(several.tolist(), strata[several].tolist(), sizes[several].tolist(), strict=True):
        folds[unit] = lightest = min(zip(loads[stratum], totals, range(count), strict=True))[2]
        loads[stratum][lightest] += size
        totals[lightest] += size
    folds[alone] = np.argsort(totals, kind="stable")[np.arange(len(alone)) % count]
    return folds[units]


def in_order(rows: int, count: int) -> Ints:
    """Consecutive folds of equal size, after first rows, marked -1, that are only learnt."""
    size = rows // (count + 1)
    if not size:
        raise InputError(f"There are {rows} rows, too few for {count} folds in time order. Use fewer folds.")
    return np.append(np.full(rows - count * size, -1), np.repeat(np.arange(count), size))


def as_given(folds: Any, is_kept: np.ndarray) -> Ints:
    """From a user's fold number for each row."""
    numbers = np.asarray(folds)
    if numbers.shape != is_kept.shape or numbers.dtype.kind not in "iu" or numbers.min() < 0:
        raise InputError(f"folds must be a number of folds, or a fold from 0 up for each of the {len(is_kept):,} rows.")
    distinct, numbers = np.unique(numbers[is_kept], return_inverse=True)
    checked_count(len(distinct))
    return numbers
