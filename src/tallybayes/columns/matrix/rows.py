"""A matrix as kernels read it, dense or sparse: one buffer of values, and each row's range in it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes import limits
from tallybayes.errors import InputError
from tallybayes.intrinsics import scramble, wrapping_product, wrapping_sum
from tallybayes.jit import Floats, Ids, Ints, kernel
from tallybayes.threads import share

BLANK, NEGATIVE, HUGE = 1, 2, 4  # what a matrix may hold
_REPEATED, _OUT_OF_RANGE = 8, 16
_NO_COLUMNS = np.empty(0, np.int32)
_NO_COLUMNS.flags.writeable = False
_RUN_CELLS = 1 << 16  # a run stays in a core's cache
_ROW_COST = 8  # a row's overhead, as cells


@dataclass(slots=True)
class Rows:
    """The buffers are read-only, so that kernels are compiled for one type of array."""

    values: Floats
    columns: Ids  # each value's column, at most once in a row; empty if the matrix is dense
    spans: Ints  # (rows, 2): start and end; rows may come in any order and leave gaps
    width: int
    is_sparse: bool
    holds: int  # BLANK, NEGATIVE and HUGE, for the whole buffer

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, rows: Any) -> "Rows":
        spans = np.ascontiguousarray(self.spans[rows])
        return Rows(self.values, self.columns, spans, self.width, self.is_sparse, self.holds)

    def __reduce__(self) -> tuple[Any, ...]:
        return read_matrix, (self.matrix(),)

    def sizes(self) -> Ints:
        """Each row's stored cells."""
        return self.spans[:, 1] - self.spans[:, 0]

    def runs(self, cells: int = _RUN_CELLS, threads: int = 1, *, unpacked: bool = False) -> list[slice]:
        """Consecutive runs of rows, each of about so many cells: stored ones, or all if they are to be `unpacked`."""
        stored = int(self.sizes().mean()) if self.is_sparse and not unpacked and len(self) > 1 else self.width
        step = max(min(cells // (stored + _ROW_COST), -(-len(self) // threads)), 1)
        return [slice(start, start + step) for start in range(0, len(self), step)]

    def each_run(self, job: Callable[[slice], None], threads: int, *, unpacked: bool = False) -> None:
        def work(runs: Iterator[slice]) -> None:
            for run in runs:
                job(run)

        runs = self.runs(unpacked=unpacked)
        share(runs, work, threads if len(runs) > 3 else 1)

    def matrix(self) -> Any:
        """An array, which is a view where it can be, or a new CSR array."""
        starts = self.spans[:, 0]
        if not self.is_sparse:
            whole, first = self.values.reshape(-1, self.width), int(starts[0]) // self.width if len(self) else 0
            is_one_run = len(self) < 2 or (starts[1:] == self.spans[:-1, 1]).all()
            return whole[first : first + len(self)] if is_one_run else whole[starts // self.width]
        from scipy.sparse import csr_array

        bounds = np.append(0, np.cumsum(self.sizes()))
        places = np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], self.sizes())
        return csr_array((self.values[places], self.columns[places], bounds), shape=(len(self), self.width))

    def array(self) -> Floats:
        return self.matrix().toarray() if self.is_sparse else self.matrix()

    def cells(self) -> tuple[np.ndarray, Floats]:
        """The first row's stored columns, and their values."""
        span = slice(*self.spans[0])
        return self.columns[span] if self.is_sparse else np.arange(self.width), self.values[span]

    def first(self, test: Callable[[Floats], np.ndarray]) -> tuple[int, int, float]:
        """The row, the column and the value of the first cell to pass a test, in a matrix as it was read."""
        at = int(np.argmax(test(self.values)))
        row = int(np.searchsorted(self.spans[:, 1], at, side="right"))
        return row, int(self.columns[at]) if self.is_sparse else at % self.width, float(self.values[at])

    def hashes(self) -> Ints:
        hashes = np.empty(len(self), np.int64)
        _hash_rows(self.values, self.values.view(np.int64), self.columns, self.spans, hashes)
        return hashes


def read_matrix(matrix: Any) -> Rows:
    """From a two-dimensional array of numbers or any sparse matrix. One of float64, by rows, isn't copied."""
    count, width = matrix.shape
    spans = np.empty((count, 2), np.int64)
    if isinstance(matrix, np.ndarray):
        values = _read_only(matrix, np.float64).reshape(-1)
        spans[:, 0] = np.arange(0, count * width, width)
        np.add(spans[:, 0], width, out=spans[:, 1])
        return Rows(values, _NO_COLUMNS, spans, width, False, _survey(values, limits.MATRIX_VALUE))
    matrix = matrix.tocsr()
    spans[:, 0], spans[:, 1] = matrix.indptr[:-1], matrix.indptr[1:]
    values, columns = _read_only(matrix.data[: matrix.nnz], np.float64), _read_only(matrix.indices, np.int32)
    faults = _check_columns(columns[: len(values)], spans, np.zeros(width // 8 + 1, np.uint8), width)
    if faults & _OUT_OF_RANGE:
        raise InputError("The sparse matrix has indices outside its shape. Build it again, with the right shape.")
    if faults & _REPEATED:
        matrix = matrix.astype(float)  # a copy, so the user's own stays as it is
        matrix.has_canonical_format = matrix.has_sorted_indices = False
        matrix.sum_duplicates()
        return read_matrix(matrix)
    return Rows(values, columns[: len(values)], spans, width, True, _survey(values, limits.MATRIX_VALUE))


def join_rows(parts: Sequence[Rows]) -> Rows:
    if not any(part.is_sparse for part in parts):
        return read_matrix(np.concatenate([part.matrix() for part in parts]))
    from scipy.sparse import csr_array, vstack

    return read_matrix(vstack([csr_array(part.matrix()) for part in parts]))


def _read_only(array: np.ndarray, dtype: type) -> Any:
    view = np.require(array, dtype, ("C", "A", "E")).view()
    view.flags.writeable = False
    return view


@kernel
def _survey(values: Floats, largest: float) -> int:
    holds = 0
    for index in range(len(values)):
        value = values[index]
        holds |= BLANK * (value != value) | NEGATIVE * (value < 0) | HUGE * (abs(value) > largest)
    return holds


@kernel
def _check_columns(columns: Ids, spans: Ints, met: np.ndarray, width: int) -> int:
    """Whether any index is out of range, or comes twice in a row. SciPy would sort each row to find out.

    met : a bit for each column, all 0; scratch
    """
    for row in range(len(spans)):
        if not 0 <= spans[row, 0] <= spans[row, 1] <= len(columns):
            return _OUT_OF_RANGE
        own = columns[spans[row, 0] : spans[row, 1]]
        outside = unsorted = repeated = 0
        for index in range(len(own)):
            outside |= (own[index] < 0) | (own[index] >= width)
        for index in range(len(own) - 1):
            unsorted |= own[index] >= own[index + 1]
        if outside:
            return _OUT_OF_RANGE
        for index in range(len(own) if unsorted else 0):
            byte, bit = np.uint32(own[index]) >> 3, 1 << (own[index] & 7)
            repeated |= met[byte] & bit
            met[byte] |= bit
        for index in range(len(own) if unsorted else 0):
            met[np.uint32(own[index]) >> 3] = 0
        if repeated:
            return _REPEATED
    return 0


@kernel
def _hash_rows(values: Floats, bits: Ints, columns: Ids, spans: Ints, hashes: Ints) -> None:
    """A sum over the cells that aren't 0, so that a row has one hash whether it is dense, sparse or unsorted."""
    for row in range(len(spans)):
        start, end = spans[row, 0], spans[row, 1]
        own, words, places, total = values[start:end], bits[start:end], columns[start:end], 0
        for index in range(len(own)):
            word = words[index] if own[index] == own[index] else -1
            salt = wrapping_product((places[index] if len(columns) else index) + 1, 0x1E3779B97F4A7C15)
            total = wrapping_sum(total, scramble(word ^ salt) if own[index] != 0 else 0)
        hashes[row] = scramble(total ^ 1)
