"""A count of short hashes of the rows learnt, so that forgetting can refuse a row that never was."""

import numpy as np

from tallybayes.columns.base import ONE, Arrays
from tallybayes.jit import Floats, Ints

_BITS = 40
MOST_ENTRIES = 1 << 21  # past this, hashes lose bits and so share entries: the check weakens, and memory holds
_WAITING = 1 << 18


class Ledger:
    def __init__(self) -> None:
        self.bits = _BITS
        self.keys: Ints = np.empty(0, np.int64)  # sorted
        self.counts: Ints = np.empty(0, np.int64)
        self._waiting: list[tuple[Ints, Floats]] = []  # sorting is put off, since most models never forget
        self._waiting_size = 0

    def note(self, signatures: Ints, weights: Floats) -> None:
        self._waiting.append((signatures, weights))
        self._waiting_size += len(weights) + 16
        if self._waiting_size > max(_WAITING, len(self.keys) // 2):
            self._settle()

    def add(self, other: "Ledger", sign: int) -> None:
        if sign > 0 and not len(other.keys):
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
        self._settle()
        return {"steps": np.diff(self.keys, prepend=0), "counts": self.counts, "bits": np.array([self.bits])}

    def restore(self, arrays: Arrays) -> None:
        (self.bits,), self.keys, self.counts = arrays["bits"].tolist(), np.cumsum(arrays["steps"]), arrays["counts"]
        is_whole = isinstance(self.bits, int) and self.keys.dtype == self.counts.dtype == np.int64
        if not is_whole or not 0 < self.bits <= _BITS or self.keys.shape != self.counts.shape:
            raise ValueError("its record of rows is out of shape")

    def _shortened(self, signatures: Ints) -> Ints:
        return (signatures >> 64 - self.bits) & ((1 << self.bits) - 1)

    def _look_up(self, keys: Ints) -> Ints:
        if not len(self.keys):
            return np.zeros(len(keys), np.int64)
        at = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.counts[at], 0)

    def _settle(self) -> None:
        if self._waiting:
            signatures, weights = map(np.concatenate, zip(*self._waiting, strict=True))
            self._waiting, self._waiting_size = [], 0
            keys, counts = self._shortened(signatures), (weights * ONE).astype(np.int64)
            order = slice(None) if counts.min() == counts.max() else np.argsort(keys)  # a plain sort is far quicker
            self._absorb(np.sort(keys), counts[order])

    def _absorb(self, keys: Ints, counts: Ints) -> None:
        self.keys, self.counts = _summed(np.concatenate([self.keys, keys]), np.concatenate([self.counts, counts]))
        bits = self.bits
        if len(self.keys) > MOST_ENTRIES:
            steps = self.keys[1:] ^ self.keys[:-1]
            while np.count_nonzero(steps >> self.bits - bits) >= MOST_ENTRIES:
                bits -= 1
        self._coarsen(bits)

    def _coarsen(self, bits: int) -> None:
        if bits < self.bits:
            self.keys, self.counts = _summed(self.keys >> self.bits - bits, self.counts)
            self.bits = bits


def _summed(keys: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """The distinct keys whose counts don't cancel. A stable sort merges sorted runs in one pass."""
    if not len(keys):
        return keys, counts
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    sums = np.add.reduceat(counts[order], firsts)
    return keys[firsts][sums != 0], sums[sums != 0]
