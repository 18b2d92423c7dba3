"""Sparse counts over (term, slot). Each term's cells lie together, sorted by slot, and move when they outgrow
their room, so a lookup reads one block and learning a row touches only its own terms."""

import math

import numpy as np

from tallybayes.columns.base import ONE, Arrays, Targets
from tallybayes.jit import Floats, Ids, Ints, inlined, kernel, prefetch, step
from tallybayes.text.analyzer import Workspace
from tallybayes.text.vocabulary import grown

START, SIZE, ROOM = range(3)  # a term's block
SLOT, COUNT, MASS = range(3)  # a cell: the weight of the rows that hold the term, and their shares of it
FILLED, TERMS = range(2)  # `used`

# How a term's repeats count, as the order of text.options.COUNTS; NORMALISED scales each row to unit length.
BINARY, RAW, SUBLINEAR = range(3)
NORMALISED = 4
_COARSE = 1 << 8  # normalised shares drop these low bits, which makes files a quarter smaller


@inlined
def strength(times: int, counting: int) -> float:
    if counting & 3 == SUBLINEAR:
        return 1.0 + math.log(times) if times > 1 else 1.0
    return float(times) if counting & 3 == RAW else 1.0


@step
def row_scale(times: Ids, first: int, end: int, counting: int) -> float:
    if not counting & NORMALISED:
        return 1.0
    squares = float(end - first)
    for index in range(first, end if counting & 3 != BINARY else first):
        squares += strength(times[index], counting) ** 2 - 1.0
    return 1.0 / math.sqrt(max(squares, 1.0))


