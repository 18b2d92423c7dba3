"""Labelled files as `Examples`: which column is the label, the weight or the group, and what is left to learn from."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.columns.table import MATRIX, PLAIN
from tallybayes.errors import DataWarning, InputError, listed
from tallybayes.model import Examples, Model
from tallybayes.model.decision import joined
from tallybayes.names import find_column
from tallybayes.readers import as_values, read
from tallybayes.readers.arrays import strings
from tallybayes.readers.source import PathLike, as_paths
from tallybayes.readers.values import LIST_SEPARATOR

_SMALL_BYTES = 1 << 20
_USUAL_TARGETS = ("label", "labels")
_AMOUNT = re.compile(r"[+-]?(?:\d*[.,]?\d+(?:e[+-]?\d+)?|inf|infinity)", re.IGNORECASE)
_WHOLE = re.compile(r"[+-]?\d+(?:[.,]0+)?(?:e\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Roles:
    """What the columns are for. One left as None is as in training, as a model's metadata recalls; "" is none."""

    target: str | None = None
    labels: Sequence[str] = ()  # in place of a target: one label for every row, or one for each input
    separator: str | None = None  # between the labels in a cell
    weights: str | None = None
    groups: str | None = None


def existing(name: str, names: Sequence[str], purpose: str) -> str:
    found = find_column(name, names)
    if found is None:
        raise InputError(f"There is no column {name!r} {purpose}. Choose one of: {listed(names)}.")
    return found


def needed(model: Model) -> list[str]:
    """The names of the columns that a model reads."""
    options = model.tally.options
    return list(options[MATRIX].names or ()) if MATRIX in options else list(options)


def features(batch: pa.RecordBatch, model: Model | None, without: Iterable[str | None] = ()) -> pa.RecordBatch:
    """A batch's columns as a model sees them. Bare texts fill a model's only column, whatever its name."""
    dropped = set(without)
    values = as_values(batch.select([name for name in batch.schema.names if name not in dropped]))
    if model and list(model.tally.columns) == [model.tally.plain_name]:
        name, names = str(model.tally.plain_name), values.schema.names
        if PLAIN in names and not find_column(name, names):
            return values.select([PLAIN]).rename_columns([name])
    return values


class Labeller:
    """Turns batches into examples, and counts the rows that it skips for having no label."""

    def __init__(self, roles: Roles, model: Model | None) -> None:
        self.roles, self.model = roles, model
        self.found = roles  # with each column as the latest batch spells it
        self.rows = self.skipped = 0
        self._recalled = model.metadata if model else {}
        self._learnt = needed(model) if model else []

    def expected(self) -> list[str]:
        """The columns that help a reader to find the header."""
        targets = [self.roles.target] if self.roles.target else [self._recalled.get("target"), *_USUAL_TARGETS]
        names = [*targets, self.roles.weights, self.roles.groups, *self._learnt]
        return list(filter(None, names))

    def used(self, expected: Iterable[str]) -> list[str] | None:
        """Every column that may be read, given those that are expected, or None if any may."""
        recalled = filter(None, map(self._recalled.get, ("weights", "groups")))
        return [*expected, *recalled, PLAIN] if self._learnt else None

    def __call__(self, batch: pa.RecordBatch, label: str | None = None) -> tuple[pa.RecordBatch, Examples]:
        """The rows that have a label, untouched and as examples. `label` stands in for the target."""
        found = self.found = self._find(batch.schema.names, needs_target=label is None)
        labels = batch.column(found.target) if label is None else pa.repeat(strings([label])[0], batch.num_rows)
        labels = labels.dictionary_decode() if pa.types.is_dictionary(labels.type) else labels
        present = _is_present(labels)
        if present.false_count:
            batch, labels = batch.filter(present), labels.filter(present)
        self.skipped += present.false_count
        if found.separator and not pa.types.is_nested(labels.type):
            cells = labels.cast(pa.string()).to_pylist()
            labels = [[label for part in cell.split(found.separator) if (label := part.strip())] for cell in cells]
        elif not (self.model or self.rows) and label is None:
            _refuse_amounts(labels, found.target)
        self.rows += batch.num_rows
        # A model's own column may weigh or group the rows too.
        aside = [name for name in (found.weights, found.groups) if name and not find_column(name, self._learnt)]
        rows = features(batch, self.model, without=(found.target, *aside))
        if not rows.num_columns:
            raise InputError(
                f"There is nothing to learn from besides {listed(batch.schema.names)}. "
                "Give a file with a column of texts or values too; if it has one, give its delimiter."
            )
        weights = _weights(batch, found.weights) if found.weights else None
        return batch, Examples(rows, labels, weights, batch.column(found.groups) if found.groups else None)

    def _find(self, names: list[str], *, needs_target: bool) -> Roles:
        def column(role: str, purpose: str, usual: Sequence[str] = ()) -> str | None:
            if (given := getattr(self.roles, role)) is not None:
                return existing(given, names, purpose) if given else None
            guesses = [
                name for name in (self._recalled.get(role), *usual) if name and not find_column(name, self._learnt)
            ]
            return next(filter(None, (find_column(name, names) for name in guesses)), None)

        target = column("target", "of labels", _USUAL_TARGETS)
        if target is None and needs_target:
            raise InputError(
                f"There is no column {self._recalled.get('target') or 'label'!r} of labels. Set the target to one of: "
                f"{listed(names)}. For an input that is all one class, give its --label."
                + " If the first row is no header, give --no-header."
                * (len(names) == 2)
            )
        is_multilabel = self.model is not None and self.model.classes.multilabel
        separator = self.roles.separator or (self._recalled.get("separator", LIST_SEPARATOR) if is_multilabel else None)
        return Roles(target, (), separator, column("weights", "of weights"), column("groups", "of groups"))

    def advise(self) -> None:
        """Say what was skipped, once the batches have ended."""
        separator = self.found.separator
        hint = f" Where no label applies, write {separator!r} alone." if separator else ""
        if self.skipped:
            rows = "1 row that has" if self.skipped == 1 else f"{self.skipped:,} rows that have"
            warnings.warn(f"Skipped {rows} no label in {self.found.target!r}.{hint}", DataWarning, stacklevel=2)
        if self._recalled.get("weights") and self.roles.weights is None and not self.found.weights:
            message = f"There is no column {self._recalled['weights']!r} as in training, so each row weighs 1."
            warnings.warn(message, DataWarning, stacklevel=2)


