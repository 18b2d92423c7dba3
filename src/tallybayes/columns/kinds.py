"""The kinds of column: choosing them for a table, and storing the choice."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from tallybayes.columns.base import Column
from tallybayes.columns.table import Table
from tallybayes.errors import InputError
from tallybayes.text.options import Text
from tallybayes.text.texts import as_texts

# Each kind's options, and where its column lives: a model loads only the kinds that it has.
_KINDS: dict[str, tuple[type, str, str]] = {
    "text": (Text, "tallybayes.columns.text.column", "TextColumn"),
}


def kind_of(options: Any) -> str:
    for kind, (options_type, _, _) in _KINDS.items():
        if isinstance(options, options_type):
            return kind
    raise InputError(f"{options!r} isn't a kind of column. Use Text().")


def make_column(name: str, options: Any, variant: str, n_slots: int) -> Column:
    _, module, column = _KINDS[kind_of(options)]
    return getattr(import_module(module), column)(name, options, variant, n_slots)


def options_to_json(options: Any) -> dict[str, Any]:
    return {"kind": kind_of(options), **vars(options)}


def options_from_json(stored: Mapping[str, Any]) -> Any:
    return _KINDS[stored["kind"]][0](**{name: value for name, value in stored.items() if name != "kind"})


def settle(
    table: Table, requested: Any, variant: str, label_values: Any = None, label_codes: Any = None
) -> dict[str, Any]:
    """The options of each column to learn from, with nothing left to infer. Done once, on the first rows."""
    given = requested if isinstance(requested, Mapping) else dict.fromkeys(table.values, requested)
    settled = {}
    for name, values in table.values.items():
        options = given.get(name) or Text()
        if options.tokens is None:
            options = replace(options, tokens=bool(as_texts(values[:100]).are_tokens))
        settled[name] = options
    return settled
