"""Sparse counts over (term, slot). A lookup reads one block, and learning a row touches only its own terms."""

import math
from collections.abc import Iterator

import numpy as np

from tallybayes.columns.base import ONE, Arrays, Targets
from tallybayes.columns.narrow import Narrow
from tallybayes.columns.text import cell
from tallybayes.columns.text.cell import CELLS, COUNT, FILLED, MASS, SIZE, SLOT, SLOT_SHIFT, START, TERMS, fetch_ahead
from tallybayes.errors import InputError
from tallybayes.jit import Floats, Ids, Ints, inlined, kernel, step
from tallybayes.text.analyzer import Workspace
from tallybayes.text.vocabulary import grown, pieces

# How a term's repeats count, as the order of text.options.COUNTS; NORMALISED scales each row to unit length.
BINARY, RAW, SUBLINEAR = range(3)
NORMALISED = 4
_COARSE = 1 << cell.MASS_SHIFT  # normalised shares drop these low bits, so that cells stay narrow
_GATHERED = 1 << 15  # cells that are unpacked at a time; more than a term can have
_STORED = "sizes", "slots", "counts", "masses"
_MOST_WORDS = (1 << 31) - 1  # that a block's start can reach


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
                if not cell.add(blocks, cells, used, ids[np.uint64(index)], slot, count, mass):
                    masses[slot] += added
                    return behind + index
                added += mass
            masses[max(slot, 0)] += added
    return labels * total


@kernel
def _add_cells(terms: Ids, parts: Ints, done: int, blocks: Ids, cells: Ints, used: Ints) -> int:
    for at in range(done, len(terms)):
        fetch_ahead(blocks, cells, terms, at, len(terms), 0)
        if not cell.add(blocks, cells, used, terms[at], parts[SLOT, at], parts[COUNT, at], parts[MASS, at]):
            return at
    return len(terms)


@kernel
def _holds(terms: Ids, parts: Ints, blocks: Ids, cells: Ints) -> bool:
    for index in range(len(terms)):
        fetch_ahead(blocks, cells, terms, index, len(terms), 0)
        start, size = blocks[terms[index], START] + 0, blocks[terms[index], SIZE] + 0
        at = cell.find_cell(cells, start, size, parts[SLOT, index])
        if at == start + size or cells[at] >> SLOT_SHIFT != parts[SLOT, index]:
            return False
        count, mass = cell.counts_of(cells[at], cells)
        # A fractional weight, split another way, may round another way.
        if count < parts[COUNT, index] or (count > parts[COUNT, index] and mass < parts[MASS, index]):
            return False
    return True


@kernel
def _gather(terms: Ids, blocks: Ids, cells: Ints, sizes: Ids, parts: Ints) -> tuple[int, int]:
    """Unpack terms' cells to the columns of `parts` while they fit, and note their sizes. Returns how many of each."""
    filled = 0
    for index in range(len(terms)):
        fetch_ahead(blocks, cells, terms, index, len(terms), 0)
        start, size = blocks[np.uint32(terms[index]), START] + 0, blocks[np.uint32(terms[index]), SIZE] + 0
        if filled + size > parts.shape[1]:
            return index, filled
        for at in range(size):
            word, target = cells[np.uint64(start + at)], np.uint64(filled + at)
            parts[SLOT, target] = word >> SLOT_SHIFT
            parts[COUNT, target], parts[MASS, target] = cell.counts_of(word, cells)
        sizes[index], filled = size, filled + size
    return len(terms), filled


@kernel
def _move_slots(slots: Ids, blocks: Ids, cells: Ints) -> None:
    for term in range(len(blocks)):
        for at in range(blocks[term, START], blocks[term, START] + blocks[term, SIZE]):
            slot = cells[at] >> SLOT_SHIFT
            cells[at] += slots[slot] - slot << SLOT_SHIFT