class Labelled:
    """The examples in some inputs, batch by batch. `reading` is the options of `readers.read`."""

    def __init__(
        self,
        inputs: PathLike | Iterable[PathLike],
        roles: Roles,
        model: Model | None = None,
        *,
        expect: Iterable[str] = (),
        **reading: Any,
    ) -> None:
        paths, labels = as_paths(inputs), list(roles.labels)
        if len(labels) not in (0, 1, len(paths)):
            raise InputError(f"There are {len(labels)} labels for {len(paths)} inputs. Give one for all, or one each.")
        if not all(label.strip() for label in labels):
            raise InputError("The label is blank. Give the name of a class.")
        self.labeller = Labeller(roles, model)
        expect = [*self.labeller.expected(), *expect]
        used = self.labeller.used(expect)
        groups = [[path] for path in paths] if len(labels) > 1 else [paths]
        self.sources = [read(group, expect=expect, used=used, **reading) for group in groups]
        self._labels: Sequence[str | None] = labels or [None]
        self.label: str | None = None  # of the input being read, if it is all one class

    @property
    def repeatable(self) -> bool:
        return all(source.repeatable for source in self.sources)

    @property
    def metadata(self) -> dict[str, str]:
        """What a model trained on these rows should recall, once they have been read."""
        return {role: name for role, name in vars(self.labeller.found).items() if name}

    def parts(self) -> Iterator[tuple[pa.RecordBatch, Examples]]:
        """Each batch's labelled rows, untouched and as examples."""
        labeller = self.labeller
        labeller.rows = labeller.skipped = 0
        for source, label in zip(self.sources, self._labels, strict=True):
            self.label = label
            for batch in source:
                kept, examples = labeller(batch, label)
                if kept.num_rows:
                    yield kept, examples
        if not labeller.rows:
            cause = f"no row has a label in {labeller.found.target!r}" if labeller.skipped else "there are no rows"
            raise InputError(f"In {listed(self.sources[0].paths)}, {cause}. Give some labelled rows.")
        labeller.advise()

    def __iter__(self) -> Iterator[Examples]:
        """Small inputs are joined, since the kinds of column are inferred from the first batch."""
        held: list[Examples] = []
        size = 0
        for _, examples in self.parts():
            if held and _types(examples) != _types(held[0]):
                yield _joined(held)
                held, size = [], 0
            held.append(examples)
            size += examples.rows.nbytes
            if size >= _SMALL_BYTES:
                yield _joined(held)
                held, size = [], 0
        if held:
            yield _joined(held)


def _types(examples: Examples) -> list[Any]:
    others = examples.labels, examples.weights, examples.groups
    return [examples.rows.schema, *(getattr(cells, "type", type(cells)) for cells in others)]


def _joined(parts: list[Examples]) -> Examples:
    def end_to_end(name: str) -> Any:
        pieces = [getattr(part, name) for part in parts]
        return pa.concat_arrays(pieces) if isinstance(pieces[0], pa.Array) else joined(pieces)

    if len(parts) == 1:
        return parts[0]
    return Examples(pa.concat_batches([part.rows for part in parts]), *map(end_to_end, ("labels", "weights", "groups")))


def _is_present(labels: pa.Array) -> pa.Array:
    present = pc.invert(pc.is_null(labels, nan_is_null=True))
    if pa.types.is_string(labels.type) or pa.types.is_large_string(labels.type):
        return pc.and_kleene(present, pc.binary_length(pc.utf8_trim_whitespace(labels)).cast(pa.bool_()))
    return present


def _refuse_amounts(labels: pa.Array, target: str | None) -> None:
    """A text file has no types, so a column of numbers to predict arrives as strings."""
    if not pa.types.is_string(labels.type):
        return
    values = [label.strip() for label in labels.unique().to_pylist()]
    if all(map(_AMOUNT.fullmatch, values)) and (amounts := [label for label in values if not _WHOLE.fullmatch(label)]):
        raise InputError(
            f"The target {target!r} holds {listed(amounts, 3)}: continuous numbers to predict, not classes. "
            "Group such numbers into named classes, or use a regression model."
        )


def _weights(batch: pa.RecordBatch, name: str) -> Any:
    cells = as_values(batch.select([name])).column(0)
    try:
        numbers = (pc.utf8_trim_whitespace(cells) if pa.types.is_string(cells.type) else cells).cast(pa.float64())
    except pa.ArrowException as error:
        raise InputError(f"The weights in {name!r} aren't all numbers ({error}). Give each row one.") from None
    return numbers.to_numpy(zero_copy_only=False)
