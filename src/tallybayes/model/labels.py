"""Labels: reading them from what users pass, and matching them to a model's classes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import xxhash

from tallybayes import limits
from tallybayes.columns.containers import column_values
from tallybayes.errors import InputError, listed
from tallybayes.jit import Flags, Ids, Ints
from tallybayes.names import loosely

FORMS = SINGLE, LISTS, INDICATOR = "single", "lists", "indicator"
TYPES = {"str": str, "int": int, "float": float, "bool": bool}
_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(slots=True)
class Labels:
    """Some rows' labels: row r has values[code] for each code in codes[r] that isn't -1."""

    values: list[Any]
    codes: Ids  # (rows, most labels)
    form: str = SINGLE
    width: int = 0  # an indicator matrix's columns


@dataclass(frozen=True)
class Classes:
    """A model's classes, sorted, and the type and form that its labels have."""

    values: tuple[Any, ...]
    type: str | None  # None until a label settles it
    form: str = SINGLE
    width: int = 0
    index: dict[Any, int] = field(init=False, compare=False, repr=False)
    hashes: Ints = field(init=False, compare=False, repr=False)
    array: np.ndarray = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        if len(self.values) > limits.CLASSES:
            raise InputError(
                f"There are {len(self.values):,} classes, past the limit of {limits.CLASSES:,}. "
                "Check that the target is a column of classes, not of ids or amounts."
            )
        if not 0 <= self.width <= limits.CLASSES:
            raise InputError(
                f"The labels have {self.width:,} columns, past the limit of {limits.CLASSES:,}. Leave some out."
            )
        if self.form == INDICATOR and self.values and not 0 <= self.values[0] <= self.values[-1] < self.width:
            raise InputError(
                f"The labels {listed(self.values)} aren't all among this model's {self.width} columns of labels. "
                "Give an indicator matrix of that width."
            )
        digests = [xxhash.xxh3_64_intdigest(str(label).encode("utf-8", "surrogatepass")) for label in self.values]
        object.__setattr__(self, "index", {label: slot for slot, label in enumerate(self.values)})
        object.__setattr__(self, "hashes", np.array(digests, np.uint64).view(np.int64))
        array = np.array(self.values)
        is_faithful = array.tolist() == list(self.values) and (array.dtype.kind == "f") == (self.type == "float")
        # NumPy would round the largest whole numbers, and drop a string's last NUL.
        object.__setattr__(self, "array", array if is_faithful else np.array(self.values, object))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def multilabel(self) -> bool:
        return self.form != SINGLE

    @property
    def n_slots(self) -> int:
        return len(self.values) + self.multilabel

    @classmethod
    def suiting(cls, labels: Labels) -> "Classes":
        """No classes yet, but of the type that these labels have."""
        return cls((), _type_of(labels.values), labels.form, labels.width)

    def having(self, values: Iterable[Any]) -> "Classes":
        ordered = tuple(sorted(set(values)))
        if ordered == self.values:
            return self
        return Classes(ordered, self.type or _type_of(ordered), self.form, self.width)

    def match(self, labels: Sequence[Any]) -> list[Any]:
        """Each label as this model spells it, whether or not it is a class yet. Refuses a near miss."""
        if self.type is None and labels:
            return replace(self, type=_type_of(labels)).match(labels)
        matched = [self._converted(label) for label in labels]
        fresh = [label for label in matched if label not in self.index]
        if fresh and self.type == "str":
            spellings: dict[str, str] = {}
            for label in (*self.values, *fresh):
                first = spellings.setdefault(loosely(label).removesuffix(".0").rstrip(".。") or label, label)
                if first != label:
                    raise InputError(
                        f"The labels {first!r} and {label!r} differ only in how they are written. "
                        "Spell them alike if they are one class, or further apart if they are two."
                    )
        return matched

    def slot(self, label: Any) -> int:
        matched = self._converted(plain_label(label))
        if matched not in self.index:
            raise InputError(f"The model has no class {label!r}. Its classes are: {listed(self.values)}.")
        return self.index[matched]

    def of_marks(self, marks: Flags) -> Any:
        """A multi-label model's labels, in the form that it was given them, from (rows, classes) of flags."""
        if self.form == INDICATOR:
            return self.widened(marks.astype(np.int64))
        return [[self.values[slot] for slot in row.nonzero()[0].tolist()] for row in marks]

    def widened(self, by_class: np.ndarray, absent: float = 0) -> np.ndarray:
        """With a column for each of an indicator matrix's, even one that no row had."""
        if self.form != INDICATOR or len(self) == self.width:
            return by_class
        wide = np.full((len(by_class), self.width), absent, by_class.dtype)
        wide[:, self.array] = by_class
        return wide

    def _converted(self, label: Any) -> Any:
        if self.type is None or self.type == "str":
            return label.strip() if isinstance(label, str) else str(int(label) if isinstance(label, float) else label)
        number = label
        if isinstance(label, str):
            word = label.strip().lower()
            try:
                number = word == "true" if word in ("true", "false") else int(word.removesuffix(".0"))
            except ValueError:
                number = None
        if not isinstance(number, int | float) or TYPES[self.type](number) != number:
            raise InputError(
                f"The label {label!r} isn't of type {self.type}, as the model's are. Give labels of that type."
            )
        return TYPES[self.type](number)


def _type_of(labels: Iterable[Any]) -> str | None:
    types = set(map(type, labels))
    return next((name for name in ("str", "float", "int", "bool") if TYPES[name] in types), None)


