"""Numbers as integer keys in the same order, so that dropping a key's low bits rounds the number up."""

import numpy as np

from tallybayes.columns.base import Targets
from tallybayes.columns.levels.counts import BLANK, Counts, numbered
from tallybayes.jit import Floats, Ids, Ints, kernel

MOST_VALUES = 4_096
_SIZE = np.iinfo(np.int64).max
_INFINITY = int(np.float64(np.inf).view(np.int64))
_LARGEST = int(np.float64(2.0**1000).view(np.int64))  # larger numbers count as this one, so that sums stay finite
_FIRST_ROWS, _RUN_ROWS = 1 << 13, 1 << 18


@kernel
def _fill_keys(bits: Ints, keys: Ints) -> None:
    for row in range(len(bits)):
        size = bits[row] & _SIZE
        key = -min(size, _LARGEST) if bits[row] < 0 else min(size, _LARGEST)
        keys[row] = BLANK if size > _INFINITY else key - 1


def keys_of(numbers: Floats) -> Ints:
    """Stored models depend on them."""
    keys = np.empty(len(numbers), np.int64)
    _fill_keys(np.ascontiguousarray(numbers).view(np.int64), keys)
    return keys


def tops(keys: Ints, shift: int) -> Floats:
    """The largest number that has each shortened key."""
    signed = np.clip((keys << shift | (1 << shift) - 1), -_LARGEST - 1, _LARGEST - 1) + 1
    return np.copysign(np.abs(signed).view(np.float64), signed)


def bottoms(keys: Ints, shift: int) -> Floats:
    """The number itself while keys are whole, or else the one just below the least that has each key."""
    return tops(keys - (shift > 0), shift)


def count_numbers(counts: Counts, numbers: Floats, targets: Targets) -> None:
    """A short first run finds how many bits to drop, after which the keys are few."""
    starts = [0, *range(_FIRST_ROWS, len(numbers), _RUN_ROWS)]
    for run in map(slice, starts, [*starts[1:], len(numbers)]):
        keys, codes = distinct_keys(counts, numbers[run])
        counts.count(keys, codes, targets[run])


def distinct_keys(counts: Counts, numbers: Floats) -> tuple[Ints, Ids]:
    keys = keys_of(numbers)
    codes, firsts = numbered(counts.shortened(keys))
    return keys[firsts], codes
