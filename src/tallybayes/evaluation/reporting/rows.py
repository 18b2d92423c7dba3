"""The rows that a report is about: all of them, or a random sample of bounded size, with their cells as given."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np

from tallybayes.columns.suspects import copies_target
from tallybayes.columns.table import MATRIX
from tallybayes.errors import InputError
from tallybayes.evaluation.inputs import NO_ROWS, one_batch, read_batches, settings_of
from tallybayes.jit import Floats, Ints
from tallybayes.model import Examples, Model
from tallybayes.model.batch import Batch, join_batches, read_weights
from tallybayes.model.labels import read_labels
from tallybayes.model.sample import text_columns
from tallybayes.model.tally import Tally
from tallybayes.names import find_column

BYTES = 48 << 20
_LEAST_ROW_BYTES, _CELL_BYTES, _CLASS_BYTES, _MATRIX_CELLS = 500, 16, 3, 40


@dataclass(slots=True)
class _Part:
    batch: Batch
    cells: dict[str, Any]
    numbers: Ints
    draws: Floats  # the rows with the lowest stay

    def costs(self, classes: int) -> Ints:
        """Bytes, by a rough count that includes each row's scores."""
        cells = np.full(len(self.batch), _CELL_BYTES * len(self.cells))
        if MATRIX in self.batch.data:
            cells += _CELL_BYTES * self.batch.data[MATRIX].sizes()
        sizes = sum((texts.sizes() for texts in text_columns(self.batch)), cells)
        return np.maximum(sizes, max(_LEAST_ROW_BYTES, _CLASS_BYTES * classes))

    def below(self, cutoff: float, tally: Tally) -> "_Part":
        """A copy, which keeps no larger buffer alive."""
        kept = np.flatnonzero(self.draws < cutoff)
        cells = {name: _take(values, kept) for name, values in self.cells.items()}
        return _Part(join_batches([self.batch[kept]], tally.columns), cells, self.numbers[kept], self.draws[kept])


@dataclass
class Rows:
    tally: Tally  # empty, but with the columns
    batch: Batch
    numbers: Ints  # each row's place in the input, from 1
    seen: int  # the rows that there were before sampling
    class_rows: Counter[Any]  # of all those
    left_out: dict[str, bool]  # the columns that inference left out, and whether each is a copy of the labels
    parts: list[dict[str, Any]] = field(repr=False)
    ends: list[int] = field(repr=False)

    def given(self, row: int) -> Any:
        """One row, as a model takes it."""
        if MATRIX not in self.batch.data:
            return self.cells(row)
        one = self.batch.data[MATRIX][[row]]
        return one.matrix() if one.is_sparse else one.matrix()[0]

    def cells(self, row: int) -> dict[str, Any]:
        """One row's Python values; of a matrix, its first cells in words."""
        if MATRIX in self.batch.data:
            columns, values = (part[:_MATRIX_CELLS].tolist() for part in self.batch.data[MATRIX][[row]].cells())
            names = map(self.tally.options[MATRIX].name_of, columns)
            return {MATRIX: ", ".join(f"{name} = {value:.6g}" for name, value in zip(names, values, strict=True))}
        part = bisect_right(self.ends, row)
        at = np.array([row - (self.ends[part - 1] if part else 0)])
        taken = {name: _take(values, at) for name, values in self.parts[part].items()}
        return {name: one.to_pylist()[0] if hasattr(one, "to_pylist") else one[0] for name, one in taken.items()}


def _take(values: Any, rows: Ints) -> Any:
    if isinstance(values, list):
        return [values[row] for row in rows.tolist()]
    return values.take(rows) if hasattr(values, "to_pylist") else values[rows]


def read_rows(model: Any, stream: Iterable[Examples]) -> Rows:
    parts: list[_Part] = []
    class_rows: Counter[Any] = Counter()
    left_out: dict[str, bool] = {}
    random, cutoff, cost, given, seen = np.random.default_rng(0), 1.0, 0, 0, 0
    for tally, examples, batch in read_batches(model, stream):
        if not given and not isinstance(model, Model):
            left_out = _left_out(examples, tally, settings_of(model).columns)
        kept = np.flatnonzero(read_weights(examples.weights, examples.rows.rows))
        names = [name for name in tally.columns if name != MATRIX]  # a matrix is its own cells
        cells = examples.rows.select(names, tally.plain_name, tally.header) if names else {}
        if len(kept) < examples.rows.rows:
            cells = {name: _take(values, kept) for name, values in cells.items()}
        for slots in batch.targets.slots.T:
            sizes = np.bincount(slots + 1, batch.targets.weights, len(batch.classes) + 1)[1:].tolist()
            class_rows.update(dict(zip(batch.classes.values, sizes, strict=False)))
        part = _Part(batch, cells, given + kept + 1, random.random(len(kept)))
        given, seen = given + examples.rows.rows, seen + len(kept)
        classes = max(len(class_rows), len(model.classes) if isinstance(model, Model) else 0)
        if (part.draws < cutoff).any():
            parts.append(part if cutoff == 1 else part.below(cutoff, tally))
            cost += int(parts[-1].costs(classes).sum())
        if cost > 2 * BYTES:
            (parts, cutoff), cost = _thinned(parts, tally, classes), BYTES
    if not parts:
        raise InputError(NO_ROWS)
    if cost > BYTES:
        parts, _ = _thinned(parts, tally, classes)
    batch = one_batch([part.batch for part in parts], tally).under_own_classes()
    numbers, ends = np.concatenate([part.numbers for part in parts]), accumulate(len(part.batch) for part in parts)
    return Rows(tally, batch, numbers, seen, class_rows, left_out, [part.cells for part in parts], list(ends))


def _thinned(parts: list[_Part], tally: Tally, classes: int) -> tuple[list[_Part], float]:
    draws = np.concatenate([part.draws for part in parts])
    costs = np.concatenate([part.costs(classes) for part in parts])
    order = np.argsort(draws)
    fitting = int(np.searchsorted(np.cumsum(costs[order]), BYTES)) + 1
    cutoff = float(draws[order[fitting]]) if fitting < len(order) else float(np.nextafter(draws.max(), 1))
    return [part.below(cutoff, tally) for part in parts if (part.draws < cutoff).any()], cutoff


def _left_out(examples: Examples, tally: Tally, requested: Any) -> dict[str, bool]:
    table, labels = examples.rows, read_labels(examples.labels)
    if table.is_plain or MATRIX in tally.columns or isinstance(requested, list | tuple | set):
        return {}
    chosen = (
        [find_column(str(name), list(table.values)) for name in requested] if isinstance(requested, Mapping) else []
    )
    return {
        name: labels.form == "single" and _is_copy(values, labels.values, labels.codes[:, 0])
        for name, values in table.values.items()
        if name not in tally.columns and name not in chosen
    }


def _is_copy(values: Any, labels: list[Any], codes: np.ndarray) -> bool:
    try:
        return copies_target(values, labels, codes)
    except InputError:  # it was left out for its type
        return False
