"""Labelled rows: as users give them (`Examples`), and checked and ready to count (`Batch`)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash

from tallybayes.columns.base import ONE, Column, Targets
from tallybayes.columns.containers import column_values
from tallybayes.columns.hashing import combine
from tallybayes.errors import InputError
from tallybayes.jit import Floats, Ids, Ints
from tallybayes.model.labels import Classes, Labels


@dataclass(slots=True)
class Examples:
    rows: Any
    labels: Any
    weights: Any = None
    groups: Any = None  # rows of one group, such as one author's, are held out together in tuning


Stream = Examples | Iterable[Examples]


def each(examples: Stream) -> Iterator[Examples]:
    return iter([examples] if isinstance(examples, Examples) else examples)


@dataclass(slots=True)
class Batch:
    """Rows of weight above 0, with classes of their own: those that occur in them, spelt as the model spells them."""

    data: dict[str, Any]
    classes: Classes
    targets: Targets
    hashes: Ints  # of each row's content
    groups: Ints | None = None

    def __len__(self) -> int:
        return len(self.hashes)

    def __getitem__(self, rows: Any) -> "Batch":
        data = {name: values[rows] for name, values in self.data.items()}
        groups = None if self.groups is None else self.groups[rows]
        return Batch(data, self.classes, self.targets[rows], self.hashes[rows], groups)

    def signatures(self) -> Ints:
        """A hash of each row together with its labels."""
        labels = np.append(self.classes.hashes, (0, 0))[self.targets.slots]
        return combine(self.hashes, labels[:, 0] if labels.shape[1] == 1 else labels.sum(axis=1))

    def under(self, classes: Classes) -> "Batch":
        """The same rows, with the slots of these classes, which include all that the rows have."""
        if classes.values == self.classes.values:
            return self
        slots = np.append(slot_map(self.classes, classes), np.int32(-1))[self.targets.slots]
        return Batch(self.data, classes, Targets(slots, self.targets.weights), self.hashes, self.groups)

    def under_own_classes(self) -> "Batch":
        """Without the classes that none of these rows has."""
        met = np.unique(self.targets.slots).tolist()
        return self.under(self.classes.having(self.classes.values[s] for s in met if 0 <= s < len(self.classes)))


def slot_map(old: Classes, new: Classes) -> Ids:
    """Each old slot's new one, or -1."""
    return np.array([new.index.get(label, -1) for label in old.values] + [len(new)] * old.multilabel, np.int32)


def join_batches(parts: Sequence[Batch], columns: Mapping[str, Column]) -> Batch:
    """One compact batch of all the parts' rows."""
    classes = parts[0].classes.having(label for part in parts for label in part.classes.values)
    slots = [part.under(classes).targets.slots for part in parts]
    width = max(some.shape[1] for some in slots)
    padded = np.concatenate([np.pad(some, ((0, 0), (0, width - some.shape[1])), constant_values=-1) for some in slots])
    groups = [part.groups for part in parts if part.groups is not None]
    return Batch(
        {name: column.join([part.data[name] for part in parts]) for name, column in columns.items()},
        classes,
        Targets(padded, np.concatenate([part.targets.weights for part in parts])),
        np.concatenate([part.hashes for part in parts]),
        np.concatenate(groups) if len(groups) == len(parts) else None,
    )


def make_batch(
    data: dict[str, Any], columns: Mapping[str, Column], rows: int, labels: Labels, model: Classes, examples: Examples
) -> Batch:
    if len(labels.codes) != rows:
        raise InputError(f"There are {rows:,} rows and {len(labels.codes):,} labels. Give one label for each row.")
    if model.multilabel != (labels.form != "single"):
        wanted = "a list of labels" if model.multilabel else "one label, not a list,"
        raise InputError(f"This model was set up for {wanted} for each row. Give labels in that form.")
    weights, codes, groups = read_weights(examples.weights, rows), labels.codes, _read_groups(examples.groups, rows)
    if examples.weights is not None and not weights.all():
        kept = np.flatnonzero(weights)
        data = {name: values[kept] for name, values in data.items()}
        weights, codes, groups = weights[kept], codes[kept], None if groups is None else groups[kept]
    matched = model.match(labels.values)
    is_met = np.bincount(codes.ravel() + 1, minlength=len(matched) + 1)[1:]
    classes = model.having(label for label, met in zip(matched, is_met.tolist(), strict=True) if met)
    slots = np.array([classes.index.get(label, -1) for label in matched] + [-1], np.int32)[codes]
    if classes.multilabel:
        slots = np.sort(np.column_stack([slots, np.full(len(slots), len(classes), np.int32)]), axis=1)[:, ::-1].copy()
        slots[:, 1:][slots[:, 1:] == slots[:, :-1]] = -1  # a label given twice counts once
    return Batch(data, classes, Targets(slots, weights), hash_rows(data, columns), groups)


def hash_rows(data: dict[str, Any], columns: Mapping[str, Column]) -> Ints:
    first, *others = sorted(columns)
    hashes = columns[first].hash_rows(data[first])
    for name in others:
        hashes = combine(hashes, columns[name].hash_rows(data[name]))
    return hashes


def read_weights(weights: Any, rows: int) -> Floats:
    if weights is None:
        return np.ones(rows)
    try:
        values = np.asarray(weights, float)
    except (TypeError, ValueError):
        raise InputError("The sample weights aren't all numbers. Give one number for each row.") from None
    values = np.full(rows, values) if values.ndim == 0 else values
    if values.shape != (rows,):
        raise InputError(f"sample_weight.shape == {values.shape}, expected ({rows},). Give one weight for each row.")
    if not (np.isfinite(values) & (values >= 0)).all():
        raise InputError("A sample weight is negative, NaN or infinite. Give finite numbers, 0 or more.")
    return np.where(values > 0, np.maximum(np.round(values * ONE), 1) / ONE, 0.0)


def _read_groups(groups: Any, rows: int) -> Ints | None:
    if groups is None:
        return None
    values = column_values(groups)
    values = values if isinstance(values, list) else values.to_pylist()
    if len(values) != rows:
        raise InputError(f"There are {rows:,} rows and {len(values):,} groups. Give one group for each row.")
    names = {group: repr(group.item() if isinstance(group, np.generic) else group) for group in set(values)}
    digests = {group: xxhash.xxh3_64_intdigest(name.encode()) >> 1 for group, name in names.items()}
    return np.fromiter(map(digests.__getitem__, values), np.int64, rows)
