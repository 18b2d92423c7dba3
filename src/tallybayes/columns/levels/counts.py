"""Counts of 64-bit keys by slot, in bounded memory."""

from typing import Self

import numpy as np

from tallybayes.columns.base import ONE, Arrays, Targets
from tallybayes.columns.hashing import bits_to_drop
from tallybayes.intrinsics import high_bits, low_zeros, scramble
from tallybayes.jit import Ids, Ints, kernel

BLANK = np.iinfo(np.int64).min  # the key of an empty cell
_MOST_CELLS = 1 << 23


@kernel
def _number_keys(keys: Ints, places: Ids, met: Ints, codes: Ids, firsts: Ints) -> int:
    """Returns how many keys are distinct, or -1 if more than `firsts` holds. `places` is a power of two of zeros."""
    shift, found = 64 - low_zeros(len(places)), 0
    for row in range(len(keys)):
        place = np.uint64(high_bits(scramble(keys[row]), shift))
        while places[place] and met[np.uint32(places[place] - 1)] != keys[row]:
            place = np.uint64((np.int64(place) + 1) & (len(places) - 1))
        if not places[place]:
            if found == len(firsts):
                return -1
            met[found], firsts[found], found = keys[row], row, found + 1
            places[place] = found
        codes[row] = places[place] - 1
    return found


def distinct(keys: Ints, most: int | None = None) -> tuple[Ids, Ints] | None:
    """Each key's number, in order of appearance, and the first row that has each. None if there are over `most`."""
    room = len(keys) if most is None else min(most, len(keys))
    codes, firsts = np.empty(len(keys), np.int32), np.empty(room, np.int64)
    keys = keys.view()
    keys.flags.writeable = False  # so that the kernel is compiled for one type of array
    found = _number_keys(keys, np.zeros(4 << room.bit_length(), np.int32), np.empty_like(firsts), codes, firsts)
    return None if found < 0 else (codes, firsts[:found])


def numbered(keys: Ints) -> tuple[Ids, Ints]:
    """`distinct` without a limit. A small table, which stays in the cache, is tried first."""
    found = distinct(keys, (1 << 14) - 1) or distinct(keys)
    assert found is not None
    return found


@kernel
def _count(codes: Ids, slots: Ids, weights: np.ndarray, rows: Ints, table: Ints) -> None:
    for place in range(slots.shape[1]):
        for row in range(len(codes)):
            if slots[row, place] >= 0:
                table[np.uint64(rows[np.uint32(codes[row])]), np.uint32(slots[row, place])] += int(weights[row] * ONE)


