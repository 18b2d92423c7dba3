"""What executors do in a fit: count a partition, or merge some tallies. A task's only effect is its output."""

import pickle
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from pyspark import TaskContext

from tallybayes import limits
from tallybayes.errors import DataWarning
from tallybayes.model import Examples, file
from tallybayes.model.sample import Sample
from tallybayes.model.tally import Tally
from tallybayes.spark import pieces
from tallybayes.spark.cluster import task_threads

_TABLE_BYTES = 32 << 20  # Spark's batches are small, and the sample does some work for each
_PIECES = pa.schema({"source": pa.int32(), "position": pa.int32(), "checksum": pa.int64(), "content": pa.binary()})


@dataclass(frozen=True)
class Roles:
    """Which column is what."""

    features: tuple[str, ...]
    target: str
    weights: str | None = None
    groups: str | None = None

    @property
    def names(self) -> list[str]:
        wanted = (*self.features, self.target, self.weights, self.groups)
        return list(dict.fromkeys(name for name in wanted if name is not None))

    def examples(self, table: pa.Table) -> Examples:
        weights, groups = (None if name is None else table[name] for name in (self.weights, self.groups))
        return Examples(table.select(self.features), table[self.target], weights, groups)


@dataclass
class Part:
    """All that some partitions contribute to a fit."""

    tally: Tally
    sample: Sample = field(default_factory=Sample)
    rows: int = 0
    notes: list[str] = field(default_factory=list)  # warnings, which nobody would see on an executor

    def to_bytes(self) -> bytes:
        self.sample.compact(self.tally.columns)
        # Protocol 5 keeps texts read-only, as the kernels were compiled for.
        tally = b"".join(file.pack(*self.tally.stored()))
        return pickle.dumps((tally, self.sample, self.rows, self.notes), protocol=5)

    @classmethod
    def from_bytes(cls, content: bytes) -> "Part":
        packed, *others = pickle.loads(content)
        with file.unpacked(packed, "A partition's tally") as stored:
            return cls(Tally.restored(*stored), *others)

    def add(self, other: "Part") -> None:
        self.notes += other.notes
        with self.noting():
            self.tally.add(other.tally)
        self.sample.merge(other.sample, self.tally.columns)
        self.rows += other.rows

    @contextmanager
    def noting(self) -> Iterator[None]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DataWarning)
            yield
        fresh = [str(warning.message) for warning in caught if warning.category is DataWarning]
        self.notes = list(dict.fromkeys(self.notes + fresh))


def count(blank: Tally, roles: Roles, is_tuned: bool, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    yield from _sent(counted(blank, roles, is_tuned, batches))


def counted(blank: Tally, roles: Roles, is_tuned: bool, batches: Iterable[pa.RecordBatch]) -> Part:
    part = Part(blank.empty())
    part.tally.settled_classes = limits.CLASSES  # a small partition may well have a class for each row
    with part.noting():
        for table in _tables(batches):
            batch = part.tally.read(roles.examples(table.rename_columns(roles.names)))
            part.tally.count(batch, task_threads())
            part.rows += len(batch)
            if is_tuned:
                part.sample.add(batch, part.tally.columns)
    return part


def merge(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    yield from _sent(merged(tuple(row.values()) for batch in batches for row in batch.to_pylist()))


def merged(rows: Iterable[Any]) -> Part | None:
    """The sum of the parts in these pieces, holding two at a time."""
    parts = map(Part.from_bytes, pieces.joined(rows))
    total = next(parts, None)
    while total is not None and (part := next(parts, None)) is not None:
        total.add(part)
        del part
    return total


def _tables(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        size += batch.nbytes
        if size >= _TABLE_BYTES:
            yield pa.Table.from_batches(waiting)
            waiting, size = [], 0
    if size:
        yield pa.Table.from_batches(waiting)


def _sent(part: Part | None) -> Iterator[pa.RecordBatch]:
    task = TaskContext.get()
    if task and part and part.rows:
        for piece in pieces.split(task.partitionId(), part.to_bytes()):
            yield pa.record_batch([[value] for value in piece], _PIECES)
