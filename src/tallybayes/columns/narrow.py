"""Whole numbers as a file holds them, which is often an eighth of their size in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes.jit import Ints


@dataclass(frozen=True, slots=True)
class Narrow:
    """The numbers are values << shift. `np.asarray` gives a copy of them as int64, and a slice gives some."""

    values: np.ndarray
    shift: int = 0

    def __post_init__(self) -> None:
        if type(self.shift) is not int or not 0 <= self.shift < 64:
            raise ValueError("an array's shift is out of range")

    @classmethod
    def of(cls, numbers: "np.ndarray | Narrow") -> "Narrow":
        """A copy without the low zero bits that all the numbers have, in the least type that holds them."""
        if isinstance(numbers, Narrow):
            return numbers
        dtype, shift = _form(int(np.bitwise_or.reduce(numbers, axis=None)))
        return cls(np.right_shift(numbers, shift, out=np.empty(numbers.shape, dtype), casting="unsafe"), shift)

    @classmethod
    def joined(cls, parts: Sequence["Narrow"]) -> "Narrow":
        """What `of` would give for all the parts' numbers."""
        if len(parts) == 1:
            return parts[0]
        bits = 0
        for part in parts:
            bits |= int(np.bitwise_or.reduce(part.values)) << part.shift
        dtype, shift = _form(bits)
        values, end = np.empty(sum(map(len, parts)), dtype), 0
        for part in parts:
            own = values[end : (end := end + len(part))]
            np.left_shift(part.values, max(part.shift - shift, 0), out=own, dtype=dtype, casting="unsafe")
        return cls(values, shift)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, some: slice) -> Ints:
        """A view where there is nothing to widen."""
        values = self.values[some]
        is_wide = values.itemsize == 8 and self.shift == 0
        return values.view(np.int64) if is_wide else np.asarray(Narrow(values, self.shift))

    def __array__(self, *_: Any, **__: Any) -> Ints:
        return np.left_shift(self.values, self.shift, dtype=np.int64, casting="unsafe")


def _form(bits: int) -> tuple[np.dtype, int]:
    """The type and the shift for numbers that have these bits among them."""
    if bits < 0:
        return np.dtype(np.int64), 0
    shift = (bits & -bits).bit_length() - 1 if bits else 0
    return np.min_scalar_type(bits >> shift), shift