class Counts:
    """table[i] counts the keys whose high bits, key >> shift, are keys[i]. Its last row counts blanks.

    Past `most` keys, low bits are dropped until they fit. That depends on the set of keys alone, so it comes out the
    same in any order.
    """

    def __init__(self, n_slots: int, most: int) -> None:
        self.keys: Ints = np.empty(0, np.int64)  # sorted
        self.table: Ints = np.zeros((1, n_slots), np.int64)
        self.shift, self._most = 0, most

    def shortened(self, keys: Ints, bits: int | None = None) -> Ints:
        bits = self.shift if bits is None else bits
        return np.where(keys == BLANK, BLANK, keys >> bits) if bits else keys

    def find(self, keys: Ints) -> Ints:
        """The row of each shortened key, or -1 if it has none."""
        rows = np.searchsorted(self.keys, keys)
        is_held = self.keys.take(rows, mode="clip") == keys if len(self.keys) else False
        return np.where(is_held, rows, np.where(keys == BLANK, len(self.keys), -1))

    def count(self, keys: Ints, codes: Ids, targets: Targets) -> Ints:
        """Count rows that have keys[codes], all of which occur. Returns the table's row for each key."""
        rows = self._admit(keys, 0)
        _count(codes, np.ascontiguousarray(targets.slots), np.ascontiguousarray(targets.weights), rows, self.table)
        return rows

    def add(self, other: Self, slots: Ids, sign: int) -> None:
        self._coarsen(other.shift)
        rows = self._admit(np.append(other.keys, BLANK), other.shift)
        self._absorb(other, rows, slots, sign)
        if sign < 0:
            kept = self.table[:-1].any(axis=1)
            self.keys = self.keys[kept]
            self._take(np.append(np.flatnonzero(kept), len(self.table) - 1))

    def holds(self, other: Self, slots: Ids) -> bool:
        """Whether subtracting the other's counts would leave none below 0."""
        if other.shift > self.shift:
            return False
        rows = self.find(self.shortened(np.append(other.keys, BLANK), self.shift - other.shift))
        rows, owners = np.unique(rows, return_inverse=True)
        needed = np.zeros((len(rows), len(slots)), np.int64)
        np.add.at(needed, owners, other.table)
        return bool(rows[0] >= 0 and (self.table[rows[:, None], slots] >= needed).all())

    def move_slots(self, slots: Ids, n_slots: int) -> None:
        self._coarsen(self._shift_to_fit(self.keys, n_slots))
        self.table = moved(self.table, slots, n_slots)

    def arrays(self) -> Arrays:
        return {"keys": self.keys, "counts": self.table, "shift": np.array([self.shift])}

    def restore(self, arrays: Arrays) -> None:
        keys, table, (shift,) = arrays["keys"], arrays["counts"], arrays["shift"].tolist()
        is_shaped = keys.ndim == 1 and table.shape == (len(keys) + 1, self.table.shape[1])
        if not (is_shaped and keys.dtype == table.dtype == np.int64 and isinstance(shift, int) and 0 <= shift < 64):
            raise ValueError("a column's counts are out of shape")
        if (keys[1:] <= keys[:-1]).any() or (table < 0).any() or not table[:-1].any(axis=1).all():
            raise ValueError("a column's counts are out of order")
        self.keys, self.table, self.shift = np.array(keys), np.array(table, order="C"), shift

    def _admit(self, keys: Ints, shift: int) -> Ints:
        """The rows of keys that have lost `shift` bits, with empty rows made for new ones."""
        short = self.shortened(keys, self.shift - shift)
        rows = self.find(short)
        if rows.min() >= 0:
            return rows
        joined = _without_repeats(np.sort(np.concatenate([self.keys, short[rows < 0]])))
        before = self.shift
        self._coarsen(self._shift_to_fit(joined, self.table.shape[1]))
        joined = _without_repeats(joined >> self.shift - before)
        self._spread(np.append(np.searchsorted(joined, self.keys), len(joined)), len(joined) + 1)
        self.keys = joined
        return self.find(self.shortened(keys, self.shift - shift))

    def _shift_to_fit(self, keys: Ints, n_slots: int) -> int:
        return self.shift + bits_to_drop(keys, min(self._most, _MOST_CELLS // max(n_slots, 1)))

    def _coarsen(self, shift: int) -> None:
        if shift > self.shift:
            short = self.keys >> shift - self.shift
            starts = np.flatnonzero(np.append(_is_new(short), True))
            self._pool(starts, shift)
            self.keys, self.shift = short[starts[:-1]], shift

    # The four ways in which the table's rows change.

    def _absorb(self, other: Self, rows: Ints, slots: Ids, sign: int) -> None:
        np.add.at(self.table, (rows[:, None], slots), sign * other.table)

    def _take(self, rows: Ints) -> None:
        self.table = self.table[rows]

    def _spread(self, rows: Ints, size: int) -> None:
        self.table = spread(self.table, rows, size)

    def _pool(self, starts: Ints, shift: int) -> None:
        self.table = np.add.reduceat(self.table, starts)


def moved(table: np.ndarray, slots: Ids, n_slots: int) -> np.ndarray:
    result = np.zeros((len(table), n_slots, *table.shape[2:]), table.dtype)
    result[:, slots[slots >= 0]] = table[:, slots >= 0]
    return result


def spread(table: np.ndarray, rows: Ints, size: int) -> np.ndarray:
    result = np.zeros((size, *table.shape[1:]), table.dtype)
    result[rows] = table
    return result


def _is_new(keys: Ints) -> np.ndarray:
    is_new = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    return is_new


def _without_repeats(keys: Ints) -> Ints:
    return keys[_is_new(keys)]
