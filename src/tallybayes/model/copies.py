"""Finding copies and near copies, which would vouch for each other unless they are held out together."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from tallybayes.columns import hashing
from tallybayes.columns.base import Column
from tallybayes.columns.hashing import EMPTY_BIN, SKETCH_BINS
from tallybayes.intrinsics import high_bits, low_zeros, prefetch, scramble
from tallybayes.jit import Ids, Ints, inlined, kernel, step
from tallybayes.model.batch import Batch
from tallybayes.model.sample import text_columns
from tallybayes.threads import share

FOLDS = 5
_LIKENESSES = (0.375, 0.8, 2.0)  # the share of their runs of bytes that near copies have in common; last, exact copies
_ALWAYS_A_FAMILY = 12  # rows
_BANDS = SKETCH_BINS // 2


@step
def _similarity(sketches: Ints, cells: Ints, row: int, other: int) -> float:
    same = filled = equal_cells = 0
    for place in range(SKETCH_BINS):
        is_filled = min(sketches[row, place], sketches[other, place]) != EMPTY_BIN
        filled, same = filled + is_filled, same + (is_filled & (sketches[row, place] == sketches[other, place]))
    for column in range(len(cells)):
        equal_cells += cells[column, row] == cells[column, other]
    return same / filled if filled and 2 * equal_cells + 1 >= len(cells) else 0.0


@inlined
def _band(sketches: Ints, row: int, band: int) -> int:
    return scramble(sketches[row, 2 * band] ^ sketches[row, 2 * band + 1] >> 1)


@inlined
def _first_of(families: Ints, row: int) -> int:
    while families[row] != row:
        families[row] = families[families[row]]
        row = families[row]
    return row


@kernel
def _link(hashes: Ints, sketches: Ints, cells: Ints, least: float, latest: Ids, families: Ints) -> None:
    """Join the families of similar rows that share a band of their sketches. A family is known by its first row.

    hashes : sorted, so that exact copies are neighbours
    cells  : (other columns, rows); most of these must agree too
    latest : a power of two of zeros; a lossy table from a band to the last row that had it, plus 1
    """
    shift = 64 - low_zeros(len(latest))
    for row in range(len(hashes)):
        families[row] = row
        if row and hashes[row] == hashes[row - 1]:
            families[row] = families[row - 1]
            continue
        for band in range(_BANDS if len(sketches) else 0):
            prefetch(latest, high_bits(_band(sketches, min(row + 1, len(hashes) - 1), band), shift))
            if min(sketches[row, 2 * band], sketches[row, 2 * band + 1]) == EMPTY_BIN:
                continue
            digest = _band(sketches, row, band)
            other, latest[high_bits(digest, shift)] = latest[high_bits(digest, shift)] - 1, row + 1
            if 0 <= other < row and _band(sketches, other, band) == digest:
                mine, theirs = _first_of(families, row), _first_of(families, other)
                if mine != theirs and _similarity(sketches, cells, row, other) >= least:
                    families[max(mine, theirs)] = min(mine, theirs)
    for row in range(len(hashes)):
        families[row] = families[families[row]]


def find_families(batch: Batch, columns: Mapping[str, Column], threads: int) -> Ints | None:
    """For each row of a batch sorted by hash, the first row that it is a copy or near copy of.

    None for a table with so few possible rows that equal ones are to be expected.
    """
    texts = text_columns(batch)
    others = [column.hash_rows(batch.data[name]) for name, column in columns.items() if column.kind != "text"]
    if not texts and not _is_diverse(batch, others):
        return None
    sketches = np.full((len(batch) if texts else 0, SKETCH_BINS), EMPTY_BIN)
    for column in texts:

        def sketch(runs: Iterator[slice], data: np.ndarray = column.data, spans: Ints = column.spans) -> None:
            for run in runs:
                hashing.sketch_texts(data, spans[run], sketches[run])

        share(column.runs(1 << 19), sketch, threads)
    cells = np.array(others if texts else [], np.int64).reshape(-1, len(batch))
    labels = batch.targets.slots[:, 0]
    most = np.maximum(np.bincount(labels)[labels] / FOLDS, _ALWAYS_A_FAMILY)
    families, pending = np.zeros(len(batch), np.int64), np.ones(len(batch), bool)
    # Loose likeness can chain through much of a class. That is what the class is like, so it is divided more strictly.
    for least in _LIKENESSES:
        latest = np.zeros(1 << (2 * _BANDS * len(sketches) + 1).bit_length(), np.int32)
        linked = np.empty(len(batch), np.int64)
        _link(batch.hashes, sketches, cells, least, latest, linked)
        families[pending] = linked[pending]
        sizes = np.bincount(families)[families]
        pending = sizes > most[families]
        if least > _LIKENESSES[0]:  # one template may well fill a class, but not several
            pending &= np.bincount(families, labels != labels[families])[families] > sizes / FOLDS
        if not pending.any():
            break
    return families


def _is_diverse(batch: Batch, cells: list[Ints]) -> bool:
    """Whether the columns' values could make many times more distinct rows than there are."""
    distinct = 1 + int(np.count_nonzero(np.diff(batch.hashes)))
    entropy = 0.0
    for column in cells:
        shares = np.unique(column[:4096], return_counts=True)[1] / len(column[:4096])
        entropy -= float(shares @ np.log(shares))
        if distinct >= 30 and entropy > math.log(distinct) + 3:
            return True
    return distinct > 0.9 * max(len(batch), float(batch.targets.weights.sum()))
