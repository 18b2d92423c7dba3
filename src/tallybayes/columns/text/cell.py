"""A cell is one term's counts in one slot: the weight of the rows that hold the term, and their shares of it.

Fresh memory is what a large tally costs most, so a cell is one word. From the top: its slot, a flag for being wide,
a whole number of rows, a spare bit, and the mass without its low bits. A cell whose counts don't fit is wide: it holds
instead the place, among the cells, of two words with its count and its mass.

A term's cells lie together in a block, sorted by slot. A block moves when it has no spare word left after it.
"""

from typing import Any

import numpy as np

from tallybayes.columns.base import ONE
from tallybayes.intrinsics import prefetch
from tallybayes.jit import Ids, Ints, inlined, step

START, SIZE = range(2)  # a term's block
SLOT, COUNT, MASS = range(3)  # a cell, unpacked
FILLED, TERMS, CELLS = range(3)  # `used`: the words, the terms that have a cell, and the cells

SLOT_SHIFT, MASS_SHIFT = 48, 8
_WIDE, _MASS_CARRY = 1 << 47, 1 << 31
_LOW_BITS = _MASS_CARRY - 1
_ROWS_SHIFT = 8  # from a count in fixed point to its place
_COUNTS = 0x7FFF * ONE  # the bits that a narrow cell's count may have
_SPARE = -(1 << 63)  # a word that any block just before it may take


@inlined
def fits(count: Any, mass: Any) -> Any:
    return count & ~_COUNTS | mass & ~(_LOW_BITS << MASS_SHIFT) == 0


@inlined
def packed(count: Any, mass: Any) -> Any:
    """A narrow cell of slot 0."""
    return count << _ROWS_SHIFT | mass >> MASS_SHIFT


@inlined
def is_narrow(cell: int) -> bool:
    return cell & _WIDE == 0


@inlined
def counts_of(cell: int, cells: Ints) -> tuple[int, int]:
    """The count and the mass."""
    if cell & _WIDE:
        return cells[np.uint64(cell & _LOW_BITS)], cells[np.uint64((cell & _LOW_BITS) + 1)]
    return cell >> _ROWS_SHIFT & _COUNTS, (cell & _LOW_BITS) << MASS_SHIFT


@inlined
def unpack(cells: Ints, start: int, size: int, out: Ints) -> None:
    """Fill out[:size], (size, 3), with a block's cells."""
    for at in range(size):
        cell, target = cells[np.uint64(start + at)], np.uint64(at)
        out[target, SLOT] = cell >> SLOT_SHIFT
        out[target, COUNT], out[target, MASS] = counts_of(cell, cells)


@inlined
def find_cell(cells: Ints, start: int, size: int, slot: int) -> int:
    """Where a slot's cell is, or would go."""
    while size > 0:
        half = size >> 1
        start += size - half if cells[np.uint64(start + half)] >> SLOT_SHIFT < slot else 0
        size = half
    return start


@inlined
def _likeliest_cell(start: int, size: int, slot: int) -> int:
    """Right for a term that every class has, and for the last class to have met it: rows come sorted by class."""
    return start + min(slot, size - 1)


@inlined
def fetch_ahead(blocks: Ids, cells: Ints, ids: Ids, index: int, end: int, slot: int) -> None:
    """Start loading a later term's block, and a nearer one's cell for this slot."""
    if index + 40 < end:
        prefetch(blocks, 2 * ids[np.uint64(index + 40)])
        nearer = np.uint32(ids[np.uint64(index + 16)])
        prefetch(cells, _likeliest_cell(blocks[nearer, START] + 0, blocks[nearer, SIZE] + 0, slot))


@inlined
def add(blocks: Ids, cells: Ints, used: Ints, term: int, slot: int, count: int, mass: int) -> bool:
    """Add to a cell, making or removing it as needed. False, with nothing done, if `cells` may be too full."""
    start, size = blocks[np.uint32(term), START] + 0, blocks[np.uint32(term), SIZE] + 0
    if fits(count, mass) & (count != 0):
        if size:
            at = np.uint64(_likeliest_cell(start, size, slot))
            total = cells[at] + packed(count, mass)
            if (total ^ slot << SLOT_SHIFT) & (-_WIDE | _MASS_CARRY) == 0:  # the right cell, and still narrow
                cells[at] = total
                return True
        elif start == 0 and used[FILLED] < len(cells):
            cells[np.uint64(used[FILLED])] = slot << SLOT_SHIFT | packed(count, mass)
            blocks[np.uint32(term), START], blocks[np.uint32(term), SIZE] = used[FILLED], 1
            used[FILLED], used[TERMS], used[CELLS] = used[FILLED] + 1, used[TERMS] + 1, used[CELLS] + 1
            return True
    return _add_anyhow(blocks, cells, used, np.uint32(term), slot, count, mass)


@inlined
def _add_anyhow(blocks: Ids, cells: Ints, used: Ints, term: Any, slot: int, count: int, mass: int) -> bool:
    start, size = blocks[term, START] + 0, blocks[term, SIZE] + 0
    if used[FILLED] + most_words(size) > len(cells):
        return False
    at = end = start + size
    if size and cells[np.uint64(end - 1)] >> SLOT_SHIFT >= slot:
        at = find_cell(cells, start, size, slot)
    if at == end or cells[np.uint64(at)] >> SLOT_SHIFT != slot:
        if end == used[FILLED] or cells[np.uint64(end)] != _SPARE:
            moved, room = used[FILLED] - start, max(2 * size, 1)
            for place in range(start, start + room):
                cells[np.uint64(place + moved)] = cells[np.uint64(place)] if place < end else _SPARE
            blocks[term, START] = used[FILLED]
            used[FILLED] += room
            at, end = at + moved, end + moved
        for place in range(end, at, -1):
            cells[np.uint64(place)] = cells[np.uint64(place - 1)]
        cells[np.uint64(at)], end = slot << SLOT_SHIFT, end + 1
        blocks[term, SIZE] += 1
        used[TERMS], used[CELLS] = used[TERMS] + (size == 0), used[CELLS] + 1
    cell = cells[np.uint64(at)]
    before = counts_of(cell, cells)
    count, mass = count + before[0], mass + before[1]
    if count == 0:
        for place in range(at, end):
            cells[np.uint64(place)] = cells[np.uint64(place + 1)] if place + 1 < end else _SPARE
        blocks[term, SIZE] -= 1
        used[TERMS], used[CELLS] = used[TERMS] - (blocks[term, SIZE] == 0), used[CELLS] - 1
    elif is_narrow(cell) and fits(count, mass):
        cells[np.uint64(at)] = slot << SLOT_SHIFT | packed(count, mass)
    else:
        if is_narrow(cell):
            cell = cells[np.uint64(at)] = slot << SLOT_SHIFT | _WIDE | used[FILLED]
            used[FILLED] += 2
        cells[np.uint64(cell & _LOW_BITS)], cells[np.uint64((cell & _LOW_BITS) + 1)] = count, mass
    return True


@step
def most_words(size: int) -> int:
    """What adding to a term that has so many cells may take."""
    return 2 * size + 3
