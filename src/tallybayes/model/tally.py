"""What was counted. Tallies add and subtract, which is all that learning, forgetting and merging are."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from tallybayes import limits
from tallybayes.columns import kinds
from tallybayes.columns.base import ONE, Arrays, Column
from tallybayes.columns.containers import as_table
from tallybayes.columns.table import Header, Table
from tallybayes.errors import DataWarning, InputError, listed
from tallybayes.jit import Ints
from tallybayes.model.batch import Batch, Examples, make_batch, slot_map
from tallybayes.model.labels import FORMS, TYPES, Classes, read_labels
from tallybayes.model.ledger import Ledger
from tallybayes.text.options import Text

if TYPE_CHECKING:
    from tallybayes.columns.text.column import TextColumn

_MANY_CLASSES, _TOO_MANY_CLASSES = 50, 2_000  # when they are also more than half of the rows


class Tally:
    def __init__(self, variant: str, options: Mapping[str, Any], classes: Classes, header: Header = None) -> None:
        self.variant, self.classes = variant, classes
        self.header = header  # of the first rows, for matching columns that have no names
        self.rows: Ints = np.zeros(classes.n_slots, np.int64)  # in fixed point
        self.columns: dict[str, Column] = {
            name: kinds.make_column(name, column, variant, classes.n_slots) for name, column in options.items()
        }
        self.ledger = Ledger()
        self.settled_classes = 0  # those of the model that these rows are counted for, which nobody questions
        texts = [name for name, column in self.columns.items() if column.kind == "text"]
        self.plain_name = texts[0] if len(texts) == 1 else ("body" if "body" in texts else None)

    @classmethod
    def suiting(
        cls, examples: Examples, variant: str, requested: Any, *, refined: bool = False
    ) -> tuple["Tally", Batch]:
        """An empty tally, with the column kinds and the label type of these first rows; and the rows, read."""
        table, labels = as_table(examples.rows), read_labels(examples.labels)
        options = kinds.settle(table, requested, variant, labels.values, labels.codes)
        if refined:  # repeats tell the counts nothing more, but they help a correction
            options |= {
                n: replace(o, counts=o.counts or "sublinear") for n, o in options.items() if isinstance(o, Text)
            }
        tally = cls(variant, options, Classes.suiting(labels), table.header)
        return tally, make_batch(tally.read_rows(table), tally.columns, table.rows, labels, tally.classes, examples)

    def empty(self) -> "Tally":
        twin = Tally(self.variant, self.options, self.classes.having(()), self.header)
        twin.settled_classes = len(self.classes)
        return twin

    def copy(self) -> "Tally":
        twin = self.empty()
        twin.add(self)
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return Tally.restored, self.stored()

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """A description for JSON, and arrays, in an order that depends on the content alone."""
        classes = {key: getattr(self.classes, key) for key in ("values", "type", "form", "width")}
        columns = [
            {"name": name, "exact": column.exact, "options": kinds.options_to_json(column.options)}
            for name, column in self.columns.items()
        ]
        arrays = {"rows": self.rows}
        for prefix, part in self._parts().items():
            arrays |= {prefix + name: array for name, array in part.arrays().items()}
        return {"variant": self.variant, "classes": classes, "columns": columns, "header": self.header}, arrays

    @classmethod
    def restored(cls, description: Mapping[str, Any], arrays: Arrays) -> "Tally":
        """Raises ValueError, LookupError or TypeError unless the result is safe for kernels."""
        stored, columns = description["classes"], description["columns"]
        classes = Classes((), stored["type"], stored["form"], stored["width"]).having(stored["values"])
        tally = cls(
            description["variant"], {c["name"]: kinds.options_from_json(c["options"]) for c in columns}, classes
        )
        header = description["header"]
        tally.header = header if header is None or isinstance(header, int) else [*map(str, header)]
        tally.rows = np.asarray(arrays["rows"]).astype(np.int64, casting="safe")
        is_typed = classes.type in (None, *TYPES) and all(
            type(label) is TYPES[stored["type"]] for label in classes.values
        )
        is_typed = is_typed and all(type(name) is str for name in tally.columns)
        if not columns or not is_typed or classes.form not in FORMS or list(classes.values) != list(stored["values"]):
            raise ValueError("its classes or columns are out of order")
        # Only a multi-label model with no labels yet has a slot that may be empty.
        if tally.rows.shape != (classes.n_slots,) or tally.rows.min(initial=1) < min(len(classes), 1):
            raise ValueError("its classes and counts don't match")
        for prefix, part in tally._parts().items():
            own = {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
            part.restore(own if part.restores_narrow else {name: np.asarray(array) for name, array in own.items()})
        for column, entry in zip(tally.columns.values(), columns, strict=True):
            column.exact = bool(entry["exact"])
        return tally

    def _parts(self) -> dict[str, Column | Ledger]:
        return {"ledger/": self.ledger} | {f"{number}/": column for number, column in enumerate(self.columns.values())}

    @property
    def options(self) -> dict[str, Any]:
        return {name: column.options for name, column in self.columns.items()}

    @property
    def total(self) -> float:
        """The weight of all rows."""
        return int(self.rows[-1] if self.classes.multilabel else self.rows.sum()) / ONE

    @property
    def exact(self) -> bool:
        return all(column.exact for column in self.columns.values())

    def text_columns(self) -> list["TextColumn"]:
        return [cast("TextColumn", column) for column in self.columns.values() if column.kind == "text"]

    def read_rows(self, table: Table) -> dict[str, Any]:
        values = table.select(list(self.columns), self.plain_name, self.header)
        return {name: column.read(values[name]) for name, column in self.columns.items()}

    def read(self, examples: Examples) -> Batch:
        """Check the rows and their labels. Changes nothing."""
        table, labels = as_table(examples.rows), read_labels(examples.labels, self.classes)
        return make_batch(self.read_rows(table), self.columns, table.rows, labels, self.classes, examples)

    def count(self, batch: Batch, threads: int) -> None:
        if not len(batch):
            return
        total = self.total + float(batch.targets.weights.sum())
        classes = self._admitting(batch.classes, total)
        is_growing = classes is not self.classes and not classes.multilabel
        if is_growing and len(classes) - self.settled_classes > max(_TOO_MANY_CLASSES, (self.total + len(batch)) / 2):
            raise InputError(_question(classes))
        weights = batch.targets.weights
        if full := [name for name, column in self.columns.items() if not column.can_count(batch.data[name], weights)]:
            raise InputError(_overflow(full))
        self._move_to(classes)
        targets = batch.under(classes).targets
        for name, column in self.columns.items():
            column.count(batch.data[name], targets, threads)
        self.rows += targets.counts(len(self.rows))
        self.ledger.note(batch.signatures(), targets.weights)

    def add(self, other: "Tally") -> None:
        """Add a tally of the same columns. If it is refused, nothing has changed."""
        self.check_alike(other)
        before, classes = self.classes, self._admitting(other.classes, self.total + other.total)
        self._move_to(classes)
        slots = slot_map(other.classes, classes)
        full = [name for name, column in self.columns.items() if not column.can_add(other.columns[name], slots, 1)]
        if full:
            self._move_to(before)
            raise InputError(_overflow(full))
        self._apply(other, slots, 1)

    def subtract(self, other: "Tally") -> None:
        """Take out rows that were counted. If any wasn't, nothing changes."""
        if not self.exact:
            raise InputError("This model was pruned, so it can't forget exactly. Train a new one without those rows.")
        slots = slot_map(other.classes, self.classes)
        if not (
            (slots >= 0).all()
            and self.ledger.holds(other.ledger)
            and (self.rows[slots] >= other.rows).all()
            and all(column.can_add(other.columns[name], slots, -1) for name, column in self.columns.items())
        ):
            raise InputError(
                "Some of these rows were never learnt under these labels, or not as often, so nothing was forgotten. "
                "Give each row and label exactly as it was learnt."
            )
        self._apply(other, slots, -1)
        self._move_to(self.classes.having(label for label, slot in self.classes.index.items() if self.rows[slot]))

    def advise(self, rows: int) -> None:
        """Warn of what a user should know after a fit on so many rows."""
        notes = [note for column in self.columns.values() for note in column.advice()]
        if not self.classes.multilabel and len(self.classes) > max(_MANY_CLASSES, rows / 2):
            notes.append(_question(self.classes))
        for note in notes:
            warnings.warn(note, DataWarning, stacklevel=4)

    def _apply(self, other: "Tally", slots: np.ndarray, sign: int) -> None:
        for name, column in self.columns.items():
            column.add(other.columns[name], slots, sign)
        self.rows[slots] += sign * other.rows
        self.ledger.add(other.ledger, sign)

    def _admitting(self, newcomers: Classes, total: float) -> Classes:
        if total >= limits.TOTAL_WEIGHT:
            raise InputError(
                f"The rows weigh {total:g} in all, past the limit of {limits.TOTAL_WEIGHT:g}. Scale the weights down."
            )
        if newcomers is self.classes or all(label in self.classes.index for label in newcomers.values):
            return self.classes
        return self.classes.having([*self.classes.values, *self.classes.match(newcomers.values)])

    def _move_to(self, classes: Classes) -> None:
        if classes is self.classes:
            return
        slots, rows = slot_map(self.classes, classes), np.zeros(classes.n_slots, np.int64)
        rows[slots[slots >= 0]] = self.rows[slots >= 0]
        for column in self.columns.values():
            column.move_slots(slots, classes.n_slots)
        self.classes, self.rows = classes, rows

    def check_alike(self, other: "Tally") -> None:
        mine, theirs = self._description(), other._description()
        if None in (self.classes.type, other.classes.type):
            del mine["type of label"]
        if set(self.columns) != set(other.columns):
            mine, theirs = {"columns": list(self.columns)}, {"columns": list(other.columns)}
        check_same(mine, theirs)

    def _description(self) -> dict[str, Any]:
        described = {"variant": self.variant, "type of label": self.classes.type, "form of labels": self.classes.form}
        for name, options in self.options.items():
            described |= {f"{key} of column {name!r}": value for key, value in kinds.options_to_json(options).items()}
        return described


def check_same(mine: Mapping[str, Any], theirs: Mapping[str, Any]) -> None:
    for name, value in mine.items():
        if value != theirs.get(name) or {type(value), type(theirs.get(name))} == {int, float}:  # max_df=1 isn't 1.0
            raise InputError(
                f"The models differ in {name}: {value!r} against {theirs.get(name)!r}. "
                "Train both with the same options to merge them."
            )


def _overflow(columns: list[str]) -> str:
    return f"The counts of {listed(columns)} would pass what a model can hold. Scale the weights down."


def _question(classes: Classes) -> str:
    return (
        f"There are {len(classes):,} classes ({listed(classes.values, 3)}), nearly one for each row. "
        "Check that the target is a column of classes, not of ids, amounts or texts."
    )
