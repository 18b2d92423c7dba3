"""A bounded sample of the training rows, for tuning. It depends on the rows alone, not on their order or batches."""

from collections.abc import Mapping

import numpy as np

from tallybayes.columns import hashing
from tallybayes.columns.base import Column
from tallybayes.jit import Flags, Ints
from tallybayes.model.batch import Batch, join_batches
from tallybayes.text.texts import Texts

BYTES = 48 << 20
_LEAST_ROW_BYTES = 480  # so at most about 100,000 rows
_MATRIX_CELL_BYTES = 12
_CLASS_SHARE = 4  # a further quarter is split among the classes, so that rare ones are in the sample


class Sample:
    """The rows that come first by a hash which near copies tend to share, so that they are sampled together."""

    def __init__(self) -> None:
        self._parts: list[Batch] = []
        self._ranks: list[Ints] = []  # each part's (4, rows): priority, signature, cost, class; made on overflow
        self._cost = 0
        self.rows_seen = 0

    def add(self, batch: Batch, columns: Mapping[str, Column]) -> None:
        self.rows_seen += len(batch)
        self._admit(batch, columns)
        # A matrix may be a view of an array that its owner is about to fill again.
        if any(column.kind == "matrix" for column in columns.values()) and self._parts and self._parts[-1] is batch:
            self._parts[-1] = join_batches([batch], columns)

    def merge(self, other: "Sample", columns: Mapping[str, Column]) -> None:
        self.rows_seen += other.rows_seen
        for part in other._parts:
            self._admit(part, columns)

    def batch(self, columns: Mapping[str, Column]) -> Batch:
        """The sample. It may still share a larger buffer with the rows that were added."""
        if len(self._parts) > 1:
            self.compact(columns)
        return self._parts[0]

    def compact(self, columns: Mapping[str, Column]) -> None:
        """Hold the sample and nothing else, as before pickling."""
        if self._ranks:
            ranks = np.concatenate(self._ranks, axis=1)
            kept = _first_rows(ranks)
            masks = np.split(kept, np.cumsum([len(part) for part in self._parts])[:-1])
            self._parts = [part[np.flatnonzero(mask)] for part, mask in zip(self._parts, masks, strict=True)]
            self._ranks, self._cost = [ranks[:, kept]], int(ranks[2, kept].sum())
        self._parts = [join_batches(self._parts, columns)] if self._parts else []

    def _admit(self, batch: Batch, columns: Mapping[str, Column]) -> None:
        if not len(batch):
            return
        cost = int(row_costs(batch).sum())
        if not self._ranks and self._cost + cost <= BYTES:
            self._parts.append(batch)
            self._cost += cost
            return
        self._ranks = self._ranks or [_ranks(part) for part in self._parts]
        ranks = _ranks(batch)
        kept = np.flatnonzero(_first_rows(np.concatenate([*self._ranks, ranks], axis=1))[-len(batch) :])
        self._parts.append(join_batches([batch[kept]], columns))
        self._ranks.append(ranks[:, kept])
        self._cost += int(ranks[2, kept].sum())
        if self._cost > 2 * BYTES:
            self.compact(columns)


def row_bytes(batch: Batch) -> list[Ints]:
    """For each column whose rows vary in size, a text or a matrix, about how many bytes each has."""
    sized = [data for data in batch.data.values() if hasattr(data, "sizes")]
    return [data.sizes() * (1 if isinstance(data, Texts) else _MATRIX_CELL_BYTES) for data in sized]


def text_columns(batch: Batch) -> list[Texts]:
    return [data for data in batch.data.values() if isinstance(data, Texts)]


def row_costs(batch: Batch) -> Ints:
    sizes = sum(row_bytes(batch), np.full(len(batch), 8 * len(batch.data)))
    return np.clip(sizes, _LEAST_ROW_BYTES, BYTES // 64)


def _ranks(batch: Batch) -> Ints:
    least = np.full(len(batch), hashing.EMPTY_BIN)
    if batch.groups is not None:
        least = batch.groups
    elif len(text_columns(batch)) == len(batch.data):
        for texts in text_columns(batch):
            hashing.least_shingles(texts.data, texts.spans, least)
    priorities = hashing.combine(np.where(least == hashing.EMPTY_BIN, batch.hashes, least), np.zeros_like(least))
    labels = np.append(batch.classes.hashes, 0)[batch.targets.slots[:, 0]]
    return np.stack([priorities, batch.signatures(), row_costs(batch), labels])


def _candidates(places: Ints, codes: np.ndarray, classes: int) -> Ints:
    """The rows that would be kept if all were small, or a few more: sorting only those is much quicker."""
    buckets = (places >> 58) + 32
    table = np.bincount(codes.astype(np.int64) << 6 | buckets, minlength=classes << 6).reshape(classes, 64)
    before, most = np.cumsum(table, axis=1) - table, BYTES // _LEAST_ROW_BYTES
    is_open = (before.sum(axis=0) <= most) | (before <= most // _CLASS_SHARE // classes)
    return np.flatnonzero(buckets < is_open.sum(axis=1)[codes])


def _first_rows(ranks: Ints) -> Flags:
    """The rows that start within the budget, overall or within their class. Later rows never change who is out."""
    priorities, signatures, costs, labels = ranks
    places, kept = priorities & ~0xFFFFFF | signatures & 0xFFFFFF, np.zeros(len(priorities), bool)
    classes = np.unique_values(labels)
    classes.sort()
    codes = np.searchsorted(classes, labels).astype(np.int16)
    order = _candidates(places, codes, len(classes))
    order = order[np.argsort(places[order])]
    kept[order[np.cumsum(costs[order]) - costs[order] < BYTES]] = True
    order = order[np.argsort(codes[order], kind="stable")]
    codes = codes[order]
    before = np.cumsum(costs[order]) - costs[order]
    within = before - before[np.searchsorted(codes, np.arange(len(classes)))][codes]
    kept[order[within < BYTES // _CLASS_SHARE // len(classes)]] = True
    return kept
