"""A count of short hashes of the rows learnt, so that forgetting can refuse a row that never was."""

import numpy as np

from tallybayes.columns.base import ONE, Arrays
from tallybayes.columns.hashing import bits_to_drop
from tallybayes.columns.narrow import Narrow
from tallybayes.jit import Floats, Ints, kernel

_BITS = 40
MOST_ENTRIES = 1 << 21  # past this, hashes lose bits and so share entries: the check weakens, and memory holds
_WAITING, _SINGLES = 1 << 18, 1 << 10
_NONE = np.empty(0, np.int64)


class Ledger:
    restores_narrow = True

    def __init__(self) -> None:
        self.bits = _BITS
        self.keys: Ints = np.empty(0, np.int64)  # sorted
        self.counts: Ints = np.empty(0, np.int64)
        self._waiting: list[tuple[Ints, Floats]] = []  # sorting is put off, since most models never forget
        self._waiting_size = 0
        self._singles: list[int] = []  # signatures of rows that came one at a time, each of weight 1
        self._stored: tuple[Narrow, Narrow] | None = None  # a file's steps and counts, unpacked when first needed

    def note(self, signatures: Ints, weights: Floats) -> None:
        self._waiting.append((signatures, weights))
        self._waiting_size += len(weights) + 16
        if self._waiting_size > max(_WAITING, len(self.keys) // 8):
            self._settle()

    def note_one(self, signature: int) -> None:
        self._singles.append(signature)
        if len(self._singles) == _SINGLES:
            self._bundle_singles()

    def _bundle_singles(self) -> None:
        if self._singles:
            singles, self._singles = np.array(self._singles, np.int64), []
            self.note(singles, np.ones(len(singles)))

    def add(self, other: "Ledger", sign: int) -> None:
        other._bundle_singles()
        if sign > 0 and not (len(other.keys) or other._stored):
            for signatures, weights in other._waiting:
                self.note(signatures, weights)
            return
        other._settle()
        self._settle()
        self._coarsen(min(self.bits, other.bits))
        self._absorb(other.keys >> other.bits - self.bits, sign * other.counts)

    def held(self, signatures: Ints) -> Floats:
        """The weight learnt of each row, or more where hashes are shared."""
        self._settle()
        return self._look_up(self._shortened(signatures)) / ONE

    def to_leave_out(self, signatures: Ints, weights: Floats) -> Floats:
        """How much of each row to subtract so that none of it is left to vouch for it, whatever weight it has now."""
        held = self.held(signatures)
        if self.bits < _BITS:  # an entry may then be other rows' too
            return np.minimum(weights, held)
        same = np.unique(signatures, return_inverse=True)[1]
        return np.floor(held * ONE * (weights / np.bincount(same, weights)[same])) / ONE

    def total(self) -> float:
        """The weight of the rows on record."""
        self._settle()
        return int(self.counts.sum()) / ONE

    def thin(self, entries: int) -> None:
        """Keep a fair sample, which is enough to notice that many learnt rows have come again."""
        self._settle()
        self.keys, self.counts = self.keys[:entries].copy(), self.counts[:entries].copy()

    def holds(self, other: "Ledger") -> bool:
        other._settle()
        self._settle()
        if other.bits < self.bits:
            coarse = Ledger()
            coarse.add(self, 1)
            coarse._coarsen(other.bits)
            return coarse.holds(other)
        keys, counts = _summed(other.keys >> other.bits - self.bits, other.counts)
        return bool((self._look_up(keys) >= counts).all())

    def arrays(self) -> Arrays:
        if self._stored and not (self._waiting or self._singles):
            steps, counts = self._stored
        else:
            self._settle()
            steps, counts = Narrow.of(np.diff(self.keys, prepend=0)), Narrow.of(self.counts)
        return {"steps": steps, "counts": counts, "bits": Narrow.of(np.array([self.bits]))}

    def restore(self, arrays: Arrays) -> None:
        (self.bits,), steps, counts = np.asarray(arrays["bits"]).tolist(), arrays["steps"], arrays["counts"]
        is_whole = isinstance(self.bits, int) and isinstance(steps, Narrow) and isinstance(counts, Narrow)
        if not is_whole or not 0 < self.bits <= _BITS or not steps.values.shape == counts.values.shape == (len(steps),):
            raise ValueError("its record of rows is out of shape")
        self._stored = Narrow(steps.values.copy(), steps.shift), Narrow(counts.values.copy(), counts.shift)

    def _shortened(self, signatures: Ints) -> Ints:
        return (signatures >> 64 - self.bits) & ((1 << self.bits) - 1)

    def _look_up(self, keys: Ints) -> Ints:
        if not len(self.keys):
            return np.zeros(len(keys), np.int64)
        at = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.counts[at], 0)

    def _settle(self) -> None:
        self._bundle_singles()
        if self._stored:
            (self.keys, self.counts), self._stored = map(np.asarray, self._stored), None
            np.cumsum(self.keys, out=self.keys)
        if self._waiting:
            signatures, weights = map(np.concatenate, zip(*self._waiting, strict=True))
            self._waiting, self._waiting_size = [], 0
            keys, counts = self._shortened(signatures), (weights * ONE).astype(np.int64)
            order = slice(None) if counts.min() == counts.max() else np.argsort(keys)  # a plain sort is far quicker
            self._absorb(np.sort(keys), counts[order])

    def _absorb(self, keys: Ints, counts: Ints) -> None:
        self.keys, self.counts = _summed(self.keys, self.counts, keys, counts)
        self._coarsen(self.bits - bits_to_drop(self.keys, MOST_ENTRIES))

    def _coarsen(self, bits: int) -> None:
        if bits < self.bits:
            self.keys >>= self.bits - bits
            self.keys, self.counts = _summed(self.keys, self.counts)
            self.bits = bits


def _summed(keys: Ints, counts: Ints, more_keys: Ints = _NONE, more_counts: Ints = _NONE) -> tuple[Ints, Ints]:
    """From one or two sorted runs, the distinct keys whose counts don't cancel."""
    merged, sums = np.empty((2, len(keys) + len(more_keys)), np.int64)
    size = _merge(keys, counts, more_keys, more_counts, merged, sums)
    return merged[:size], sums[:size]


@kernel
def _merge(keys: Ints, counts: Ints, more_keys: Ints, more_counts: Ints, merged: Ints, sums: Ints) -> int:
    size = at = other = 0
    while at < len(keys) or other < len(more_keys):
        if other == len(more_keys) or (at < len(keys) and keys[at] <= more_keys[other]):
            key, count, at = keys[at], counts[at], at + 1
        else:
            key, count, other = more_keys[other], more_counts[other], other + 1
        if size and merged[size - 1] == key:
            size, count = size - 1, count + sums[size - 1]
        merged[size], sums[size] = key, count
        size += count != 0
    return size