@inlined
def mass_of(times: int, scale: float, weight: float, counting: int) -> int:
    """What one row adds to a cell's mass. The share is rounded first, so a weight of 2 equals two copies."""
    grain = _COARSE if counting & NORMALISED else 1
    return int(int(strength(times, counting) * scale * (ONE // grain) + 0.5) * grain * weight + 0.5)


@inlined
def find_cell(cells: Ints, start: int, size: int, slot: int) -> int:
    """Where a slot's cell is, or would go."""
    while size > 0:
        half = size >> 1
        start += size - half if cells[np.uint64(start + half), SLOT] < slot else 0
        size = half
    return start


@inlined
def _likeliest_cell(start: int, size: int, slot: int) -> int:
    """Right for a term that every class has, and for the last class to have met it: rows come sorted by class."""
    return start + min(slot, size - 1)


@inlined
def _add(blocks: Ids, cells: Ints, used: Ints, term: int, slot: int, count: int, mass: int) -> bool:
    """Add to a cell, making or removing it as needed. False, with nothing done, if `cells` is full."""
    start, size = blocks[np.uint32(term), START] + 0, blocks[np.uint32(term), SIZE] + 0
    at = end = start + size
    if size:
        at = _likeliest_cell(start, size, slot)
        if cells[np.uint64(at), SLOT] != slot:
            at = end if cells[np.uint64(end - 1), SLOT] < slot else find_cell(cells, start, size, slot)
        if at < end and cells[np.uint64(at), SLOT] == slot:
            cells[np.uint64(at), COUNT] += count
            cells[np.uint64(at), MASS] += mass
            if cells[at, COUNT] == 0:
                for cell in range(at, end - 1):
                    _copy(cells, cell + 1, cell)
                blocks[term, SIZE] -= 1
                used[TERMS] -= size == 1
            return True
    if size == blocks[term, ROOM]:
        room, moved = max(2 * size, 1), used[FILLED] - start
        if used[FILLED] + room > len(cells):
            return False
        for cell in range(start, end):
            _copy(cells, cell, cell + moved)
        blocks[term, START], blocks[term, ROOM] = used[FILLED], room
        used[FILLED] += room
        at, end = at + moved, end + moved
    for cell in range(end, at, -1):
        _copy(cells, cell - 1, cell)
    cells[at, SLOT], cells[at, COUNT], cells[at, MASS] = slot, count, mass
    blocks[term, SIZE] += 1
    used[TERMS] += size == 0
    return True


@inlined
def _copy(cells: Ints, source: int, target: int) -> None:
    for part in range(3):
        cells[np.uint64(target), part] = cells[np.uint64(source), part]


@inlined
def fetch_ahead(blocks: Ids, cells: Ints, ids: Ids, index: int, end: int, slot: int) -> None:
    """Start loading a later term's block, and a nearer one's cell for this slot."""
    if index + 24 < end:
        prefetch(blocks, 3 * ids[np.uint64(index + 24)])
        nearer = np.uint32(ids[np.uint64(index + 10)])
        prefetch(cells, 3 * _likeliest_cell(blocks[nearer, START] + 0, blocks[nearer, SIZE] + 0, slot) + 1)


@kernel
def count_rows(
    ids: Ids, times: Ids, bounds: Ints, slots: Ids, weights: Floats, counting: int, done: int, blocks: Ids,
    cells: Ints, used: Ints, masses: Ints,
) -> int:  # fmt: skip
    """Count ids[done:], a (row, label) at a time. Returns how far it got: all the way unless `cells` filled up."""
    total, labels = bounds[len(bounds) - 1], slots.shape[1]
    for row in range(len(weights)):
        first, end = bounds[row], bounds[row + 1]
        if labels * end <= done:
            continue
        scale, weight = row_scale(times, first, end, counting), weights[row]
        count, usual = int(weight * ONE), mass_of(1, scale, weight, counting)
        for label in range(labels):
            slot, behind, added = slots[row, label] + 0, labels * first + label * (end - first) - first, 0
            for index in range(max(first, done - behind), end if slot >= 0 else first):
                fetch_ahead(blocks, cells, ids, index, total, slot)
                mass = usual * (times[np.uint64(index)] if counting == RAW else 1)
                if counting & 3 != BINARY and counting != RAW:
                    mass = mass_of(times[index], scale, weight, counting)
                if not _add(blocks, cells, used, ids[np.uint64(index)], slot, count, mass):
                    masses[slot] += added
                    return behind + index
                added += mass
            masses[max(slot, 0)] += added
    return labels * total


@kernel
def _add_cells(terms: Ids, listed: Ints, done: int, blocks: Ids, cells: Ints, used: Ints) -> int:
    for index in range(done, len(terms)):
        fetch_ahead(blocks, cells, terms, index, len(terms), 0)
        if not _add(blocks, cells, used, terms[index], listed[index, SLOT], listed[index, COUNT], listed[index, MASS]):
            return index
    return len(terms)


@kernel
def _holds(terms: Ids, listed: Ints, blocks: Ids, cells: Ints) -> bool:
    for index in range(len(terms)):
        start, size = blocks[terms[index], START] + 0, blocks[terms[index], SIZE] + 0
        at = find_cell(cells, start, size, listed[index, SLOT])
        if at == start + size or cells[at, SLOT] != listed[index, SLOT]:
            return False
        count, mass = cells[at, COUNT] - listed[index, COUNT], cells[at, MASS] - listed[index, MASS]
        if count < 0 or (count > 0 and mass < 0):  # a fractional weight, split another way, may round another way
            return False
    return True


@kernel
def _gather(terms: Ids, blocks: Ids, cells: Ints, sizes: Ids, parts: Ints) -> int:
    """Copy the terms' cells to the columns of `parts`, (3, cells or more), and their sizes. Returns how many."""
    filled = 0
    for index in range(len(terms)):
        fetch_ahead(blocks, cells, terms, index, len(terms), 0)
        start, sizes[index] = blocks[terms[index], START] + 0, blocks[terms[index], SIZE]
        for cell in range(start, start + sizes[index]):
            for part in range(3):
                parts[part, np.uint64(filled)] = cells[np.uint64(cell), part]
            filled += 1
    return filled


class Cells:
    def __init__(self, n_slots: int) -> None:
        self.blocks: Ids = np.zeros((1, 3), np.int32)
        self.cells: Ints = np.empty((0, 3), np.int64)
        self.used: Ints = np.zeros(2, np.int64)
        self.masses: Ints = np.zeros(n_slots, np.int64)  # each slot's total; pruning leaves it be

    @property
    def live_terms(self) -> int:
        return int(self.used[TERMS])

    @property
    def filled(self) -> int:
        """An upper bound on the number of cells."""
        return int(self.used[FILLED])

    def hold(self, terms: int, cells: int = 0) -> None:
        self.blocks = grown(self.blocks, len(self.blocks), terms, zeros=True)
        self.cells = grown(self.cells, self.filled, cells)

    def sizes(self, n_terms: int) -> Ids:
        self.hold(n_terms)
        return self.blocks[:n_terms, SIZE]

    def count(self, work: Workspace, targets: Targets, counting: int, n_terms: int) -> None:
        """Add the rows whose distinct terms are in the workspace."""
        self.hold(n_terms)
        done, total = 0, targets.slots.shape[1] * int(work.bounds[-1])
        while True:
            done = count_rows(
                work.ids, work.times, work.bounds, targets.slots, targets.weights, counting, done, self.blocks,
                self.cells, self.used, self.masses,
            )  # fmt: skip
            if done == total:
                return
            self.hold(0, len(self.cells) + int(work.bounds[-1]))

    def listed(self, terms: Ints) -> Ints:
        """These terms' cells, one term after another."""
        return np.ascontiguousarray(self._gathered(terms, int(self.blocks[terms, SIZE].sum()))[1].T)

    def _gathered(self, terms: Ints | Ids, most: int) -> tuple[Ids, Ints]:
        sizes, parts = np.empty(len(terms), np.int32), np.empty((3, most), np.int64)
        return sizes, parts[:, : _gather(terms.astype(np.int32, copy=False), self.blocks, self.cells, sizes, parts)]

    def translated(self, ids: Ids, slots: Ids) -> tuple[Ids, Ints]:
        """All cells as (terms, cells), in another tally's ids and slots."""
        terms = np.repeat(ids, self.sizes(len(ids)))
        listed = self.listed(np.arange(len(ids)))
        listed[:, SLOT] = slots[listed[:, SLOT]]
        return terms, listed

    def add(self, terms: Ids, listed: Ints, n_terms: int) -> None:
        self.hold(n_terms)
        done = 0
        while (done := _add_cells(terms, listed, done, self.blocks, self.cells, self.used)) < len(terms):
            self.hold(0, len(self.cells) + len(terms) - done)

    def holds(self, terms: Ids, listed: Ints, n_terms: int) -> bool:
        self.hold(n_terms)
        return _holds(terms, listed, self.blocks, self.cells)

    def move_slots(self, slots: Ids, n_slots: int) -> None:
        masses = np.zeros(n_slots, np.int64)
        masses[slots[slots >= 0]] = self.masses[slots >= 0]
        self.masses = masses
        if (slots != np.arange(len(slots))).any():  # spare room holds anything, hence the clipping
            self.cells[: self.filled, SLOT] = slots.take(self.cells[: self.filled, SLOT], mode="clip")

    def arrays(self, terms: Ids) -> Arrays:
        """For a vocabulary of these terms in this order; 0 stands for one that has no cells."""
        sizes, parts = self._gathered(terms, int(self.blocks[:, SIZE].sum()))
        return {
            "sizes": sizes,
            "slots": parts[SLOT],
            "counts": parts[COUNT],
            "masses": parts[MASS],
            "totals": self.masses,
        }

    def restore(self, arrays: Arrays) -> None:
        sizes, slots = arrays["sizes"], arrays["slots"]
        ends = np.cumsum(sizes)
        if sizes.min(initial=0) < 0 or sizes.max(initial=0) > len(self.masses) or sizes.sum() != len(slots):
            raise ValueError("its terms and cells don't match")
        rises = np.append(True, slots[1:] > slots[:-1])
        rises[ends[ends < len(slots)]] = True
        if slots.min(initial=0) < 0 or slots.max(initial=-1) >= len(self.masses) or not rises.all():
            raise ValueError("a cell has an unknown class")
        if arrays["counts"].min(initial=1) < 1 or arrays["totals"].shape != self.masses.shape:
            raise ValueError("a count is out of range")
        self.blocks = np.zeros((len(sizes) + 1, 3), np.int32)
        self.blocks[1:, START], self.blocks[1:, SIZE], self.blocks[1:, ROOM] = ends - sizes, sizes, sizes
        self.cells = np.empty((len(slots), 3), np.int64)
        self.cells[:, SLOT], self.cells[:, COUNT], self.cells[:, MASS] = slots, arrays["counts"], arrays["masses"]
        self.used[:] = len(slots), np.count_nonzero(sizes)
        self.masses = arrays["totals"].astype(np.int64)
