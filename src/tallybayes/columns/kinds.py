"""The kinds of column: choosing them for a table, and storing the choice."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from tallybayes.columns.base import Column
from tallybayes.columns.category.options import Category
from tallybayes.columns.date.options import Date
from tallybayes.columns.matrix.options import Matrix, settle_matrix
from tallybayes.columns.number.options import Number
from tallybayes.columns.table import PLAIN, Table
from tallybayes.errors import DataWarning, InputError, listed
from tallybayes.jit import Ids
from tallybayes.names import find_column
from tallybayes.text.options import Text
from tallybayes.text.texts import as_texts

# Each kind's options, and where its column lives: a model loads only the kinds that it has.
_KINDS: dict[str, tuple[type, str, str]] = {
    "text": (Text, "tallybayes.columns.text.column", "TextColumn"),
    "category": (Category, "tallybayes.columns.category.column", "CategoryColumn"),
    "number": (Number, "tallybayes.columns.number.column", "number_column"),
    "date": (Date, "tallybayes.columns.date.column", "DateColumn"),
    "matrix": (Matrix, "tallybayes.columns.matrix.forms", "matrix_column"),
}
IGNORE = "ignore"
CHOICES = ("text", "category", "number", "date", IGNORE)
_INFER = object()


def kind_of(options: Any) -> str:
    for kind, (options_type, _, _) in _KINDS.items():
        if isinstance(options, options_type):
            return kind
    raise InputError(
        f"{options!r:.60} isn't a kind of column. "
        f"Use Text(), Category(), Number() or Date(), or one of: {listed(CHOICES)}."
    )


def make_column(name: str, options: Any, variant: str, n_slots: int) -> Column:
    _, module, column = _KINDS[kind_of(options)]
    return getattr(import_module(module), column)(name, options, variant, n_slots)


def options_to_json(options: Any) -> dict[str, Any]:
    return {"kind": kind_of(options), **vars(options)}


def options_from_json(stored: Mapping[str, Any]) -> Any:
    return _KINDS[stored["kind"]][0](**{name: value for name, value in stored.items() if name != "kind"})


def settle(
    table: Table, requested: Any, variant: str, label_values: list[Any] | None = None, label_codes: Ids | None = None
) -> dict[str, Any]:
    """The options of each column to learn from, with nothing left to infer. Done once, on the first rows.

    requested : the user's `columns`. With the labels, a copy of them is found and left out.
    """
    if table.is_plain and variant in ("categorical", "gaussian") and table.holds_lists():
        table = table.spread()  # these variants read no tokens
    if (matrix := settle_matrix(table, requested, variant)) is not None:
        return dict(matrix)
    if isinstance(requested, str) or not (requested is None or isinstance(requested, Iterable)):
        requested = _options(requested)
        settled = (
            {PLAIN: requested} if table.is_plain else _applied(requested, table, variant, label_values, label_codes)
        )
    elif table.is_plain:
        settled = {name: Text() if own is _INFER else own for name, own in _chosen(table, requested).items()}
    else:
        settled = _inferred(table, _chosen(table, requested), variant, label_values, label_codes)
    if not settled or None in settled.values():
        raise InputError("No column is left to learn from. Give a table with more columns, or leave out fewer.")
    for name, options in settled.items():
        if isinstance(options, Text) and options.tokens is None:
            are_tokens = _are_tokens(table.values[name])
            is_bag = are_tokens and table.is_plain and requested is None  # ready-made tokens may be in no order
            settled[name] = replace(options, tokens=are_tokens, ngram_range=(1, 1) if is_bag else options.ngram_range)
    return settled


def _are_tokens(values: Any) -> bool:
    for some in (values[:100], values):
        if (are_tokens := as_texts(some.tolist() if isinstance(some, np.ndarray) else some).are_tokens) is not None:
            return are_tokens
    return False


def _options(given: Any) -> Any:
    """An options object, or None for a column to leave out."""
    if isinstance(given, str) and given in CHOICES:
        return None if given == IGNORE else _KINDS[given][0]()
    if isinstance(given, type) and given in (Text, Category, Number, Date):
        return given()
    return given if given is None or kind_of(given) else None


def _chosen(table: Table, requested: Any) -> dict[str, Any]:
    """The columns to use, in the table's order: each one's options, or _INFER."""
    names = list(table.values)

    def existing(wanted: Any) -> str:
        found = find_column(str(wanted), names)
        if found is None:
            raise InputError(f"There is no column {wanted!r}. Choose from: {listed(names)}.")
        return found

    if requested is None or isinstance(requested, Mapping):
        given = {existing(name): _options(own) for name, own in (requested or {}).items()}
        return {name: own for name in names if (own := given.get(name, _INFER)) is not None}
    wanted = set(map(existing, requested))
    return {name: _INFER for name in names if name in wanted}


def _applied(options: Any, table: Table, variant: str, labels: list[Any] | None, codes: Ids | None) -> dict[str, Any]:
    """One options object is for the columns of its kind, or for every column if there is none."""
    from tallybayes.columns.inference import infer

    is_alone = len(table.values) == 1
    own = [
        name for name, values in table.values.items() if type(infer(name, values, variant, is_alone)) is type(options)
    ]
    return _inferred(table, _chosen(table, dict.fromkeys(own or table.values, options)), variant, labels, codes)


def _inferred(
    table: Table, chosen: dict[str, Any], variant: str, labels: list[Any] | None, codes: Ids | None
) -> dict[str, Any]:
    from tallybayes.columns.inference import LeftOut, infer, sampled
    from tallybayes.columns.suspects import copies_target

    def is_copy(values: Any) -> bool:
        if variant != "auto" or len(chosen) == 1 or not labels or codes is None or codes.shape != (table.rows, 1):
            return False
        return copies_target(sampled(values), labels, sampled(codes[:, 0]))

    settled, notes = {}, []
    for name, options in chosen.items():
        if options is _INFER and table.matrix is not None and variant != "categorical":
            options = Number()
        if options is _INFER:
            options = infer(name, table.values[name], variant, len(chosen) == 1)
            if isinstance(options, Category | Number) and is_copy(table.values[name]):
                options = LeftOut("it is a copy of the target", "If it is known before the label is, give its kind")
        if options is None:
            options = Category()
            notes.append(
                f"The column {name!r} is blank at first, so it is taken for a category. If not, give its kind."
            )
        if isinstance(options, LeftOut):
            notes.append(f"The column {name!r} is left out: {options.reason}. {options.remedy}.")
        else:
            settled[name] = options
    if notes and not settled:
        raise InputError(f"No column is left to learn from. {' '.join(notes[:3])}")
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=6)
    return settled
