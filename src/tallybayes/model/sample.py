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


def text_columns(batch: Batch) -> list[Texts]:
    return [data for data in batch.data.values() if isinstance(data, Texts)]


def row_costs(batch: Batch) -> Ints:
    sizes = sum((texts.sizes() for texts in text_columns(batch)), np.full(len(batch), 8 * len(batch.data)))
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


def _first_rows(ranks: Ints) -> Flags:
    """The rows that start within the budget, overall or within their class. Later rows never change who is out."""
    priorities, signatures, costs, labels = ranks
    order = np.argsort(priorities & ~0xFFFFFF | signatures & 0xFFFFFF)
    kept = np.zeros(len(order), bool)
    kept[order[np.cumsum(costs[order]) - costs[order] < BYTES]] = True
    classes = np.unique(labels)
    codes = np.searchsorted(classes, labels[order]).astype(np.int16)
    by_class = np.argsort(codes, kind="stable")
    order, codes = order[by_class], codes[by_class]
    before = np.cumsum(costs[order]) - costs[order]
    within = before - before[np.searchsorted(codes, np.arange(len(classes)))][codes]
    kept[order[within < BYTES // _CLASS_SHARE // len(classes)]] = True
    return kept