class Cells:
    """Some cells, unpacked, are `parts`: a row each for SLOT, COUNT and MASS."""

    def __init__(self, n_slots: int) -> None:
        self.blocks: Ids = np.zeros((1, 2), np.int32)
        self.cells: Ints = np.empty(0, np.int64)
        self.used: Ints = np.zeros(3, np.int64)
        self.masses: Ints = np.zeros(n_slots, np.int64)  # each slot's total; pruning leaves it be

    def __len__(self) -> int:
        return int(self.used[CELLS])

    @property
    def live_terms(self) -> int:
        return int(self.used[TERMS])

    @property
    def filled(self) -> int:
        """The words that the cells take, with their spare room and the blocks that they have left."""
        return int(self.used[FILLED])

    def hold(self, terms: int, words: int = 0) -> None:
        if words > _MOST_WORDS:
            raise InputError("A text column's counts would pass 16 GB. Lower max_terms.")
        self.blocks = grown(self.blocks, len(self.blocks), terms, zeros=True)
        self.cells = grown(self.cells, self.filled, words)[:_MOST_WORDS]

    def copy(self, n_terms: int) -> "Cells":
        twin = Cells(0)
        twin.blocks, twin.cells = self.blocks[:n_terms].copy(), self.cells[: self.filled].copy()
        twin.used, twin.masses = self.used.copy(), self.masses.copy()
        return twin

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

    def _gathered(self, terms: Ids) -> Iterator[tuple[slice, Ids, Ints]]:
        """For each run of the terms: where it is among them, its sizes, and its parts. The next run reuses those."""
        sizes = np.empty(min(len(terms), _GATHERED), np.int32)
        parts, done = np.empty((3, min(len(self), _GATHERED, len(terms) * len(self.masses))), np.int64), 0
        while True:
            count, filled = _gather(terms[done : done + len(sizes)], self.blocks, self.cells, sizes, parts)
            yield slice(done, done := done + count), sizes[:count], parts[:, :filled]
            if done == len(terms):
                return

    def listed(self, terms: Ints) -> Ints:
        """These terms' cells, (cells, 3), one term after another."""
        listed, end = np.empty((self.blocks[terms, SIZE].sum(), 3), np.int64), 0
        for _, _, parts in self._gathered(terms.astype(np.int32, copy=False)):
            listed[end : (end := end + parts.shape[1])] = parts.T
        return listed

    def translated(self, ids: Ids, slots: Ids) -> Iterator[tuple[Ids, Ints]]:
        """All cells, in runs of (terms, parts), in another tally's ids and slots."""
        self.hold(len(ids))
        for run, sizes, parts in self._gathered(np.arange(len(ids), dtype=np.int32)):
            parts[SLOT] = slots[parts[SLOT]]
            yield np.repeat(ids[run], sizes), np.ascontiguousarray(parts)

    def add(self, terms: Ids, parts: Ints, n_terms: int) -> None:
        self.hold(n_terms)
        done = 0
        while (done := _add_cells(terms, parts, done, self.blocks, self.cells, self.used)) < len(terms):
            self.hold(0, len(self.cells) + len(terms) - done)

    def holds(self, terms: Ids, parts: Ints, n_terms: int) -> bool:
        self.hold(n_terms)
        return _holds(terms, parts, self.blocks, self.cells)

    def move_slots(self, slots: Ids, n_slots: int) -> None:
        masses = np.zeros(n_slots, np.int64)
        masses[slots[slots >= 0]] = self.masses[slots >= 0]
        self.masses = masses
        if len(self) and (slots != np.arange(len(slots))).any():
            _move_slots(slots, self.blocks, self.cells)

    def arrays(self, terms: Ids) -> Arrays:
        """For a vocabulary of these terms in this order; 0 stands for one that has no cells."""
        runs = [[Narrow.of(array) for array in (sizes, *parts)] for _, sizes, parts in self._gathered(terms)]
        joined = map(Narrow.joined, zip(*runs, strict=True))
        return dict(zip(_STORED, joined, strict=True)) | {"totals": Narrow.of(self.masses)}

    def restore(self, arrays: dict[str, Narrow], least_mass: int) -> None:
        sizes, *stored = (arrays[name] for name in _STORED)
        totals, count = np.asarray(arrays["totals"]), len(stored[SLOT])
        if totals.shape != self.masses.shape or totals.min(initial=0) < least_mass:
            raise ValueError("a count is out of range")
        blocks, is_first, end = np.zeros((len(sizes) + 1, 2), np.int32), np.zeros(count + 1, bool), 0
        for piece in pieces(len(sizes)):
            own = sizes[piece]
            ends = end + np.cumsum(own)
            if own.min() < 0 or own.max() > len(totals) or ends[-1] > min(count, _MOST_WORDS):
                raise ValueError("its terms and cells don't match")
            blocks[1:][piece, START], blocks[1:][piece, SIZE], is_first[ends], end = ends - own, own, True, ends[-1]
        if end != count or any(len(part) != count for part in stored):
            raise ValueError("its terms and cells don't match")
        # A little spare room saves a copy when the first cells widen.
        self.blocks, self.cells, self.masses = blocks, np.empty(count + count // 16, np.int64), totals
        self.used[:], wide = (count, np.count_nonzero(sizes.values), count), []
        for piece in pieces(count):
            slots, counts, masses = (part[piece] for part in stored)
            run = stored[SLOT][max(piece.start - 1, 0) : piece.stop]
            rises = (run[1:] > run[:-1]) | is_first[max(piece.start, 1) : piece.stop]
            if slots.min() < 0 or slots.max() >= len(totals) or not rises.all():
                raise ValueError("a cell has an unknown class")
            if counts.min() < 1 or masses.min() < least_mass:
                raise ValueError("a count is out of range")
            self.cells[piece] = slots << SLOT_SHIFT | cell.packed(counts, masses)
            if not cell.fits(np.bitwise_or.reduce(counts), np.bitwise_or.reduce(masses)):
                at = np.flatnonzero(~cell.fits(counts, masses))
                self.cells[piece][at] = slots[at] << SLOT_SHIFT
                wide.append((piece.start + at, np.array([slots[at], counts[at], masses[at]])))
        if wide:  # they start empty, and adding to them widens them
            ends = np.cumsum(blocks[:, SIZE], dtype=np.int32)
            self.hold(0, count + sum(2 * len(places) for places, _ in wide) + cell.most_words(len(totals)))
            for places, parts in wide:
                self.add(np.searchsorted(ends, places.astype(np.int32), "right").astype(np.int32), parts, len(blocks))