def read_labels(labels: Any, model: Classes | None = None) -> Labels:
    """From a sequence of labels, a one-column table, a sequence of lists of labels, or an indicator matrix.

    model : the classes of a model that has settled its form of labels, which says what [0, 1] means
    """
    form = None if model is None else model.form
    read = _read(labels, form)
    if model is not None and read.form == INDICATOR and read.width != model.width and model.multilabel:
        wanted = f"a matrix of {model.width} columns" if form == INDICATOR else "a list of labels for each row"
        raise InputError(f"The labels are a matrix of {read.width} columns, and this model takes {wanted}. Give that.")
    return read if len(read.codes) or form is None else Labels([], read.codes, form)


def _read(labels: Any, form: str | None) -> Labels:
    if labels is None:
        raise InputError("Learning requires y to be passed, but the target y is None. Give a label for each row.")
    if hasattr(labels, "toarray"):
        labels = labels.toarray()
    elif hasattr(labels, "columns"):
        names = list(getattr(labels, "column_names", labels.columns))
        labels = labels[names[0]] if len(names) == 1 else np.column_stack([np.asarray(labels[n]) for n in names])
    elif hasattr(labels, "__array__") and (
        not hasattr(labels, "__arrow_c_stream__") or getattr(getattr(labels, "dtype", None), "kind", "O") in "iub"
    ):
        labels = labels if type(labels).__module__.startswith("pyarrow") else np.asarray(labels)
    if isinstance(labels, np.ndarray) and labels.ndim == 2:
        if labels.shape[1] != 1:
            return _from_indicator(labels)
        labels = labels[:, 0]
    if isinstance(labels, np.ndarray) and labels.ndim == 1 and labels.dtype.kind in "iubf":
        return _checked(*_distinct_numbers(labels))
    values = column_values(labels)
    if not isinstance(values, list):
        import pyarrow as pa

        values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
        if not (pa.types.is_nested(values.type) or values.null_count or pa.types.is_dictionary(values.type)):
            encoded = values.dictionary_encode()
            codes = np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, len(values)).copy()
            return _checked(encoded.dictionary.to_pylist(), codes)
        values = values.to_pylist()
    if values and isinstance(values[0], _COLLECTIONS):
        return _from_lists(values, form)
    return _checked(*_distinct(values))


def _distinct(values: list[Any]) -> tuple[list[Any], Ids]:
    try:
        index = {label: code for code, label in enumerate(dict.fromkeys(values))}
    except TypeError:
        raise InputError("Some rows have one label and others a list. Give every row a list, or none.") from None
    return list(index), np.fromiter(map(index.__getitem__, values), np.int32, len(values))


def _distinct_numbers(numbers: np.ndarray) -> tuple[list[Any], Ids]:
    if numbers.dtype.kind in "iub" and len(numbers) and 0 <= numbers.min() <= numbers.max() < 1 << 16:
        small = numbers.astype(np.intp, copy=False)
        met = np.bincount(small) > 0  # no sorting for the usual labels
        return np.flatnonzero(met).astype(numbers.dtype).tolist(), (np.cumsum(met, dtype=np.int32) - 1)[small]
    distinct, codes = np.unique(numbers, return_inverse=True)
    return distinct.tolist(), codes.astype(np.int32)


def _checked(values: list[Any], codes: Ids) -> Labels:
    for code, label in enumerate(values):
        is_blank = label is None or type(label).__name__ == "NAType" or (isinstance(label, str) and not label.strip())
        if is_blank or (isinstance(label, float | np.floating) and math.isnan(label)):
            row = int(np.argmax(codes == code))
            raise InputError(f"Row {row} has no label: y contains NaN, None or a blank. Label it, or leave it out.")
    return Labels([plain_label(label) for label in values], codes[:, None])


def plain_label(label: Any) -> Any:
    """A label as one of Python's own TYPES."""
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, float) and not label.is_integer():
        raise InputError(
            f"Unknown label type: {label!r} is continuous, a number to predict and not a class. "
            "Group such numbers into named classes, or use a regression model."
        )
    if not isinstance(label, str | int | float):
        raise InputError(f"Unknown label type: {label!r:.60}. Give strings, whole numbers or booleans.")
    if type(label) in TYPES.values():
        return label
    return str.__str__(label) if isinstance(label, str) else int(label)  # an enum's member, say


def _from_lists(rows: list[Any], form: str | None) -> Labels:
    if not all(isinstance(row, _COLLECTIONS) for row in rows):
        raise InputError("Some rows have a list of labels and others don't. Give every row a list, even an empty one.")
    sizes = np.fromiter(map(len, rows), np.int64, len(rows))
    flat = _checked(*_distinct([label for row in rows for label in row]))
    is_matrix = sizes.min() == sizes.max() > 1 and not any(isinstance(row, set | frozenset) for row in rows)
    if form != LISTS and is_matrix and set(flat.values) <= {0, 1}:
        return _from_indicator(np.array(rows))
    return Labels(flat.values, _padded(flat.codes[:, 0], sizes), LISTS)


def _from_indicator(matrix: np.ndarray) -> Labels:
    if matrix.dtype.kind not in "iubf" or not np.isin(matrix, (0, 1)).all():
        raise InputError("Labels in several columns must be an indicator matrix, of 0 and 1. Give one column, or that.")
    rows, columns = np.nonzero(matrix)
    codes = _padded(columns, np.bincount(rows, minlength=len(matrix)))
    return Labels(list(range(matrix.shape[1])), codes, INDICATOR, matrix.shape[1])


def _padded(codes: np.ndarray, sizes: Ints) -> Ids:
    padded = np.full((len(sizes), max(int(sizes.max(initial=0)), 1)), -1, np.int32)
    padded[np.arange(padded.shape[1]) < sizes[:, None]] = codes
    return padded
